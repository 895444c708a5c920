from dataclasses import replace

import cv2
import numpy as np
import pytest

from calibration.charts import colorchecker_reference, find_card, read_chart
from imaging import Image, InputError, read_image, srgb_to_lab
from imaging.tables import Samples, read_reference, read_samples
from simulators.chart_photos import READABLE, Card, Shot, photograph, random_shot

CARDS = {"ColorChecker": Card.framed(colorchecker_reference()), "IT8": Card.it8()}
COLORCHECKER, IT8 = CARDS.values()


def assert_on_centres(chart, centres):
    assert chart.problem is None
    assert np.linalg.norm(chart.centres - centres, axis=1).max() < 0.12 * chart.pitch_px


def block_corners(centres, columns, rows):
    affine = np.linalg.lstsq([(0, 0, 1), (1, 0, 1), (0, 1, 1)], centres[[0, 1, columns]])[0]
    return np.array([(x, y, 1) for x in (-0.5, columns - 0.5) for y in (-0.5, rows - 0.5)]) @ affine


@pytest.mark.parametrize("case", READABLE)
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_charts_are_found_in_hard_conditions(card, case):
    image, centres = photograph(card, random_shot(card, READABLE[case], seed=3))
    assert_on_centres(read_chart(image, card.reference), centres)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_depth_does_not_change_the_reading(dtype):
    image, _ = photograph(COLORCHECKER, Shot(turn=200))
    deep = image.pixels.astype(dtype) * dtype(257 if dtype is np.uint16 else 1 / 255)
    np.testing.assert_allclose(find_card(Image(deep)).samples.rgb, find_card(image).samples.rgb, atol=2e-3)


@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_uneven_light_is_evened_out(card):
    even, uneven = (
        read_chart(photograph(card, Shot(exposure=0.7, light_range=light))[0], card.reference).samples
        for light in (0, 0.5)
    )
    assert np.abs(uneven.rgb - even.rgb).max() < 0.015
    assert not even.notes
    assert "light varies" in uneven.notes[0]


@pytest.mark.parametrize(
    ("shot", "cause"),
    [
        (Shot(mirrored=True, turn=100), "mirrored"),
        (Shot(covered=(2, 1)), "partly covered"),
        (Shot(centre=(0.12, 0.5)), "cut by the edge"),
        (Shot(exposure=3.0), "overexposed"),
        (Shot(shadow_angle=0), "in shadow"),
    ],
)
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_unsound_charts_get_their_cause(card, shot, cause):
    assert cause in read_chart(photograph(card, shot)[0], card.reference).problem


def test_a_covered_card_still_has_an_outline():
    whole, covered = (find_card(photograph(COLORCHECKER, Shot(covered=at))[0]) for at in (None, (0, 0)))
    assert covered.problem
    np.testing.assert_allclose(covered.outline, whole.outline, atol=3)


def test_one_marked_patch_is_left_out():
    image, centres = photograph(COLORCHECKER, Shot())
    cv2.circle(image.pixels, (centres[6] + 12).astype(int), 16, (20, 20, 20), cv2.FILLED)
    samples = find_card(image).samples
    assert set(colorchecker_reference().ids) - set(samples.ids) == {"orange"}
    assert "orange" in samples.notes[0]


def test_another_makers_reference_is_refused():
    assert "does not match" in read_chart(photograph(IT8, Shot())[0], Card.it8(maker=1).reference).problem


@pytest.mark.parametrize(
    ("card", "reference", "cause"),
    [
        (IT8, None, "chart of many patches"),
        (COLORCHECKER, IT8.reference, "shows a ColorChecker"),
        (
            COLORCHECKER,
            replace(colorchecker_reference(), positions=None).take(range(20)),
            "where its patches",
        ),
    ],
)
def test_another_kind_of_reference_is_refused(card, reference, cause):
    with pytest.raises(InputError, match=cause):
        read_chart(photograph(card, Shot(size=(800, 600), width=0.9))[0], reference)


@pytest.mark.parametrize("seed", range(4))
def test_other_grids_of_colours_are_no_colorchecker(seed):
    lab = srgb_to_lab(np.random.default_rng(seed).uniform(0.1, 0.9, (24, 3)))
    palette = replace(COLORCHECKER, reference=Samples(COLORCHECKER.reference.ids, lab=lab))
    assert find_card(photograph(palette, Shot(seed=seed))[0]) is None


def test_a_larger_chart_with_the_24_colours_inside_is_read_only_with_its_own_reference():
    lab = srgb_to_lab(np.random.default_rng(0).uniform(0.2, 0.9, (10, 14, 3)))
    lab[1:5, 4:10] = colorchecker_reference().lab.reshape(4, 6, 3)
    reference = Samples(tuple(str(number + 1) for number in range(140)), lab=lab.reshape(-1, 3))
    card = replace(COLORCHECKER, reference=reference, positions=np.array(list(np.ndindex(10, 14)))[:, ::-1])
    image, centres = photograph(card, Shot(turn=75))
    assert find_card(image) is None
    assert_on_centres(read_chart(image, reference), centres)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (40, 40)])
def test_blank_images_have_no_chart(shape):
    with pytest.raises(InputError, match="No ColorChecker"):
        read_chart(Image(np.zeros((*shape, 3), np.uint8)))


@pytest.mark.parametrize("name", ["{letter_by_row}{column:02}", "{letter_by_column}{row}", "{number:03}"])
def test_colorchecker_references_may_be_named_and_ordered_in_any_way(name):
    ids = tuple(
        name.format(
            letter_by_row="ABCD"[y],
            letter_by_column="ABCDEF"[x],
            column=x + 1,
            row=y + 1,
            number=6 * y + x + 1,
        )
        for x, y in COLORCHECKER.positions.astype(int)
    )
    order = np.random.default_rng(0).permutation(24)
    image, centres = photograph(COLORCHECKER, Shot(turn=90))
    chart = read_chart(image, replace(colorchecker_reference(), ids=ids, positions=None).take(order))
    assert chart.layout.name == "ColorChecker"
    assert_on_centres(chart, centres[order])


@pytest.mark.parametrize(("card", "columns", "rows"), [(COLORCHECKER, 6, 4), (IT8, 22, 12)], ids=CARDS)
def test_given_corners_are_used_and_checked(card, columns, rows):
    image, centres = photograph(card, Shot(turn=160))
    corners, step = block_corners(centres, columns, rows), centres[1] - centres[0]
    assert_on_centres(read_chart(image, card.reference, corners), centres)
    assert read_chart(image, card.reference, corners + step).problem
    assert read_chart(image, card.reference, corners + 1.5 * step).problem
    with pytest.raises(InputError, match="four x,y points"):
        read_chart(image, card.reference, np.zeros((4, 2)))


@pytest.mark.parametrize(
    ("name", "first_centre", "patches"),
    [
        ("below_fishbox.jpg", (1322, 985), 24),
        ("img-colorchecker.jpg", (262, 296), 23),
        ("source1_img.png", (233, 166), 24),
        ("target_img.png", (234, 169), 24),
        ("tobacco_leaves.jpg", (340, 61), 24),
        ("test_photo.jpg", (140, 140), 24),
    ],
)
def test_real_photos_are_read(data_dir, name, first_centre, patches):
    chart = find_card(read_image(data_dir / "targets/photos" / name))
    assert (chart.problem, len(chart.samples)) == (None, patches)
    assert np.linalg.norm(chart.centres[0] - first_centre) < chart.pitch_px / 2


@pytest.mark.parametrize(("name", "cause"), [("partial_card_rgb.png", "covered"), ("source2_img.png", "cut")])
def test_real_partial_charts_are_refused(data_dir, name, cause):
    assert cause in read_chart(read_image(data_dir / "targets/photos" / name)).problem


def test_kodak_scan_agrees_with_scanin_and_refuses_another_makers_reference(data_dir):
    folder = data_dir / "targets/kodak-q60e3"
    image = read_image(folder / "scandmo.png")
    ours, scanin = (
        read_chart(image, read_reference(folder / "e3199608.TXT")),
        read_samples(folder / "scandmo.ti3"),
    )
    assert ours.problem is None
    assert len(ours.samples) == 264
    assert np.abs(ours.samples.rgb - scanin.rgb).mean() < 0.5 / 255
    assert read_chart(image, read_reference(folder.parent / "references/R160727.it8")).problem
