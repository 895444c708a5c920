"""The spectrometer driver: exposure, references and reflectance."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, Literal

import numpy as np

from acquisition.errors import DeviceLostError, ReadingError, SaturatedError
from acquisition.process.link import Link
from acquisition.protocols import Reading, Spectrometer, timestamp
from acquisition.spectrometer.detector import Counts, Detector
from acquisition.spectrometer.port import SpectrometerPort
from imaging import WAVELENGTHS, InputError, Origin, Setting, Spectra

_DEADLINE_S = 10.0
_STALE_SPECTRA = 2  # one waiting in the device, and one that was being exposed
_SAMPLE_SPECTRA, _REFERENCE_SPECTRA = 8, 16
_FIRST_US, _LONGEST_US, _MAX_TRIALS = 10_000, 1_000_000, 12
# Levels are fractions of full scale. The target leaves room for a warming lamp and for glossy samples.
_TARGET_LEVEL, _LEVEL_TOLERANCE, _MIN_LEVEL, _MIN_BAND_LEVEL = 0.8, 0.05, 0.1, 0.002
_MAX_DARK = 0.05
_MAX_UNSTEADY, _UNSTEADY_FLOOR = 0.03, 0.002
_MAX_DRIFT = 0.15
_HALF_EXPOSURE_TOLERANCE = 0.06
_TILE_RANGE = (0.05, 1.1)


@contextmanager
def connect_spectrometer(
    name: str,
    *,
    deadline_s: float | None = None,
    usb_backend: Callable[[], Any] | None = None,
    isolated: bool = True,
) -> Iterator[Spectrometer]:
    """Open a spectrometer by serial number, by model, or as `auto`.

    `usb_backend` returns a pyusb backend to use in place of libusb. With `isolated`, the driver runs in a
    child process that is killed after `deadline_s` without a reply.
    """
    open_port = partial(SpectrometerPort, name=name, usb_backend=usb_backend)
    with Link("spectrometer", open_port, deadline_s=deadline_s or _DEADLINE_S, isolated=isolated) as link:
        yield SeabreezeSpectrometer(link)


class SeabreezeSpectrometer:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._detector: Detector = link.description
        self._integration_us = 0
        self._white: Counts | None = None
        self._dark: Counts | None = None
        self._refused_white: Counts | None = None
        self._white_time = -inf
        self._tile: Spectra | None = None
        self._next_tile: Spectra | None = None  # becomes `_tile` once a white reading of it is accepted

    @property
    def identity(self) -> str:
        return f"Ocean Optics {self._detector.model}"

    @property
    def needs(self) -> Literal["white", "dark"] | None:
        return "white" if self._white is None else "dark" if self._dark is None else None

    @property
    def white_age_s(self) -> float:
        return time.monotonic() - self._white_time

    @property
    def corrects_nonlinearity(self) -> bool:
        return self._detector.corrects_nonlinearity

    def describe(self) -> Detector:
        return self._detector

    def take_white(self, tile: Spectra | None = None) -> float:
        if tile is not None:
            self._next_tile = _checked_tile(tile)
        drift = 0.0
        if self._white is not None:
            counts = self._acquire(self._integration_us, _REFERENCE_SPECTRA)
            white = counts.mean(axis=0)
            drift = self._change(self._white, white)
            if drift > _MAX_DRIFT:
                self._require_repeat(white, drift)
            elif not self._detector.is_saturated(counts):
                self._check_steady(counts)
                self._keep_white(white)
                return drift
        self._measure_offset()
        integration_us = self._choose_integration_us()
        white = self._measure(integration_us, _REFERENCE_SPECTRA).mean(axis=0)
        self._check_white(white, integration_us)
        self._integration_us, self._dark = integration_us, None
        self._keep_white(white)
        return drift

    def take_dark(self) -> None:
        if self._white is None:
            raise ReadingError("Take the white reference first: it chooses the integration time.")
        dark = self._measure(self._integration_us, _REFERENCE_SPECTRA).mean(axis=0)
        if self._detector.level(dark) > _MAX_DARK * self._detector.level(self._white):
            raise ReadingError("Light reaches the probe. Put it in the light trap, or turn the lamp off.")
        try:
            # the white may have been only dark current
            _require_light(self._detector.bands(self._white, dark))
        except ReadingError:
            self._white = self._dark = None
            raise
        self._dark = dark

    def read(self, id: str = "sample") -> Reading:
        if self._white is None or self._dark is None:
            raise ReadingError(f"Take the {self.needs} reference first.")
        counts = self._measure(self._integration_us, _SAMPLE_SPECTRA)
        # Pixels are pooled into bands before dividing, since a ratio of noisy pixels is biased.
        ratios = self._detector.bands(counts, self._dark) / self._detector.bands(self._white, self._dark)
        reflectance = ratios * (self._tile.values if self._tile else 1.0)
        settings: dict[str, Setting] = {
            "serial": self._detector.serial,
            "integration_us": self._integration_us,
            "averaged": len(counts),
            "nonlinearity_corrected": self._detector.corrects_nonlinearity,
            "white_tile": self._tile.ids[0] if self._tile else "taken as 1",
        }
        return Reading(
            Spectra((id,), WAVELENGTHS, reflectance.mean(axis=0, keepdims=True)),
            Origin(device=self.identity, settings=settings, captured_at=timestamp()),
            noise=float(reflectance.std(axis=0, ddof=1).max() / np.sqrt(len(counts))),
        )

    def _keep_white(self, white: Counts) -> None:
        self._white, self._refused_white, self._white_time = white, None, time.monotonic()
        self._tile = self._next_tile

    def _require_repeat(self, white: Counts, drift: float) -> None:
        """Refuse a white far from the last one, unless it is read twice: then the lamp itself has changed."""
        refused, self._refused_white = self._refused_white, white
        if refused is None or self._change(refused, white) > _MAX_UNSTEADY:
            raise ReadingError(
                f"The white is {drift:.0%} away from the last one. Check that the probe is flat on the white "
                "tile and the lamp is on, then take it again."
            )

    def _change(self, before: Counts, after: Counts) -> float:
        old, new = (self._detector.bands(counts, self._dark) for counts in (before, after))
        return float(np.max(np.abs(new - old) / np.maximum(old, _MIN_BAND_LEVEL)))

    def _measure_offset(self) -> None:
        """Without dark pixels, extrapolate the dimmest pixels of two short exposures to zero time."""
        detector = self._detector
        if not detector.dark_pixels.size:
            short, double = (self._acquire(times * detector.shortest_us, 1)[0] for times in (1, 2))
            dimmest = np.argsort(short + double)[: len(short) // 4]
            # Pixels that were chosen for being low are biased low by noise, so their neighbours are used.
            beside = np.minimum(dimmest + 1, len(short) - 1)
            self._detector = replace(detector, offset=float(np.median((2 * short - double)[beside])))

    def _choose_integration_us(self) -> int:
        shortest, step = self._detector.shortest_us, self._detector.step_us
        integration_us = max(_FIRST_US, shortest)
        for _ in range(_MAX_TRIALS):
            counts = self._acquire(integration_us, 1)[0]
            level = self._detector.level(counts)
            if abs(level - _TARGET_LEVEL) <= _LEVEL_TOLERANCE:
                break
            factor = 0.25 if self._detector.is_saturated(counts) else _TARGET_LEVEL / max(level, 0.02)
            wanted_us = min(max(int(integration_us * factor) // step * step, shortest), _LONGEST_US)
            if wanted_us == integration_us:
                break
            integration_us = wanted_us
        if level < _MIN_LEVEL:
            raise ReadingError("Almost no light reaches the probe. Turn the lamp on, and use the white tile.")
        return integration_us

    def _check_white(self, white: Counts, integration_us: int) -> None:
        _require_light(self._detector.bands(white))
        # A detector with no stored saturation level may saturate before its counts reach full scale.
        if integration_us // 2 >= self._detector.shortest_us:
            half = self._acquire(integration_us // 2, 1)[0]
            if self._detector.level(half) / self._detector.level(white) > 0.5 + _HALF_EXPOSURE_TOLERANCE:
                raise SaturatedError(
                    "The counts are not proportional to the integration time: the light changed, or the "
                    "detector saturates below its stored limit. Try again. If it happens again, the "
                    "stored limit is wrong."
                )

    def _measure(self, integration_us: int, count: int) -> Counts:
        counts = self._acquire(integration_us, count)
        if self._detector.is_saturated(counts):
            raise SaturatedError(
                "The detector is saturated. Keep glare and daylight off the probe, or take the white again."
            )
        self._check_steady(counts)
        return counts

    def _check_steady(self, counts: Counts) -> None:
        brightness = self._detector.bands(counts).mean(axis=1)
        if np.ptp(brightness) > _MAX_UNSTEADY * brightness.mean() + _UNSTEADY_FLOOR:
            raise ReadingError("The light changed during the reading. Hold the probe still and try again.")

    def _acquire(self, integration_us: int, count: int) -> Counts:
        total = _STALE_SPECTRA + count
        with self._link.operation():
            counts = self._link.call("acquire", integration_us, total, extra_s=total * integration_us / 1e6)
            # Noise makes every exposure differ, so a repeat is an old one sent again.
            repeats = np.all(counts[1:] == counts[:-1], axis=1)[-count:]
            if repeats.any() and not self._detector.is_saturated(counts):
                raise DeviceLostError("The spectrometer repeated an old spectrum. Try again.")
        return counts[-count:]


def _require_light(bands: Counts) -> None:
    if bands.min() < _MIN_BAND_LEVEL:
        raise ReadingError(
            f"There is almost no light at {WAVELENGTHS[bands.argmin()]:.0f} nm. "
            "Check that the probe is on the white tile, and that the lamp covers 400-700 nm."
        )


def _checked_tile(tile: Spectra) -> Spectra:
    if len(tile) != 1:
        raise InputError(f"The white tile's table must hold one spectrum, not {len(tile)}.")
    tile = tile.resample()
    if not np.all((tile.values >= _TILE_RANGE[0]) & (tile.values <= _TILE_RANGE[1])):
        raise InputError("The white tile's reflectance must lie between {:g} and {:g}.".format(*_TILE_RANGE))
    return tile
