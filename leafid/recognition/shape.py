"""Features of a blade's outline: its overall form, and the teeth and lobes of its margin."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.recognition.pose import Pose
from leafid.recognition.statistics import TINY, quantiles, soft_bins

OUTLINE_POINTS = 1024

_FORM_POINTS = 256
_CHORD_STEPS = (3, 6, 12, 24, 48)
_FORM_ZONES = 9
_FORM_HARMONICS = 12
_BULK_RADIUS_PX = 32
_BULK_ORDERS = 7
# Smoothing widths in outline points. The band between two neighbours holds teeth of one size.
_MARGIN_SIGMAS = np.array([0.8, 1.6, 3.2, 6.4, 12.8, 25.6])
_MARGIN_ZONES = 5
_BEND_STEPS = (4, 10, 24, 60, 140)
_BEND_BINS = np.arange(-4, 5, dtype=np.float32)
_QUANTILES = (0.01, 0.04, 0.12, 0.28, 0.5, 0.72, 0.88, 0.96, 0.99)
# Departures from smoothness below this, in units of the outline's radius, are pixel noise.
_MARGIN_NOISE = 4e-4
_TILT_GAIN = 30
# Bends are binned evenly below this many radians, and by their logarithm above it.
_GENTLE_BEND = 0.15
_BINS_AN_E_FOLD = 1.15


def form_features(outline: NDArray[np.complex128], pose: Pose) -> NDArray:
    """Proportions, and how the outline bends at several scales: triangle areas and chord lengths."""
    points = smoothed_outlines(outline, np.array([3.0]))[0, :: OUTLINE_POINTS // _FORM_POINTS]
    spacing = np.abs(points - np.roll(points, 1)).mean()
    steps = np.array(_CHORD_STEPS)[:, None]
    index = np.arange(_FORM_POINTS)
    before, after = points[index - steps], points[(index + steps) % _FORM_POINTS]
    arc = steps * spacing
    triangles = ((points - before).conj() * (after - points)).imag / arc**2
    chords = np.abs(after - before) / (2 * arc)
    curves = np.vstack([triangles, np.sqrt(np.maximum(1 - chords, 0)), np.log(np.abs(points) + 0.05)])
    spectrum = np.abs(np.fft.rfft(curves[1::2])[:, 1 : _FORM_HARMONICS + 1])
    harmonics = np.abs(np.fft.fft(points))[np.r_[-8:0, 2:10]]
    return np.concatenate(
        [
            _proportions(points),
            _bulk(points),
            quantiles(curves, _QUANTILES[1:-1]).ravel(),
            np.sqrt(spectrum / _FORM_POINTS).ravel(),
            np.sqrt(harmonics / _FORM_POINTS),
            zone_means(curves, pose.tip, _FORM_ZONES).ravel(),
        ]
    )


def margin_features(outline: NDArray[np.complex128], pose: Pose) -> NDArray:
    """The height, sharpness, number and lean of teeth of each size, and where along the margin they are."""
    smoothed = smoothed_outlines(outline, _MARGIN_SIGMAS)
    tangents = unit_tangents(smoothed)
    heights = ((smoothed[1:] - smoothed[:-1]) * tangents[1:].conj()).imag
    slopes = (tangents[:-1] * tangents[1:].conj()).imag
    signed = np.arcsinh(heights / _MARGIN_NOISE)
    sizes = np.abs(signed)
    tilts = np.arcsinh(slopes * _TILT_GAIN)
    # Teeth that point to the tip lean one way on the left side and the other way on the right.
    cubes = tilts * tilts * tilts
    lean = (cubes * pose.side).mean(axis=1) / (np.abs(cubes).mean(axis=1) + TINY)
    turning = np.abs(signed - np.roll(signed, 1, axis=1)).mean(axis=1)
    lengths = np.abs(smoothed - np.roll(smoothed, 1, axis=1)).sum(axis=1)
    return np.concatenate(
        [
            quantiles(signed, _QUANTILES).ravel(),
            quantiles(sizes, _QUANTILES[3:7]).ravel(),
            quantiles(np.abs(tilts), _QUANTILES[3:8]).ravel(),
            zone_means(np.abs(tilts), pose.tip, _MARGIN_ZONES).ravel(),
            zone_means(np.maximum(-signed, 0), pose.tip, _MARGIN_ZONES).ravel(),
            _bends(outline),
            lean,
            np.abs(lean),
            np.log(turning + TINY),
            np.log(np.maximum(lengths[:-1] / lengths[1:] - 1, 0) + 1e-3),
        ]
    )


def _proportions(points: NDArray[np.complex128]) -> NDArray:
    polygon = np.column_stack([points.real, points.imag]).astype(np.float32)
    hull = cv2.convexHull(polygon)
    area, hull_area = cv2.contourArea(polygon) + 1e-3, cv2.contourArea(hull) + 1e-3
    perimeter, hull_perimeter = cv2.arcLength(polygon, True), cv2.arcLength(hull, True)
    short, long = sorted(side + 1e-3 for side in cv2.minAreaRect(hull)[1])
    return np.log(
        [
            short / long,
            area / (short * long),
            hull_area / (short * long),
            area / perimeter**2,
            area / long**2,
            hull_area / hull_perimeter**2,
            abs(1 - area / hull_area) + 0.01,
            abs(1 - hull_perimeter / perimeter) + 0.003,
        ]
    )


def _bulk(points: NDArray[np.complex128]) -> NDArray:
    """How thick the filled outline is, and how its area is spread about its centroid."""
    canvas = np.zeros((2 * _BULK_RADIUS_PX + 4,) * 2, np.uint8)
    scaled = points * (_BULK_RADIUS_PX / np.abs(points).max()) + (_BULK_RADIUS_PX + 2) * (1 + 1j)
    cv2.fillPoly(
        canvas, [np.rint(16 * np.column_stack([scaled.real, scaled.imag])).astype(np.int32)], 1, shift=4
    )
    rows, columns = np.nonzero(canvas)
    depths = cv2.distanceTransform(canvas, cv2.DIST_L2, 5)[rows, columns]
    places = columns - columns.mean() + 1j * (rows - rows.mean())
    radii = np.abs(places) + TINY
    size = np.sqrt(np.mean(radii**2))
    turns = np.cumprod(np.broadcast_to(places / radii, (_BULK_ORDERS, len(radii))), axis=0)
    moments = turns @ np.column_stack([np.ones(len(radii)), (radii / size) ** 2]) / len(radii)
    return np.concatenate(
        [
            np.log([*quantiles(depths / depths.max(), _QUANTILES[3:7]), depths.max() / size]),
            quantiles(radii / size, _QUANTILES[2:]),
            np.sqrt(np.abs(moments)).ravel(),
        ]
    )


def _bends(outline: NDArray[np.complex128]) -> NDArray:
    """Histograms of the angle through which the outline turns over stretches of several lengths."""
    ahead = np.stack([np.roll(outline, -step) - outline for step in _BEND_STEPS])
    behind = np.stack([np.roll(chords, step) for chords, step in zip(ahead, _BEND_STEPS, strict=True)])
    bends = np.arcsinh(np.angle(ahead * behind.conj()) / _GENTLE_BEND).astype(np.float32) * _BINS_AN_E_FOLD
    shares = np.maximum(1 - np.abs(bends[:, None] - _BEND_BINS[:, None]), 0).mean(axis=2)
    return np.sqrt(shares.ravel() + 0.003)


def smoothed_outlines(outline: NDArray, sigmas: NDArray) -> NDArray[np.complex128]:
    """One smoothed copy of the outline for each width, which counts points."""
    frequencies = 2 * np.pi * np.fft.fftfreq(len(outline))
    return np.fft.ifft(np.fft.fft(outline) * np.exp(-0.5 * np.outer(sigmas, frequencies) ** 2))


def unit_tangents(outlines: NDArray[np.complex128]) -> NDArray[np.complex128]:
    tangents = np.roll(outlines, -1, axis=-1) - np.roll(outlines, 1, axis=-1)
    return tangents / (np.abs(tangents) + TINY)


def zone_means(curves: NDArray, start: NDArray, zones: int) -> NDArray:
    """Each curve's mean in zones from `start` to the far end, with the leaf's two sides folded together."""
    count = curves.shape[1]
    start_spectrum = np.fft.rfft(start)[: count // 2 + 1]
    return np.fft.irfft(np.fft.rfft(curves) * start_spectrum.conj()) @ _zone_windows(count, zones)


@cache
def _zone_windows(count: int, zones: int) -> NDArray:
    windows = soft_bins(2 * np.abs(np.fft.fftfreq(count)) * (zones - 1), zones).T
    return windows / windows.sum(axis=0)
