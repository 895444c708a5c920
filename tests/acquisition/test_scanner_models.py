"""What real backends do differently, on the simulators of real models."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simulators
from acquisition import (
    Area,
    DeviceError,
    DeviceNotFoundError,
    ScanSettings,
    connect_scanner,
    resolution_note,
)
from acquisition.scanner.constraints import allows
from acquisition.scanner.names import fits
from acquisition.scanner.resolution import choose_resolution
from calibration.devices import verify_origin
from imaging import InputError, read_image, write_image
from leaflab.workflows.devices import open_scanner
from leaflab.workflows.measure import measure_sheet
from simulators.wire import Fault, SimulatedSane

MODELS = list(simulators.model_names("scanner"))
SPOT = ScanSettings(area=Area(0, 0, 10, 10))


def scan(model, settings=SPOT, bench=None, **options):
    with open_scanner(f"sim:{model}", bench, **{"route": "direct"} | options) as scanner:
        return scanner.scan(settings)


def plain(level):
    return simulators.Scene(210, 297, np.full(len(simulators.FINE_WAVELENGTHS), level))


@pytest.mark.parametrize("model", ["", *MODELS])
def test_an_uncalibrated_scan_measures_about_right(model, bench, tmp_path):
    bench.glass = simulators.leaf_sheet("elliptic", 1, size_mm=(60, 60), length_mm=35)
    write_image(tmp_path / "a.tif", scan(model, ScanSettings(dpi=150, area=Area(0, 0, 60, 60)), bench))
    (leaf,), (truth,) = measure_sheet(read_image(tmp_path / "a.tif")).leaves, bench.glass.leaves
    assert leaf.row["L"] == pytest.approx(truth.lab[0], abs=5)
    assert leaf.row["area_mm2"] == pytest.approx(truth.area_mm2, rel=0.015)
    assert "tone_curve_unknown" not in leaf.row["flags"] and "assumed_linear" not in leaf.row["flags"]


@pytest.mark.parametrize("model", ["lide220", "v600"])
def test_libsane_sees_the_same_model(model, needs_sane):
    direct, wire = scan(model), scan(model, route="wire")
    assert wire.origin.settings == pytest.approx(direct.origin.settings, abs=1e-4)
    assert wire.pixels.mean() == pytest.approx(direct.pixels.mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("model", "asked", "depth", "used"),
    [
        ("v600", 300, None, 400),
        ("v600", 600, None, 600),
        ("lide400", 150, None, 300),
        ("lide400", 150, 8, 150),
        ("escl", 150, None, 200),
        ("lide20", 25, None, 50),
        ("lide20", 137, None, 137),
    ],
)
def test_the_nearest_good_resolution_is_used_and_said(model, asked, depth, used):
    image = scan(model, replace(SPOT, dpi=asked, depth=depth))
    assert image.scale.dpi == pytest.approx(used)
    assert image.height == pytest.approx(10 / 25.4 * used, abs=1)
    assert (f"{used} dpi" in resolution_note(asked, image)) == (used != asked)


@given(st.lists(st.integers(50, 2400), min_size=1, max_size=6), st.integers(1, 100), st.integers(1, 30))
def test_a_chosen_resolution_is_always_one_that_is_offered(choices, asked, step):
    for constraint in (choices, (choices[0], choices[0] + 10 * step, step)):
        dpi, _ = choose_resolution({"resolution": constraint}, "Color", asked)
        assert allows(constraint, dpi) and (isinstance(constraint, list) or (dpi - choices[0]) % step == 0)


def test_the_lide_400_would_read_dark_at_a_low_resolution(bench, faults):
    bench.scanner, bench.glass = simulators.scanner_model("lide400"), plain(0.05)
    device = SimulatedSane(bench, faults)
    device.open("")
    for name, value in {"mode": "48 bits color", "gamma": 1.0, "br_x": 10.0, "br_y": 10.0}.items():
        device.set(name, value)
    device.start()
    careless = np.frombuffer(device.read(), np.uint16).mean()
    assert 0.94 < careless / scan("lide400", replace(SPOT, dpi=75), bench).pixels.mean() < 0.98


def test_cached_shading_is_turned_off():
    def change(**options):
        bench = simulators.Bench()
        bench.glass = plain(0.5)
        cold = scan("lide220", replace(SPOT, options=options), bench)
        bench.wait(600)
        return scan("lide220", replace(SPOT, options=options), bench).pixels.mean() / cold.pixels.mean() - 1

    assert abs(change()) < 0.002 and change(expiration_time=60) > 0.015


def test_jpeg_and_colour_matrices_are_turned_off_or_recorded():
    assert scan("hp").origin.settings["compression"] == "None"
    assert scan("v850").origin.settings["color_correction"] == "None"
    assert scan("escl").origin.settings["driverless"] is True
    assert scan("v600").origin.settings["cct_1"] == pytest.approx(1.26)


@pytest.mark.parametrize(("model", "changed"), [("v600", {"cct-1": 1}), ("hp", {"compression": "JPEG"})])
def test_a_calibration_refuses_a_changed_option(model, changed):
    made = scan(model).origin
    with pytest.raises(InputError, match="same settings"):
        verify_origin(made.device, made.settings, scan(model, replace(SPOT, options=changed)).origin)


@pytest.mark.parametrize("model", ["lide220", "v600", "hp", "escl"])
def test_a_calibration_of_the_last_release_applies_to_default_scans(model):
    now = scan(model).origin
    added = ("cct_", "compression", "expiration_time", "driverless")
    then = {name: value for name, value in now.settings.items() if not name.startswith(added)}
    assert then != now.settings and verify_origin(now.device, then, now)
    if model == "v600":
        with pytest.raises(InputError, match="cct_1 changed"):
            verify_origin(now.device, then, scan(model, replace(SPOT, options={"cct-1": 1})).origin)


def test_a_calibration_made_where_the_lide_400_reads_dark_is_unverified():
    now = scan("lide400").origin
    assert verify_origin(now.device, {**now.settings, "resolution": 600}, now)
    assert not verify_origin(now.device, {**now.settings, "resolution": 150}, now)


def test_eight_bits_after_sixteen_are_not_left_linear():
    with open_scanner("sim:v850", route="direct") as scanner:
        scanner.scan(SPOT)
        assert scanner.scan(replace(SPOT, depth=8)).origin.settings["gamma_correction"] == "Default"


@pytest.mark.parametrize("announces_true_length", [False, True])
def test_a_brother_gives_the_glass_that_it_has(announces_true_length, bench, faults):
    model = simulators.scanner_model("brother")
    quirks = replace(model.backend.quirks, announces_true_length=announces_true_length)
    bench.scanner, bench.glass = replace(model, backend=replace(model.backend, quirks=quirks)), plain(0.5)
    with open_scanner("sim", bench, route="direct", faults=faults) as scanner:
        image = scanner.scan(ScanSettings(dpi=100))
        assert image.height * image.scale.mm_per_px == pytest.approx(297, abs=0.5)
        faults.inject(Fault.SHORT_READ)
        with pytest.raises(DeviceError, match="ended early"):
            scanner.scan(ScanSettings(dpi=100))
        with pytest.raises(DeviceError):
            scanner.scan(ScanSettings(dpi=100, area=Area(0, 250, 50, 100)))


@pytest.mark.parametrize(
    ("model", "name"),
    [("lide20", "LiDE 20"), ("lide220", "CanoScan lide220"), ("v850", "Epson V850"), ("hp", "HP PSC 1600")],
)
def test_a_scanner_answers_to_the_name_on_its_lid(model, name, bench, faults):
    bench.scanner = simulators.scanner_model(model)
    with connect_scanner(name, library=SimulatedSane(bench, faults)) as scanner:
        assert scanner.identity == bench.scanner.name
    with (
        pytest.raises(DeviceNotFoundError),
        connect_scanner("LiDE 400", library=SimulatedSane(bench, faults)),
    ):
        pass


def test_numbers_in_a_name_match_whole():
    assert not any(fits("LiDE 20", f"Canon LiDE {number}") for number in (200, 210, 220, 120))
    assert not fits("-", "Canon LiDE 20")
