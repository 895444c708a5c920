"""The bite network's input features at each point of an outline. None depends on the leaf's rotation."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import (
    Curve,
    centroid,
    depth_under_chord,
    enclosed_area,
    evenly_spaced,
    outward_normals,
    to_points,
    turning,
)
from leafid.traits.mirror import fit_mirror

POINTS = 768
_REACHES = (1, 2, 4, 8, 16, 32)
_HANDED = 3
"""The last cues change sign in a mirror."""
_TYPICAL_SIZE_PX, _AMPLE_SIZE_PX = 200, 330


@dataclass(frozen=True)
class Cues:
    values: NDArray[np.floating]
    """(POINTS, cues)"""
    twins: NDArray[np.integer]

    @property
    def network_input(self) -> NDArray[np.float32]:
        return np.column_stack([self.values, self.twins]).astype(np.float32)

    def view(self, shift: int, *, mirrored: bool) -> tuple["Cues", NDArray[np.intp]]:
        """The cues of the same leaf traced from another start, or turned over; and the points' new order."""
        order = np.roll(np.arange(POINTS), shift)[:: -1 if mirrored else 1]
        values = self.values[order]
        if mirrored:
            values[:, -_HANDED:] *= -1
        return Cues(values, np.argsort(order)[self.twins[order]]), order


def read_cues(outline: Curve) -> Cues:
    """The cues at `evenly_spaced(outline, POINTS)`, each scaled to a spread of about one."""
    size = np.sqrt(enclosed_area(outline))
    points = (evenly_spaced(outline, POINTS) - centroid(outline)) / size
    step = np.abs(np.diff(points)).mean()
    normals = outward_normals(points)
    mirror = fit_mirror(points)
    from_centre = points * np.conj(normals)
    to_twin = (points[mirror.twins] - points) * np.conj(normals)
    trend = outward_normals(points, _REACHES[-2]) * np.conj(normals)
    chords = [np.abs(np.roll(points, k) - np.roll(points, -k)) / (2 * k * step) for k in _REACHES[2:]]
    depth = _depth_under_hull(points)
    values = [
        *(2 * turning(points, reach) for reach in _REACHES),
        *(5 * (1 - chord) for chord in chords),
        8 * depth,
        np.tanh(50 * depth),
        10 * mirror.shortfall,
        np.tanh(50 * mirror.shortfall),
        4 * np.abs(mirror.posed.imag) - 1,
        3 * np.abs(points) - 2,
        np.full(POINTS, 2 * np.log(step * POINTS / 5)),
        np.full(POINTS, np.log(min(size, _AMPLE_SIZE_PX) / _TYPICAL_SIZE_PX)),
        3 * from_centre.real - 1,
        2 * to_twin.real + 1,
        3 * from_centre.imag,
        2 * to_twin.imag,
        2 * trend.imag,
    ]
    return Cues(np.column_stack(values).astype(np.float32), mirror.twins)


def _depth_under_hull(points: Curve) -> NDArray[np.float64]:
    corners = np.sort(cv2.convexHull(to_points(points), returnPoints=False).ravel())
    after = np.searchsorted(corners, np.arange(len(points)), side="right")
    return depth_under_chord(points, points[corners[after - 1]], points[corners[after % len(corners)]])
