"""Opening devices by name, real or simulated, and listing them."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Literal

import acquisition
import simulators
from acquisition import Camera, DeviceInfo, Inventory, Scanner, Spectrometer
from imaging import LeaflabError, curve_profile
from simulators import Bench, wire
from simulators.wire import Faults

SIMULATED = "sim"
"""The name of the generic simulated device.

`sim:MODEL` simulates a product, given by name or by model file.
"""

NO_NONLINEARITY = (
    "This spectrometer stores no correction for its nonlinearity, so mid-greys may read a few per cent off. "
    "Its maker can measure and store one."
)

Route = Literal["wire", "direct"]
"""How to connect to `sim`: through the real driver in its own process, or directly in this process."""


def is_simulated(name: str | None) -> bool:
    return (name or "").partition(":")[0] == SIMULATED


@contextmanager
def open_scanner(
    name: str,
    bench: Bench | None = None,
    *,
    network: bool = False,
    deadline_s: float | None = None,
    route: Route | None = None,
    faults: Faults | None = None,
) -> Iterator[Scanner]:
    """Open `sim`, `auto` or a named scanner. By default, `sim` uses the real SANE driver if it can."""
    with ExitStack() as stack:
        library, profile = None, None
        if is_simulated(name):
            bench, faults, network = bench or Bench(), faults or Faults(), False
            if model := _model_in(name):
                bench.scanner = simulators.scanner_model(model)
            # A real scanner's tone curve is known from its SANE backend. The generic simulator has none.
            if bench.scanner.backend is None:
                profile = curve_profile(bench.scanner.sensor.to_linear)
            if route == "wire":
                name = stack.enter_context(wire.serve_scanner(bench, faults))
            elif route is None and acquisition.sane_is_installed():
                with suppress(LeaflabError):  # a real SANE server may hold the port
                    name = stack.enter_context(wire.serve_scanner(bench, faults))
            if is_simulated(name):
                name, library = "auto", wire.SimulatedSane(bench, faults)
        yield stack.enter_context(
            acquisition.connect_scanner(
                name, network=network, deadline_s=deadline_s, library=library, icc_profile=profile
            )
        )


@contextmanager
def open_spectrometer(
    name: str,
    bench: Bench | None = None,
    *,
    deadline_s: float | None = None,
    route: Route | None = None,
    faults: Faults | None = None,
) -> Iterator[Spectrometer]:
    """Open `sim`, `auto`, or a spectrometer by its serial number or model."""
    with ExitStack() as stack:
        connect = partial(acquisition.connect_spectrometer, name)
        if is_simulated(name):
            bench = bench or Bench()
            if model := _model_in(name):
                bench.spectrometer = simulators.spectrometer_model(model)
            port = stack.enter_context(wire.serve_spectrometer(bench, faults or Faults()))
            isolated = route != "direct"
            patience_s = None if isolated else deadline_s
            backend = partial(wire.RemoteUsbBackend, port, patience_s, bench.spectrometer.model)
            connect = partial(
                acquisition.connect_spectrometer, "auto", usb_backend=backend, isolated=isolated
            )
        yield stack.enter_context(connect(deadline_s=deadline_s))


@contextmanager
def open_camera(
    name: str,
    bench: Bench | None = None,
    *,
    controls: Mapping[str, int] | None = None,
    deadline_s: float | None = None,
    route: Route | None = None,
    faults: Faults | None = None,
) -> Iterator[Camera]:
    """Open `sim`, `auto`, a listed camera, a stream's URL or a file."""
    with ExitStack() as stack:
        connect = partial(acquisition.connect_camera, name)
        if is_simulated(name):
            bench = bench or Bench()
            if model := _model_in(name):
                bench.camera = simulators.camera_model(model)
            url = stack.enter_context(wire.serve_camera(bench, faults or Faults()))
            isolated = route != "direct"
            connect = partial(acquisition.connect_camera, url, identity=bench.camera.name, isolated=isolated)
        yield stack.enter_context(connect(controls=controls, deadline_s=deadline_s))


def list_devices(network: bool = False, *, models: bool = False) -> Inventory:
    """The attached devices, the simulated ones, and any problems that may hide other devices.

    `models` adds the simulators of particular products.
    """
    inventory = acquisition.take_inventory(network=network)
    simulated = [
        DeviceInfo("scanner", SIMULATED, simulators.LED_SCANNER.name),
        DeviceInfo("spectrometer", SIMULATED, "Simulated Ocean Optics USB4000"),
        DeviceInfo("camera", SIMULATED, simulators.CAMERA.name),
    ]
    kinds: tuple[Literal["scanner", "spectrometer"], ...] = ("scanner", "spectrometer") if models else ()
    simulated += [
        DeviceInfo(kind, f"{SIMULATED}:{name}", f"Simulated {model}")
        for kind in kinds
        for name, model in simulators.model_names(kind).items()
    ]
    return replace(inventory, devices=(*inventory.devices, *simulated))


def _model_in(name: str) -> str:
    return name.partition(":")[2]
