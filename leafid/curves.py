"""Plane curves as complex numbers, x + iy, so that a rotation is a product and a distance is `abs`."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging import resample_outline

Curve = NDArray[np.complex128]


def to_curve(points: NDArray) -> Curve:
    return points[:, 0] + 1j * points[:, 1]


def to_points(curve: Curve) -> NDArray[np.float32]:
    return np.ascontiguousarray(curve, np.complex64).view(np.float32).reshape(-1, 2)


def evenly_spaced(closed: Curve, count: int) -> Curve:
    return to_curve(resample_outline(np.column_stack([closed.real, closed.imag]), count))


def path_length(curve: Curve) -> float:
    return float(np.abs(np.diff(curve)).sum())


def distances_along(curve: Curve) -> NDArray[np.float64]:
    return np.concatenate([[0], np.cumsum(np.abs(np.diff(curve)))])


def enclosed_area(closed: Curve) -> float:
    return cv2.contourArea(to_points(closed)) if len(closed) > 2 else 0.0


def turning(closed: Curve, reach: int) -> NDArray[np.float64]:
    """The angle, in radians, through which a clockwise outline turns at each point. Convex is positive."""
    return np.angle((np.roll(closed, -reach) - closed) * np.conj(closed - np.roll(closed, reach)))


def outward_normals(closed: Curve, reach: int = 2) -> Curve:
    along = np.roll(closed, -reach) - np.roll(closed, reach)
    return -1j * along / np.maximum(np.abs(along), 1e-9)


def depth_under_chord(points: Curve, start: Curve | complex, end: Curve | complex) -> NDArray[np.float64]:
    """How far inside a clockwise outline each point lies, from the chord between two of its points."""
    chord = end - start
    return ((points - start) * np.conj(chord)).imag / (np.abs(chord) + 1e-9)


def local_peaks(values: NDArray, reach: int) -> NDArray[np.intp]:
    """Where a periodic signal is the greatest within `reach`, the highest first."""
    wrapped = np.take(values, np.arange(-reach, len(values) + reach), mode="wrap").astype(np.float32)
    highest = cv2.dilate(wrapped[None], np.ones((1, 2 * reach + 1), np.uint8))[0]
    peaks = np.flatnonzero((wrapped == highest)[reach:-reach])
    return peaks[np.argsort(-values[peaks], kind="stable")]


def paint(closed: Curve, canvas: NDArray[np.bool_], value: bool) -> None:
    """Set the pixels of a mask that lie inside a closed curve or on it."""
    fraction_bits = 4
    vertices = np.rint(to_points(closed) * 2**fraction_bits).astype(np.int32)
    cv2.fillPoly(canvas.view(np.uint8), [vertices], int(value), shift=fraction_bits)


def miniature(closed: Curve, side: int) -> tuple[NDArray[np.bool_], float]:
    """A small mask of the shape, centred on the origin, and how much it was shrunk."""
    shrink = (side / 2 - 2) / np.abs(closed).max()
    canvas = np.zeros((side, side), bool)
    paint(closed * shrink + (side / 2) * (1 + 1j), canvas, True)
    return canvas, shrink


def centroid(closed: Curve) -> complex:
    moments = cv2.moments(to_points(closed))
    return (
        complex(moments["m10"], moments["m01"]) / moments["m00"] if moments["m00"] else complex(closed.mean())
    )


def runs(is_set: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
    """The indices of each unbroken stretch of a ring."""
    order = np.roll(np.arange(len(is_set)), -int(is_set.argmin()))
    return [run for run in np.split(order, np.flatnonzero(np.diff(is_set[order])) + 1) if is_set[run[0]]]


def points_at(closed: Curve, positions: ArrayLike) -> Any:
    """The points at positions along a closed curve, which are indices that need not be whole."""
    before = np.floor(positions).astype(int)
    start, end = (np.take(closed, before + step, mode="wrap") for step in (0, 1))
    return start + (positions - before) * (end - start)


def erase(mask: NDArray[np.bool_], edge: Curve) -> NDArray[np.bool_]:
    """A mask without the part that a stretch of its outline encloses."""
    rest = mask.copy()
    # The traced outline lies within a pixel of the mask's edge; that rim goes too.
    along = np.gradient(edge)
    paint(edge - 1j * along / np.maximum(np.abs(along), 1e-9), rest, False)
    return rest


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, rising evenly to 1 at `high`. Unlike a threshold, it makes no trait jump."""
    return min(max(float(value - low) / (high - low), 0.0), 1.0)


def area_moments(closed: Curve) -> tuple[complex, complex, float, float]:
    """A shape's centre, the heading of its long axis, and its standard deviations along and across that."""
    moments = cv2.moments(to_points(closed))
    total, elongation = (
        moments["mu20"] + moments["mu02"],
        complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]),
    )
    along, across = (
        np.sqrt(max(total + sign * abs(elongation), 1e-9) / (2 * moments["m00"])) for sign in (1, -1)
    )
    return centroid(closed), complex(np.exp(0.5j * np.angle(elongation))), along, across
