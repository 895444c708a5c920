"""Training examples: pairs of adjacent regions, and whether the ground truth separates them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from imaging import lab_converter
from segmentation.blocks.graph import RegionGraph
from segmentation.methods.default.cues import Cues, describe_pairs
from training.region_merging.data import Example

_PAIRS_PER_GRAPH = 100


@dataclass(frozen=True, eq=False)
class TrainingImage:
    cues: Cues
    graph: RegionGraph
    truths: list[NDArray]
    weight: float

    @classmethod
    def of(cls, example: Example, weight: float = 1.0) -> Self:
        cues = Cues.of(lab_converter(example.image)(example.image.pixels))
        return cls(cues, cues.graph(cues.pieces), example.truths, weight)

    def sample_pairs(self, graph: RegionGraph, random: np.random.Generator) -> NDArray:
        """One row for each sampled pair: its cues, its target from 0 (same) to 1 (different), its weight."""
        apart, stake = np.mean([_merge_outcome(graph, truth) for truth in self.truths], axis=0)
        importance = np.sqrt(stake)
        chance = np.minimum(importance * self.weight * _PAIRS_PER_GRAPH / importance.sum(), 1)
        chosen = random.random(len(chance)) < chance
        cues = describe_pairs(graph.regions, graph.pairs, graph.borders, chosen, graph.labels.size)
        return np.column_stack([cues, apart[chosen], (self.weight * importance / chance)[chosen]])


def _merge_outcome(graph: RegionGraph, truth: NDArray) -> tuple[NDArray, NDArray]:
    """The share of the information between two regions that the truth confirms, and that information.

    Merging lowers the variation of information exactly when the share is under a half.
    """
    span = int(truth.max()) + 1
    table = np.bincount((graph.labels * span + truth).ravel(), minlength=len(graph.regions) * span)
    first, second = table.reshape(-1, span)[graph.pairs.T] / truth.size

    def information(shares: NDArray) -> NDArray:
        return entr(shares).sum(axis=1) - entr(shares.sum(axis=1))

    stake = information(np.column_stack([first.sum(axis=1), second.sum(axis=1)]))
    return np.clip(
        (information(first + second) - information(first) - information(second)) / stake, 0, 1
    ), stake
