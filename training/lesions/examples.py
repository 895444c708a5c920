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
from training.lesions.healthy import add_surface, add_veins, recolour
from training.lesions.leaves import FRAME, Cutout
from training.lesions.outlines import with_outline_errors
from training.lesions.photograph import photograph
from training.lesions.symptoms import copy_lesions, paint_lesions

_MIN_SIZE, _MAX_SIZE = 130, 340
"""The square root of a leaf's area, in pixels."""
_CLOSE_UPS = 0.08


class Examples:
    def __init__(self, collections: Mapping[str, Sequence[Cutout]]) -> None:
        leaves = [leaf for collection in collections.values() for leaf in collection]
        frames = np.zeros((len(leaves), FRAME, FRAME, 4), np.uint8)
        frames[..., 3] = Label.BACKGROUND
        for frame, leaf in zip(frames, leaves, strict=True):
            top, left = (FRAME - leaf.shape[0]) // 2, (FRAME - leaf.shape[1]) // 2
            frame[top : top + leaf.shape[0], left : left + leaf.shape[1]] = leaf
        self._frames = torch.as_tensor(frames).permute(0, 3, 1, 2).contiguous()
        self._sizes = torch.tensor([int((leaf[..., 3] != Label.BACKGROUND).sum()) ** 0.5 for leaf in leaves])
        lesion_areas = torch.tensor([float((leaf[..., 3] == Label.LESION).sum()) for leaf in leaves])
        self._has_lesions = (lesion_areas > 0).float()
        # Badly diseased leaves are few, so each is drawn more often.
        odds = (lesion_areas / self._sizes**2 + 0.005).sqrt()
        parts = odds.split([len(collection) for collection in collections.values()])
        self._odds = {name: part / part.sum() for name, part in zip(collections, parts, strict=True)}

    def draw(self, count: int, shares: Mapping[str, float]) -> tuple[Tensor, Tensor, Tensor]:
        """The network's input, each pixel's true probability of being a lesion, and its weight in the loss.

        `shares` says how often each collection is drawn. `count` is a multiple of 20.
        """
        odds = torch.cat([shares.get(name, 0) * odds for name, odds in self._odds.items()])
        chosen = torch.multinomial(odds, count, replacement=True)
        is_healthy = 1 - self._has_lesions[chosen].view(-1, 1, 1, 1)
        is_close_up = chance(count, _CLOSE_UPS) * is_healthy
        size = log_uniform(count, _MIN_SIZE, _MAX_SIZE) * (1 + 2 * is_close_up)
        stretch = log_uniform(count, 0.8, 1.25) ** (1 + 3 * chance(count, 0.15) * is_healthy)
        middle = uniform(count, -0.25, 0.25, 2) * 2 / FRAME * self._sizes[chosen].view(-1, 1, 1, 1)
        lab, tissue, lesion, unlabelled = self._place(chosen, size, stretch, middle)

        is_changed = is_healthy * torch.maximum(chance(count, 0.7), is_close_up)
        lab = add_veins(recolour(lab, tissue, is_changed), tissue, is_changed)

        # Healthy leaves come first, in random order. Some get two diseases, and the last get none.
        order = torch.argsort(torch.rand(count) - is_healthy.flatten())
        if (odds * self._has_lesions).any():
            some = order[: count * 3 // 20]
            donors = self._donors(odds * self._has_lesions, len(some))
            _add_disease(lab, tissue, lesion, some, copy_lesions(lab[some], tissue[some], *donors))
        some = order[count // 10 : count // 2]
        _add_disease(lab, tissue, lesion, some, paint_lesions(lab[some], tissue[some]))

        lab, mask = with_outline_errors(add_surface(lab, is_changed, is_close_up), tissue)
        strength = torch.maximum(is_healthy * chance(count, 0.75), uniform(count, 0, 1) ** 2)
        lab = photograph(lab, tissue, strength)
        # A hole that the outline closes looks like a pale lesion, so it must not be learned as healthy.
        is_unknown = torch.maximum(unlabelled * (1 - lesion), (1 - tissue) * (blur(tissue, 4) > 0.7))
        return torch.cat([lab, mask], 1), lesion * (tissue > 0.1), mask * (1 - is_unknown)

    def _donors(self, odds: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Leaves with real lesions, each enlarged around one of them: Lab, tissue and lesions."""
        chosen = torch.multinomial(odds, count, replacement=True)
        is_lesion = self._frames[chosen, 3, ::4, ::4] == Label.LESION
        place = torch.multinomial(is_lesion.flatten(1) + 1e-9, 1)
        middle = torch.cat([place % (FRAME // 4), place // (FRAME // 4)], 1) * (8 / FRAME) - 1
        size, stretch = log_uniform(count, 170, 1100), log_uniform(count, 0.75, 1.33)
        return self._place(chosen, size, stretch, middle[..., None, None], off_centre=50)[:3]

    def _place(
        self, chosen: Tensor, size: Tensor, stretch: Tensor, middle: Tensor, off_centre: float = 0
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Turn and resize leaves. Returns Lab, and which pixels are tissue, lesion and unlabelled.

        `middle` is the point of each frame, from -1 to 1, that lands in the centre ± `off_centre` pixels.
        """
        count = len(chosen)
        frames = self._frames[chosen]
        labels = frames[:, 3:]
        masks = labels != Label.BACKGROUND, labels == Label.LESION, labels == Label.NONE
        planes = torch.cat([frames[:, :3], *(mask.view(torch.uint8) for mask in masks)], 1)
        step = 2 / FRAME * self._sizes[chosen].view(-1, 1, 1, 1) / size
        along, across = turned_axes(count)
        grid = torch.cat([along * stretch, across / stretch * (1 - 2 * chance(count, 0.5))], 1)
        grid = (grid + uniform(count, -off_centre, off_centre, 2)) * step + middle
        placed = functional.grid_sample(planes.float(), grid.permute(0, 2, 3, 1), align_corners=False)
        lab = linear_to_lab(srgb_to_linear(placed[:, :3] / 255))
        return lab, placed[:, 3:4], placed[:, 4:5], placed[:, 5:]


def _add_disease(
    lab: Tensor, tissue: Tensor, lesion: Tensor, chosen: Tensor, disease: tuple[Tensor, Tensor]
) -> None:
    """Change the chosen leaves in place."""
    diseased, added = disease
    lab[chosen] = lab[chosen].lerp(diseased, tissue[chosen])
    lesion[chosen] = torch.maximum(lesion[chosen], added)
