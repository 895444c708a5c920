"""A spectrometer's detector: converting its raw counts to light."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from acquisition.errors import DeviceError
from imaging import WAVELENGTHS, resampling_matrix

Counts = NDArray[np.float64]

_MARGIN_NM = 10.0
_SATURATED_SHARE = 0.98
_PLAUSIBLE_GAIN = (0.5, 1.5)


@dataclass(frozen=True, kw_only=True, eq=False)
class Detector:
    model: str
    serial: str
    wavelengths: NDArray[np.float64]
    dark_pixels: NDArray[np.int_]
    """The indices of the shielded pixels, which measure the electronic offset."""
    full_scale: float
    shortest_us: int
    step_us: int
    """seabreeze rounds an integration time down to a multiple of this: a millisecond on older models."""
    nonlinearity: tuple[float, ...]
    offset: float = 0.0
    """The electronic offset in counts, as last measured. It is used only if there are no dark pixels."""

    def __post_init__(self) -> None:
        first, last = self.wavelengths[[0, -1]]
        if not (
            np.all(np.diff(self.wavelengths) > 0) and first <= WAVELENGTHS[0] and last >= WAVELENGTHS[-1]
        ):
            raise DeviceError(
                f"This {self.model} covers {first:.0f}-{last:.0f} nm, but 400-700 nm is needed."
            )

    @cached_property
    def visible(self) -> NDArray[np.bool_]:
        """A mask of the pixels in use. Those at the ends of the array may be dead, or stuck at full scale."""
        low, high = WAVELENGTHS[0] - _MARGIN_NM, WAVELENGTHS[-1] + _MARGIN_NM
        inside = (self.wavelengths >= low) & (self.wavelengths <= high)
        inside[: self.dark_pixels[self.dark_pixels < len(inside) / 2].max(initial=-1) + 1] = False
        return inside

    @cached_property
    def corrects_nonlinearity(self) -> bool:
        """Whether the stored polynomial is plausible. Many devices store zeros."""
        gain = polyval(np.linspace(0, self.full_scale), self.nonlinearity or (0,))
        return bool(np.all((gain > _PLAUSIBLE_GAIN[0]) & (gain < _PLAUSIBLE_GAIN[1])))

    def is_saturated(self, counts: Counts) -> bool:
        # Scaled counts can exceed full scale, so equality is not enough.
        return bool(counts[..., self.visible].max() >= _SATURATED_SHARE * self.full_scale)

    def level(self, counts: Counts) -> float:
        """Return a spectrum's peak, ignoring hot pixels, on a scale from dark (0) to full scale (1)."""
        floor = counts[self.dark_pixels].mean() if self.dark_pixels.size else np.percentile(counts, 1)
        return float((np.percentile(counts[self.visible], 99) - floor) / (self.full_scale - floor))

    def bands(self, counts: Counts, dark: Counts | None = None) -> Counts:
        """Convert (..., pixels) counts to (..., 31) linear light on `WAVELENGTHS`, where 1 is full scale."""
        light = self._without_offset(counts)
        if dark is not None:
            light = light - self._without_offset(dark)
        if self.corrects_nonlinearity:
            light = light / polyval(light, self.nonlinearity)
        return light @ self._to_bands / self.full_scale

    @cached_property
    def _to_bands(self) -> NDArray[np.float64]:
        return resampling_matrix(self.wavelengths[self.visible], WAVELENGTHS)

    def _without_offset(self, counts: Counts) -> Counts:
        offset = (
            counts[..., self.dark_pixels].mean(axis=-1, keepdims=True)
            if self.dark_pixels.size
            else self.offset
        )
        return counts[..., self.visible] - offset
