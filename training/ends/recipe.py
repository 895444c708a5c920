"""Fit the network that finds base and apex, and write its card.

A second network is fitted without two whole collections, to show how the method does for a new lab. It is
scored and thrown away.
"""

import tempfile
from pathlib import Path

import torch

from leafid.traits.ends import NETWORK_FILE
from training.common import write_scores
from training.ends.examples import Collections, draw_examples
from training.ends.fitting import Fit
from training.ends.real import known_leaves
from training.ends.scores import score_table

_BATCH, _CHUNK = 384, 250
_SHIPPED, _NEW_LAB = (140_000, 8_000), (60_000, 4_000)
"""Examples and steps."""
_LEFT_OUT = ("grapevine", "swedish")


def fit(collections: Collections, examples: int, steps: int, path: Path) -> None:
    chunks = [draw_examples(collections, _CHUNK, seed) for seed in range(examples // _CHUNK)]
    pictures, ends = (
        torch.cat([torch.from_numpy(part) for part in each]) for each in zip(*chunks, strict=True)
    )
    del chunks
    fitting = Fit("cuda" if torch.cuda.is_available() else "cpu")
    for step in range(steps):
        batch = torch.randint(len(pictures), (_BATCH,))
        fitting.step(pictures[batch], ends[batch], (step + 1) / steps)
    fitting.export(path)


def main() -> None:
    collections = known_leaves()
    fit(collections, *_SHIPPED, NETWORK_FILE)
    with tempfile.TemporaryDirectory() as folder:
        new_lab = Path(folder) / "ends.onnx"
        fit(
            {name: leaves for name, leaves in collections.items() if name not in _LEFT_OUT},
            *_NEW_LAB,
            new_lab,
        )
        write_scores("ends", score_table(NETWORK_FILE, new_lab))
