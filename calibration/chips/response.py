"""Checking that a spectrometer's reading belongs to the chip that was scanned.

The check predicts RGB from the spectrum. That is far more certain than the reverse, since many spectra give
the same RGB. Each channel is a Bayesian linear regression on the spectrum, and the predictions are averaged
over the gammas and noise levels that the device might have.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc, softmax

from imaging import WAVELENGTHS

_P_VALUE_LIMIT = 2e-5
"""A reading is suspect if its disagreement with the scan has a lower p-value than this."""
_GAMMAS, _NOISES = np.array(
    list(product((1.0, 1.25, 1.5, 1.7, 1.85, 2.0, 2.2, 2.45), (0.003, 0.0045, 0.007, 0.01, 0.015)))
).T
_DARKEST = 0.01
_MAX_SUSPECTS = 5

MIN_READINGS_TO_JUDGE = 12
"""With fewer readings than this, the wrong ones may be the majority."""


def _bands(centres_nm: NDArray, sigma_nm: float) -> NDArray[np.float64]:
    bands = np.exp(-0.5 * ((WAVELENGTHS[:, None] - centres_nm) / sigma_nm) ** 2)
    return bands / bands.sum(axis=0)


_TYPICAL_CHANNELS = _bands(np.array([610, 535, 460]), 28)
_NARROW_BANDS = _bands(np.arange(410, 700, 20), 12)
_TYPICAL_WHITE = 0.85


@dataclass(frozen=True, eq=False)
class Response:
    """A model from spectrum to RGB. The arrays' axes are (gamma and noise level, channel, ...)."""

    weights: NDArray[np.float64]
    covariances: NDArray[np.float64]
    log_evidence: NDArray[np.float64]

    def doubts(self, rgb: NDArray, spectra: NDArray) -> NDArray[np.bool_]:
        """Return which (n, 3) scanned colours disagree with their (n, 31) spectra. Either may be one row."""
        return self.p_value(rgb, spectra) < _P_VALUE_LIMIT

    def p_value(self, rgb: NDArray, spectra: NDArray) -> NDArray[np.float64]:
        """Return the probability of a disagreement at least this large, in the worst channel."""
        features, targets, noise = _regression(rgb, spectra)
        residuals = targets - (features @ self.weights[..., None])[..., 0]
        variances = noise + self.variance(features)
        tails = erfc(np.sqrt((residuals**2 / variances).max(axis=1) / 2))
        return softmax(self.log_evidence) @ tails

    def variance(self, features: NDArray) -> NDArray[np.float64]:
        return np.sum(features @ self.covariances * features, axis=-1)


def fit_response(rgb: NDArray, spectra: NDArray) -> Response:
    """Fit to (n, 3) RGB and (n, 31) spectra. With n = 0, the result is the prior for any RGB device."""
    features, targets, noise = _regression(rgb, spectra)
    weighted = features.swapaxes(-1, -2) / noise[..., None, :]
    precisions = weighted @ features + np.eye(features.shape[-1])
    covariances = np.linalg.inv(precisions)
    projections = weighted @ targets[..., None]
    weights = (covariances @ projections)[..., 0]
    misfit = np.sum(targets**2 / noise, axis=-1) - np.sum(weights * projections[..., 0], axis=-1)
    # The slopes of the tone curves cancel against the noise in linear light, leaving the noise in RGB.
    volume = np.linalg.slogdet(precisions)[1] + np.log(_rgb_noise(rgb) ** 2).sum(axis=-1)
    return Response(weights, covariances, -0.5 * np.sum(misfit + volume, axis=1))


def find_misread(rgb: NDArray, spectra: NDArray) -> list[int]:
    """Return the rows that the others contradict. An early mistake often shows only after more chips.

    Wrong readings mask each other, so the few worst are removed together and tested against the rest.
    """
    kept, suspects = list(range(len(rgb))), []
    for _ in range(min(len(rgb) // 3, _MAX_SUSPECTS) if len(rgb) >= MIN_READINGS_TO_JUDGE else 0):
        suspects.append(kept.pop(int(np.argmax(_left_out_scores(rgb[kept], spectra[kept])))))
    # Put back those that fit, one by one. Otherwise the noise would be estimated from the best readings only.
    while suspects:
        p_values = fit_response(rgb[kept], spectra[kept]).p_value(rgb[suspects], spectra[suspects])
        if p_values.max() < _P_VALUE_LIMIT:
            break
        kept.append(suspects.pop(int(np.argmax(p_values))))
    return sorted(suspects)


def _left_out_scores(rgb: NDArray, spectra: NDArray) -> NDArray[np.float64]:
    """How much the evidence would gain if each chip were left out."""
    response = fit_response(rgb, spectra)
    features, targets, noise = _regression(rgb, spectra)
    unexplained = noise - response.variance(features)
    residuals = targets - (features @ response.weights[..., None])[..., 0]
    surprise = 0.5 * np.sum(
        residuals**2 / unexplained + np.log(_rgb_noise(rgb) ** 2 * noise / unexplained), axis=1
    )
    return np.logaddexp.reduce(response.log_evidence[:, None] + surprise, axis=0)


def _rgb_noise(rgb: NDArray) -> NDArray[np.float64]:
    """Glare and uneven light grow with the signal. Flare does not, but gamma magnifies it near black."""
    return _NOISES[:, None, None] * np.hypot(0.5 + rgb.T, 0.25 / _slopes(rgb))


def _slopes(rgb: NDArray) -> NDArray[np.float64]:
    """Return the derivative of linear light with respect to RGB."""
    gammas = _GAMMAS[:, None, None]
    return gammas * np.maximum(rgb.T, _DARKEST) ** (gammas - 1)


def _regression(rgb: NDArray, spectra: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return features with unit prior variance, linear RGB minus a typical device's, and its variance."""
    typical = np.maximum(spectra @ _TYPICAL_CHANNELS, 0).T[..., None]
    narrow = spectra @ _NARROW_BANDS
    shared = np.column_stack(
        [0.12 * (narrow - narrow.mean(axis=1, keepdims=True)), np.full(len(narrow), 0.01)]
    )
    # The gain, then terms for a tone curve that is not a power law.
    tones = np.array([0.3, 0.02, 0.05, 0.05]) * typical ** np.array([1, 0.5, 1.5, 2.5])
    features = np.concatenate([np.broadcast_to(shared, (3, *shared.shape)), tones], axis=-1)
    targets = rgb.T ** _GAMMAS[:, None, None] - _TYPICAL_WHITE * typical[..., 0]
    return features, targets, (_slopes(rgb) * _rgb_noise(rgb)) ** 2
