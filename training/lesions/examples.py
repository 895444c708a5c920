"""Batches of training pictures: real leaves, turned and resized, with real and painted lesions."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from leafid.lesions.labels import Label
from training.lesions.fields import (
    blur,
    chance,
    linear_to_lab,
    log_uniform,
    srgb_to_linear,
    turned_axes,
    uniform,
)
from training.lesions.healthy import add_veins_and_hairs, photograph, recolour
from training.lesions.leaves import FRAME, Cutout
from training.lesions.symptoms import paint_lesions

_LEAST_SIZE, _MOST_SIZE = 130, 340
"""The square root of a leaf's area, in pixels."""
_CLOSE_UPS = 0.06


class Examples:
    def __init__(self, collections: Mapping[str, Sequence[Cutout]]) -> None:
        leaves = [leaf for collection in collections.values() for leaf in collection]
        frames = np.zeros((len(leaves), FRAME, FRAME, 4), np.uint8)
        frames[..., 3] = Label.BACKGROUND
        for frame, leaf in zip(frames, leaves, strict=True):
            top, left = (FRAME - leaf.shape[0]) // 2, (FRAME - leaf.shape[1]) // 2
            frame[top : top + leaf.shape[0], left : left + leaf.shape[1]] = leaf
        self._frames = torch.as_tensor(frames).permute(0, 3, 1, 2)
        self._sizes = torch.tensor([int((leaf[..., 3] != Label.BACKGROUND).sum()) ** 0.5 for leaf in leaves])
        self._has_lesions = torch.tensor([float((leaf[..., 3] == Label.LESION).any()) for leaf in leaves])
        self._counts = {name: len(collection) for name, collection in collections.items()}

    def draw(self, count: int, shares: Mapping[str, float]) -> tuple[Tensor, Tensor, Tensor]:
        """The network's input, each pixel's true probability of being a lesion, and its weight in the loss.

        `shares` says how often each collection is drawn. `count` is a multiple of eight.
        """
        odds = torch.cat(
            [torch.full((size,), shares.get(name, 0) / size) for name, size in self._counts.items()]
        )
        chosen = torch.multinomial(odds, count, replacement=True)
        lab, tissue, lesion, unlabelled = self._place(chosen)
        is_healthy = 1 - self._has_lesions[chosen].view(-1, 1, 1, 1)
        real_lab, real_lesion = lab, lesion

        is_changed = is_healthy * chance(count, 0.75)
        lab = add_veins_and_hairs(recolour(lab, tissue, is_changed), tissue, is_changed)
        # Real lesions are also moved onto other leaves.
        moved = real_lesion.roll(1, 0) * is_changed * chance(count, 0.5)
        lab = lab.lerp(real_lab.roll(1, 0), blur(moved, 1) * tissue)
        lesion = torch.maximum(lesion, moved)
        for share in (0.75, 0.2):
            is_painted = torch.lerp(chance(count, 0.15 * share), chance(count, share), is_healthy)
            diseased, painted = paint_lesions(lab, tissue, is_painted)
            lab, lesion = lab.lerp(diseased, tissue), torch.maximum(lesion, painted)
        lab = photograph(lab, tissue, torch.maximum(is_healthy, uniform(count, 0, 1)))

        # An outline is often a little off, so that a rim of background or shadow is taken for leaf.
        mask = (blur(tissue, 2).lerp(tissue, chance(count, 0.6)) > uniform(count, 0.2, 0.7)).float()
        # A hole that this closes looks like a pale lesion, so it must not be learned as healthy.
        is_unknown = torch.maximum(unlabelled * (1 - lesion), (1 - tissue) * (blur(tissue, 4) > 0.7))
        return torch.cat([lab, mask], 1), lesion, mask * (1 - is_unknown)

    def _place(self, chosen: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        count = len(chosen)
        frames = self._frames[chosen]
        labels = frames[:, 3:]
        planes = [frames[:, :3], labels != Label.BACKGROUND, labels == Label.LESION, labels == Label.NONE]
        sizes = self._sizes[chosen].view(-1, 1, 1, 1)
        wanted = log_uniform(count, _LEAST_SIZE, _MOST_SIZE) * (1 + 2 * chance(count, _CLOSE_UPS))
        step = 2 / FRAME * sizes / wanted
        along, across = turned_axes(count)
        stretch = log_uniform(count, 0.8, 1.25)
        grid = torch.cat([along * stretch, across / stretch * (1 - 2 * chance(count, 0.5))], 1) * step
        grid += uniform(count, -0.25, 0.25, 2) * 2 / FRAME * sizes
        placed = functional.grid_sample(
            torch.cat(planes, 1).float(), grid.permute(0, 2, 3, 1), align_corners=False
        )
        lab = linear_to_lab(srgb_to_linear(placed[:, :3] / 255))
        return lab, placed[:, 3:4], placed[:, 4:5], placed[:, 5:]
