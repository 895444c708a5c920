"""The simulators' fine wavelength grid, and lights and plain surfaces on it."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging import WAVELENGTHS, InputError, resampling_matrix, spectra_to_lab

Spectrum = NDArray[np.float64]

FINE_WAVELENGTHS = np.arange(380.0, 751.0, 2.0)
_SECOND_RADIATION_CONSTANT_NM_K = 1.4388e7


def band(centre_nm: float, width_nm: float, at: NDArray = FINE_WAVELENGTHS) -> Spectrum:
    """A Gaussian of height 1 and this full width at half height."""
    return np.exp2(-((2 * (at - centre_nm) / width_nm) ** 2))


def edge(centre_nm: float, softness_nm: float) -> Spectrum:
    """A step from 0 at short wavelengths to 1 at long ones."""
    return 1 / (1 + np.exp((centre_nm - FINE_WAVELENGTHS) / softness_nm))


def black_body(kelvin: float, at: NDArray = FINE_WAVELENGTHS) -> Spectrum:
    radiance = at**-5 / np.expm1(_SECOND_RADIATION_CONSTANT_NM_K / (at * kelvin))
    return radiance / radiance.max()


def white_led(at: NDArray = FINE_WAVELENGTHS) -> Spectrum:
    """A blue diode behind a yellow and a red phosphor."""
    return band(450, 22, at) + 0.55 * band(545, 110, at) + 0.3 * band(625, 100, at)


def flat(level: float) -> Spectrum:
    return np.full(len(FINE_WAVELENGTHS), level)


def to_fine(wavelengths: ArrayLike, values: ArrayLike) -> Spectrum:
    """Resample spectra to the fine grid. Beyond their range, the first and last values are repeated."""
    matrix = _to_fine_matrix(tuple(np.asarray(wavelengths, dtype=np.float64)))
    return np.maximum(np.asarray(values) @ matrix, 0)


def to_reported(spectra: Spectrum) -> NDArray[np.float64]:
    """Fine spectra at the wavelengths that leaflab reports."""
    return spectra[..., np.searchsorted(FINE_WAVELENGTHS, WAVELENGTHS)]


def true_lab(spectra: Spectrum) -> NDArray[np.float64]:
    return spectra_to_lab(spectra, FINE_WAVELENGTHS)


@cache
def _to_fine_matrix(wavelengths: tuple[float, ...]) -> NDArray[np.float64]:
    return resampling_matrix(np.array(wavelengths), FINE_WAVELENGTHS)


WHITE_TILE = flat(0.99)
LIGHT_TRAP = flat(0.0)
BACKINGS = {
    "white": 0.74 + 0.15 * edge(405, 12),
    "black": flat(0.03),
    "grey": flat(0.3),
    "blue": 0.06 + 0.42 * band(455, 95),
}


def backing_spectrum(name: str) -> Spectrum:
    if name not in BACKINGS:
        raise InputError(f"There is no '{name}' backing. Choose from {', '.join(BACKINGS)}.")
    return BACKINGS[name]
