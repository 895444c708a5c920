"""Placing a chart on a grid: choosing the shift, rotation and mirroring under which the colours agree."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.charts.blobs import MIN_BLOBS
from calibration.charts.lattice import Lattice, cell_areas, fit_grid_robustly
from calibration.charts.layout import Layout
from imaging import lab_to_srgb

_MIN_AGREEMENT = 0.8
_MIN_EVIDENCE = 14.0
_SATURATION = 1.06
"""Above 1, so that a few patches in perfect agreement do not outweigh many in good agreement."""
_MAX_LATTICE_SIDE = 80
_OPPONENTS = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]], dtype=np.float32).T
_SYMMETRIES = [np.diag(signs)[::order] for order, signs in product((1, -1), product((1, -1), repeat=2))]


@dataclass(frozen=True, eq=False)
class Placement:
    homography: NDArray[np.float64]
    """From the chart's (column, row) to pixels."""
    evidence: float
    """Grows with the number of patches seen and with how well their colours agree."""


def place(layout: Layout, lattice: Lattice) -> Placement | None:
    """Return the best placement, or None if the colours agree with none."""
    if lattice.nodes.max() > _MAX_LATTICE_SIDE:
        return None
    expected = _features(lab_to_srgb(layout.lab)[layout.on_grid])
    patch_at = np.full(layout.shape + 2, -1)  # with a border for whatever lies off the chart
    patch_at[*(layout.positions[layout.on_grid].astype(int).T + 1)] = np.arange(len(expected))
    seen = _features(lattice.colours**2)
    least_seen = max(MIN_BLOBS, len(expected) // 10)

    best_evidence, best_nodes, best_inside = _MIN_EVIDENCE, None, None
    for symmetry in _SYMMETRIES:
        turned = lattice.nodes @ symmetry
        turned -= turned.min(axis=0)
        slack = layout.shape - 1 - turned.max(axis=0)
        shifts = product(*(range(min(gap, 0) - 2, max(gap, 0) + 3) for gap in slack))
        nodes = turned + np.array(list(shifts))[:, None]
        patches = patch_at[*np.moveaxis(np.clip(nodes + 1, 0, layout.shape + 1), -1, 0)]
        inside = patches >= 0
        agreement = _correlation(seen, expected[patches], inside)
        counts = inside.sum(axis=1)
        evidence = (
            -counts
            * np.log(_SATURATION - agreement**2)
            * ((agreement > _MIN_AGREEMENT) & (counts >= least_seen))
        )
        if evidence.max() > best_evidence:
            shift = evidence.argmax()
            best_evidence, best_nodes, best_inside = evidence[shift], nodes[shift], inside[shift]
    if best_nodes is None or best_inside is None:
        return None
    # Larger charts, such as the ColorChecker SG, repeat the 24 colours in other pigments.
    is_around = ((best_nodes >= -1) & (best_nodes <= layout.shape)).all(axis=1) & ~best_inside
    if is_around.sum() > best_inside.sum() / 3:
        return None
    homography = fit_grid_robustly(best_nodes[best_inside], lattice.centres[best_inside])
    # Every patch must lie on the same side of the horizon.
    areas = cell_areas(homography, layout.positions)
    return Placement(homography, float(best_evidence)) if areas.min() * areas.max() > 0 else None


def placements_within(layout: Layout, corners: NDArray) -> list[NDArray[np.float64]]:
    """Return the eight homographies that map the colour patches onto these four corners, given in order."""
    enclosed = layout.positions if layout.has_second_panel else layout.positions[layout.on_grid]
    (left, top), (right, bottom) = enclosed.min(axis=0) - 0.5, enclosed.max(axis=0) + 0.5
    block = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], dtype=np.float32)
    orders = (np.roll(corners[::way], turn, axis=0) for way in (1, -1) for turn in range(4))
    return [cv2.getPerspectiveTransform(block, order.astype(np.float32)) for order in orders]


def colour_agreement(lab: NDArray, rgb: NDArray) -> float:
    """Return the correlation, from -1 to 1, between (n, 3) reference Lab and (n, 3) RGB."""
    expected = _features(lab_to_srgb(lab))
    return float(_correlation(_features(rgb), expected[None], np.ones((1, len(rgb)), dtype=bool))[0])


def _features(rgb: NDArray) -> NDArray[np.float32]:
    """Return log lightness and two opponent channels, so that exposure and colour cast become offsets."""
    rgb = np.clip(rgb, 0, 1).astype(np.float32)
    return np.log(rgb + 0.15 * rgb.mean() + 1e-6) @ _OPPONENTS


def _correlation(seen: NDArray, expected: NDArray, inside: NDArray) -> NDArray:
    """For each placement, the mean over the features of their correlation across the patches inside."""
    weights = (inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)).astype(np.float32)

    def mean(values: NDArray) -> NDArray:
        return (weights[:, None] @ values)[:, 0]

    covariance = mean(seen * expected) - mean(seen) * mean(expected)
    seen_variance, expected_variance = (np.abs(mean(side**2) - mean(side) ** 2) for side in (seen, expected))
    return (covariance / np.sqrt(seen_variance * expected_variance + 1e-6)).clip(-1, 1).mean(axis=1)
