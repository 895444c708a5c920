"""The options with which a user overrules the finder or the scale."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from imaging import Image, InputError, Origin, Scale, read_image, read_labels, write_image, write_labels
from leaflab import measure, measure_sheet
from leaflab.workflows.locate import LocateOptions, locate_leaves
from leaflab.workflows.measure import MeasureSettings
from segmentation.leaves.overrides.threshold import isodata_level
from simulators import LED_SCANNER, leaf_sheet


@pytest.fixture(scope="module")
def scan():
    return LED_SCANNER.scan(leaf_sheet(count=4, seed=1, size_mm=(150, 150)), dpi=100, depth=8)


def locate(image, **options):
    return locate_leaves(image, options=LocateOptions(**options))


def areas(located):
    return [leaf.area_px for leaf in located.leaves]


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_crop_keeps_the_leaves_inside_it_where_they_lie(scan):
    whole, lower = locate(scan), locate(scan, crop=(0, scan.height // 2, 9999, 9999))
    assert areas(lower) == pytest.approx(areas(whole)[2:], rel=0.005)
    assert [leaf.top for leaf in lower.leaves] == pytest.approx(
        [leaf.top for leaf in whole.leaves[2:]], abs=1
    )
    assert lower.image.pixels.shape == scan.pixels.shape


def test_a_leaf_that_a_crop_cuts_is_flagged(scan):
    leaf = locate(scan).leaves[0]
    (cut,) = locate(scan, crop=(0, 0, leaf.left + leaf.mask.shape[1] // 2, scan.height // 2)).leaves
    assert "cut_by_frame" in cut.flags


@pytest.mark.parametrize(
    "crop", ["1,2,3", "0.1,0.1,0.9,0.9", "50,50,10,90", "a,b,c,d", (-1, 0, 9, 9), (900, 0, 950, 90)]
)
def test_a_bad_crop_is_refused(scan, crop):
    with pytest.raises(InputError, match="crop"):
        locate(scan, crop=crop)


def test_a_close_up_has_colour_and_area_but_no_shape():
    pixels = np.full((120, 160, 3), (60, 110, 45), np.uint8)
    settings = MeasureSettings(locate=LocateOptions(whole_frame=True, dpi=254), traits="all")
    (leaf,) = measure_sheet(Image(pixels), settings).leaves
    assert (leaf.area_px, leaf.row["outline_source"], leaf.flags) == (
        120 * 160,
        "whole_frame",
        ["whole_frame"],
    )
    assert leaf.row["L"] == pytest.approx(41.8, abs=0.3)
    assert not any(
        leaf.row.get(name) for name in ("length_mm", "perimeter_mm", "solidity", "lobes", "base_x")
    )


def test_a_least_size_drops_small_leaves_and_admits_specks(scan):
    second_largest = sorted(areas(locate(scan)))[-2] * scan.scale.mm_per_px**2
    assert len(locate(scan, min_area=second_largest - 1).leaves) == 2
    pixels = np.full((1400, 1000, 3), 240, np.uint8)
    cv2.ellipse(pixels, (500, 600), (500, 300), 70, 0, 360, (60, 110, 45), cv2.FILLED)
    cv2.ellipse(pixels, (200, 1300), (14, 7), 30, 0, 360, (60, 110, 45), cv2.FILLED)
    assert [len(locate(Image(pixels), min_pixels=least).leaves) for least in (None, 100)] == [1, 2]
    with pytest.raises(InputError, match="needs a scale"):
        locate(Image(pixels), min_area=5)


def test_the_threshold_method_counts_exactly_the_pixels_at_or_below_its_level(scan):
    dark = np.count_nonzero(np.rint(scan.pixels.mean(axis=2)) <= 150)
    located = locate(scan, threshold=150)
    assert (sum(areas(located)), located.outline_source) == (dark, "threshold")


def test_the_automatic_level_lies_halfway_between_two_peaks():
    rng = np.random.default_rng(0)
    grey = np.concatenate([rng.normal(60, 8, 3000), rng.normal(200, 8, 9000)]).round().astype(np.uint8)
    assert isodata_level(grey[None]) == pytest.approx(130, abs=1)


def test_rows_say_which_masks_were_corrected_and_a_stray_mask_is_an_error(scan, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "fixed").mkdir()
    for name in "ab":
        write_image(tmp_path / "scans" / f"{name}.tif", scan)
    measure(tmp_path / "scans", tmp_path / "first", report=False, jobs=1)
    write_labels(tmp_path / "fixed" / "a.png", read_labels(tmp_path / "first" / "masks" / "a.png"))
    second = measure(tmp_path / "scans", tmp_path / "second", masks=tmp_path / "fixed", report=False, jobs=1)
    sources = {row["image"]: row["outline_source"] for row in rows_of(second.table)}
    assert sources == {"a.tif": "corrected", "b.tif": "automatic"}
    (tmp_path / "fixed" / "b_mask.png").write_bytes((tmp_path / "fixed" / "a.png").read_bytes())
    with pytest.raises(InputError, match=r"match no image: b_mask\.png"):
        measure(tmp_path / "scans", tmp_path / "third", masks=tmp_path / "fixed")


def test_a_resolution_that_contradicts_the_scan_or_falls_on_a_photo_is_flagged(scan):
    assert locate(scan, dpi=100).flags == ()
    assert locate(scan, dpi=300).flags == ("dpi_contradicted",)
    assert locate(replace(scan, scale=None, origin=Origin(is_photo=True)), dpi=300).flags == ("dpi_on_photo",)


def test_a_whole_page_keeps_its_scale_whatever_lies_on_the_glass():
    clods = cv2.resize(np.random.default_rng(0).uniform(0.3, 1.5, (200, 140)), (827, 1169))
    pixels = (clods[..., None] * (90, 70, 50)).astype(np.uint8)
    cv2.ellipse(pixels, (400, 300), (150, 70), 30, 0, 360, (60, 130, 40), cv2.FILLED)
    page = Image(pixels, scale=Scale.from_dpi(100, "resolution"))
    assert locate(page).image.scale == page.scale
    assert locate(replace(page, pixels=page.pixels[:620])).image.scale is None


def test_glare_is_no_dot_and_what_lies_outside_the_dots_is_not_measured():
    pixels = np.full((1000, 1200, 3), 200, np.uint8)
    for centre in ((100, 100), (900, 100), (900, 900)):
        cv2.circle(pixels, centre, 11, (30, 30, 30), cv2.FILLED)
    cv2.circle(pixels, (140, 860), 12, (255, 255, 255), cv2.FILLED)
    for left in (500, 1060):
        cv2.ellipse(pixels, (left, 500), (70, 160), 10, 0, 360, (60, 110, 45), cv2.FILLED)
    assert locate(Image(pixels), dots_mm=80).flags[0] == "marker_not_found"
    cv2.circle(pixels, (100, 900), 11, (90, 90, 90), cv2.FILLED)
    located = locate(Image(pixels), dots_mm=80)
    assert located.image.scale.mm_per_px == pytest.approx(0.1, rel=0.001)
    assert len(located.leaves) == 1
    assert "outside the dots" in [reason for _, reason in located.set_aside]


@pytest.mark.parametrize("name", ["halved_tag_kept.jpg", "photo_tagged_300.png"])
@pytest.mark.parametrize("suffix", [None, ".jpg", ".tif"])
def test_a_false_tag_gives_no_scale_in_any_format(data_dir, tmp_path, name, suffix):
    import PIL.Image

    path = data_dir / "faults" / "scale" / name
    if suffix:
        with PIL.Image.open(path) as picture:
            picture.save(
                path := tmp_path / f"copy{suffix}", dpi=picture.info["dpi"], exif=picture.getexif().tobytes()
            )
    located = locate_leaves(read_image(path))
    assert (located.image.scale, located.flags[:1]) == (None, ("dpi_tag_ignored",))


def test_the_command_takes_the_options(cli, scan, tmp_path):
    write_image(tmp_path / "a.tif", scan)
    options = ["--crop", f"0,0,{scan.width},{scan.height // 2}", "--method", "threshold", "--min-area", 10]
    cli("measure", tmp_path / "a.tif", "-o", tmp_path / "out", *options, "--no-report")
    assert [row["outline_source"] for row in rows_of(tmp_path / "out" / "leaves.csv")] == ["threshold"] * 2
    refused = cli(
        "measure", tmp_path / "a.tif", "-o", tmp_path / "out", "--ruler", "mm", "--dpi", 9, exit_code=2
    )
    assert "--dpi, --ruler" in refused.stderr
