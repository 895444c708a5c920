from dataclasses import replace

import cv2
import numpy as np
import pytest

from imaging import read_image
from leaflab.workflows.locate import LocateOptions, locate_leaves
from leaflab.workflows.measure.flags import FLAGS
from segmentation.leaves.masks import filled
from tests.leaf_truth import area_errors, reference_areas_mm2, true_counts


@pytest.fixture(scope="module")
def locate(data_dir):
    return lambda name, **options: locate_leaves(
        read_image(data_dir / "leaves" / "scenes" / name), options=LocateOptions(**options)
    )


def test_every_count_is_right_and_only_true_tags_give_a_scale(locate):
    for name, count in true_counts().items():
        located = locate(name)
        assert len(located.leaves) == count, name
        assert (located.image.scale is not None) == name.startswith("leafarea"), name
        assert {
            *located.flags,
            *(flag for leaf in located.leaves for flag in leaf.flags),
        } <= FLAGS.keys()


def test_areas_agree_with_imagej_and_with_drawn_shapes(locate):
    for name, areas in reference_areas_mm2("imagej_measurement").items():
        assert np.abs(area_errors(locate(name), areas)).max() < 1, name
    for name, areas in reference_areas_mm2("drawn_size").items():
        assert np.abs(area_errors(locate(name, dpi=300, all_objects=True), areas)).max() < 0.5


@pytest.mark.parametrize("number", ["0708", "1618", "1985"])
def test_a_rosette_is_measured_against_a_square_among_clutter(locate, number):
    located = locate(f"easyleafarea_{number}.jpg", square_mm=20)
    (rosette,) = located.leaves
    assert located.image.scale.source == "square"
    assert np.median(located.to_lab(located.image.pixels[rosette.box][rosette.mask])[:, 1]) < -15


def test_a_square_on_soil_is_shown_as_set_aside(locate):
    assert [reason for _, reason in locate("easyleafarea_1985.jpg").set_aside].count("printed square") == 1


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("pliman_colorcheck.jpg", {"colour card"}),
        ("pliman_objects_300dpi.jpg", {"printed square"}),
    ],
)
def test_tomatoes_and_drawn_shapes_are_not_leaves(locate, name, reasons):
    located = locate(name)
    assert located.leaves == ()
    assert reasons <= {reason for _, reason in located.set_aside}


@pytest.mark.parametrize("zoom", [0.6, 2])
def test_a_colour_card_of_another_make_is_set_aside_whole(locate, zoom):
    image = locate("pliman_colorcheck.jpg").image
    located = locate_leaves(replace(image, pixels=cv2.resize(image.pixels, None, fx=zoom, fy=zoom)))
    (card,) = (region for region, reason in located.set_aside if reason == "colour card")
    assert located.leaves == ()
    assert card.area_px / zoom**2 == pytest.approx(281 * 401, rel=0.1)


@pytest.mark.parametrize("margin", [0, 6, 15])
def test_a_dark_glossy_leaf_is_whole_however_tightly_it_is_framed(locate, margin):
    located = locate("pliman_shadow.jpg")
    (leaf,) = located.leaves
    box = tuple(slice(side.start - margin, side.stop + margin) for side in leaf.box)
    cropped = locate_leaves(replace(located.image, pixels=located.image.pixels[box].copy()))
    assert [each.area_px for each in cropped.leaves] == pytest.approx([leaf.area_px], rel=0.02)


def test_a_hole_in_shadow_stays_open(locate):
    (leaf,) = locate("leafbyte_leafWithScale.jpg").leaves
    assert not leaf.mask[1600 - leaf.top, 1150 - leaf.left]


def test_squares_of_different_sizes_give_no_scale(locate):
    located = locate("pliman_objects_300dpi.jpg", square_mm=50)
    assert (located.image.scale, located.flags) == (None, ("marker_ambiguous",))


def test_a_covered_card_leaves_colour_alone(locate):
    located = locate("plantcv_partial_card.png")
    assert (located.colour_source, len(located.leaves)) == ("srgb", 1)
    assert "card_unusable" in located.flags


@pytest.mark.parametrize("folder", ["swedish", "flavia_grey", "flavia_colour"])
def test_one_leaf_of_each_species_stays_one(data_dir, folder):
    for species in sorted((data_dir / "leaves" / folder).iterdir()):
        for path in sorted(species.iterdir())[:2]:
            assert len(locate_leaves(read_image(path)).leaves) == 1, path


@pytest.mark.parametrize("number", [2086, 3393, 3441])
def test_highlights_on_a_glossy_leaf_in_grey_are_no_holes(data_dir, number):
    (path,) = (data_dir / "leaves" / "flavia_grey").glob(f"*/*{number}*")
    (leaf,) = locate_leaves(read_image(path)).leaves
    assert leaf.area_px > 0.995 * np.count_nonzero(filled(leaf.mask))
