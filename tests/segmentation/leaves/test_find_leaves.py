import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging import Encoding, Image, lab_converter, paint_labels, to_unit
from segmentation import find_leaves

BACKDROPS = {"white": (240, 240, 236), "black": (18, 18, 20), "blue": (60, 120, 210), "grey": (128, 128, 128)}
LEAF_COLOURS = [(60, 110, 45), (215, 190, 60), (160, 35, 40), (120, 80, 40), (70, 30, 60), (190, 205, 160)]
INKS = [(200, 30, 30), (40, 140, 50), (20, 20, 20), (30, 60, 200)]


def areas(found):
    return [leaf.area_px for leaf in found.leaves]


def reasons(found):
    return [reason for _, reason in found.set_aside]


@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_leaves_of_every_colour_are_found_in_reading_order(new_page, backdrop):
    page = new_page(BACKDROPS[backdrop])
    drawn = [
        page.leaf((150 + at % 3 * 260, 200 + at // 3 * 300), 25 * at, 180 + 10 * at, colour=colour)
        for at, colour in enumerate(LEAF_COLOURS)
    ]
    drawn.append(page.leaf((300, 900), length=300, width=8))
    found = page.find()
    assert areas(found) == pytest.approx(drawn, rel=0.005)
    assert not any(leaf.flags for leaf in found.leaves)


@pytest.mark.parametrize("colour", [*BACKDROPS.values(), (60, 140, 60)])
def test_an_empty_sheet_has_no_leaves(new_page, colour):
    assert new_page(colour).find().leaves == ()


def test_a_dull_leaf_shows_on_black(new_page):
    page = new_page((35, 35, 35))
    drawn = [page.leaf((200, 300)), page.leaf((550, 300), colour=(60, 50, 45))]
    assert areas(page.find(noise=0.7)) == pytest.approx(drawn, rel=0.01)


@pytest.mark.parametrize("ink", INKS)
def test_print_and_pen_of_any_colour_are_set_aside(page, ink):
    drawn = page.leaf((400, 200), length=300, width=130)
    cv2.rectangle(page.pixels, (60, 450), (160, 550), ink, cv2.FILLED)
    cv2.rectangle(page.pixels, (60, 900), (700, 960), ink, cv2.FILLED)
    for tick in range(70, 700, 8):
        cv2.line(page.pixels, (tick, 900), (tick, 915), (0, 0, 0))
    cv2.line(page.pixels, (300, 480), (450, 500), ink, 4)
    cv2.putText(page.pixels, "Leaf 12b", (300, 700), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1, ink, 2)
    found = page.find()
    assert areas(found) == pytest.approx([drawn], rel=0.005)
    assert {"printed square", "ruler"} <= set(reasons(found))
    everything = found.with_all_objects()
    assert len(everything.leaves) == 1 + len(found.set_aside)
    assert all("not_a_leaf" in other.flags for other in everything.leaves[1:])


@pytest.mark.xfail(reason="a square with no veins is set aside")
def test_a_square_cut_from_a_leaf_is_a_leaf(page):
    veins = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 60, (120, 120)), (0, 0), 3)
    page.pixels[300:420, 300:420] = np.add(veins[..., None], (60, 110, 45))
    assert areas(page.find()) == pytest.approx([120 * 120], rel=0.005)


@pytest.mark.parametrize(
    ("colour", "softness"),
    [
        *((colour, 6) for colour in LEAF_COLOURS),
        *((colour, 0.5) for colour in LEAF_COLOURS[:-1]),
        pytest.param(
            LEAF_COLOURS[-1], 0.5, marks=pytest.mark.xfail(reason="a leaf paler than its shadow gains 3 %")
        ),
    ],
)
def test_a_cast_shadow_is_not_leaf(page, colour, softness):
    drawn = page.leaf((400, 500), colour=colour)
    blade = (page.pixels != page.pixels[0, 0]).any(axis=2)
    shadow = cv2.GaussianBlur(np.roll(blade, (25, 20), (0, 1)).astype(np.float32), (0, 0), softness) * ~blade
    page.pixels = (page.pixels * (1 - 0.4 * shadow[..., None])).astype(np.uint8)
    assert areas(page.find()) == pytest.approx([drawn], rel=0.02)


@pytest.mark.parametrize(
    ("colour", "blur", "is_hole"),
    [
        ((240, 240, 236), 0.4, True),
        ((200, 200, 197), 0.4, True),
        ((255, 255, 255), 9, False),
        ((225, 215, 170), 0.4, False),
    ],
    ids=["hole", "shaded hole", "highlight", "pale lesion"],
)
def test_only_real_holes_are_left_out(page, colour, blur, is_hole):
    drawn = page.leaf((400, 500), length=400, width=200)
    page.blend((400, 500), 18, colour, blur)
    assert drawn - areas(page.find())[0] == pytest.approx(is_hole * np.pi * 18**2, abs=60)


def test_a_variegated_margin_and_a_thin_stalk_belong_to_the_leaf(page):
    drawn = page.leaf((400, 500), 0, colour=(232, 228, 190))
    page.leaf((400, 500), 0, 170, 60)
    page.pixels[499:502, 509:650] = (170, 160, 90)
    (leaf,) = page.find().leaves
    assert leaf.area_px == pytest.approx(drawn + 3 * 140, rel=0.01)
    assert leaf.box[1].stop == pytest.approx(650, abs=1)


def test_leaves_that_touch_are_separated(page):
    drawn = [page.leaf((200 + 90 * at, 300), 90) for at in range(4)]
    found = page.find()
    assert areas(found) == pytest.approx(drawn, rel=0.03)
    assert all(leaf.flags == ("separated",) for leaf in found.leaves)


def test_leaves_that_meet_at_their_tips_are_flagged(page):
    page.leaf((305, 360), -30)
    page.leaf((485, 360), 30)
    assert all(leaf.flags for leaf in page.find().leaves)


@pytest.mark.parametrize(
    "degrees", [25, 50, 70, pytest.param(90, marks=pytest.mark.xfail(reason="it mirrors itself"))]
)
def test_crossed_grasses_are_flagged(page, degrees):
    page.leaf((400, 500), 0, 600, 20)
    page.leaf((430, 500), degrees, 600, 20)
    found = page.find().leaves
    assert found and all({"touching", "separated"} & set(leaf.flags) for leaf in found)


def test_a_compound_leaf_stays_whole(page):
    cv2.line(page.pixels, (400, 200), (400, 900), (90, 120, 50), 5)
    for height in range(250, 750, 100):
        page.leaf((310, height), 0, 185, 60)
        page.leaf((490, height), 0, 185, 60)
    assert [leaf.flags for leaf in page.find().leaves] == [()]


def test_a_scanner_edge_is_cut_from_a_leaf_that_reaches_it(page):
    drawn = page.leaf((122, 500), 0)
    page.pixels[:, :14] = 25
    found = page.find()
    assert areas(found) == pytest.approx([drawn], rel=0.005)
    assert found.leaves[0].flags == ("cut_by_frame",)
    assert "scanner edge" in reasons(found)


def test_a_black_label_that_joins_a_leaf_is_flagged(page):
    page.leaf((400, 500), 0, 300, 140)
    page.pixels[540:620, 330:470] = 15
    assert {"foreign_matter", "unclear_outline"} & set(page.find().leaves[0].flags)


@pytest.mark.parametrize("colour", LEAF_COLOURS[:4])
def test_a_leaf_may_fill_the_frame(page, colour):
    drawn = page.leaf((415, 585), 90, 1500, 1000, colour)
    found = page.find()
    assert areas(found) == pytest.approx([drawn], rel=0.005)
    assert found.leaves[0].flags == ("cut_by_frame",)


@pytest.mark.parametrize("table", [(40, 35, 30), (150, 100, 60), (50, 110, 60), (140, 140, 140)])
def test_leaves_are_found_on_a_sheet_on_a_table(page, table):
    drawn = [page.leaf((250, 400)), page.leaf((550, 400), colour=(140, 90, 40))]
    page.pixels = cv2.copyMakeBorder(page.pixels, 200, 200, 200, 200, cv2.BORDER_CONSTANT, value=table)
    assert areas(page.find()) == pytest.approx(drawn, rel=0.005)


def test_a_plant_on_soil_is_found(page):
    clods = cv2.resize(np.random.default_rng(0).uniform(0.3, 1.5, (200, 140)), page.pixels.shape[1::-1])
    page.pixels = (clods[..., None] * (90, 70, 50)).astype(np.uint8)
    drawn = page.leaf((400, 500), length=300, width=140)
    found = page.find()
    assert areas(found) == pytest.approx([drawn], rel=0.02)


@pytest.mark.parametrize("leaf_level", [0, 255])
def test_a_tightly_cropped_silhouette_of_either_polarity(leaf_level):
    blade = cv2.ellipse(np.zeros((204, 324), np.uint8), (162, 102), (160, 100), 0, 0, 360, 1, cv2.FILLED) > 0
    image = Image(np.dstack([np.where(blade, leaf_level, 255 - leaf_level).astype(np.uint8)] * 3))
    found = find_leaves(image, lab_converter(image))
    assert (paint_labels(found.leaves, *blade.shape) == blade).all()


def test_the_result_does_not_depend_on_how_pixels_are_stored(page):
    drawn = page.leaf((400, 500))
    lab = lab_converter(Image(page.pixels))(page.pixels)
    for image in (Image(page.pixels * np.uint16(257)), Image(to_unit(page.pixels)), Image(lab, Encoding.LAB)):
        assert areas(find_leaves(image, lab_converter(image))) == [drawn]


@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 12), st.integers(0, 1000))
def test_any_picture_gives_whole_separate_regions_within_it(height, width, blocks, seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (blocks, blocks, 3), dtype=np.uint8)
    image = Image(cv2.resize(coarse, (width, height), interpolation=seed % 2))
    found = find_leaves(image, lab_converter(image))
    assert np.count_nonzero(paint_labels(found.leaves, height, width)) == sum(areas(found))
    assert all(area > 0 for area in areas(found))
