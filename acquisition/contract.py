"""Checks that every device must pass. The tests run them on the simulators, and users on real devices."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from threading import Event
from typing import Literal

import numpy as np

from acquisition.errors import CancelledError, DeviceBusyError, DeviceError, ReadingError
from acquisition.protocols import Area, Camera, Scanner, ScanSettings, Spectrometer
from imaging import WAVELENGTHS, Image, InputError

MoveProbe = Callable[[Literal["white", "dark"]], None]

_SMALL_AREA = Area(10, 20, 50, 30)
_SMALL = ScanSettings(dpi=150, area=_SMALL_AREA)
_SIZE_TOLERANCE_MM = 3.0  # some backends round a line to 16 pixels
_MAX_SCAN_CHANGE, _MAX_PHOTO_CHANGE = 0.05, 0.02
_MAX_DARK, _MAX_WHITE_ERROR = 0.01, 0.02


class ContractError(DeviceError):
    """A device failed one of the checks."""


def _has_size_scale_and_origin(scanner: Scanner) -> None:
    image = scanner.scan(_SMALL)
    settings = image.origin.settings
    assert image.scale and image.origin.captured_at
    width, height = image.width * image.scale.mm_per_px, image.height * image.scale.mm_per_px
    _require(
        max(abs(width - _SMALL_AREA.width), abs(height - _SMALL_AREA.height)) <= _SIZE_TOLERANCE_MM,
        f"A scan of {_SMALL_AREA.width} × {_SMALL_AREA.height} mm came out {width:.1f} × {height:.1f} mm.",
    )
    _require(
        settings["resolution"] == round(image.scale.dpi)
        and settings["depth"] == 8 * image.pixels.itemsize
        and image.origin.device == scanner.identity
        and datetime.fromisoformat(image.origin.captured_at).tzinfo is not None,
        "The scan does not record its device, settings and time.",
    )


def _scans_repeat(scanner: Scanner) -> None:
    first, second = scanner.scan(_SMALL), scanner.scan(_SMALL)
    _require(first.origin.settings == second.origin.settings, "Its settings changed between two scans.")
    change = _change(first, second)
    _require(change <= _MAX_SCAN_CHANGE, f"Two scans in a row differ by {change:.0%}.")


def _gives_eight_bits(scanner: Scanner) -> None:
    _require(scanner.scan(replace(_SMALL, depth=8)).pixels.dtype == np.uint8, "It gave more than 8 bits.")


def _reports_progress(scanner: Scanner) -> None:
    lines: list[int] = []
    image = scanner.scan(_SMALL, progress=lambda done, _: lines.append(done))
    _require(lines == sorted(lines) and lines[-1] >= image.height, "Progress did not rise to the last line.")


def _can_be_cancelled(scanner: Scanner) -> None:
    cancel = Event()
    with _raising(CancelledError, "A cancelled scan gave an image."):
        scanner.scan(ScanSettings(area=Area(0, 0, 100, 100)), progress=lambda *_: cancel.set(), cancel=cancel)
    _has_size_scale_and_origin(scanner)


def _scans_one_at_a_time(scanner: Scanner) -> None:
    def scan_again(*_: int) -> None:
        scanner.scan(_SMALL)

    with _raising(DeviceBusyError, "It began a second scan during the first."):
        scanner.scan(_SMALL, progress=scan_again)


def _refuses_impossible_settings(scanner: Scanner) -> None:
    for what, settings in {
        "99999 dpi": replace(_SMALL, dpi=99_999),
        "an area larger than its glass": ScanSettings(area=Area(0, 0, 2000, 10)),
        "a misspelt option": replace(_SMALL, options={"brigthness": 5}),
    }.items():
        with _raising(InputError, f"It accepted {what}."):
            scanner.scan(settings)


def _photos_repeat(camera: Camera) -> None:
    first, second = camera.capture(), camera.capture()
    _require(first.origin.settings == second.origin.settings, "Its settings changed between two photos.")
    change = _change(first, second)
    _require(change <= _MAX_PHOTO_CHANGE, f"Two photos in a row differ by {change:.0%}.")
    _require(not np.array_equal(first.pixels, second.pixels), "It sent the same frames twice.")


def _photo_has_origin(camera: Camera) -> None:
    photo = camera.capture()
    _require(
        photo.origin.is_photo and photo.scale is None and photo.origin.device == camera.identity,
        "The photo does not record its camera, or claims a scale.",
    )


def _reads_its_references_back(spectrometer: Spectrometer, move_probe: MoveProbe) -> None:
    """Afterwards the probe is on the white tile, and both references have been taken."""
    with _raising(ReadingError, "It gave a reading before it had references."):
        spectrometer.read()
    move_probe("white")
    spectrometer.take_white()
    move_probe("dark")
    spectrometer.take_dark()
    dark = np.abs(spectrometer.read().spectra.values).max()
    _require(dark <= _MAX_DARK, f"Darkness read as a reflectance of up to {dark:.3f}.")
    move_probe("white")
    white = spectrometer.read().spectra
    error = np.abs(white.values - 1).max()
    _require(
        np.array_equal(white.wavelengths, WAVELENGTHS) and error <= _MAX_WHITE_ERROR,
        f"The white tile read up to {error:.3f} away from 1: the lamp drifts, or old spectra are sent.",
    )


SCANNER_CHECKS: dict[str, Callable[[Scanner], None]] = {
    "A scan has the size and scale asked for": _has_size_scale_and_origin,
    "Two scans agree": _scans_repeat,
    "It scans at 8 bits when asked": _gives_eight_bits,
    "It reports its progress": _reports_progress,
    "It works again after a cancelled scan": _can_be_cancelled,
    "It makes one scan at a time": _scans_one_at_a_time,
    "It refuses impossible settings": _refuses_impossible_settings,
}
CAMERA_CHECKS: dict[str, Callable[[Camera], None]] = {
    "Two photos agree, and are of new frames": _photos_repeat,
    "A photo records its camera": _photo_has_origin,
}
SPECTROMETER_CHECKS: dict[str, Callable[[Spectrometer, MoveProbe], None]] = {
    "It reads white as 1 and darkness as 0": _reads_its_references_back,
}


def _change(first: Image, second: Image) -> float:
    before, after = first.pixels.mean(), second.pixels.mean()
    return float(abs(after - before) / max(before, 1))


def _require(condition: object, failure: str) -> None:
    if not condition:
        raise ContractError(failure)


@contextmanager
def _raising(expected: type[Exception], failure: str) -> Iterator[None]:
    try:
        yield
    except expected:
        return
    raise ContractError(failure)
