"""The uncertainty of a prediction: its 90 % error bound, and whether it is outside the chips' gamut."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.chunks import in_chunks
from calibration.measurements import Validation
from imaging import Spectra, delta_e00, spectra_to_lab

_COVERAGE = 0.9
_SHRINKAGE = 5.0
_USUAL_P90_TO_MEAN = 1.9
_PRIOR_WEIGHT_IN_CHIPS = 40
_GAMUT_MARGIN = 3.0
# How much the spectra of everyday objects differ from those of paints with the same RGB, for a mid grey.
_GREY, _METAMER_SD, _METAMER_WIDTH_NM = 0.2, 0.034, 40.0
_METAMERS = 500


@dataclass(frozen=True, eq=False)
class ErrorBound:
    """A log-linear model of the 90 % ΔE00 bound in lightness and chroma, scaled by the model's variance."""

    coefficients: NDArray[np.float64]

    def de00_p90(self, lab: NDArray, variance: NDArray) -> NDArray[np.float64]:
        return np.sqrt(variance) * np.exp(_features(lab) @ self.coefficients)


def fit_error_bound(validation: Validation, variance: NDArray) -> ErrorBound:
    features, errors = _features(validation.lab), np.maximum(validation.de00, 1e-3) / np.sqrt(variance)
    ridge = np.diag([0, _SHRINKAGE, _SHRINKAGE])
    coefficients = np.linalg.solve(features.T @ features + ridge, np.log(errors) @ features)
    ratios, count = errors / np.exp(features @ coefficients), len(errors)
    observed = np.quantile(ratios, _COVERAGE, method="weibull")
    # A quantile of two dozen errors is noisy, so it is shrunk towards a usual multiple of their mean.
    usual = _USUAL_P90_TO_MEAN * ratios.mean()
    coefficients[0] += np.log(np.average([observed, usual], weights=[count, _PRIOR_WEIGHT_IN_CHIPS]))
    return ErrorBound(coefficients)


def metamerism_de00(sensitivities: Spectra) -> float:
    """Return the 90th percentile of ΔE00 between a grey and surfaces that give this device the same RGB."""
    wavelengths = sensitivities.wavelengths
    blur = np.exp(-(((wavelengths[:, None] - wavelengths) / _METAMER_WIDTH_NM) ** 2))
    blur /= np.linalg.norm(blur, axis=0)
    seen = sensitivities.values @ blur
    ripples = np.random.default_rng(0).normal(0, _METAMER_SD, (_METAMERS, len(wavelengths)))
    unseen = (ripples - ripples @ np.linalg.pinv(seen) @ seen) @ blur.T
    grey = np.full(len(wavelengths), _GREY)
    errors = delta_e00(spectra_to_lab(grey + unseen, wavelengths), spectra_to_lab(grey, wavelengths))
    return float(np.quantile(errors, _COVERAGE))


@dataclass(frozen=True, eq=False)
class Gamut:
    """The convex hull of some Lab colours. Each face is a unit normal and an offset."""

    faces: NDArray[np.float64]

    def excludes(self, lab: NDArray) -> NDArray[np.bool_]:
        normals, offsets = self.faces[:, :3].T, self.faces[:, 3]
        return in_chunks(lambda chunk: (chunk @ normals + offsets).max(axis=1), lab, 1024) > _GAMUT_MARGIN


def fit_gamut(lab: NDArray) -> Gamut:
    from scipy.spatial import ConvexHull

    return Gamut(ConvexHull(lab, qhull_options="QJ").equations)


def _features(lab: NDArray) -> NDArray[np.float64]:
    lightness, chroma = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2])
    return np.column_stack([np.ones(len(lab)), lightness / 50 - 1, np.log1p(chroma / 20)])
