"""A sensor's sensitivities, noise, tone curve and quantisation, and a lamp's warm-up and drift."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging import InputError
from simulators.layers import Canvas
from simulators.spectral import Spectrum, to_fine

_PIXELS_IN_A_CHIP_MEAN = 100
"""Far fewer than a chip covers, since real noise is not independent from pixel to pixel."""
_MIN_NOISE_BANK_BITS = 21


@dataclass(frozen=True, kw_only=True)
class Lamp:
    """Brightness against the time since switching on, in fractions of full brightness."""

    cold_deficit: float
    warm_up_s: float
    drift: float
    drift_period_s: float

    def level(self, age_s: float) -> float:
        wander = self.drift * np.sin(2 * np.pi * age_s / self.drift_period_s)
        return float(1 - self.cold_deficit * np.exp(-age_s / self.warm_up_s) + wander)


@dataclass(frozen=True, eq=False, kw_only=True)
class Sensor:
    """An RGB sensor. Levels and noise are fractions of linear full scale."""

    sensitivities: NDArray[np.float64]
    """(wavelengths, 3), light included. Each column adds up to 1."""
    gamma: float = 2.2
    toe: float = 0.002
    """Keeps the tone curve's slope finite at black, so that it is no pure power law."""
    white_level: float = 0.94
    flare: float = 0.002
    read_noise: float = 0.0008
    shot_noise: float = 0.005

    @classmethod
    def from_curves(
        cls, wavelengths: ArrayLike, curves: ArrayLike, light: Spectrum | float = 1.0, **options: Any
    ) -> Self:
        """A white-balanced sensor from (wavelengths, 3) curves and a light on the fine grid."""
        weights = (to_fine(wavelengths, np.transpose(curves)) * light).T
        return cls(sensitivities=weights / weights.sum(axis=0), **options)

    def rgb(self, spectra: Spectrum, rng: np.random.Generator | None = None) -> NDArray[np.float64]:
        """Device RGB from 0 to 1 under even light with no glare. `rng` adds the noise of a chip's mean."""
        linear = (spectra @ self.sensitivities).astype(np.float32)
        noise = rng.standard_normal(linear.shape) / np.sqrt(_PIXELS_IN_A_CHIP_MEAN) if rng else 0
        noise = np.broadcast_to(np.float32(noise), linear.shape).reshape(-1, 3)
        return self._encode(linear.reshape(-1, 3), noise, 1.0).reshape(linear.shape).astype(np.float64)

    def expose(self, linear: Canvas, depth: int, rng: np.random.Generator) -> NDArray:
        """Convert (H, W, 3) linear light, where 1 is a perfect white, to noisy pixels of 8 or 16 bits."""
        if depth not in (8, 16):
            raise InputError(f"A simulated device gives 8 or 16 bits, not {depth}.")
        # Taking a slice of stored noise is several times faster than generating new noise.
        bank = _noise_bank(max(linear.size.bit_length() + 1, _MIN_NOISE_BANK_BITS))
        start = rng.integers(len(bank) - linear.size)
        encoded = self._encode(linear, bank[start : start + linear.size].reshape(linear.shape), 2**depth - 1)
        encoded += 0.5
        return encoded.astype(f"uint{depth}")

    def to_linear(self, values: NDArray) -> NDArray[np.float32]:
        """Undo the tone curve, for values from 0 to 1."""
        black, white = self._curve_ends()
        return np.clip((black + values * (white - black)) ** self.gamma - self.toe, 0, 1).astype(np.float32)

    def _curve_ends(self) -> NDArray[np.float64]:
        return np.array([self.toe, 1 + self.toe]) ** (1 / self.gamma)

    def _encode(self, linear: Canvas, noise: Canvas, full_scale: float) -> Canvas:
        signal = linear * self.white_level
        spread = np.abs(signal)  # a colour matrix can make the signal negative
        spread *= self.shot_noise**2
        spread += self.read_noise**2
        np.sqrt(spread, out=spread)
        spread *= noise
        signal += spread
        signal += self.flare + self.toe
        encoded = cv2.pow(np.clip(signal, self.toe, 1 + self.toe, out=signal), 1 / self.gamma)
        black, white = self._curve_ends()
        encoded -= float(black)
        encoded *= float(full_scale / (white - black))
        return np.clip(encoded, 0, full_scale, out=encoded)


@cache
def _noise_bank(bits: int) -> Canvas:
    return np.random.default_rng(0).standard_normal(1 << bits, dtype=np.float32)
