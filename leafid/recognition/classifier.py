"""Kernel ridge regression from a leaf's direction to each species.

A species scores about 1 at its own leaves and about 0 at the others' and far from all of them. So a low best
score means that the library lacks the species, and a species may have leaves of several shapes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leafid.recognition.examples import rows_by_label
from leafid.recognition.statistics import TINY

_KERNEL_SHARPNESS = 2.5
_RIDGE = 0.02
# A larger library is reduced to about this many cluster centres, since fitting is cubic in their number.
_MAX_CENTRES = 1000
_MIN_CENTRES_A_SPECIES = 2


@dataclass(frozen=True, eq=False)
class Classifier:
    centres: NDArray[np.float16]
    """Unit vectors: the library's leaves, or clusters of them."""
    coefficients: NDArray[np.float32]
    """Shaped (centres, species)."""

    def scores(self, directions: NDArray[np.float32]) -> NDArray[np.float32]:
        """A row for each unit vector, and a column for each species."""
        return _kernel(directions @ self._centres.T) @ self.coefficients

    @cached_property
    def _centres(self) -> NDArray[np.float32]:
        return self.centres.astype(np.float32)


def fit_classifier(directions: NDArray[np.float32], labels: NDArray, species_count: int) -> Classifier:
    from scipy.linalg import cho_factor, cho_solve  # slow to import, and only fitting needs it

    allowed = max(_MAX_CENTRES // species_count, _MIN_CENTRES_A_SPECIES)
    clusters = [
        directions[rows] if len(directions) <= _MAX_CENTRES else _cluster(directions[rows], allowed)
        for rows in rows_by_label(labels)
    ]
    centres = np.vstack(clusters)
    centre_labels = np.repeat(np.arange(len(clusters)), [len(each) for each in clusters])
    gram = _kernel(centres @ centres.T)
    gram[np.diag_indices(len(gram))] += _RIDGE
    targets = np.eye(species_count, dtype=np.float32)[centre_labels]
    return Classifier(centres.astype(np.float16), cho_solve(cho_factor(gram), targets))


def similarity_of_species(directions: NDArray[np.float32], labels: NDArray) -> float:
    """The mean cosine between leaves of different species, or 0 if there is only one."""
    sums = np.array([directions[rows].sum(axis=0, dtype=float) for rows in rows_by_label(labels)])
    pairs = len(labels) ** 2 - np.square(np.bincount(labels)).sum()
    return float((np.square(sums.sum(axis=0)).sum() - np.square(sums).sum()) / max(pairs, 1))


def unit_rows(points: NDArray) -> NDArray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), TINY)


def _kernel(cosines: NDArray) -> NDArray:
    return np.exp(_KERNEL_SHARPNESS * (cosines - 1))


def _cluster(directions: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """Split the largest group in half along its main axis until there are `count`, and average each."""
    if len(directions) <= count:
        return directions
    groups = [directions]
    while len(groups) < count:
        group = groups.pop(0)
        offsets = group - group.mean(axis=0)
        axis = offsets[0]
        for _ in range(4):  # power iteration
            axis = unit_rows((offsets @ axis)[None] @ offsets)[0]
        groups += np.array_split(group[np.argsort(offsets @ axis, kind="stable")], 2)
        groups.sort(key=len, reverse=True)
    return unit_rows(np.array([group.mean(axis=0) for group in groups]))
