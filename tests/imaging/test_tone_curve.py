from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL import ImageCms
from PIL.PngImagePlugin import PngInfo

import simulators
from imaging import (
    Image,
    Origin,
    Scale,
    lab_converter,
    read_image,
    read_strips,
    scanner_gamma,
    srgb_to_linear,
    to_unit,
    with_tone_curve,
    write_image,
)
from leaflab.workflows.measure import measure_sheet

FIXTURES = Path(__file__).parents[1] / "fixtures"
SCANNER = simulators.LED_SCANNER
LINEAR = replace(SCANNER, sensor=replace(SCANNER.sensor, gamma=1.0))


def sheet(kind="green", backing="white", seed=0):
    return simulators.leaf_sheet("elliptic", 1, kind=kind, backing=backing, size_mm=(90, 90), seed=seed)


def saved_by_another_program(path, pixels):
    tifffile.imwrite(path, pixels, photometric="rgb", resolution=(100, 100), resolutionunit="inch")
    return read_image(path)


def test_a_linear_capture_that_the_last_release_stored_is_read_as_linear():
    (leaf,) = measure_sheet(read_image(FIXTURES / "capture-0.2.0-linear.png")).leaves
    # This yellow leaf has L* 63. Three diodes see it as 53, and reading them as sRGB would give under 30.
    assert leaf.row["L"] == pytest.approx(53.5, abs=1)
    assert not leaf.row["flags"]


@pytest.mark.parametrize(
    ("device", "settings", "gamma"),
    [
        ("Canon CanoScan N670U/N676U/LiDE20", {"depth": 16}, 1),
        ("Canon CanoScan N670U/N676U/LiDE20", {"depth": 8}, 2),
        ("Plustek OpticPro", {"depth": 16, "calibration_cache": False}, 1),
        ("CANON CanoScan LiDE 400", {"depth": 16, "gamma": 1.79999}, 1.8),
        ("Epson GT-X980", {"depth": 16, "gamma_correction": "User defined"}, 1),
        ("Epson GT-X980", {"depth": 8, "gamma_correction": "Default"}, None),
        ("Canon LiDE 220", {"depth": 8, "expiration_time": 0}, None),
        ("eSCL Office", {"depth": 8, "analog_gamma": 1.0}, None),
        ("Unheard Of", {"depth": 16}, None),
    ],
)
def test_the_gamma_that_settings_imply(device, settings, gamma):
    assert scanner_gamma(device, settings | {"resolution": 300}) == gamma


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_another_program_reads_the_recorded_curve(tmp_path, suffix):
    origin = Origin(device="Canon LiDE 220", settings={"resolution": 300, "depth": 16})
    grey = with_tone_curve(Image(np.full((4, 4, 3), 0.2 * 65535, np.uint16), origin=origin))
    write_image(tmp_path / f"grey{suffix}", grey)
    with PIL.Image.open(tmp_path / f"grey{suffix}") as picture:
        profile = BytesIO(picture.info["icc_profile"])
        shown = ImageCms.profileToProfile(picture, profile, ImageCms.createProfile("sRGB"))
    assert np.array(shown) == pytest.approx(124, abs=1)


def test_strips_have_the_curve_of_the_whole(tmp_path):
    old = read_image(FIXTURES / "capture-0.2.0-linear.png")
    write_image(tmp_path / "old.tif", replace(old, icc_profile=None))
    assert {strip.icc_profile for strip in read_strips(tmp_path / "old.tif")} == {old.icc_profile}


@pytest.mark.parametrize("backing", ["white", "black", "blue"])
def test_an_untagged_linear_scan_is_recognised_and_flagged(tmp_path, backing):
    scene = sheet(backing=backing)
    (leaf,) = measure_sheet(
        saved_by_another_program(tmp_path / "a.tif", LINEAR.scan(scene, 100).pixels)
    ).leaves
    assert leaf.row["L"] == pytest.approx(scene.leaves[0].lab[0], abs=4)
    assert leaf.row["area_mm2"] == pytest.approx(scene.leaves[0].area_mm2, rel=0.015)
    assert "assumed_linear" in leaf.row["flags"]


@pytest.mark.parametrize("kind", ["green", "yellow", "red", "brown"])
@pytest.mark.parametrize("backing", ["white", "black", "grey"])
def test_no_linear_scan_passes_in_silence_and_no_encoded_one_is_doubted(kind, backing):
    for seed in range(3):
        scene = sheet(kind, backing, seed)
        assert with_tone_curve(LINEAR.scan(scene, 25)).origin.colour_doubt
        encoded = SCANNER.scan(scene, 25)
        assert with_tone_curve(encoded) is encoded


def test_a_small_plant_on_yellowed_paper_does_not_hide_a_linear_scan():
    pixels = np.full((100, 100, 3), (0.75, 0.65, 0.4), np.float32)
    pixels[:5] = (0.1, 0.09, 0.04)
    assert with_tone_curve(Image(pixels + 0.001)).origin.colour_doubt == "assumed_linear"


def test_an_array_is_judged_as_its_file_would_be():
    assert "assumed_linear" in measure_sheet(LINEAR.scan(sheet(), 50).pixels).leaves[0].row["flags"]


def test_a_linear_scan_of_8_bits_is_flagged():
    assert with_tone_curve(LINEAR.scan(sheet(), 50, depth=8)).origin.colour_doubt == "tone_curve_unknown"


def test_a_guess_is_not_written_as_a_fact(tmp_path):
    write_image(
        tmp_path / "copy.tif", saved_by_another_program(tmp_path / "a.tif", LINEAR.scan(sheet(), 50).pixels)
    )
    assert read_image(tmp_path / "copy.tif").origin.colour_doubt == "assumed_linear"


def test_a_file_that_names_srgb_is_believed(tmp_path):
    chunks = PngInfo()
    chunks.add(b"sRGB", b"\0")
    dark = LINEAR.scan(sheet(), 50, depth=8).pixels
    PIL.Image.fromarray(dark).save(tmp_path / "dark.png", pnginfo=chunks, dpi=(300, 300))
    assert read_image(tmp_path / "dark.png").origin.colour_doubt is None


def test_real_scans_keep_their_lightness_when_widened_or_made_linear(data_dir):
    for path in sorted((data_dir / "leaves" / "swedish").rglob("*.jpg"))[::40]:
        pixels = read_image(path).pixels[::4, ::4]
        widened = Image(pixels.astype(np.uint16) * 257, scale=Scale.from_dpi(300, "dpi"))
        assert with_tone_curve(widened) is widened
        linear = with_tone_curve(Image(np.rint(srgb_to_linear(to_unit(pixels)) * 65535).astype(np.uint16)))
        assert lab_converter(linear)(linear.pixels) == pytest.approx(lab_converter(widened)(pixels), abs=1)
