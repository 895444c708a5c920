"""Principal components of leaf shape, and outlines drawn back from Fourier coefficients."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leaflab.workflows.summary.groups import Replicates

COMPONENTS = 3
NOT_ONE_WHOLE_LEAF = (
    "cut_by_frame", "touching", "shoot", "cut_in_two", "partly_labelled", "maybe_not_a_leaf", "not_a_leaf",
)  # fmt: skip
"""Rows with these flags are left out of the shape analysis."""

_MIN_REPLICATES = 3
_OUTLINE_POINTS = 200
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class ShapeSpace:
    """The result of a principal component analysis. Coefficients are in the order of fourier.csv."""

    mean: NDArray
    components: NDArray
    """(COMPONENTS, coefficients), each of unit length."""
    spread: NDArray
    """The standard deviation along each component."""
    explained: NDArray
    """The fraction of the variance that each component explains."""
    scores: NDArray
    """(replicates, COMPONENTS); NaN for one with no outline."""


def shape_space(replicates: Replicates, coefficients: NDArray) -> ShapeSpace | None:
    """PCA of the replicates' mean coefficients.

    None if there are too few replicates, or they are all equal.
    """
    known = np.flatnonzero(~np.isnan(coefficients[:, 0]) & (replicates.group_of >= 0))
    if len(known) < _MIN_REPLICATES:
        return None
    parts = np.array_split(known, len(known) // _ROWS_AT_ONCE + 1)
    mean = np.sum([coefficients[part].sum(axis=0, dtype=float) for part in parts], axis=0) / len(known)
    centred = (coefficients[part] - mean for part in parts)
    variances, axes = np.linalg.eigh(sum(rows.T @ rows for rows in centred) / (len(known) - 1))
    if variances.sum() < 1e-12:
        return None
    components = axes.T[::-1][:COMPONENTS]
    # An eigenvector's sign is arbitrary. Fixing it makes every machine draw the same plot.
    components *= np.sign(components[range(COMPONENTS), np.abs(components).argmax(axis=1)])[:, None]
    scores = np.full((len(coefficients), COMPONENTS), np.nan)
    for part in parts:
        scores[part] = (coefficients[part] - mean) @ components.T
    largest = np.maximum(variances[::-1][:COMPONENTS], 0)
    return ShapeSpace(mean, components, np.sqrt(largest), largest / variances.sum(), scores)


def outline(coefficients: NDArray) -> tuple[NDArray, NDArray]:
    """The x and y of a closed outline, with the apex at the top."""
    a, b, c, d = coefficients.reshape(4, -1)
    angles = np.outer(np.linspace(0, 2 * np.pi, _OUTLINE_POINTS), np.arange(1, len(a) + 1))
    along, across = np.cos(angles) @ a + np.sin(angles) @ b, np.cos(angles) @ c + np.sin(angles) @ d
    return -across, along
