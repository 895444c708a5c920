"""Converting colours from another illuminant or observer to D50 and 2°."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imaging.colorimetry import illuminant_name, weighted_observer, xyz_to_lab
from imaging.difference import delta_e00
from imaging.spectra import Spectra, resampling_matrix

# The prior on reflectance: any grey level, plus smooth variation (Matérn 3/2).
_PRIOR_LENGTH_NM = 50.0
_PRIOR_SD = 0.06
_GREY_VARIANCE = 1000.0
_STEP_NM = 5
_MID_GREY = 0.3
_SAMPLES = 1000


@dataclass(frozen=True)
class Viewing:
    """Viewing conditions: a CIE illuminant and a standard observer."""

    illuminant: str = "D50"
    observer: int = 2
    """The standard observer's field, 2° or 10°."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse `D65`, which implies the 2° observer, or `D65/10`."""
        suffix = re.search(r"[/, ]\s*(2|10)\s*°?\s*$", text)
        name = text[: suffix.start()] if suffix else text
        return cls(illuminant_name(name.strip()), int(suffix[1]) if suffix else 2)

    def __str__(self) -> str:
        return f"{self.illuminant}/{self.observer}°"

    @property
    def white(self) -> NDArray[np.float64]:
        return weighted_observer(self.illuminant, self.observer)[1].sum(axis=0)

    def xyz(self, spectra: Spectra) -> NDArray[np.float64]:
        wavelengths, weights = weighted_observer(self.illuminant, self.observer)
        return spectra.values @ resampling_matrix(spectra.wavelengths, wavelengths) @ weights

    def to_d50_lab(self, xyz: NDArray) -> NDArray[np.float64]:
        """Convert (..., 3) XYZ to CIELAB under D50 and 2°, through the most likely smooth reflectance.

        On measured paints this is more accurate than the Bradford transform, and it can change the observer.
        """
        return xyz_to_lab(xyz @ _conversion(self)[0], Viewing().white)

    @property
    def conversion_de00(self) -> float:
        """The 90th percentile of the conversion's error.

        It comes from metamerism, so it cannot be avoided.
        """
        grey = _MID_GREY * Viewing().white
        draws = np.random.default_rng(0).multivariate_normal(
            grey, _conversion(self)[1], _SAMPLES, check_valid="ignore"
        )
        errors = delta_e00(*(xyz_to_lab(xyz, Viewing().white) for xyz in (draws, grey)))
        return float(np.quantile(errors, 0.9))


@cache
def _conversion(viewing: Viewing) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The Wiener matrix from this viewing's XYZ to D50's, and the covariance of its error."""
    wavelengths, source = weighted_observer(viewing.illuminant, viewing.observer)
    starts = np.arange(0, len(wavelengths), _STEP_NM)
    source, target = (np.add.reduceat(weights, starts) for weights in (source, weighted_observer("D50")[1]))
    apart = np.abs(wavelengths[starts, None] - wavelengths[starts]) * np.sqrt(3) / _PRIOR_LENGTH_NM
    prior = _PRIOR_SD**2 * (1 + apart) * np.exp(-apart) + _GREY_VARIANCE
    matrix = np.linalg.solve(source.T @ prior @ source, source.T @ prior @ target)
    residual = target - source @ matrix
    return matrix, residual.T @ prior @ residual
