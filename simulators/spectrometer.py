"""A CCD spectrometer with a tungsten lamp in its reflectance probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from simulators.sensor import Lamp
from simulators.spectral import FINE_WAVELENGTHS, Spectrum, band, black_body, white_led

_LIFT_FALL_OFF_MM = 8.0
_ROOM_LIGHT = 0.05
"""Relative to the lamp's light on white, when the probe is far from the sample."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SpectrometerModel:
    model: str = "USB4000"
    """As seabreeze calls it."""
    serial: str
    pixels: int
    wavelength_coefficients: tuple[float, ...]
    nonlinearity_coefficients: tuple[float, ...]
    """Dark-subtracted counts, divided by this polynomial of them, are proportional to the light."""
    dark_pixels: Sequence[int]
    lamp: Lamp
    lamp_starts_nm: float = 0
    """Below this the lamp gives no light, as with a white LED or a yellow filter."""
    saturation: int = 65535
    offset: float = 1400
    dark_counts_per_ms: float = 6.0
    white_counts_per_ms: float = 1350
    read_noise: float = 25
    counts_per_electron: float = 0.65

    @cached_property
    def wavelengths(self) -> NDArray[np.float64]:
        return polyval(np.arange(self.pixels), self.wavelength_coefficients).astype(np.float64)

    def counts(
        self,
        sample: Spectrum,
        integration_us: float,
        rng: np.random.Generator,
        *,
        lamp_age_s: float | None,
        lift_mm: float = 0,
    ) -> NDArray[np.uint32]:
        """Return one raw reading.

        `lamp_age_s=None` turns the lamp off. A lifted probe mixes in room light.
        """
        level = 0.0 if lamp_age_s is None else self.lamp.level(lamp_age_s)
        contact = np.exp(-lift_mm / _LIFT_FALL_OFF_MM)
        # A dimmer filament is also redder.
        lamp = level ** (550 / self.wavelengths) * self._lamp_response
        light = contact * lamp + (1 - contact) * self._room_response
        milliseconds = integration_us / 1000
        signal = light * np.interp(self.wavelengths, FINE_WAVELENGTHS, sample) * milliseconds
        signal = np.interp(signal, *self._transfer_curve) + self._dark_current * milliseconds
        noise = np.sqrt(self.read_noise**2 + self.counts_per_electron * signal) * rng.standard_normal(
            self.pixels
        )
        return np.clip(np.rint(self.offset + signal + noise), 0, self.saturation).astype(np.uint32)

    @cached_property
    def _efficiency(self) -> NDArray[np.float64]:
        """The efficiency of the grating and of each pixel, which differ slightly."""
        cells = np.random.default_rng(0).normal(1, 0.005, self.pixels)
        cells[list(self.dark_pixels)] = 0
        return band(500, 330, self.wavelengths) * cells

    @cached_property
    def _lamp_response(self) -> NDArray[np.float64]:
        response = (
            black_body(3100, self.wavelengths) * self._efficiency * (self.wavelengths >= self.lamp_starts_nm)
        )
        return self.white_counts_per_ms * response / response.max()

    @cached_property
    def _room_response(self) -> NDArray[np.float64]:
        return _ROOM_LIGHT * self.white_counts_per_ms * white_led(self.wavelengths) * self._efficiency

    @cached_property
    def _dark_current(self) -> NDArray[np.float64]:
        return self.dark_counts_per_ms * np.random.default_rng(1).lognormal(0, 0.25, self.pixels)

    @cached_property
    def _transfer_curve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        measured = np.linspace(0, self.saturation, 512)
        return measured / polyval(measured, self.nonlinearity_coefficients or (1,)), measured


USB4000 = SpectrometerModel(
    serial="USB4SIM001",
    pixels=3648,
    wavelength_coefficients=(345.2, 0.2158, -4.6e-6, -4.9e-10),
    nonlinearity_coefficients=(1.01, 2e-7, -3.2e-11, 1.5e-16, 0.0, 0.0, 0.0, 0.0),
    dark_pixels=range(5, 16),
    lamp=Lamp(cold_deficit=0.025, warm_up_s=240, drift=0.004, drift_period_s=3100),
)
