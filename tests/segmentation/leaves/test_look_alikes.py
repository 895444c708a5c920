import cv2
import numpy as np
import pytest

from imaging import lab_converter
from segmentation import find_leaves
from simulators.drawn_sheets import drawn_sheet

GREEN, RED, PURPLE, YELLOW = (60, 130, 45), (160, 35, 40), (80, 35, 55), (215, 190, 60)


def reasons(found):
    return [reason for _, reason in found.set_aside]


def mottle(page):
    """Give everything but the paper the texture of tissue."""
    veins = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 70, page.pixels.shape[:2]), (0, 0), 3)
    is_object = (page.pixels != page.pixels[0, 0]).any(axis=2)
    page.pixels = (page.pixels + (veins * is_object)[..., None]).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("seed", "backdrop"),
    [
        (101, "white"),
        (106, "grey"),
        (103, "white"),
        pytest.param(114, "black", marks=pytest.mark.xfail(reason="one dull speck is lost")),
    ],
)
def test_the_smallest_and_roundest_of_a_crowd_of_tiny_leaves_are_kept(seed, backdrop):
    image, drawn = drawn_sheet("48 tiny leaves", backdrop, seed)
    assert len(find_leaves(image, lab_converter(image)).leaves) == len(drawn)


@pytest.mark.parametrize("colour", [RED, PURPLE])
def test_several_straight_needles_are_leaves_whatever_their_colour(page, colour):
    for top in (200, 400, 600):
        cv2.line(page.pixels, (200, top), (600, top + 60), colour, 6)
    assert len(page.find().leaves) == 3


def test_flat_and_nearly_round_autumn_leaves_are_no_fruit(page):
    for top, colour in zip((150, 400, 650, 900), (RED, YELLOW, RED, YELLOW), strict=True):
        cv2.ellipse(page.pixels, (400, top), (100, 86), top, 0, 360, colour, cv2.FILLED)
    mottle(page)
    assert len(page.find().leaves) == 4


def test_lines_in_a_vivid_ink_are_no_needles(page):
    for top in (100, 200, 300):
        page.leaf((400, top), 5, 400, 10)
        cv2.line(page.pixels, (200, 500 + top), (600, 520 + top), (220, 25, 25), 4)
    found = page.find()
    assert (len(found.leaves), len(found.set_aside)) == (3, 3)


def test_a_lone_line_that_may_be_a_needle_is_not_dropped_silently(page):
    page.leaf((400, 300))
    cv2.line(page.pixels, (200, 700), (600, 760), PURPLE, 6)
    found = page.find()
    assert len(found.leaves) == 2 or found.flags == ("leaf_missed",)


@pytest.mark.xfail(reason="the line is taken for a stalk")
def test_a_black_line_is_cut_from_a_leaf_and_a_brown_stalk_is_not(page):
    cv2.line(page.pixels, (400, 300), (700, 420), (20, 20, 20), 4)
    cv2.line(page.pixels, (400, 800), (700, 920), (75, 55, 35), 4)
    drawn = page.leaf((400, 300))
    page.leaf((400, 800))
    found = page.find()
    inked, stalked = found.leaves
    assert inked.area_px == pytest.approx(drawn, rel=0.005)
    assert (inked.flags, stalked.flags, reasons(found)) == (("foreign_matter",), (), ["pen mark"])
    assert stalked.box[1].stop == pytest.approx(702, abs=2)


def test_a_blackened_leaf_with_olive_veins_is_measured(page):
    page.leaf((400, 300))
    page.leaf((400, 800), 0, colour=(42, 40, 40))
    for left in range(330, 470, 14):
        cv2.line(page.pixels, (left, 785), (left + 10, 815), (52, 50, 36), 3)
    assert len(page.find(noise=0.7).leaves) == 2


@pytest.mark.xfail(reason="the circle is flagged, but not named a dot")
def test_a_printed_green_circle_is_no_leaf_beside_a_real_one(page):
    page.leaf((400, 300), length=400, width=200)
    mottle(page)
    cv2.circle(page.pixels, (400, 800), 60, GREEN, cv2.FILLED)
    found = page.find(noise=0.5)
    assert (len(found.leaves), reasons(found)) == (1, ["dot or coin"])


@pytest.mark.parametrize("seed", [267, 331, 427])
def test_a_blurred_green_square_at_a_slant_is_still_print(seed):
    image, drawn = drawn_sheet("among stationery", "white", seed)
    assert len(find_leaves(image, lab_converter(image)).leaves) == len(drawn)


@pytest.mark.xfail(reason="a mottled coin is taken for a brown disc")
def test_a_yellowed_disc_among_green_ones_is_a_leaf_and_a_coin_is_not(page):
    for left, colour in ((150, GREEN), (350, GREEN), (550, YELLOW)):
        cv2.circle(page.pixels, (left, 300), 40, colour, cv2.FILLED)
    cv2.circle(page.pixels, (350, 800), 50, (180, 115, 60), cv2.FILLED)
    mottle(page)
    found = page.find()
    assert (len(found.leaves), reasons(found)) == (3, ["dot or coin"])


@pytest.mark.xfail(reason="both are set aside as possible leaves")
def test_a_green_ruler_is_set_aside_and_a_spotted_strip_of_leaf_is_not(page):
    page.pixels[200:270, 100:700] = GREEN
    mottle(page)
    for left in range(120, 690, 25):
        cv2.circle(page.pixels, (left, 215 + left % 40), 2, (40, 30, 20), cv2.FILLED)
    page.pixels[700:770, 100:700] = np.linspace(0.8, 1.1, 600)[:, None] ** 3 * (60, 160, 80)
    page.pixels[700:725, 110:690:12] = page.pixels[700:725, 111:690:12] = 20
    found = page.find()
    assert ([leaf.top for leaf in found.leaves], reasons(found)) == ([200], ["ruler"])


def test_a_stalk_that_has_come_off_is_joined_to_or_flagged_with_its_leaf(page):
    page.leaf((300, 500), 0, 400, 200)
    cv2.line(page.pixels, (506, 500), (640, 510), (110, 120, 50), 4)
    found = page.find().leaves
    assert max(leaf.box[1].stop for leaf in found) == pytest.approx(642, abs=2)
    assert len(found) == 1 or [leaf.flags for leaf in found] == [("cut_in_two",)] * 2


def test_a_leaf_that_fades_into_the_paper_is_flagged(page):
    page.leaf((400, 500), 0, 500, 250)
    fading = np.interp(np.arange(830), (350, 600), (0, 1))[:, None]
    page.pixels = page.pixels * (1 - fading) + page.pixels[0, 0] * fading
    assert ["unclear_outline" in leaf.flags for leaf in page.find().leaves] == [True]
