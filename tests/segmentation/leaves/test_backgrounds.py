import cv2
import numpy as np
import pytest

GREEN, OLIVE, BROWN = (60, 150, 45), (72, 70, 22), (120, 80, 40)
WOOD = (170, 115, 60)


def areas(found):
    return sorted(leaf.area_px for leaf in found.leaves)


def soil(page):
    clods = cv2.resize(np.random.default_rng(0).uniform(0.3, 1.5, (200, 140)), page.pixels.shape[1::-1])
    page.pixels = (clods[..., None] * (90, 70, 50)).astype(np.uint8)


@pytest.mark.parametrize("ink", [(130, 160, 215), (70, 70, 70), (120, 190, 150), (230, 150, 110)])
@pytest.mark.parametrize("is_squared", [False, True])
def test_the_lines_of_ruled_paper_are_no_part_of_a_leaf(page, ink, is_squared):
    for at in range(-200, 1400, 28):
        cv2.line(page.pixels, (0, at), (830, at + 60), ink, 1, cv2.LINE_AA)
        if is_squared:
            cv2.line(page.pixels, (at, 0), (at - 85, 1170), ink, 1, cv2.LINE_AA)
    drawn = [page.leaf((300, 300), length=400, width=180), page.leaf((500, 800), 70, colour=BROWN)]
    found = page.find()
    assert areas(found) == pytest.approx(sorted(drawn), rel=0.02)


def test_a_stalk_survives_on_ruled_paper(page):
    page.pixels[20::30] = page.pixels[21::30] = (130, 160, 215)
    cv2.line(page.pixels, (400, 500), (420, 800), (110, 110, 45), 4)
    page.leaf((400, 450), 90)
    (leaf,) = page.find().leaves
    assert leaf.box[0].stop == pytest.approx(802, abs=3)


def test_rows_of_dull_needles_are_no_ruling(page):
    drawn = [page.leaf((x, y), 2, 330, 11, (80, 84, 72)) for x in (190, 640) for y in range(80, 1100, 60)]
    found = page.find()
    assert (len(found.leaves), found.flags) == (len(drawn), ())


def test_a_grey_needle_from_corner_to_corner_is_no_ruling(new_page):
    page = new_page((240, 240, 240))
    cv2.line(page.pixels, (20, 30), (810, 1140), (90, 90, 90), 6)
    drawn = np.count_nonzero(page.pixels[..., 0] == 90)
    assert areas(page.find(noise=0)) == pytest.approx([drawn], rel=0.02)


def test_folds_in_black_cloth_are_no_leaves(new_page):
    page = new_page((48, 44, 52))
    for left, colour in ((80, (12, 10, 14)), (700, (78, 73, 84))):
        cv2.ellipse(page.pixels, (left, 600), (14, 300), 4, 0, 360, colour, cv2.FILLED)
    ripples = cv2.resize(np.random.default_rng(0).uniform(0.9, 1.1, (40, 30)), (830, 1170))
    page.pixels = page.pixels * ripples[..., None]
    drawn = page.leaf((400, 500), length=300, width=140)
    assert areas(page.find()) == pytest.approx([drawn], rel=0.01)


def test_the_joints_of_a_table_are_no_stalks(new_page):
    page = new_page(WOOD)
    for joint in (300, 620, 940):
        page.pixels[joint : joint + 3] = (90, 55, 25)
    drawn = page.leaf((400, 600), 60, 400, 180)
    assert areas(page.find()) == pytest.approx([drawn], rel=0.01)


@pytest.mark.parametrize("table", [WOOD, (222, 195, 150), (70, 45, 30)])
def test_a_leaf_is_kept_where_a_shadow_joins_it_to_the_table(page, table):
    drawn = [page.leaf((400, 400), length=300, width=140), page.leaf((500, 900), colour=BROWN)]
    page.pixels = cv2.copyMakeBorder(page.pixels, 70, 70, 70, 70, cv2.BORDER_CONSTANT, value=table)
    arm = cv2.line(np.zeros(page.pixels.shape[:2], np.float32), (0, 300), (330, 450), 0.35, 170)
    page.pixels = page.pixels * (1 - cv2.GaussianBlur(arm, (0, 0), 5))[..., None]
    assert areas(page.find()) == pytest.approx(sorted(drawn), rel=0.01)


def test_a_leaf_beside_the_sheet_is_found_too(new_page):
    page = new_page(WOOD)
    page.pixels[:700] = 240
    drawn = [page.leaf((400, 350), length=300), page.leaf((400, 930))]
    assert areas(page.find()) == pytest.approx(sorted(drawn), rel=0.01)


def test_a_nearly_black_leaf_may_span_a_half_shaded_frame(page):
    drawn = page.leaf((415, 585), 90, 1300, 900, (20, 36, 22))
    light = np.interp(np.arange(1170), (560, 640), (0.5, 0.85))
    page.pixels = page.pixels * light[:, None, None]
    found = page.find(noise=0.7)
    assert areas(found) == pytest.approx([drawn], rel=0.01)
    assert found.flags == ()


def test_an_olive_leaf_on_soil_is_found_beside_a_vivid_one(page):
    soil(page)
    drawn = [page.leaf((400, 300), colour=OLIVE), page.leaf((400, 800), length=300, width=140, colour=GREEN)]
    assert areas(page.find()) == pytest.approx(drawn, rel=0.03)


@pytest.mark.parametrize("border", [0, 60, 255])
def test_a_plant_on_soil_is_found_in_a_photo_that_was_turned(page, border):
    soil(page)
    drawn = page.leaf((415, 585), length=300, width=140, colour=GREEN)
    pose = cv2.getRotationMatrix2D((415, 585), 25, 1) + np.array([(0, 0, 230), (0, 0, 140)])
    page.pixels = cv2.warpAffine(page.pixels, pose, (1290, 1450), borderValue=(border,) * 3)
    assert areas(page.find(noise=0)) == pytest.approx([drawn], rel=0.03)


def test_a_tan_leaf_is_found_on_soil(page):
    soil(page)
    drawn = page.leaf((400, 500), length=500, width=250, colour=(190, 120, 70))
    assert areas(page.find()) == pytest.approx([drawn], rel=0.02)


def test_a_scrap_in_a_corner_is_not_counted_and_a_small_leaf_that_reaches_the_frame_is(page):
    page.leaf((400, 500), length=600, width=300)
    page.leaf((58, 1000), 0, 120, 55)
    cv2.fillConvexPoly(page.pixels, np.array([(830, 0), (720, 0), (830, 60)]), OLIVE)
    assert [leaf.flags for leaf in page.find().leaves] == [(), ("cut_by_frame",)]
