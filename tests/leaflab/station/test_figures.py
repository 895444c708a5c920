"""The station gives the figures of `leaflab measure`, before and after a correction."""

import csv

import numpy as np
import pillow_heif
import pytest
import tifffile

import leaflab
import simulators
from imaging import Image, read_image, write_image
from tests.leaf_truth import leaves_on_field_sheet
from tests.station_rig.scenes import colorchecker

OF_FINDING = {"separated", "touching", "unclear_outline", "maybe_not_a_leaf", "foreign_matter", "leaf_missed"}
"""The station keeps these through a correction. The command is given only a mask, which holds no flags."""


def two_pages(folder, scan):
    with tifffile.TiffWriter(folder / "pages.tif") as tiff:
        for pixels in (scan, np.rot90(scan)):
            tiff.write(pixels)
    return folder / "pages.tif"


def heic(folder, scan):
    pillow_heif.from_bytes("RGB", scan.shape[1::-1], scan.tobytes()).save(folder / "phone.heic")
    return folder / "phone.heic"


def with_card(folder, scan):
    leaves = simulators.leaf_sheet(count=2, size_mm=(120, 70), length_mm=40).on("white", 40)
    scene = leaves.with_inset(colorchecker(12), 50, 100)
    write_image(folder / "card.tif", simulators.CAMERA.photo(scene.on("white", 10), unevenness=0))
    return folder / "card.tif"


def on_field_sheet(folder, scan):
    photo = simulators.CAMERA.photo(leaves_on_field_sheet(0).on("grey", 20), tilt=10)
    write_image(folder / "field.tif", photo)
    return folder / "field.tif"


def as_scanned(folder, scan):
    write_image(folder / "scan.png", Image(scan))
    return folder / "scan.png"


def assert_same(exported, folder):
    written = list(csv.DictReader((folder / "leaves.csv").read_text().splitlines()))
    assert written
    for ours, commands in zip(sorted(exported, key=lambda row: row["image"]), written, strict=True):
        flags = [set(row.pop("flags").split(";")) - {""} for row in (dict(ours), commands)]
        assert flags[0] == flags[1] | (
            flags[0] & OF_FINDING if ours["corrected"].lower() == "true" else set()
        )
        del commands["sample"]
        for name, value in commands.items():
            assert ours[name] == value or float(ours[name]) == pytest.approx(float(value), rel=2e-6, abs=1e-4)


@pytest.mark.parametrize(
    ("make", "options", "column", "expected"),
    [
        (two_pages, {"dpi": 100, "traits": "all"}, "scale_source", "dpi"),
        (heic, {}, "flags", "no_scale"),
        (with_card, {"card_mm": 15}, "colour_source", "card"),
        (on_field_sheet, {}, "scale_source", "field_sheet"),
        (as_scanned, {"crop": "0,0,590,300", "dpi": 100, "min_area": 50}, "scale_source", "dpi"),
    ],
)
def test_an_upload_has_the_commands_figures(service, sheet, tmp_path, make, options, column, expected):
    path, sample = make(tmp_path, read_image(sheet[0]).pixels), make.__name__
    measurement = service.measure(path, sample=sample, library="none", **options)["measurement"]["id"]
    leaflab.measure(path, tmp_path / "automatic", report=False, jobs=1, **options)
    automatic = service.export(sample=sample)
    assert_same(automatic, tmp_path / "automatic")

    middle = service.get(f"measurements/{measurement}/outlines")[0]
    erase = {"action": "erase", "points": [[middle["x"], middle["y"]]], "radius": 4}
    measurement = service.finish(service.post(f"measurements/{measurement}/edits", **erase))["measurement"]
    mask = min((tmp_path / "automatic" / "masks").glob("*.png"))
    (tmp_path / "masks").mkdir()
    (tmp_path / "masks" / mask.name).write_bytes(service.api.get(f"measurements/{measurement}/mask").content)
    leaflab.measure(path, tmp_path / "corrected", masks=tmp_path / "masks", report=False, jobs=1, **options)
    corrected = service.export(sample=sample)
    assert_same(corrected, tmp_path / "corrected")

    assert [row["area_px"] for row in corrected] != [row["area_px"] for row in automatic]
    assert all(expected in row[column].split(";") for row in automatic + corrected)
