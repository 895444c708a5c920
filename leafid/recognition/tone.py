"""Features of a blade's lightness and colour."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.recognition.specimen import resize, solid
from leafid.recognition.statistics import TINY, even_sample, quantiles, soft_bins

BLACK_OFFSET = 16
"""L* plus this is proportional to the cube root of luminance, so a change of light multiplies it."""

# Added to L* before its logarithm, so that noise in black areas is not magnified.
_DARK_FLOOR = 12.0
_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
# Mottling is read at this size of blade (the root of its area), between blurs of these widths.
_MOTTLING_PIXELS = 90
_MOTTLING_BLURS = (0.9, 2.2, 6.0)
_MOTTLING_SAMPLES = 4000
# The outermost pixels have some of the background's colour.
_RIM_PIXELS = 3
# The shares of the pixels, from dark to pale, at which one class of details ends and the next begins.
_DETAIL_CLASSES = np.array([0, 0.03, 0.2, 0.8, 0.97])
_RINGS = 4
_FAINT_HUE = 0.005


def log_lightness(lightness: NDArray[np.float32]) -> NDArray[np.float32]:
    """Exposure and soft shadows only shift this, so its differences do not depend on them."""
    return np.log(np.maximum(lightness, 0) + np.float32(_DARK_FLOOR))


def lightness_features(pixels: NDArray[np.float32]) -> NDArray:
    """How light a sample of the blade's Lab pixels is, and how its lightness is spread."""
    levels = quantiles(log_lightness(pixels[:, 0]), _QUANTILES)
    return np.concatenate([levels[1::2], np.log(np.diff(levels) + 0.005)])


def colour_features(pixels: NDArray[np.float32]) -> NDArray:
    """The hue and saturation of a sample of the blade's Lab pixels, and how they follow lightness."""
    channels = np.array(_brightness_and_hue(*pixels.T))
    deviations, correlations = _deviations_and_correlations(channels)
    levels = quantiles(channels[1:], _QUANTILES[1::2])
    return np.concatenate([levels.ravel(), np.log(deviations[1:]), correlations])


def mottling_features(lab: NDArray[np.float32], coverage: NDArray[np.uint8]) -> NDArray:
    """How lightness and hue vary together at three scales, as where veins are yellower than the blade."""
    zoom = min(_MOTTLING_PIXELS / np.sqrt(np.count_nonzero(solid(coverage))), 1.6)
    blade = np.pad(solid(resize(coverage, zoom)), 1).view(np.uint8)
    depth = cv2.distanceTransform(blade, cv2.DIST_L2, 3)[1:-1, 1:-1]
    core = depth >= min(_RIM_PIXELS + 0.5, depth.max() / 2)
    index, weight = even_sample(core, _MOTTLING_SAMPLES), core.astype(np.float32)
    channels = _brightness_and_hue(*cv2.split(resize(lab, zoom)))
    weighted = cv2.merge([*(channel * weight for channel in channels), weight])

    def sample(picture: NDArray) -> NDArray:
        values = picture.reshape(-1, 4).take(index, axis=0).T.copy()
        return values[:3] / values[3]

    def blurred(width: float) -> NDArray:
        return cv2.GaussianBlur(weighted, (2 * round(2.5 * width) + 1,) * 2, width)

    layers = np.array([sample(weighted), *(sample(blurred(width)) for width in _MOTTLING_BLURS)])
    features = []
    for detail in layers[:-1] - layers[1:]:
        deviations, correlations = _deviations_and_correlations(detail)
        skews = np.mean(np.square(detail) * detail, axis=1) / deviations**3
        features += [np.log(deviations), correlations, np.arcsinh(skews)]
    hues = np.hstack([_hue_by_lightness(layers[0] - layers[-1]), _hue_by_depth(layers[0], depth.take(index))])
    return np.concatenate([*features, np.arcsinh(hues.ravel() / _FAINT_HUE)])


def _hue_by_lightness(detail: NDArray) -> NDArray:
    """The hue of the darkest details, such as spots, and of the palest, such as veins."""
    ordered = detail[1:, np.argsort(detail[0])]
    starts = (_DETAIL_CLASSES * ordered.shape[1]).astype(int)
    means = np.add.reduceat(ordered, starts, axis=1) / np.maximum(np.diff(starts, append=ordered.shape[1]), 1)
    return means[:, [0, 1, 3, 4]]


def _hue_by_depth(channels: NDArray, depths: NDArray) -> NDArray:
    """Hue in rings from the margin inwards, relative to the whole blade."""
    rings = soft_bins(np.sqrt(depths / (depths.max() + TINY)) * (_RINGS - 1), _RINGS)
    return (channels[1:] - channels[1:].mean(axis=1, keepdims=True)) @ rings.T / (rings.sum(axis=1) + 1)


def _brightness_and_hue(lightness: NDArray, a: NDArray, b: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Log brightness, and a* and b* relative to brightness, which a change of exposure leaves alone."""
    brightness = np.maximum(lightness, 0) + BLACK_OFFSET
    return np.log(brightness), a / brightness, b / brightness


def _deviations_and_correlations(channels: NDArray) -> tuple[NDArray, NDArray]:
    centred = channels - channels.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T / centred.shape[1] + 1e-6 * np.eye(3)
    deviations = np.sqrt(covariance.diagonal())
    return deviations, (covariance / np.outer(deviations, deviations))[(0, 0, 1), (1, 2, 2)]
