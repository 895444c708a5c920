"""Lesions through `measure` and `teach`."""

import zipfile
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

import imaging
import leafid
import leaflab
from imaging import Image, InputError
from leaflab import MeasureSettings
from leaflab.workflows.teaching.teach import Example, teach_from

GREEN, TAN, CREAM, PAPER = (62, 112, 44), (170, 140, 95), (205, 195, 90), (244, 244, 242)
Y, X = np.mgrid[:300, :420]


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) <= radius


def oval(x, y=150, half_width=70, half_height=120):
    return np.hypot((X - x) / half_width, (Y - y) / half_height) <= 1


def picture(*layers, seed=0):
    pixels = np.full((*X.shape, 3), PAPER, np.float32)
    for mask, colour in layers:
        pixels[mask] = colour
    noise = np.random.default_rng(seed).normal(0, 1.5, pixels.shape)
    return (cv2.GaussianBlur(pixels, None, 0.6) + noise).clip(0, 255).astype(np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, dpi=(100, 100))
    return path


def strokes(*marks):
    labels = np.zeros(X.shape, np.uint8)
    for mask, label in marks:
        labels[mask] = label
    return labels


LEFT, RIGHT = oval(110), oval(300)
LARGE, SMALL = disc(110, 110, 24), disc(110, 200, 12)
SPOTTED = picture((LEFT | RIGHT, GREEN), (LARGE | SMALL, TAN))


def test_lesions_come_with_a_table_a_label_image_and_an_overlay(tmp_path, rows):
    result = leaflab.measure(save(tmp_path / "a.png", SPOTTED), tmp_path / "out", traits="all")
    spotted, healthy = rows(result.table)
    assert (spotted["lesions"], healthy["lesions"], spotted["lesion_source"]) == ("2", "0", "model")
    assert float(spotted["lesion_percent"]) == pytest.approx(
        100 * (LARGE | SMALL).sum() / LEFT.sum(), abs=0.6
    )

    large, small = rows(result.folder / "lesions.csv")
    assert [float(large[name]) for name in ("leaf", "lesion", "x", "y")] == pytest.approx(
        [1, 1, 110, 110], abs=1
    )
    assert float(large["length_mm"]) == pytest.approx(49 * 0.254, rel=0.05)
    assert [float(large[name]) for name in "Lab"] == pytest.approx(
        imaging.srgb_to_lab(np.divide(TAN, 255)), abs=2
    )
    assert float(large["area_mm2"]) + float(small["area_mm2"]) == pytest.approx(
        float(spotted["lesion_area_mm2"]), rel=1e-4
    )

    labels = np.asarray(PIL.Image.open(result.folder / "labels" / "a.png"))
    assert labels.dtype == np.uint8
    assert np.mean(labels != 1 + (LEFT | RIGHT) + (LARGE | SMALL)) < 0.005
    assert (result.folder / "report.html").read_text().count('<path class="lesion"') == 1


def test_a_corrected_label_image_is_measured_as_it_is(tmp_path, rows):
    for name in "ab":
        save(tmp_path / "scans" / f"{name}.png", SPOTTED)
    first = leaflab.measure(tmp_path / "scans", tmp_path / "first", traits="all", report=False, jobs=1)
    labels = leafid.read_label_image(first.folder / "labels" / "a.png").copy()
    labels[disc(110, 200, 20)], labels[disc(300, 150, 10)], labels[disc(300, 80, 15)] = 2, 3, 1
    save(tmp_path / "scans" / "fixed" / "a.png", labels)
    second = leaflab.measure(
        tmp_path / "scans", tmp_path / "second", labels=tmp_path / "scans" / "fixed", report=False, jobs=1
    )

    before, after = rows(first.table), rows(second.table)
    assert [row["lesion_source"] for row in after] == ["labels", "labels", "model", "model"]
    assert [row["lesions"] for row in after] == ["1", "1", "2", "0"]
    assert after[0]["area_px"] == before[0]["area_px"]
    assert int(after[1]["area_px"]) == int(before[1]["area_px"]) - disc(300, 80, 15).sum()
    assert np.array_equal(leafid.read_label_image(second.folder / "labels" / "a.png"), labels)
    with pytest.raises(InputError, match="a folder of their own"):
        leaflab.measure(tmp_path / "scans", first.folder, labels=first.folder / "labels")


def test_strokes_overrule_only_the_pixels_under_them():
    labels = strokes((disc(110, 200, 20), 2), ((abs(Y - 150) < 3) & (X > 210), 1), (disc(400, 30, 12), 2))
    sheet = leaflab.measure_sheet(Image(SPOTTED), MeasureSettings(tissue_labels=labels))
    by_corner = sorted(sheet.leaves, key=lambda leaf: (leaf.region.left // 100, leaf.region.left > 380))
    spotted, *halves, stroke = by_corner
    assert (spotted.row["lesions"], spotted.row["lesion_source"]) == (1, "model+labels")
    assert [half.region.area_px for half in halves] == pytest.approx([RIGHT.sum() / 2 - 350] * 2, rel=0.02)
    assert "partly_labelled" in stroke.flags


def test_tissue_painted_between_two_pieces_makes_one_leaf():
    gap = LEFT & (abs(Y - 150) < 12)
    image = Image(picture((LEFT & ~gap, GREEN)))
    (leaf,) = leaflab.measure_sheet(image, MeasureSettings(tissue_labels=strokes((gap, 3)))).leaves
    assert leaf.row["area_px"] == pytest.approx(LEFT.sum(), rel=0.01)
    assert leaf.row["lesion_percent"] == pytest.approx(100 * gap.sum() / LEFT.sum(), abs=0.5)


def test_a_pale_lesion_counts_in_the_colour_of_the_leaf():
    image = Image(picture((LEFT, GREEN), (LARGE, (190, 175, 150))))
    (leaf,) = leaflab.measure_sheet(image).leaves
    assert leaf.row["L"] == leaflab.measure_sheet(image, MeasureSettings(lesions=True)).leaves[0].row["L"]
    assert leaf.row["L"] > imaging.srgb_to_lab(np.divide(GREEN, 255))[0] + 2.5


def variegated(seed):
    """A leaf with a cream patch, which is healthy in this plant, and a tan lesion."""
    x, y = np.random.default_rng(seed).integers(-12, 12, 2)
    patch, lesion = disc(110 + x, 100 + y, 30), disc(110 - x, 200 + y, 18)
    pixels = picture((LEFT, GREEN), (patch, CREAM), (lesion, TAN), seed=seed)
    marks = (disc(110 + x, 100 + y, 26) & (abs(Y - 100 - y) < 3), 2), (disc(110 - x, 200 + y, 6), 3)
    return pixels, strokes(*marks), 100 * lesion.sum() / LEFT.sum()


def test_teach_learns_from_strokes_and_measure_uses_it(tmp_path, cli, rows):
    for seed in range(3):
        pixels, labels, _ = variegated(seed)
        save(tmp_path / "study" / f"{seed}.png", pixels)
        save(tmp_path / "study" / "labels" / f"{seed}.png", labels)
    taught = tmp_path / "x.taught"
    printed = cli("teach", tmp_path / "study", "--labels", tmp_path / "study" / "labels", "-o", taught).stdout
    assert "Labelled pixels wrong: 0.0 % taught" in printed and printed.count(".png") == 3
    assert all(name.endswith((".npy", ".json")) for name in zipfile.ZipFile(taught).namelist())

    pixels, _, severity = variegated(9)
    new = save(tmp_path / "new.png", pixels)
    (untaught,) = rows(leaflab.measure(new, tmp_path / "out", traits="all").table)
    (row,) = rows(leaflab.measure(new, tmp_path / "out", traits="all", taught=taught).table)
    assert float(untaught["lesion_percent"]) > 2 * severity
    assert (float(row["lesion_percent"]), row["lesion_source"]) == (pytest.approx(severity, abs=1), "taught")


def test_a_teaching_from_release_0_3_still_works():
    pixels, _, severity = variegated(9)
    settings = MeasureSettings(taught=Path(__file__).parents[2] / "fixtures" / "variegation-v1.taught")
    (leaf,) = leaflab.measure_sheet(Image(pixels), settings).leaves
    assert leaf.row["lesion_percent"] == pytest.approx(severity, abs=1)


def severities(pixels, **settings):
    sheet = leaflab.measure_sheet(Image(pixels), MeasureSettings(lesions=True, **settings))
    return [leaf.row["lesion_percent"] for leaf in sheet.leaves]


def test_strokes_that_agree_with_the_network_change_nothing():
    labels = strokes((disc(110, 110, 8), 3), (disc(110, 160, 8), 2))
    taught = teach_from([Example("a", Image(SPOTTED), labels)]).taught
    blurred = picture((LEFT, GREEN), (LARGE, (150, 120, 50)))
    blurred = np.where(disc(110, 110, 40)[..., None], cv2.GaussianBlur(blurred, None, 4), blurred)
    assert severities(blurred, taught=taught) == pytest.approx(severities(blurred), abs=0.1)


def test_one_stroke_teaches_a_new_symptom_and_the_known_one_is_kept():
    def leaf(first, second):
        patches = disc(*first, 22) | disc(*second, 16)
        lesions = patches | SMALL
        return picture((LEFT, GREEN), (patches, (42, 88, 42)), (SMALL, TAN)), 100 * lesions.sum() / LEFT.sum()

    labels = strokes((disc(90, 100, 12) & (abs(Y - 100) < 3), 3))
    taught = teach_from([Example("a", Image(leaf((90, 100), (140, 150))[0]), labels)]).taught
    pixels, severity = leaf((125, 90), (85, 150))
    assert severities(pixels)[0] < severity / 2
    assert severities(pixels, taught=taught) == pytest.approx([severity], abs=1.2)


@pytest.mark.parametrize("name", ["l4nr001", "l4nr016", "l4nr046"])
def test_real_olive_leaves_in_shade_are_healthy(data_dir, name):
    (path,) = data_dir.glob(f"leaves/swedish/*/{name}.jpg")
    assert max(severities(imaging.read_image(path).pixels)) < 2


def test_close_ups_teach_lesions_and_no_outline(tmp_path, cli):
    save(tmp_path / "a.png", picture((X >= 0, GREEN), (LARGE, TAN)))
    save(tmp_path / "labels" / "a.png", strokes((disc(110, 110, 9), 3), (disc(300, 200, 9), 2)))
    out = tmp_path / "x.taught"
    cli("teach", tmp_path / "a.png", "--labels", tmp_path / "labels", "-o", out, "--whole-frame")
    taught = leafid.Taught.open(out)
    assert taught.lesions is not None and taught.background is None


def test_a_score_comes_from_a_model_that_did_not_see_the_picture():
    pixels, labels, _ = variegated(0)
    opposite = np.where(labels, 5 - labels, 0).astype(np.uint8)
    teaching = teach_from([Example("a", Image(pixels), labels), Example("b", Image(pixels), opposite)])
    assert [score.taught_wrong_percent for score in teaching.scores] == pytest.approx([100, 100], abs=5)
    assert "not known" in teach_from([Example("a", Image(pixels), labels)]).summary()[0]


def test_background_strokes_remove_a_false_leaf_and_leave_the_other_outline_as_it_was():
    def sheet(x, seed):
        return Image(picture((LEFT, GREEN), (oval(x), (40, 125, 105)), seed=seed))

    labels = strokes((oval(300) & (abs(Y - 150) < 4), 1))
    taught = teach_from([Example("a", sheet(300, 0), labels)]).taught
    plain = leaflab.measure_sheet(sheet(280, 1))
    corrected = leaflab.measure_sheet(sheet(280, 1), MeasureSettings(taught=taught))
    assert (len(plain.leaves), len(corrected.leaves)) == (2, 1)
    assert np.array_equal(corrected.leaves[0].region.mask, plain.leaves[0].region.mask)
    assert "taught background" in [reason for _, reason in corrected.located.set_aside]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.full((30, 42), 2, np.uint8), "a.png: The label image is 42 × 30 pixels"),
        (np.zeros(X.shape, np.uint8), "nothing to learn"),
        (LEFT * np.uint8(255), "holds 255"),
        (None, "no label image for these pictures"),
    ],
)
def test_teach_says_what_is_wrong_with_the_labels(tmp_path, labels, cause):
    scan = save(tmp_path / "a.png", SPOTTED)
    save(
        tmp_path / "labels" / ("b.png" if labels is None else "a.png"), SPOTTED if labels is None else labels
    )
    with pytest.raises(InputError, match=cause):
        leaflab.teach(scan, tmp_path / "labels", tmp_path / "x.taught")
    assert not (tmp_path / "x.taught").exists()
