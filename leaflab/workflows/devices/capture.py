"""Capturing a scan, a photo or spectra into a file that records the device, its settings and the time."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from numpy.typing import NDArray

import simulators
from acquisition import DeviceError, Reading, ScanSettings
from imaging import (
    WAVELENGTHS,
    Image,
    InputError,
    Progress,
    Spectra,
    back_up,
    check_output,
    output_path,
    read_image,
    write_image,
)
from imaging.tables import read_spectra, write_csv
from leaflab.workflows.devices.opening import is_simulated, open_camera, open_scanner, open_spectrometer

_IMAGE_SUFFIXES = (".tif", ".tiff", ".png")
_ATTEMPTS = 3

Result = TypeVar("Result")


def capture_scan(
    device: str, out: Path, settings: ScanSettings, *, network: bool = False, progress: Progress | None = None
) -> Image:
    _check_destination(out, _IMAGE_SUFFIXES)
    with open_scanner(device, network=network) as scanner:
        image = scanner.scan(settings, progress=progress)
    _save(out, image)
    return image


def capture_photo(
    device: str,
    out: Path,
    *,
    frames: int | None = None,
    flat_field: Path | None = None,
    controls: Mapping[str, int] | None = None,
) -> Image:
    inputs = [path for path in (flat_field, None if "://" in device else Path(device)) if path]
    _check_destination(out, _IMAGE_SUFFIXES, inputs)
    blank = read_image(flat_field) if flat_field else None
    with open_camera(device, controls=controls) as camera:
        if blank:
            camera.take_flat_field(blank)
        image = camera.capture(frames=frames)
    _save(out, image)
    return image


def capture_spectra(
    device: str, out: Path, ids: Sequence[str], ask: Callable[[str], None], *, tile: Path | None = None
) -> list[Reading]:
    """Read the white and dark references, then each sample. `ask` shows an instruction and waits."""
    inputs = [tile] if tile else []
    _check_destination(out, (".csv",), inputs)
    if len(set(ids)) < len(ids) or not all(id.strip() for id in ids):
        raise InputError("Give each sample a different name. A name cannot be empty.")
    tile_spectrum = read_spectra(tile) if tile else None
    if is_simulated(device) and not tile:
        tile_spectrum = Spectra(("simulated",), simulators.FINE_WAVELENGTHS, simulators.WHITE_TILE[None])
    bench = simulators.Bench()
    leaf = simulators.to_fine(WAVELENGTHS, simulators.leaf_sheet(count=1).leaves[0].spectrum)

    def step(place: str, simulated_sample: NDArray, action: Callable[[], Result]) -> Result:
        if is_simulated(device):
            bench.place_probe(simulated_sample)
            return action()
        return _with_operator(ask, f"Put the probe {place}.", action)

    readings = []
    with open_spectrometer(device, bench) as spectrometer:
        step("on the white tile", simulators.WHITE_TILE, partial(spectrometer.take_white, tile_spectrum))
        step("in the light trap, or cover it", simulators.LIGHT_TRAP, spectrometer.take_dark)
        for id in ids:
            readings.append(step(f"on {id}", leaf, partial(spectrometer.read, id)))
            if len(readings) == 1:
                back_up(out)
            with output_path(out, kind="capture") as temporary:  # each time, so that stopping loses nothing
                _write_readings(temporary, readings)
    return readings


def _save(out: Path, image: Image) -> None:
    with output_path(out, kind="capture") as temporary:
        write_image(temporary, image)
        back_up(out)


def _with_operator(ask: Callable[[str], None], task: str, action: Callable[[], Result]) -> Result:
    ask(task)
    for _ in range(_ATTEMPTS - 1):
        try:
            return action()
        except DeviceError as error:
            ask(f"{error} {task}")
    return action()


def _write_readings(path: Path, readings: Sequence[Reading]) -> None:
    rows = (
        [
            reading.spectra.ids[0],
            *reading.spectra.values[0].tolist(),
            reading.origin.device,
            reading.origin.captured_at,
            " ".join(f"{name}={value}" for name, value in reading.origin.settings.items()),
        ]
        for reading in readings
    )
    write_csv(path, ["id", *WAVELENGTHS.tolist(), "device", "captured_at", "settings"], rows)


def _check_destination(out: Path, suffixes: Sequence[str], inputs: Sequence[Path] = ()) -> None:
    """Check the output before the capture, so that no capture is wasted."""
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out} must end in {' or '.join(suffixes)}, so that every value is saved exactly.")
    check_output(out, inputs=inputs, kind="capture")
