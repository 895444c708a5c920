"""The contract that `leaflab devices --check` runs, on every simulated model and on SANE's test backend."""

from dataclasses import replace

import pytest

import simulators
from acquisition import (
    CAMERA_CHECKS,
    SCANNER_CHECKS,
    SPECTROMETER_CHECKS,
    Area,
    ContractError,
    ScanSettings,
    sane_is_installed,
)
from imaging import Scale
from leaflab.workflows.devices import open_camera, open_scanner, open_spectrometer


def on_each_model(kind):
    """The models take the wire only in long runs, since each new connection starts a process."""
    models = [f"sim:{name}" for name in simulators.model_names(kind)]
    return [
        ("sim", "wire"),
        *((name, "direct") for name in ("sim", *models)),
        *(pytest.param(name, "wire", marks=pytest.mark.soak) for name in models),
    ]


@pytest.mark.parametrize(("name", "route"), [*on_each_model("scanner"), ("test:0", None)])
def test_a_scanner_keeps_the_contract(name, route, bench):
    if route != "direct" and not sane_is_installed():
        pytest.skip("needs libsane and the 'scanner' extra")
    bench.glass = simulators.Scene(210, 297, simulators.BACKINGS["white"])
    # SANE's test backend sometimes hangs at the end of a scan, until the deadline.
    with open_scanner(name, bench, route=route, deadline_s=None if route else 10) as scanner:
        for check in SCANNER_CHECKS.values():
            check(scanner)


@pytest.mark.parametrize(("name", "route"), on_each_model("spectrometer"))
def test_a_spectrometer_keeps_the_contract(name, route, bench):
    def move_probe(place):
        bench.place_probe(simulators.WHITE_TILE if place == "white" else simulators.LIGHT_TRAP)

    with open_spectrometer(name, bench, route=route) as spectrometer:
        for check in SPECTROMETER_CHECKS.values():
            check(spectrometer, move_probe)
        assert spectrometer.take_white() < 0.02
        assert spectrometer.needs is None


def test_a_camera_keeps_the_contract(route):
    with open_camera("sim", route=route) as camera:
        for check in CAMERA_CHECKS.values():
            check(camera)


def test_a_scanner_with_a_wrong_scale_breaks_the_contract():
    with open_scanner("sim", route="direct") as scanner:
        scan = scanner.scan
        scanner.scan = lambda settings: replace(scan(settings), scale=Scale.from_dpi(100, "scanner"))
        with pytest.raises(ContractError, match="came out"):
            SCANNER_CHECKS["A scan has the size and scale asked for"](scanner)


def test_an_error_in_the_progress_callback_is_only_an_error(scanner_route):
    with open_scanner("sim", route=scanner_route) as scanner, pytest.raises(ZeroDivisionError):
        scanner.scan(ScanSettings(dpi=50, area=Area(0, 0, 20, 20)), progress=lambda *_: 1 / 0)
