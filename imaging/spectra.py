"""Named reflectance spectra on one wavelength grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging.errors import InputError

WAVELENGTHS = np.arange(400.0, 701.0, 10.0)
"""The grid, in nm, on which leaflab predicts and reports spectra."""
WAVELENGTHS.flags.writeable = False

_END_TOLERANCE_NM = 1.0  # an instrument's pixels rarely fall on whole wavelengths
_MAX_STEP_NM = 25.0  # a little over 20 nm, the coarsest step that colour instruments use


@dataclass(frozen=True, eq=False)
class Spectra:
    """Reflectance `values` of shape (ids, wavelengths), with the wavelengths in nm.

    Reflectance is a fraction. Measured values above 1 are kept.
    """

    ids: tuple[str, ...]
    wavelengths: NDArray[np.float64]
    values: NDArray[np.float64]

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.ids), len(self.wavelengths)):
            raise InputError(
                f"{len(self.ids)} spectra at {len(self.wavelengths)} wavelengths "
                f"cannot have values of shape {self.values.shape}."
            )
        if len(self.wavelengths) < 2 or not np.all(np.diff(self.wavelengths) > 0):
            raise InputError("A spectrum needs two or more wavelengths, rising and without repeats.")

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Sequence[int] | NDArray) -> Self:
        """The spectra at these row numbers, or where this boolean array is true."""
        chosen = np.arange(len(self))[rows]
        return type(self)(tuple(self.ids[row] for row in chosen), self.wavelengths, self.values[chosen])

    def resample(self, wavelengths: ArrayLike = WAVELENGTHS) -> Self:
        """Return these spectra at other wavelengths, in nm. Raises if the measured ones do not cover them."""
        target = np.asarray(wavelengths, dtype=np.float64)
        if missing := self.missing_from(target):
            raise InputError(f"The spectra {missing}. Measure the whole range.")
        return type(self)(self.ids, target, self.values @ resampling_matrix(self.wavelengths, target))

    def missing_from(self, target: NDArray[np.float64] = WAVELENGTHS) -> str | None:
        """Say what these wavelengths lack, in words that follow "The spectra". None if nothing."""
        first, last = self.wavelengths[[0, -1]]
        if first > target[0] + _END_TOLERANCE_NM or last < target[-1] - _END_TOLERANCE_NM:
            return f"cover {first:g}-{last:g} nm, but {target[0]:g}-{target[-1]:g} nm is needed"
        # Gaps outside the visible range, such as water bands that were removed, affect no colour.
        gaps = np.diff(self.wavelengths.clip(*target[[0, -1]].clip(*WAVELENGTHS[[0, -1]])))
        if gaps.max() > np.diff(target).max(initial=_MAX_STEP_NM):
            before, after = self.wavelengths[gaps.argmax() :][:2]
            return (
                f"have no values between {before:g} and {after:g} nm, but steps of 20 nm or less are needed"
            )
        return None


def resampling_matrix(source: NDArray[np.float64], target: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the (source, target) matrix M for which `values @ M` resamples spectra.

    A much finer source is fitted with a local quadratic, which averages noise without flattening peaks.
    Otherwise the four nearest points are interpolated, as in ASTM E2022. Beyond the source's range, its first
    and last values are repeated.
    """
    matrix = np.zeros((len(source), len(target)))
    steps = np.gradient(target) if len(target) > 1 else np.zeros(1)
    for column, (at, step) in enumerate(zip(np.clip(target, source[0], source[-1]), steps, strict=True)):
        start, stop = np.searchsorted(source, (at - 0.75 * step, at + 0.75 * step))
        if stop - start >= 6:
            offsets = (source[start:stop] - at) / step
            root_weights = np.sqrt(1 - np.abs(offsets) / 0.8)
            design = np.vander(offsets, 3, increasing=True) * root_weights[:, None]
            matrix[start:stop, column] = np.linalg.pinv(design)[0] * root_weights
        else:
            above = int(np.searchsorted(source, at))
            start, stop = max(above - 2, 0), above + 2
            nodes = source[start:stop].tolist()
            for row, node in enumerate(nodes, start):
                weight = 1.0
                for other in nodes:
                    weight *= 1.0 if other == node else (at - other) / (node - other)
                matrix[row, column] = weight
    return matrix
