"""How well two divisions of an image into regions agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.labels import overlaps


@dataclass(frozen=True, eq=False)
class Agreement:
    """For each pair of a found region and a true region that overlap, the number of pixels they share."""

    found: NDArray
    true: NDArray
    shared: NDArray[np.float64]

    @classmethod
    def of(cls, labels: NDArray, truth: NDArray) -> Self:
        return cls(*overlaps(labels, truth))

    def rand_index(self) -> float:
        """The fraction of pixel pairs that are in one region in both segmentations, or in neither."""
        total = self.shared.sum()
        disputed = self.shared @ (self._sizes(self.found) + self._sizes(self.true) - 2 * self.shared)
        return float(1 - disputed / max(total * (total - 1), 1))

    def variation_of_information(self) -> float:
        """In bits; 0 is perfect."""
        surprise = np.log2(self._sizes(self.found) * self._sizes(self.true) / self.shared**2)
        return float(self.shared @ surprise / self.shared.sum())

    def covering(self) -> float:
        """Each true region's best intersection over union with a found one, weighted by its area."""
        fit = self.shared / (self._sizes(self.found) + self._sizes(self.true) - self.shared)
        best = np.zeros(self.true.max() + 1)
        np.maximum.at(best, self.true, fit)
        return float(self.shared @ best[self.true] / self.shared.sum())

    def _sizes(self, labels: NDArray) -> NDArray:
        return np.bincount(labels, self.shared)[labels]
