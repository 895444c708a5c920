"""Fit the network that finds base and apex, and write its scores. The card tells of the shipped file."""

from dataclasses import dataclass
from pathlib import Path

import torch

from leafid.traits.ends import NETWORK_FILE
from training.common import write_scores
from training.ends.examples import draw_examples
from training.ends.fitting import Fit
from training.ends.real import known_leaves
from training.ends.scores import score_table

_CHUNK = 250


@dataclass(frozen=True)
class Effort:
    examples: int
    steps: int
    batch: int


FULL = Effort(examples=140_000, steps=8_000, batch=384)
"""For a GPU."""
SHORT = Effort(examples=14_000, steps=2_500, batch=32)
"""A few minutes on one core."""


def fit(effort: Effort, path: Path) -> None:
    collections = known_leaves()
    chunks = [draw_examples(collections, _CHUNK, seed) for seed in range(effort.examples // _CHUNK)]
    pictures, ends = (
        torch.cat([torch.from_numpy(part) for part in each]) for each in zip(*chunks, strict=True)
    )
    del chunks
    fitting = Fit("cuda" if torch.cuda.is_available() else "cpu")
    for step in range(effort.steps):
        batch = torch.randint(len(pictures), (effort.batch,))
        fitting.step(pictures[batch], ends[batch], (step + 1) / effort.steps)
    fitting.export(path)


def main() -> None:
    fit(FULL, NETWORK_FILE)
    write_scores("ends", score_table(NETWORK_FILE))
