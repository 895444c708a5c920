"""Pigment indices from visible reflectance."""

import numpy as np
from numpy.typing import NDArray

from imaging import WAVELENGTHS

MIN_REFLECTANCE = 1e-3


def pigment_indices(spectra: NDArray) -> dict[str, NDArray[np.float64]]:
    """Return indices of (..., 31) reflectances, by name. They have no unit, and need no infrared."""
    red, green = WAVELENGTHS >= 600, (WAVELENGTHS >= 500) & (WAVELENGTHS < 600)
    r430, r510, r550, r680, r700 = (reflectance_at(spectra, nm) for nm in (430, 510, 550, 680, 700))
    return {
        "chlorophyll_index": 1 / r700,  # Gitelson, Buschmann and Lichtenthaler 1999
        "carotenoid_index": 1 / r510 - 1 / r550,  # CRI550, Gitelson et al. 2002
        "anthocyanin_index": 1 / r550 - 1 / r700,  # ARI, Gitelson et al. 2001
        "npci": (r680 - r430) / (r680 + r430),  # Peñuelas et al. 1994
        "red_green_ratio": spectra[..., red].mean(axis=-1) / spectra[..., green].mean(axis=-1),
    }


def reflectance_at(spectra: NDArray, nm: int) -> NDArray[np.float64]:
    """Return one band of (..., 31) reflectances, kept above zero so that it can be inverted."""
    return np.maximum(spectra[..., np.searchsorted(WAVELENGTHS, nm)], MIN_REFLECTANCE)
