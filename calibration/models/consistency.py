"""Adjusting an estimated spectrum to match an estimated colour."""

import numpy as np
from numpy.typing import NDArray

from calibration.measurements import Estimate
from imaging import WAVELENGTHS, illuminant_white, lab_to_xyz, spectra_to_xyz, xyz_to_lab

_MARGIN = 1e-3
_STEPS = 6
_LONGEST_STEP = 1.5
_DAMPING = 1e-3
_NEAR_BLACK = 0.01


def reconcile(lab: NDArray, spectra: NDArray) -> Estimate:
    """Change each of the (n, 31) spectra smoothly, within 0 to 1, until it has its (n, 3) Lab colour.

    The colour returned is the spectrum's. It differs from `lab` only if no surface can have that colour.
    """
    white = illuminant_white("D50")
    observer = spectra_to_xyz(np.eye(len(WAVELENGTHS))) / white
    basis = observer / (observer.sum(axis=1, keepdims=True) + observer.max() / 10)
    responses = (observer[:, :, None] * basis[:, None, :]).reshape(len(WAVELENGTHS), -1)
    target = np.clip(lab_to_xyz(lab, np.ones(3)), 0, 1)
    importance = 1 / (target + _NEAR_BLACK)

    spectra = np.clip(spectra, _MARGIN, 1 - _MARGIN)
    odds_against = 1 / spectra - 1
    # Damped Gauss-Newton steps on the log-odds of reflectance. A fixed number keeps the result smooth.
    for _ in range(_STEPS):
        jacobian = ((spectra * (1 - spectra)) @ responses).reshape(-1, 3, 3) * importance[:, :, None]
        transposed = jacobian.transpose(0, 2, 1)
        misfit = ((target - spectra @ observer) * importance)[:, :, None]
        step = np.linalg.solve(transposed @ jacobian + _DAMPING * np.eye(3), transposed @ misfit)[:, :, 0]
        step /= np.sqrt(1 + np.sum(step * step, axis=1, keepdims=True) / _LONGEST_STEP**2)
        odds_against *= np.exp(step @ -basis.T)
        spectra = 1 / (1 + odds_against)
    return Estimate(xyz_to_lab(spectra @ observer, np.ones(3)), spectra)
