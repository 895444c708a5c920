"""Labelled pixels to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Samples:
    features: NDArray[np.float32]
    classes: NDArray[np.integer]
    weights: NDArray[np.float64]
    """How many pixels each sample stands for."""

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, chosen: NDArray) -> Self:
        return type(self)(self.features[chosen], self.classes[chosen], self.weights[chosen])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *map(np.concatenate, zip(*((p.features, p.classes, p.weights) for p in parts), strict=True))
        )

    def thinned(self, most_of_a_class: int) -> Self:
        """Fewer samples, with the same total weight in each class."""
        rng = np.random.default_rng(0)
        parts = [self[np.arange(0)]]
        for value in np.unique(self.classes):
            members = np.flatnonzero(self.classes == value)
            part = self[rng.choice(members, min(len(members), most_of_a_class), replace=False)]
            weights = part.weights * self.weights[members].sum() / part.weights.sum()
            parts.append(type(self)(part.features, part.classes, weights))
        return self.join(parts)


def squared_distances(points: NDArray[np.float32], centres: NDArray[np.float32]) -> NDArray[np.float32]:
    """Shaped (centres, points)."""
    squares = (-2 * centres) @ points.T
    squares += np.einsum("ij,ij->i", points, points)
    squares += np.einsum("ij,ij->i", centres, centres)[:, None]
    return np.maximum(squares, 0, out=squares)
