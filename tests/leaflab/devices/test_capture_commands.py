import json
from contextlib import contextmanager

import numpy as np
import pytest

import acquisition
import simulators
from acquisition import ScanSettings
from imaging import Image, InputError, check_output, read_image, write_image
from imaging.tables import read_spectra, read_table
from leaflab.workflows.devices import capture, open_spectrometer


def test_devices_lists_a_simulator_of_each_kind(cli):
    listed = json.loads(cli("devices", "--json").stdout)["devices"]
    assert [device["kind"] for device in listed if device["name"] == "sim"] == [
        "scanner",
        "spectrometer",
        "camera",
    ]


def test_a_scan_records_device_settings_and_time(cli, tmp_path):
    cli("capture", "scan", "--device", "sim", "--dpi", 96, "--set", "brightness=5", "-o", tmp_path / "a.tif")
    image = read_image(tmp_path / "a.tif")
    assert image.scale.dpi == pytest.approx(96)
    assert image.origin.device == simulators.LED_SCANNER.name and image.origin.captured_at
    assert image.origin.settings == {"mode": "Color", "brightness": 5, "resolution": 96, "depth": 16}


def test_a_capture_is_never_lost_to_a_later_output(tmp_path):
    path = tmp_path / "sheet.tif"
    first = capture.capture_scan("sim", path, ScanSettings(dpi=75))
    capture.capture_scan("sim", path, ScanSettings(dpi=100))
    assert (read_image(tmp_path / "sheet.tif.1.bak").pixels == first.pixels).all()
    with pytest.raises(InputError, match="did not write it as a result"):
        check_output(path)


def test_sim_scans_alike_without_libsane(tmp_path, monkeypatch):
    first = capture.capture_scan("sim", tmp_path / "a.png", ScanSettings(dpi=50))
    monkeypatch.setattr(acquisition, "sane_is_installed", lambda: False)
    second = capture.capture_scan("sim", tmp_path / "a.png", ScanSettings(dpi=50))
    assert np.array_equal(first.pixels, second.pixels)
    assert (first.origin.device, first.origin.settings) == (second.origin.device, second.origin.settings)


def test_a_photo_records_its_origin(cli, tmp_path):
    cli("capture", "photo", "--device", "sim", "-o", tmp_path / "a.tif")
    image = read_image(tmp_path / "a.tif")
    assert image.origin.is_photo and image.origin.captured_at and image.scale is None
    assert image.origin.device == simulators.CAMERA.name


def test_a_photo_file_can_be_flat_fielded_but_not_replaced(cli, tmp_path):
    shading = np.tile(np.linspace(0.6, 1, 300)[:, None], (200, 1, 3))
    write_image(tmp_path / "blank.tif", Image((shading * 50_000).astype(np.uint16)))
    write_image(tmp_path / "leaf.tif", Image((shading * 10_000).astype(np.uint16)))
    command = ["capture", "photo", "--device", "leaf.tif", "--flat-field", "blank.tif", "-o"]
    cli(*command, "even.tif", cwd=tmp_path)
    even = read_image(tmp_path / "even.tif")
    assert np.abs(even.pixels / 10_000 - 1).max() < 0.01
    assert even.origin.settings["flat_field"] is True
    assert "also an input" in cli(*command, "leaf.tif", cwd=tmp_path, exit_code=2).stderr


def test_a_spectrum_is_a_table_that_leaflab_reads(cli, tmp_path):
    cli("capture", "spectrum", "--device", "sim", "--id", "A", "--id", "B", "-o", tmp_path / "a.csv")
    spectra, table = read_spectra(tmp_path / "a.csv"), read_table(tmp_path / "a.csv")
    assert spectra.ids == ("A", "B")
    assert spectra.values[0] == pytest.approx(simulators.leaf_sheet(count=1).leaves[0].spectrum, abs=0.01)
    assert table.text(table.find("device")) == ("Ocean Optics USB4000",) * 2


def test_an_operator_is_asked_again_and_stopping_loses_nothing(tmp_path, monkeypatch):
    bench, tasks = simulators.Bench(), []
    white, dark = simulators.WHITE_TILE, simulators.LIGHT_TRAP
    moves = [white, white, dark, white / 2]

    @contextmanager
    def attached(*_):
        with open_spectrometer("sim", bench, route="direct") as spectrometer:
            yield spectrometer

    def operator(task):
        tasks.append(task)
        if not moves:
            raise KeyboardInterrupt
        bench.place_probe(moves.pop(0))

    monkeypatch.setattr(capture, "open_spectrometer", attached)
    with pytest.raises(KeyboardInterrupt):
        capture.capture_spectra("auto", tmp_path / "a.csv", ["grey", "never"], operator)
    assert "Light reaches the probe" in tasks[2]
    assert read_spectra(tmp_path / "a.csv").values == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("scan --device sim -o a.jpg", "must end in .tif"),
        ("scan --device sim -o a.tif --area 1,2,3", "four numbers"),
        ("scan --device sim -o a.tif --area 0,0,nan,5", "positive width"),
        ("scan --device sim -o a.tif --depth 12", "8 or 16"),
        ("scan --device pnm:0 -o a.tif", "image file itself"),
        ("scan --device sim -o a.tif --area 0,0,0.01,0.01", "refuses this area"),
        ("photo --device none_%03d.png -o a.tif", "not a video"),
        ("photo --device sim -o a.tif --set exposure=bright", "whole number"),
        ("spectrum --device sim -o a.csv --id A --id A", "different name"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, tmp_path, arguments, words):
    assert words in cli("capture", *arguments.split(), cwd=tmp_path, exit_code=2).stderr
    assert not list(tmp_path.iterdir())
