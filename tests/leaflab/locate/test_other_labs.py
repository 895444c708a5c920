"""A few pictures from each study. `python -m benchmarks.finding` scores them all."""

import csv

import cv2
import numpy as np
import pytest

from imaging import Image, paint_labels, read_image
from leaflab.workflows.locate import LocateOptions, locate_leaves


@pytest.fixture(scope="module")
def studies(data_dir):
    return data_dir / "leaves" / "studies"


def locate(path, **options):
    return locate_leaves(read_image(path), options=LocateOptions(**options))


def test_vine_leaves_are_counted_unflagged_and_their_ruler_is_read(studies):
    path = studies / "grapevine" / "images" / "L0902A.jpg"
    unscaled, scaled = locate(path), locate(path, ruler="mm")
    assert [leaf.flags for leaf in unscaled.leaves] == [()] * 4
    assert (unscaled.image.scale, unscaled.flags) == (None, ("ruler_seen",))
    assert 10 / scaled.image.scale.mm_per_px == pytest.approx(57.5, rel=0.03)


@pytest.mark.parametrize(("name", "count"), [("basil/images/B1.jpg", 12), ("arabidopsis/images/Mock.jpg", 6)])
def test_tape_tiles_and_creases_are_not_counted(studies, name, count):
    assert len(locate(studies / name).leaves) == count


@pytest.mark.parametrize("name", ["GB2.jpg", "AI2.jpg", "TH5.jpg"])
def test_dots_in_glare_give_leafbytes_area(studies, name):
    truth = {
        row["image"]: row for row in csv.DictReader((studies / "dots" / "areas.csv").read_text().splitlines())
    }
    located = locate(studies / "dots" / "images" / name, dots_mm=170)
    areas = [leaf.area_px * located.image.scale.mm_per_px**2 for leaf in located.leaves]
    assert areas == pytest.approx([float(truth[name]["tissue_mm2"])], rel=0.03)


def test_a_pressed_branch_is_a_shoot_and_its_labels_are_not_measured(studies):
    located = locate(studies / "herbarium" / "images" / "126194.jpg")
    truth = cv2.imread(str(studies / "herbarium" / "plant_masks" / "126194.png"), 0) > 0
    found = paint_labels(located.leaves, *truth.shape) > 0
    assert (found & truth).sum() / (found | truth).sum() > 0.93
    assert all("shoot" in leaf.flags for leaf in located.leaves)


@pytest.mark.parametrize("name", ["purple.png", "glaucous.png"])
def test_leaves_of_rare_colours_are_found(data_dir, name):
    assert len(locate(data_dir / "faults" / "pictures" / name).leaves) == 3


@pytest.mark.parametrize("sides", [(120, 120), (180, 35), None], ids=["squares", "strips", "discs"])
def test_pieces_cut_from_a_real_leaf_are_leaves(data_dir, sides):
    scan = read_image(sorted((data_dir / "leaves" / "swedish" / "02_acer").iterdir())[0]).pixels
    _, depth, _, (x, y) = cv2.minMaxLoc(
        cv2.distanceTransform((scan[..., 2] < 150).view(np.uint8), cv2.DIST_L2, 3)
    )
    reach = int(0.68 * depth)
    tissue = cv2.resize(scan[y - reach : y + reach, x - reach : x + reach], (200, 200))
    piece = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 50, 0 if sides else 1, cv2.FILLED)
    if sides:
        cv2.fillConvexPoly(piece, cv2.boxPoints(((100, 100), sides, 10)).astype(np.int32), 1)
    page = np.full((1170, 830, 3), 240, np.uint8)
    for top in (100, 400, 700):
        page[top : top + 200, 300:500][piece > 0] = tissue[piece > 0]
    areas = [leaf.area_px for leaf in locate_leaves(Image(page)).leaves]
    assert areas == pytest.approx([np.count_nonzero(piece)] * 3, rel=0.01)
