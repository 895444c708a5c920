"""Colours that were computed for another illuminant or observer, and their conversion to D50 and 2°."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imaging.colorimetry import illuminant_name, lit_observer, xyz_to_lab
from imaging.difference import delta_e00
from imaging.spectra import Spectra, resampling_matrix

# The prior on reflectance: any grey, plus smooth ripples (Matérn 3/2).
_RIPPLE_LENGTH_NM = 50.0
_RIPPLE_SPREAD = 0.06
_GREY_VARIANCE = 1000.0
_STEP_NM = 5
_MID_GREY = 0.3
_DRAWS = 1000


@dataclass(frozen=True)
class Viewing:
    illuminant: str = "D50"
    observer: int = 2
    """The standard observer's field, 2° or 10°."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `D65`, which means the 2° observer, or `D65/10`."""
        suffix = re.search(r"[/, ]\s*(2|10)\s*°?\s*$", text)
        name = text[: suffix.start()] if suffix else text
        return cls(illuminant_name(name.strip()), int(suffix[1]) if suffix else 2)

    def __str__(self) -> str:
        return f"{self.illuminant}/{self.observer}°"

    @property
    def white(self) -> NDArray[np.float64]:
        return lit_observer(self.illuminant, self.observer)[1].sum(axis=0)

    def xyz(self, spectra: Spectra) -> NDArray[np.float64]:
        wavelengths, lit = lit_observer(self.illuminant, self.observer)
        return spectra.values @ resampling_matrix(spectra.wavelengths, wavelengths) @ lit

    def to_d50_lab(self, xyz: NDArray) -> NDArray[np.float64]:
        """The colour under D50 and 2° of the likeliest smooth reflectance that has this XYZ.

        On measured paints this errs less than the Bradford transform, and it can change the observer.
        """
        return xyz_to_lab(xyz @ _conversion(self)[0], Viewing().white)

    @property
    def conversion_de00(self) -> float:
        """What nine in ten conversions err by less than: a match in one light may be none in D50."""
        grey = _MID_GREY * Viewing().white
        draws = np.random.default_rng(0).multivariate_normal(
            grey, _conversion(self)[1], _DRAWS, check_valid="ignore"
        )
        errors = delta_e00(*(xyz_to_lab(xyz, Viewing().white) for xyz in (draws, grey)))
        return float(np.quantile(errors, 0.9))


@cache
def _conversion(viewing: Viewing) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The Wiener matrix from this viewing's XYZ to D50's, and the covariance of its error."""
    wavelengths, source = lit_observer(viewing.illuminant, viewing.observer)
    starts = np.arange(0, len(wavelengths), _STEP_NM)
    source, target = (np.add.reduceat(lit, starts) for lit in (source, lit_observer("D50")[1]))
    apart = np.abs(wavelengths[starts, None] - wavelengths[starts]) * np.sqrt(3) / _RIPPLE_LENGTH_NM
    prior = _RIPPLE_SPREAD**2 * (1 + apart) * np.exp(-apart) + _GREY_VARIANCE
    matrix = np.linalg.solve(source.T @ prior @ source, source.T @ prior @ target)
    missed = target - source @ matrix
    return matrix, missed.T @ prior @ missed
