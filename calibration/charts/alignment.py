"""Aligning a grid with the edges between patches.

On a chart with many patches, the blobs may all come from one part, so the grid drifts on the far side.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.charts.lattice import fit_grid_robustly, project
from calibration.charts.layout import Layout
from calibration.charts.sampling import values_at

_POINTS_PER_CELL = 16
_ROUNDS = 3
_CELLS_POOLED = (5, 5)


def align_to_edges(pixels: NDArray, layout: Layout, homography: NDArray) -> NDArray[np.float64]:
    columns, rows = layout.shape
    nodes = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2)
    axes = [(np.arange(length * _POINTS_PER_CELL) + 0.5) / _POINTS_PER_CELL - 0.5 for length in layout.shape]
    points = np.stack(np.meshgrid(*axes), axis=-1)
    for _ in range(_ROUNDS):
        tones = cv2.GaussianBlur(np.sqrt(values_at(pixels, project(homography, points))), (0, 0), 1.2)
        shifts = [_edge_shift(tones, points[..., axis], axis).ravel() for axis in (0, 1)]
        homography = fit_grid_robustly(nodes, project(homography, nodes + np.column_stack(shifts)))
    return homography


def _edge_shift(tones: NDArray, coordinate: NDArray, axis: int) -> NDArray:
    """Return each cell's offset along this axis, in pitches, from the phase of the edges around it."""
    slopes = np.gradient(tones, axis=1 - axis)
    angle = 2 * np.pi * (coordinate - 0.5)
    waves = np.linalg.norm(slopes, axis=-1)[..., None] * np.dstack([np.cos(angle), np.sin(angle)])
    cells = cv2.resize(
        waves, None, fx=1 / _POINTS_PER_CELL, fy=1 / _POINTS_PER_CELL, interpolation=cv2.INTER_AREA
    )
    pooled = cv2.blur(cells, _CELLS_POOLED)
    return np.arctan2(pooled[..., 1], pooled[..., 0]) / (2 * np.pi)
