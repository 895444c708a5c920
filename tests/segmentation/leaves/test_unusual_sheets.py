import cv2
import numpy as np
import PIL.Image
import pytest

from imaging import Image, lab_converter, srgb_to_linear
from segmentation import find_leaves
from simulators.drawn_sheets import BACKDROPS, drawn_sheet

RED, YELLOW, GREEN, BROWN = (160, 35, 40), (215, 190, 60), (34, 139, 34), (120, 80, 40)


def leaves_in(pixels):
    image = Image(np.ascontiguousarray(pixels))
    return find_leaves(image, lab_converter(image)).leaves


def areas(leaves):
    return sorted(leaf.area_px for leaf in leaves)


@pytest.mark.parametrize(("seed", "backdrop"), list(zip((0, 4, 8, 12), BACKDROPS, strict=True)))
@pytest.mark.parametrize(
    "kind",
    ["flat shapes", "holes and lesions", "needles and grasses", "one large, five small", "among stationery"],
)
def test_sharply_drawn_sheets_are_measured_exactly(kind, backdrop, seed):
    image, drawn = drawn_sheet(kind, backdrop, seed)
    assert areas(leaves_in(image.pixels)) == pytest.approx(sorted(drawn), rel=0.002)


def test_dozens_of_tiny_leaves_of_any_colour_are_kept():
    image, drawn = drawn_sheet("48 tiny leaves", "white", 0)
    assert areas(leaves_in(image.pixels)) == pytest.approx(sorted(drawn), rel=0.01)


def test_a_fresh_green_needle_beside_a_red_leaf_is_no_pen_mark(page):
    page.leaf((400, 300), length=400, width=200, colour=RED)
    cv2.line(page.pixels, (200, 700), (600, 800), (75, 145, 55), 6)
    assert len(page.find().leaves) == 2


def test_a_pale_stain_is_no_tiny_leaf(page):
    page.leaf((400, 300))
    page.leaf((400, 800), length=20, width=11, colour=(236, 234, 195))
    assert len(page.find().leaves) == 1


def test_round_leaves_are_kept_and_coins_and_printed_dots_are_not(page):
    cv2.ellipse(page.pixels, (200, 200), (80, 68), 30, 0, 360, RED, cv2.FILLED)
    cv2.circle(page.pixels, (550, 300), 150, YELLOW, cv2.FILLED)
    cv2.circle(page.pixels, (200, 800), 45, (180, 115, 60), cv2.FILLED)
    cv2.circle(page.pixels, (500, 800), 14, GREEN, cv2.FILLED)
    found = page.find(noise=0)
    assert len(found.set_aside) == 2
    assert areas(found.leaves) == pytest.approx([np.pi * 80 * 68, np.pi * 150**2], rel=0.02)


@pytest.mark.parametrize("as_light", [True, False])
def test_an_edge_is_placed_by_how_its_pixels_were_mixed(as_light):
    fine = cv2.ellipse(
        np.zeros((2400, 2400), np.float32), (1200, 1200), (700, 130), 33, 0, 360, 1, cv2.FILLED
    )
    cover = cv2.resize(fine, (300, 300), interpolation=cv2.INTER_AREA)[..., None]
    levels = np.arange(256)
    scale = srgb_to_linear(levels / 255) if as_light else levels
    mixed = cover * scale[list(GREEN)] + (1 - cover) * scale[245]
    pixels = np.rint(np.interp(mixed, scale, levels)).astype(np.uint8)
    assert areas(leaves_in(pixels)) == pytest.approx([cover.sum()], rel=0.005)


def test_a_bright_vein_does_not_cost_a_dull_leaf_its_margin_on_black(new_page):
    page = new_page((35, 35, 35))
    drawn = page.leaf((400, 500), 0, 300, 28, (66, 46, 44))
    cv2.line(page.pixels, (275, 500), (330, 500), (105, 80, 62), 3)
    cv2.line(page.pixels, (290, 500), (370, 508), (105, 80, 62), 3)
    assert areas(page.find(noise=0.7).leaves) == pytest.approx([drawn], rel=0.005)


def test_cream_tissue_at_the_margin_belongs_to_the_leaf(page):
    drawn = page.leaf((400, 500), 0, 400, 200)
    patch = cv2.circle(np.zeros(page.pixels.shape[:2], np.uint8), (400, 410), 60, 1, cv2.FILLED) > 0
    page.pixels[patch & (page.pixels[..., 0] < 200)] = (230, 225, 200)
    assert areas(page.find().leaves) == pytest.approx([drawn], rel=0.01)


@pytest.mark.parametrize("degrees", [0, 15, 60])
@pytest.mark.parametrize("tape", [(240, 240, 236), (225, 210, 165), (30, 60, 200)])
def test_a_leaf_that_tape_cuts_in_two_is_flagged(page, tape, degrees):
    page.leaf((400, 500), degrees, 500, 170)
    strip = cv2.boxPoints(((400, 500), (50, 300), degrees + 8))
    cv2.fillConvexPoly(page.pixels, strip.astype(np.int32), tape)
    pieces = page.find().leaves
    assert pieces and all({"cut_in_two", "foreign_matter", "touching"} & set(piece.flags) for piece in pieces)


def test_leaves_side_by_side_are_not_taken_for_pieces_of_one(page):
    for at in range(5):
        page.leaf((150 + 110 * at, 300), 90)
        page.leaf((150 + 30 * at, 800), 90, 400, 14)
    assert [{"cut_in_two", "touching"} & set(leaf.flags) for leaf in page.find().leaves] == [set()] * 10


def test_leaves_are_found_on_blue_paper_on_a_white_table(new_page):
    page = new_page((60, 120, 210))
    drawn = [page.leaf((250, 400), length=400, width=200), page.leaf((550, 800), colour=BROWN)]
    page.pixels[100:200, 600:700] = 235
    page.pixels = cv2.copyMakeBorder(page.pixels, 90, 90, 90, 90, cv2.BORDER_CONSTANT, value=(240, 240, 240))
    assert areas(page.find().leaves) == pytest.approx(sorted(drawn), rel=0.005)


def test_a_dark_leaf_may_fill_all_but_a_corner(new_page):
    page = new_page((45, 60, 45))
    corner = np.array([(830, 0), (500, 0), (830, 400)])
    cv2.fillConvexPoly(page.pixels, corner, (235, 235, 230))
    assert areas(page.find().leaves) == pytest.approx([1170 * 830 - 330 * 200], rel=0.005)


def test_dim_paper_under_a_green_cast_is_no_leaf(new_page):
    page = new_page((150, 172, 135))
    drawn = page.leaf((400, 500), colour=(50, 80, 25))
    rows, columns = np.indices(page.pixels.shape[:2])
    vignette = 1 - 0.5 * (np.hypot(rows - 585, columns - 415) / 1000) ** 2
    page.pixels = page.pixels * vignette[..., None]
    assert areas(page.find().leaves) == pytest.approx([drawn], rel=0.005)


def test_a_smooth_leaf_on_soil_is_not_the_backdrop():
    clods = cv2.resize(np.random.default_rng(0).uniform(0.3, 1.5, (100, 100)), (700, 700))
    pixels = (clods[..., None] * (90, 70, 50)).astype(np.uint8)
    cv2.ellipse(pixels, (300, 300), (150, 70), 30, 0, 360, (60, 130, 40), cv2.FILLED)
    assert areas(leaves_in(pixels)) == pytest.approx([np.pi * 150 * 70], rel=0.02)


@pytest.mark.parametrize("level", [0, 255])
def test_a_silhouette_of_either_polarity_may_overflow_the_frame(level):
    pixels = np.full((200, 300, 3), 255 - level, np.uint8)
    cv2.ellipse(pixels, (150, 100), (175, 115), 0, 0, 360, (level,) * 3, cv2.FILLED)
    assert areas(leaves_in(pixels)) == [np.count_nonzero(pixels[..., 0] == level)]


@pytest.mark.parametrize("mode", ["1", "P"])
def test_a_dithered_scan_gives_the_same_leaves(new_page, mode):
    page = new_page((222, 222, 215))
    drawn = [page.leaf((250, 400), length=400, width=200), page.leaf((550, 800), colour=BROWN)]
    dithered = np.asarray(PIL.Image.fromarray(page.pixels).convert(mode).convert("RGB"))
    assert areas(leaves_in(dithered)) == pytest.approx(sorted(drawn), rel=0.03)
