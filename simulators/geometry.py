"""Polygons: moving them, measuring them, and how much of each pixel they cover."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
"""(n, 2) positions as x, y. A pixel's top left corner has whole coordinates."""
Matrix = NDArray[np.float64]
"""A 3 x 3 homography."""


def placing(x: float = 0, y: float = 0, degrees: float = 0, scale: float = 1) -> Matrix:
    """Return the matrix that scales, then rotates clockwise on the page, then translates."""
    cosine, sine = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return np.array([[cosine, -sine, x], [sine, cosine, y], [0, 0, 1]])


def transform(matrix: Matrix, points: ArrayLike) -> Points:
    moved = np.asarray(points) @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]


def rectangle(left: float, top: float, width: float, height: float) -> Points:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]]) + np.array([left, top], dtype=float)


def polar(radii: ArrayLike, angles: NDArray) -> Points:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def blob(centre: Points, radius: float, rng: np.random.Generator) -> Points:
    """An uneven round shape that stays within the radius."""
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    wobble = sum(np.cos(waves * angles + rng.uniform(0, 2 * np.pi)) for waves in (2, 3))
    return centre + polar(radius * (0.86 + 0.07 * wobble), angles)


def signed_area(polygon: Points) -> float:
    x, y = polygon.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def clockwise(polygon: Points) -> Points:
    return polygon if signed_area(polygon) > 0 else polygon[::-1]


def distances_along(line: Points) -> NDArray[np.float64]:
    return np.concatenate([[0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])


def perimeter(polygon: Points) -> float:
    return float(distances_along(np.vstack([polygon, polygon[:1]]))[-1])


def edges_of(polygons: Sequence[Points]) -> NDArray[np.float64]:
    """Every side of these polygons, as (n, start and end, x and y)."""
    return np.concatenate([np.stack([points, np.roll(points, -1, axis=0)], axis=1) for points in polygons])


def coverage(edges: NDArray[np.float64], height: int, width: int) -> NDArray[np.float32]:
    """Return the exact fraction of each pixel inside the polygons. A polygon with reversed winding is a hole.

    Each edge is cut at the pixel grid. Each piece adds its height to all the pixels on its right.
    """
    rows = edges[..., 1]
    start, end = _cut_at_grid(edges[(rows.max(axis=1) > 0) & (rows.min(axis=1) < height)])
    x, y = ((start + end) / 2).T
    inside = (y >= 0) & (y < height)
    x, y, rise = np.clip(x[inside], 0, width), y[inside], (end - start)[inside, 1]
    row, column = y.astype(np.intp), x.astype(np.intp)
    steps = np.zeros((height, width + 2), np.float32)
    np.add.at(steps, (row, column), rise * (column + 1 - x))
    np.add.at(steps, (row, column + 1), rise * (x - column))
    covered = np.cumsum(steps[:, :width], axis=1)
    return np.minimum(np.abs(covered, out=covered), 1, out=covered)


def _cut_at_grid(edges: NDArray[np.float64]) -> tuple[Points, Points]:
    start, travel = edges[:, 0], edges[:, 1] - edges[:, 0]
    every = np.arange(len(edges))
    owners, fractions = [every, every], [np.zeros(len(edges)), np.ones(len(edges))]
    for axis in (0, 1):
        low, high = np.floor(np.sort(edges[..., axis], axis=1)).T
        counts = (high - low).astype(np.intp)
        owner = np.repeat(every, counts)
        lines = low[owner] + 1 + np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
        owners.append(owner)
        fractions.append((lines - start[owner, axis]) / travel[owner, axis])
    owner, fraction = np.concatenate(owners), np.concatenate(fractions)
    order = np.argsort(2 * owner + fraction)
    owner, fraction = owner[order], fraction[order]
    points = start[owner] + fraction[:, None] * travel[owner]
    same_edge = owner[1:] == owner[:-1]
    return points[:-1][same_edge], points[1:][same_edge]
