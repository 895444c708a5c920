"""Features of the picture along a blade's margin. They show teeth that are too fine for a mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.recognition.pose import Pose
from leafid.recognition.shape import smoothed_outlines, unit_tangents, zone_means
from leafid.recognition.statistics import TINY, median, quantiles
from leafid.recognition.tone import log_lightness

# Lightness is read along copies of the smoothed outline, at these distances inwards in units of its radius.
_DEPTHS = np.array([-0.04, -0.015, 0, 0.015, 0.03, 0.05, 0.08, 0.13])[:, None]
_BACKGROUND, _ON_EDGE, _INSIDE, _BLADE = 0, slice(1, 4), slice(4, None), 6
# Widths count outline points, and bands count cycles around the leaf.
_OUTLINE_SMOOTHING = np.array([6.0])
_RIPPLE_WIDTHS = np.array([1, 1.7, 3, 5, 9])
_FINE_BANDS = (3, 8, 16, 26, 40, 60, 90, 140, 220)
_WIDE_BANDS = (4, 12, 24, 45, 80, 140, 240)
_PITCH_BANDS = (8, 14, 20, 27, 35, 45, 57, 72, 90, 115, 150, 200, 280)
_QUANTILES = (0.04, 0.2, 0.5, 0.8, 0.96)
_ZONES = 3
_MIN_CONTRAST = 0.1
_RIPPLE_NOISE = 0.004
_FAINT_SHADE = 0.02


def edge_lines(lightness: NDArray[np.float32], outline: NDArray[np.complex128]) -> NDArray[np.float32]:
    """Log lightness along the margin, with a row for each depth from the background into the blade."""
    smooth = smoothed_outlines(outline, _OUTLINE_SMOOTHING)[0]
    places = smooth + 1j * unit_tangents(smooth) * _DEPTHS * smooth.std()
    grid = places.astype(np.complex64).view(np.float32).reshape(*places.shape, 2)
    return log_lightness(cv2.remap(lightness, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def edge_features(lines: NDArray[np.float32]) -> NDArray:
    """How strongly the edge ripples, by frequency."""
    spectra = np.fft.rfft(lines[_ON_EDGE] / _contrast(lines), norm="forward")
    return np.log(_band_sums(np.abs(spectra) ** 2, _FINE_BANDS).ravel() + 1e-6) / 2


def ripple_features(lines: NDArray[np.float32], pose: Pose) -> NDArray:
    """The shape and spacing of the ripples, and how far they reach into the blade."""
    scaled = lines / _contrast(lines)
    smoothed = smoothed_outlines(scaled[_ON_EDGE].mean(axis=0), _RIPPLE_WIDTHS).real
    ripples = smoothed[:-1] - smoothed[1:]
    heights = np.arcsinh(ripples / _RIPPLE_NOISE)
    slopes = _limited(np.roll(ripples, -1, axis=1) - np.roll(ripples, 1, axis=1))
    cubes = slopes * slopes * slopes
    lean = 3 * (cubes * pose.side).mean(axis=1) / (np.abs(cubes).mean(axis=1) + TINY)
    pitches = _band_sums(np.abs(np.fft.rfft(_limited(ripples).sum(axis=0))) ** 2, _PITCH_BANDS)

    spectra = np.fft.rfft(scaled[1:], norm="forward")
    power = _band_sums(np.abs(spectra) ** 2, _WIDE_BANDS) + TINY
    shared = _band_sums((spectra[1:5] * spectra[:4].conj()).real, _WIDE_BANDS)
    shades = median(lines[_INSIDE])
    return np.concatenate(
        [
            quantiles(heights, _QUANTILES).ravel(),
            zone_means(np.abs(heights), pose.tip, _ZONES).ravel(),
            lean,
            np.abs(lean),
            np.log(pitches / (pitches.sum() + TINY) + 1e-3) / 2,
            np.log(power[[3, 4, 6]].ravel() + 1e-7) / 2,
            np.arctanh(0.97 * shared / np.sqrt(power[1:5] * power[:4])).ravel(),
            np.arcsinh((shades[:-1] - shades[-1]) / _FAINT_SHADE),
        ]
    )


def _contrast(lines: NDArray) -> float:
    return float(np.hypot(median(lines[_BACKGROUND]) - median(lines[_BLADE]), _MIN_CONTRAST))


def _band_sums(spectra: NDArray, limits: tuple[int, ...]) -> NDArray:
    return np.add.reduceat(spectra, limits, axis=-1)[..., :-1]


def _limited(rows: NDArray) -> NDArray:
    """Each row scaled to its usual size and held within ±1, so that one bite or stalk counts for little."""
    return np.tanh(rows / (2.5 * np.abs(rows).mean(axis=1, keepdims=True) + 1e-6))
