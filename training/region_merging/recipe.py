"""Fit the default segmentation method's network, and write its card."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from segmentation.evaluation import MEASURES, Scores, mean_scores, score
from segmentation.methods.default.cues import CUES
from segmentation.methods.default.learned import NETWORK_FILE, merge_by_network, shipped_network
from training.common import export_network, markdown_table, write_scores
from training.region_merging.data import bsds, drawn_scene
from training.region_merging.pairs import TrainingImage

_MEMBERS, _HIDDEN_UNITS = 3, 12
_WEIGHT_DECAY, _ITERATIONS = 30.0, 120
_ROUNDS = 3
_STAGES = (0.05, 0.12, 0.25, 0.4, 0.55, 0.7)
_DRAWN_WEIGHT = 0.3
_DRAWN_NOISE = (0, 0.005, 0.02, 0.05, 0.1)
_DRAWN_SHADING = (0, 0.25, 0.5)
_DRAWN_SIZES = ((64, 80), (128, 160), (320, 400))
_OFFSET = 0.6  # even odds give the lowest VOI; stopping this much earlier trades a little of it for PRI


class MergeNetwork(torch.nn.Module):
    """The mean of a few small networks, which depends less than one on its starting weights."""

    def __init__(self, cues: torch.Tensor, members: int) -> None:
        super().__init__()
        self.centre, self.spread = cues.mean(0), cues.std(0)
        self.members = torch.nn.ModuleList(
            torch.nn.Sequential(
                torch.nn.Linear(CUES, _HIDDEN_UNITS), torch.nn.ReLU(), torch.nn.Linear(_HIDDEN_UNITS, 1)
            )
            for _ in range(members)
        )

    def standardise(self, cues: torch.Tensor) -> torch.Tensor:
        return (cues - self.centre) / self.spread

    def forward(self, cues: torch.Tensor) -> torch.Tensor:
        inputs = self.standardise(cues)
        return torch.cat([member(inputs) for member in self.members], 1).mean(1) + _OFFSET

    def predict(self, cues: NDArray) -> NDArray:
        with torch.no_grad():
            return self(torch.from_numpy(cues)).numpy()


def _fit(rows: Sequence[NDArray], members: int) -> MergeNetwork:
    table = torch.from_numpy(np.concatenate(rows)).float()
    cues, apart, weight = table[:, :CUES], table[:, CUES], table[:, CUES + 1]
    torch.manual_seed(0)
    network = MergeNetwork(cues, members)
    for member in network.members:
        _fit_member(member, network.standardise(cues), apart, weight / weight.mean())
    return network


def _fit_member(
    member: torch.nn.Module, inputs: torch.Tensor, apart: torch.Tensor, weight: torch.Tensor
) -> None:
    optimiser = torch.optim.LBFGS(
        member.parameters(), max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        decay = sum(matrix.square().sum() for matrix in member.parameters() if matrix.ndim == 2)
        total = cross_entropy(member(inputs)[:, 0], apart, weight) + _WEIGHT_DECAY * decay / (2 * len(inputs))
        total.backward()
        return total

    optimiser.step(loss)


def train(images: Sequence[TrainingImage]) -> MergeNetwork:
    """Each round merges with the last round's network, and adds the pairs of regions met on the way."""
    random = np.random.default_rng(0)
    rows = [image.sample_pairs(image.graph, random) for image in images]
    for _ in range(_ROUNDS):
        network = _fit(rows, 1)
        for image, coarseness in product(images, _STAGES):
            graph = image.cues.graph(merge_by_network(image.graph, network.predict, coarseness))
            if len(graph.pairs):
                rows.append(image.sample_pairs(graph, random))
    return _fit(rows, _MEMBERS)


def _row(label: str, scores: Sequence[Scores]) -> list[str]:
    return [label, *(f"{getattr(mean_scores(scores), name):.3f}" for name in MEASURES)]


def main() -> None:
    photographs = [TrainingImage.of(example) for example in bsds()]
    drawn = [
        TrainingImage.of(drawn_scene(seed, *settings), _DRAWN_WEIGHT)
        for seed, settings in enumerate(product(_DRAWN_NOISE, _DRAWN_SHADING, _DRAWN_SIZES))
    ]
    folds = [(train(photographs[half::2] + drawn), photographs[1 - half :: 2]) for half in (0, 1)]
    rows = []
    for coarseness in (0.4, 0.5, 0.6):
        scores = [
            score(merge_by_network(image.graph, network.predict, coarseness), image.truths)
            for network, unseen in folds
            for image in unseen
        ]
        rows.append(_row(f"Held out, `coarseness={coarseness}`", scores))
    export_network(train(photographs + drawn), torch.zeros(2, CUES), NETWORK_FILE, {0: "pairs"})
    scores = [score(merge_by_network(each.graph, shipped_network, 0.5), each.truths) for each in photographs]
    rows.append(_row("Shipped, on its own training images", scores))
    write_scores("region_merging", markdown_table(["Network", *MEASURES.values()], rows))
