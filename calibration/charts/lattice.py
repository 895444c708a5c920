"""Growing a regular grid, seen in perspective, through blobs of similar size.

A pitch is the distance between the centres of neighbouring patches.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.charts.blobs import MIN_BLOBS, Blobs

_MAX_SEEDS = 60
_NEIGHBOURS = 8
_MAX_PITCH_IN_SIDES = 4.5
_MAX_AREA_RATIO = 2.2
_MAX_OFFSET = 0.18
"""How far, in pitches, a blob may lie from its node."""


@dataclass(frozen=True, eq=False)
class Lattice:
    nodes: NDArray[np.int_]
    """The (column, row) of each blob on the grid, from an arbitrary corner."""
    centres: NDArray[np.float64]
    colours: NDArray[np.float64]
    among: Blobs
    """All blobs in the image."""


def project(homography: NDArray, points: NDArray) -> NDArray[np.float64]:
    """Apply a 3 × 3 homography to (..., 2) points."""
    flat = np.asarray(points, dtype=np.float64).reshape(-1, 1, 2)
    return cv2.perspectiveTransform(flat, homography).reshape(np.shape(points))


def cell_areas(homography: NDArray, nodes: NDArray) -> NDArray[np.float64]:
    """The area in pixels of the cell at each node. It is negative where the grid is mirrored."""
    return np.linalg.det(homography) / (nodes @ homography[2, :2] + homography[2, 2]) ** 3


def fit_grid(nodes: NDArray, centres: NDArray) -> NDArray[np.float64]:
    """The homography from nodes to pixels. Perspective is fitted once there are enough nodes to show it."""
    has_two_full_lines = all((np.unique(axis, return_counts=True)[1] > 1).sum() > 1 for axis in nodes.T)
    if len(nodes) >= MIN_BLOBS and has_two_full_lines:
        homography, _ = cv2.findHomography(nodes.astype(np.float64), centres)
        if homography is not None:
            return homography
    affine = np.linalg.lstsq(np.column_stack([nodes, np.ones(len(nodes))]), centres)[0]
    return np.vstack([affine.T, (0, 0, 1)])


def fit_grid_robustly(nodes: NDArray, centres: NDArray) -> NDArray[np.float64]:
    """Like `fit_grid`, but ignoring outliers, such as the centres of partly hidden patches."""
    homography = fit_grid(nodes, centres)
    offsets = np.linalg.norm(project(homography, nodes) - centres, axis=1)
    kept = offsets <= 3 * np.median(offsets)
    return fit_grid(nodes[kept], centres[kept]) if kept.sum() >= MIN_BLOBS else homography


def find_lattices(blobs: Blobs) -> Iterator[Lattice]:
    is_used = np.zeros(len(blobs.areas), dtype=bool)
    for seed, homography in _seeds(blobs):
        if is_used[seed]:
            continue
        members, nodes = _grow(blobs, seed, homography)
        if len(members) >= MIN_BLOBS:
            is_used[members] = True
            yield Lattice(nodes - nodes.min(axis=0), blobs.centres[members], blobs.colours[members], blobs)


def _seeds(blobs: Blobs) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Yield blobs with similar neighbours in two directions, and the grid that each implies, best first."""
    points = (blobs.centres @ (1, 1j)).astype(np.complex64)
    sides = np.sqrt(blobs.areas, dtype=np.float32)
    distances = np.abs(points - points[:, None])
    dissimilar = np.abs(np.log(sides) - np.log(sides)[:, None]) > np.log(_MAX_AREA_RATIO) / 2
    distances[dissimilar | (distances == 0) | (distances > _MAX_PITCH_IN_SIDES * sides[:, None])] = np.inf
    seeds = []
    for seed in np.flatnonzero(np.isfinite(distances).sum(axis=1) >= 3):
        nearest = np.argsort(distances[seed])[:_NEIGHBOURS]
        steps = points[nearest[np.isfinite(distances[seed, nearest])]] - points[seed]
        crossing = steps[np.abs(np.sin(np.angle(steps / steps[0]))) > 0.75]
        if len(crossing):
            across, down = steps[0], crossing[0]
            axes = np.array([[across.real, down.real], [across.imag, down.imag]], dtype=np.float64)
            nodes = np.linalg.solve(axes, [steps.real, steps.imag])
            support = np.count_nonzero(np.abs(nodes - nodes.round()).max(axis=0) < _MAX_OFFSET / 2)
            if support >= 3:
                homography = np.vstack([np.column_stack([axes, blobs.centres[seed]]), (0, 0, 1)])
                seeds.append((support, int(seed), homography))
    return (seed[1:] for seed in sorted(seeds, key=lambda seed: -seed[0])[:_MAX_SEEDS])


def _grow(blobs: Blobs, seed: int, homography: NDArray) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """The blobs that join the seed's grid, and their nodes."""
    members, member_nodes = np.array([seed]), np.zeros((1, 2), dtype=int)
    while abs(np.linalg.det(homography)) > 1e-6:
        exact = project(np.linalg.inv(homography), blobs.centres)
        nodes = exact.round()
        with np.errstate(divide="ignore", invalid="ignore"):
            fills = blobs.areas / np.abs(cell_areas(homography, nodes))
            is_similar = np.abs(np.log(fills / np.median(fills[members]))) < np.log(_MAX_AREA_RATIO)
        reach = 1 if len(members) == 1 else 2
        is_near = (nodes >= member_nodes.min(axis=0) - reach) & (nodes <= member_nodes.max(axis=0) + reach)
        joined = np.flatnonzero(is_similar & (is_near & (np.abs(exact - nodes) < _MAX_OFFSET)).all(axis=1))
        if len(joined) <= len(members):
            break
        members, member_nodes = joined, nodes[joined].astype(int)
        homography = fit_grid(member_nodes, blobs.centres[members])
    return members, member_nodes
