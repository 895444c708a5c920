"""Fit the network that finds base and apex, and print its scores."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from leafid.traits.ends import NETWORK_FILE
from training.ends.examples import Collections, Examples, draw_pairs
from training.ends.fitting import Fit
from training.ends.real import known_leaves
from training.ends.scores import score_table

_CHUNK = 100
_KEPT_CHUNKS = 800
"""Batches are drawn from at most this many of the latest chunks, which take 5 GB."""
_FIRST_CHUNKS = 40


@dataclass(frozen=True)
class Effort:
    pairs: int
    steps: int
    batch: int
    """In pairs."""


SHIPPED = Effort(pairs=40_000, steps=10_000, batch=16)


@dataclass(frozen=True)
class _Chunks(Dataset):
    collections: Collections
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, seed: int) -> Examples:
        return draw_pairs(self.collections, _CHUNK, seed)


def batches(collections: Collections, effort: Effort, device: str) -> Iterator[tuple[Tensor, Tensor, float]]:
    """Pictures, ends and the progress of the fit. Other processes draw new pairs while it runs."""
    cv2.setNumThreads(1)
    total, workers = effort.pairs // _CHUNK, max(1, (os.cpu_count() or 1) - 2)
    chunks = iter(DataLoader(_Chunks(collections, total), batch_size=None, num_workers=workers))
    kept: list[Tensor] = []
    drawn, room = 0, min(total, _KEPT_CHUNKS)
    for step in range(effort.steps):
        progress = (step + 1) / effort.steps
        while drawn < min(total, _FIRST_CHUNKS + progress * total):
            chunk = next(chunks)
            kept = kept or [part.new_empty((room, *part.shape), device=device) for part in chunk]
            for store, part in zip(kept, chunk, strict=True):
                store[drawn % room] = part
            drawn += 1
        chosen = torch.randint(min(drawn, room) * _CHUNK, (effort.batch,), device=device)
        pictures, ends = (store.flatten(0, 1)[chosen] for store in kept)
        yield pictures, ends, progress


def fit(collections: Collections, effort: Effort, path: Path) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    fitting = Fit(device)
    for batch in batches(collections, effort, device):
        fitting.step(*batch)
    fitting.export(path)


def main() -> None:
    fit(known_leaves(), SHIPPED, NETWORK_FILE)
    print(score_table(NETWORK_FILE))
