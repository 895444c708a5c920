"""Finding the second panel of a folding card, whose position depends on the hinge."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from calibration.charts.blobs import MIN_BLOBS, Blobs
from calibration.charts.lattice import fit_grid_robustly, project
from calibration.charts.layout import Layout
from calibration.charts.placement import colour_agreement

_SHIFTS = np.arange(-1.3, 1.31, 0.1)
"""How much nearer or farther than stated the panel may lie, in pitches."""
_MAX_OFFSET = 0.3
_REFITS = 3
_MIN_AGREEMENT = 0.75


def with_second_panel(layout: Layout, homography: NDArray, blobs: Blobs) -> Layout | None:
    """The layout with that panel's patches where this picture shows them, or None if it does not."""
    off_grid = ~layout.on_grid
    stated, seen = layout.positions[off_grid], project(np.linalg.inv(homography), blobs.centres)
    away = np.eye(2)[np.abs(stated.mean(axis=0) - (layout.shape - 1) / 2).argmax()]

    def matches(positions: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp], float]:
        """The patches that have a blob, those blobs, and how well they agree in number and colour."""
        distances = np.linalg.norm(positions[:, None] - seen, axis=-1)
        patches = np.flatnonzero(distances.min(axis=1) < _MAX_OFFSET)
        found = distances[patches].argmin(axis=1)
        if len(patches) < MIN_BLOBS:
            return patches, found, 0.0
        agreement = colour_agreement(layout.lab[off_grid][patches], blobs.colours[found] ** 2)
        return patches, found, len(patches) * agreement * (agreement > _MIN_AGREEMENT)

    positions = max((stated + shift * away for shift in _SHIFTS), key=lambda shifted: matches(shifted)[2])
    # The panels of a half-open card lie in different planes, so this one gets its own homography.
    for _ in range(_REFITS):
        patches, found, evidence = matches(positions)
        if not evidence:
            return None
        positions = project(fit_grid_robustly(stated[patches], seen[found]), stated)
    placed = layout.positions.copy()
    # Whole numbers would count as part of the main block.
    placed[off_grid] = np.where(positions % 1 == 0, positions + 1e-6, positions)
    return replace(layout, positions=placed)
