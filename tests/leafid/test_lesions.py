import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import imaging
import leafid
import simulators
from imaging import InputError, Region
from leafid.lesions.background import Overview, TaughtBackground
from leafid.lesions.view import LeafView

TO_LAB = imaging.lab_converter(imaging.Image(np.zeros((1, 1, 3), np.uint8)))
GREEN, PAPER = (62, 112, 44), (244, 244, 242)
Y, X = np.mgrid[-200:200, -300:300]
LEAF = np.hypot(X / 250, Y / 140) < 1


def picture(*layers):
    pixels = np.full((*X.shape, 3), PAPER, np.float32)
    for mask, colour in layers:
        pixels[mask] = colour
    noise = np.random.default_rng(0).normal(0, 2, pixels.shape)
    return (cv2.GaussianBlur(pixels, None, 0.7) + noise).clip(0, 255).astype(np.uint8)


def lesions_of(pixels, mask, **options):
    return leafid.find_lesions(leafid.view_leaf(pixels, mask, TO_LAB), mask, **options)


@pytest.mark.parametrize("count", [0, 4])
def test_lesions_are_counted_and_veins_are_not(count):
    scene = simulators.leaf_sheet("elliptic", count=1, seed=5, size_mm=(120, 120), lesions=count)
    image = simulators.BROADBAND_SCANNER.scan(scene, dpi=150)
    leaf = Region.from_mask(scene.labels(150) == 1)
    blade = leafid.analyse_form(leaf.mask).blade_mask
    view = leafid.view_leaf(image.pixels[leaf.box], leaf.mask, imaging.lab_converter(image))
    traits = leafid.lesion_traits(leafid.find_lesions(view, blade).mask, blade)
    assert traits["lesions"] == count
    assert traits["lesion_percent"] == pytest.approx(100 * scene.leaves[0].lesion_share, abs=0.7)


@pytest.mark.parametrize(
    "colour",
    [(170, 145, 100), (90, 55, 30), (25, 20, 18), (205, 120, 30), (215, 200, 60), (225, 220, 200)],
    ids=["tan", "brown", "black", "rust", "yellow", "bleached"],
)
@pytest.mark.parametrize("lesion", [np.hypot(X - 60, Y) < 45, X > -120], ids=["spot", "most of the leaf"])
def test_lesions_of_any_colour_and_extent_are_measured(colour, lesion):
    found = lesions_of(picture((LEAF, GREEN), (LEAF & lesion, colour)), LEAF)
    assert np.sum(found.mask != (LEAF & lesion)) < 0.1 * np.sum(LEAF & lesion)


@pytest.mark.parametrize(
    ("colour", "flags"),
    [((75, 70, 25), ()), ((70, 35, 75), ()), ((120, 160, 165), ()), ((150, 105, 60), ("no_green_tissue",))],
    ids=["olive", "purple", "glaucous", "brown"],
)
def test_a_leaf_of_one_colour_is_healthy_or_flagged(colour, flags):
    found = lesions_of(picture((LEAF, colour)), LEAF)
    assert set(flags) <= set(found.flags)
    assert flags or (not found.flags and not found.mask.any())


@pytest.mark.parametrize("colour", [GREEN, (75, 70, 25)], ids=["green", "olive"])
@pytest.mark.parametrize(
    "light",
    [1 - 0.45 / (1 + np.exp((X + Y / 3) / 6)), 0.8 + 0.3 * np.sin(X / 14 + np.sin(Y / 30))],
    ids=["shadow", "folds"],
)
def test_shade_is_not_a_lesion(colour, light):
    shaded = (picture((LEAF, colour)) * light[..., None]).clip(0, 255).astype(np.uint8)
    assert not lesions_of(shaded, LEAF).mask.any()


def test_a_leaf_that_the_network_cannot_judge_is_flagged():
    view = leafid.view_leaf(picture((LEAF, GREEN)), LEAF, TO_LAB)
    view.log_odds[:, : view.mask.shape[1] // 3] = -0.3
    assert leafid.find_lesions(view, LEAF).flags == ("uncertain_lesions",)


@pytest.mark.parametrize(
    ("patch", "log_odds", "is_kept"),
    [
        (np.s_[90:100, 90:100], 3, True),
        (np.s_[90:100, 90:100], 0.8, False),
        (np.s_[:4, 30:60], 5, False),
        (np.s_[:4, :], 5, True),
    ],
    ids=["sure", "faint", "a sliver on the margin", "a scorched margin"],
)
def test_a_small_patch_counts_only_if_it_is_sure_inside_the_margin(patch, log_odds, is_kept):
    blade = np.ones((200, 200), bool)
    view = LeafView(np.zeros((200, 200, 3), np.float32), blade, np.full(blade.shape, -5, np.float32))
    view.log_odds[patch] = log_odds
    assert leafid.find_lesions(view, blade).mask.any() == is_kept


@pytest.mark.parametrize(("side", "area"), [(16, 0), (60, 16)], ids=["small", "large"])
def test_a_mostly_doubtful_patch_keeps_its_sure_part_only_if_it_is_large(side, area):
    blade = np.ones((200, 200), bool)
    view = LeafView(np.zeros((200, 200, 3), np.float32), blade, np.full(blade.shape, -5, np.float32))
    view.log_odds[80 : 80 + side, 80 : 80 + side] = 0.5
    view.log_odds[86:90, 86:90] = 2
    assert leafid.find_lesions(view, blade).mask.sum() == area


def test_a_leaf_that_is_all_lesion_is_flagged():
    view = leafid.view_leaf(picture((LEAF, (150, 105, 60))), LEAF, TO_LAB)
    view.log_odds[:] = 5
    assert leafid.find_lesions(view, LEAF).flags == ("no_green_tissue",)


def test_a_fragment_that_the_margin_cuts_off_a_lesion_is_not_another_lesion():
    blade = LEAF & (abs(X - 60) + abs(Y) != 2) & (abs(X - 60) + abs(Y) != 3)
    view = leafid.view_leaf(picture((LEAF, GREEN), (np.hypot(X - 60, Y) < 45, (90, 55, 30))), LEAF, TO_LAB)
    assert leafid.lesion_traits(leafid.find_lesions(view, blade).mask, blade)["lesions"] == 1


def test_with_a_partition_each_region_is_judged_whole():
    pixels = picture((LEAF, GREEN), (LEAF & (X > 40), (90, 55, 30)))
    found = lesions_of(pixels, LEAF, partition=lambda lab: np.indices(lab.shape[:2])[1] * 2 // lab.shape[1])
    assert found.mask.sum() / LEAF.sum() == pytest.approx(0.5, abs=0.01)


def test_highlights_are_left_out_of_the_colour_unless_they_are_lesions():
    mask = LEAF & (np.hypot(X - 80, Y) > 40)
    pale = np.hypot(X + 80, Y) < 50
    pixels = cv2.blur(np.where(mask[..., None], (60, 110, 40), 255).astype(np.uint8), (5, 5))
    pixels[pale] = (190, 200, 185)
    values, shares = leafid.sample_tissue(pixels, mask, TO_LAB).colour_groups()
    assert shares @ values == pytest.approx((60, 110, 40), abs=0.01)
    tissue = leafid.sample_tissue(pixels, mask, TO_LAB, lambda: pale)
    assert np.mean(tissue.pixels[:, 0] == 190) == pytest.approx(pale.sum() / mask.sum(), rel=0.15)


@pytest.mark.parametrize(("spacing", "is_searched"), [(60, False), (10, True)])
def test_fine_pale_marks_are_searched_for_lesions_only_if_they_change_the_colour(spacing, is_searched):
    pixels = np.where(LEAF[..., None], (60, 110, 40), 255).astype(np.uint8)
    pixels[LEAF & ((X + 2 * Y).round() % (spacing + 1) == 0)] = (140, 150, 135)
    searches = []
    leafid.sample_tissue(pixels, LEAF, TO_LAB, lambda: searches.append(True))
    assert bool(searches) == is_searched


@given(arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))).filter(np.any), st.integers(0, 99))
def test_the_lesions_of_any_mask_lie_in_it_and_add_up(mask, seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (*mask.shape, 3), np.uint8)
    lesions = lesions_of(pixels, mask).mask
    assert not (lesions & ~mask).any()
    rows, traits = leafid.describe_lesions(mask, pixels, TO_LAB, 0.5), leafid.lesion_traits(mask, mask, 0.5)
    assert (len(rows), sum(row["area_mm2"] for row in rows)) == (traits["lesions"], traits["lesion_area_mm2"])
    assert all(row["length_mm"] + 1e-9 >= row["width_mm"] > 0 for row in rows)


def test_a_lesion_inside_a_ring_of_another_has_its_own_row():
    radius = np.hypot(X - 50, Y)
    ring, spot = (radius > 40) & (radius < 60), np.hypot(X - 60, Y + 5) < 10
    rows = leafid.describe_lesions(ring | spot, picture(), None, 1.0, corner=(1000, 2000))
    found = [(row["area_px"], row["x"], row["y"]) for row in rows]
    assert found == [(ring.sum(), 1350, 2200), (spot.sum(), 1360, 2195)]


def taught_on(pixels, found, *marks):
    labels = np.zeros(found.shape, np.uint8)
    for mask, label in marks:
        labels[mask] = label
    return TaughtBackground.fit(Overview.of(pixels, TO_LAB, found).samples(labels))


def test_taught_tissue_restores_a_lesion_that_was_taken_for_a_bite_and_leaves_a_real_hole():
    def sheet(x):
        bleached, hole = LEAF & (np.hypot(X - x, Y + 120) < 60), np.hypot(X + x, Y - 40) < 25
        return picture((LEAF & ~hole, GREEN), (bleached, (225, 210, 170))), LEAF & ~hole, bleached

    pixels, tissue, bleached = sheet(60)
    background = taught_on(pixels, tissue & ~bleached, (bleached & (abs(Y + 100) < 4), 3))
    pixels, tissue, bleached = sheet(-90)
    mended = leafid.taught_tissue(background, pixels, TO_LAB, tissue & ~bleached)
    assert np.sum(mended != tissue) < 0.02 * bleached.sum()


def test_taught_background_is_cut_from_the_leaf_that_it_touches():
    def sheet(x):
        tape = (abs(X - x) < 30) & (Y > 0) & (Y < 190) & ~LEAF
        return picture((LEAF, GREEN), (tape, (30, 140, 110))), tape

    pixels, tape = sheet(0)
    background = taught_on(pixels, LEAF | tape, (tape & (abs(Y - 170) < 4), 1), (np.hypot(X, Y) < 20, 2))
    pixels, tape = sheet(120)
    assert np.sum(leafid.taught_tissue(background, pixels, TO_LAB, LEAF | tape) != LEAF) < 0.03 * tape.sum()


LABELS = np.arange(12, dtype=np.uint8).reshape(3, 4) % 4


def with_palette(indices, colours):
    image = PIL.Image.fromarray(indices)
    image.putpalette(colours)
    return image


@pytest.mark.parametrize(
    "saved",
    [
        PIL.Image.fromarray(LABELS).convert("RGB"),
        PIL.Image.fromarray(np.dstack([np.where(LABELS, LABELS, 200)] * 3 + [(LABELS > 0) * np.uint8(255)])),
        with_palette(LABELS, [0, 0, 0, 0, 0, 255, 0, 255, 0, 255, 0, 0]),
        with_palette(3 - LABELS, np.repeat([3, 2, 1, 0], 3).tolist()),
    ],
    ids=["RGB", "transparent layer", "coloured palette", "reordered grey palette"],
)
def test_label_images_are_read_as_editors_save_them(tmp_path, saved):
    saved.save(tmp_path / "a.png")
    assert np.array_equal(leafid.read_label_image(tmp_path / "a.png"), LABELS)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (LABELS * np.uint8(85), "holds 85, 170, 255"),
        (np.dstack([LABELS * np.uint8(80), LABELS, LABELS]), "in colour"),
        (LABELS.astype(np.uint16), "numbers the leaves"),
    ],
)
def test_what_is_not_a_label_image_is_refused(tmp_path, values, cause):
    PIL.Image.fromarray(values).save(tmp_path / "a.png")
    with pytest.raises(InputError, match=rf"a\.png: .*{cause}"):
        leafid.read_label_image(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("version", "arrays", "cause"),
    [
        (2, {}, "newer leaflab"),
        (1, {}, "damaged"),
        (1, {"centres": np.ones((2, 3)), "weights": [1]}, "damaged"),
    ],
)
def test_a_taught_file_that_cannot_be_used_is_refused(tmp_path, version, arrays, cause):
    imaging.write_archive(tmp_path / "x.taught", "taught file", version, {"calibrated": False}, arrays)
    with pytest.raises(InputError, match=cause):
        leafid.Taught.open(tmp_path / "x.taught")
