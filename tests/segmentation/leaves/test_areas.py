import cv2
import numpy as np
import pytest

from imaging import Image, lab_converter
from segmentation import find_leaves
from segmentation.leaves.masks import filled, pieces
from simulators import LED_SCANNER, leaf_sheet
from simulators.drawn_sheets import BACKDROPS, drawn_sheet

GREEN, CREAM, BROWN = (60, 110, 45), (230, 225, 200), (90, 55, 25)


def leaves_in(image):
    return find_leaves(image, lab_converter(image)).leaves


def areas(leaves):
    return sorted(leaf.area_px for leaf in leaves)


def areas_at_100_dpi(scene):
    scan = LED_SCANNER.scan(scene, dpi=100, depth=8)
    return [area * scan.scale.mm_per_px**2 for area in areas(leaves_in(scan))]


def true_areas(scene):
    return sorted(leaf.area_mm2 for leaf in scene.leaves)


def holes_in(leaf):
    return list(pieces(filled(leaf.mask) & ~leaf.mask))


def scan_of_a_blade(backdrop, tissue=GREEN):
    """A4 at 200 dpi, where a cell of the overview is four pixels wide."""
    pixels = np.full((2340, 1650, 3), backdrop, np.uint8)
    return cv2.ellipse(pixels, (800, 1000), (500, 250), 20, 0, 360, tissue, cv2.FILLED)


@pytest.mark.parametrize("rotation", [0, None])
@pytest.mark.parametrize("backing", ["white", "grey", "blue", "black"])
def test_damaged_leaves_of_every_colour_keep_their_area_at_100_dpi(backing, rotation):
    scene = leaf_sheet(count=8, kind="any", backing=backing, rotation=rotation, holes=3, bites=3, lesions=3)
    # On black, a dark lesion at the margin looks like a bite.
    allowed = 0.007 if backing == "black" else 0.005
    assert areas_at_100_dpi(scene) == pytest.approx(true_areas(scene), rel=allowed)


@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_smooth_needles_are_within_two_per_cent(backdrop):
    image, drawn = drawn_sheet("needles and grasses", backdrop, 2)
    assert areas(leaves_in(image)) == pytest.approx(sorted(drawn), rel=0.02)


def test_a_dull_blade_on_black_is_kept_beside_its_brighter_veins():
    scene = leaf_sheet("strap", 8, seed=1334, kind="any", backing="black")
    assert areas_at_100_dpi(scene) == pytest.approx(true_areas(scene), rel=0.005)


@pytest.mark.parametrize("backdrop", BACKDROPS.values())
def test_pinholes_stay_holes_and_spots_as_small_stay_tissue(backdrop):
    pixels = scan_of_a_blade(backdrop)
    for at in range(4):
        for row, colour in ((900, backdrop), (1000, CREAM), (1100, BROWN)):
            cv2.circle(pixels, (700 + 41 * at, row + at), 2, colour, cv2.FILLED)
    (leaf,) = leaves_in(Image(pixels))
    assert [hole.area_px for hole in holes_in(leaf)] == [13] * 4
    assert all(leaf.top + hole.top < 910 for hole in holes_in(leaf))


@pytest.mark.parametrize("tissue", [GREEN, (110, 110, 110)])
def test_small_highlights_and_white_veins_are_no_pinholes(tissue):
    pixels = scan_of_a_blade((245, 245, 245), tissue)
    cv2.line(pixels, (700, 900), (730, 910), (245, 245, 245), 1)
    distance = np.hypot(*np.mgrid[-30:30, -30:30])[..., None]
    window = pixels[1000:1060, 800:860]
    window[...] = window + (245 - window) * (0.6 * (distance < 2) + 0.4 * np.exp(-((distance / 8) ** 2)))
    assert [holes_in(leaf) for leaf in leaves_in(Image(pixels))] == [[]]


def test_a_faint_fringe_of_colour_adds_no_bumps_to_the_margin(page):
    for column in (350, 400, 450):
        page.pixels[394:420, column : column + 4] = (238, 238, 212)
    drawn = page.leaf((400, 500), 0, 700, 204)
    assert areas(page.find(noise=0).leaves) == [drawn]


@pytest.mark.parametrize(("backdrop", "seed"), [("white", 11), ("blue", 7), ("blue", 8)])
def test_leaflets_stay_on_a_rachis_under_two_pixels_wide(backdrop, seed):
    image, drawn = drawn_sheet("compound leaves", backdrop, seed)
    assert len(leaves_in(image)) == len(drawn)


@pytest.mark.parametrize("power", [1, 2.2])
def test_a_wide_blur_of_values_or_of_light_does_not_move_the_edge(page, power):
    drawn = page.leaf((400, 500), length=400, width=120)
    page.pixels = cv2.GaussianBlur(page.pixels.astype(np.float32) ** power, (0, 0), 1.5) ** (1 / power)
    assert areas(page.find().leaves) == pytest.approx([drawn], rel=0.005)
