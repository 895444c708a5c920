"""Fitting the finder. Each scene is used many times, in another light and mirror image each time."""

import copy
import time
from functools import cache
from math import ceil, prod

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from training.finder.canvas import CONTACT, COVERED, PADDING, SHOOT, UNKNOWN, Example, Kind
from training.finder.drawing import pick
from training.finder.network import MARKS, Finder
from training.finder.scenes import compose
from training.finder.setting import Focus
from training.finder.sources import Sources
from training.optimiser import Optimiser

SHAPES = ((320, 448), (384, 512), (256, 256), (512, 640))
KINDS = len(Kind) - 1

_FOCUSES: dict[Focus, float] = {None: 57, "piles": 21, "things": 18, "bites": 4}
_POOL = 1200  # scenes of each shape
_USES = 20  # of each scene
_PEAK_RATE = 3e-3
_ROOTS_TO_INPUT = (0, 2.32, 0), (10, -10, 0), (0, 4, -4), (0, 0, 0)
_INPUT_OFFSET = (-1.32,), (0,), (0,), (1,)
_TOE = 0.008856
_SRGB_TO_RELATIVE_XYZ = (0.4523, 0.3994, 0.1483), (0.2225, 0.7169, 0.0606), (0.0169, 0.1177, 0.8654)


def new_example(rng: Generator, sources: Sources, shape: tuple[int, int], real_share: float) -> Example:
    """A real or generated picture, padded to this shape."""
    example = np.zeros((*shape, 5), np.uint8)
    example[..., 4] = PADDING
    rows, columns = (shape - rng.integers([64 if rng.random() < 0.9 else 180, 64])).tolist()
    if rng.random() < real_share:
        example[:rows, :columns] = sources.picture(rng, (rows, columns))
    else:
        focus = pick(rng, list(_FOCUSES), list(_FOCUSES.values()))
        example[:rows, :columns] = compose(rng, sources, (rows, columns), focus).example()
    return example


def batch_for(shape: tuple[int, int], batch: int) -> int:
    """As many pictures of this shape as have the pixels of `batch` of the first shape."""
    return max(2, round(batch * prod(SHAPES[0]) / prod(shape)))


class _NewScenes(Dataset):
    """The scenes that each step adds to the pool."""

    def __init__(self, sources: Sources, batch: int, real_share: float, seed: int) -> None:
        self.sources, self.batch, self.real_share, self.seed = sources, batch, real_share, seed

    def __getitem__(self, step: int) -> Tensor:
        cv2.setNumThreads(0)
        rng, shape = np.random.default_rng([self.seed, step]), SHAPES[step % len(SHAPES)]
        count = ceil(batch_for(shape, self.batch) / _USES)
        return torch.from_numpy(
            np.array([new_example(rng, self.sources, shape, self.real_share) for _ in range(count)])
        )


@cache
def _on(device: torch.device, values: tuple) -> Tensor:
    """Copied once, since each copy to a GPU waits for all the work before it."""
    return torch.tensor(values, device=device)


def _relit_lab(rgb: Tensor) -> Tensor:
    """The network's input for (batch, 3, rows, columns) bytes, in another light and at times in grey."""
    batch, device = len(rgb), rgb.device

    def some(chance: float, spread: float = 0, channels: int = 1) -> Tensor:
        chosen = torch.rand(batch, 1, 1, device=device) < chance
        return chosen * spread * torch.randn(batch, channels, 1, device=device) if spread else chosen

    gain = torch.exp(some(0.5, 0.035, 3) + some(0.12, 0.1, 3) + some(0.5, 0.1) - some(0.12, 0.45).abs())
    levels = (torch.linspace(0, 1, 256, device=device) * gain).clamp(1e-4, 1)
    levels = levels ** torch.exp(some(0.5, 0.15) + 0.75 * some(0.025))
    linear = torch.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    xyz = _on(device, _SRGB_TO_RELATIVE_XYZ) @ linear.gather(2, rgb.flatten(2).long())
    # The straight toe of Lab's curve is the tangent of its cube root.
    roots = (xyz.clamp(min=_TOE).log_() / 3).exp_() + 7.787 * (xyz - _TOE).clamp_(max=0)
    chroma = torch.exp(some(0.5, 0.2)) * ~some(0.05)
    noise = (some(0.5, 0.004) + some(0.06, 0.02)) * (
        0.3 * torch.randn_like(roots[:1]) + torch.randn_like(roots[:1, :1])
    )
    lab = (_on(device, _ROOTS_TO_INPUT) * torch.cat([chroma**0, chroma, chroma, chroma], 1)) @ (roots + noise)
    return (lab + _on(device, _INPUT_OFFSET)).unflatten(2, rgb.shape[2:])


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / (weights.sum() + 1)


def _losses(outputs: tuple[Tensor, ...], leaf: Tensor, bits: Tensor) -> Tensor:
    fine, coarse = (each.float() for each in outputs)
    entropy = functional.binary_cross_entropy_with_logits
    kind = bits % 16
    known = (kind != PADDING).float()
    contact = (bits & CONTACT > 0).float()
    is_thing = ((kind > 0) & (kind < PADDING)).float()

    # Outlines and small objects count for more than the inside of a large one.
    nearby = functional.avg_pool2d(signed := leaf - is_thing, 8)
    nearby = functional.interpolate(nearby, scale_factor=8.0, mode="bilinear")
    weights = known * (1 + 6 * (signed - nearby).abs())
    chance = fine[:, :1].sigmoid() * known
    shared, total = (chance * leaf).sum((1, 2, 3)), (chance + leaf * known).sum((1, 2, 3))
    coarse_bits = bits[:, :, 2::4, 2::4]
    kinds, tissue = coarse_bits[:, 0].long() % 16, (leaf[:, :, 2::4, 2::4] > 0.5).float()
    marks = torch.cat([coarse_bits & bit > 0 for bit in (SHOOT, COVERED)], dim=1).float()
    shoot, covered = entropy(coarse[:, :MARKS], marks, reduction="none").split(1, dim=1)
    each_picture_alike = tissue / (tissue.sum((2, 3), keepdim=True) + 200) * 200
    named = functional.cross_entropy(coarse[:, MARKS:], (kinds - 1).clamp(0, KINDS - 1), reduction="none")
    is_named = (kinds > 0) & (kinds < PADDING)
    small_markers = 6 * (kinds == Kind.DOT) + (kinds == Kind.SQUARE)
    touching = entropy(fine[:, 1:2], contact, reduction="none") * (1 + 2 * contact)
    things = entropy(fine[:, 2:], is_thing, reduction="none") * (1 + 0.5 * is_thing)
    return torch.stack([
        4 * _mean(entropy(fine[:, :1], leaf, reduction="none"), weights),
        0.8 * (1 - (2 * shared + 20) / (total + 20)).mean(),
        4 * _mean(touching, known * (leaf + contact > 0.1)),
        2 * _mean(things, weights * (kind != UNKNOWN)),
        0.4 * _mean(shoot, each_picture_alike),
        _mean(covered, tissue),
        0.2 * _mean(named, is_named * (1 + small_markers)),
    ])  # fmt: skip


def losses_on(network: Finder, examples: Tensor, turn: int) -> Tensor:
    """The terms of the loss. Eight turns in a row give the eight ways to mirror and rotate the examples."""
    examples = examples.flip([axis for axis in (1, 2) if turn >> axis & 1])
    examples = (examples.transpose(1, 2) if turn % 2 else examples).permute(0, 3, 1, 2).contiguous()
    leaf, bits = examples[:, 3:4] / 255, examples[:, 4:]
    lab = _relit_lab(examples[:, :3]) * (bits != PADDING)
    with torch.autocast(lab.device.type, torch.bfloat16):
        outputs = network(lab)
    return _losses(outputs, leaf, bits)


def fit(
    sources: Sources,
    steps: int,
    *,
    real_share: float,
    seed: int,
    start: Finder | None = None,
    batch: int = 48,
    workers: int = 1,
) -> Finder:
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = (
        (copy.deepcopy(start) if start else Finder(KINDS))
        .to(device, memory_format=torch.channels_last)
        .train()
    )
    optimiser = Optimiser(network.parameters(), [network.fine.weight, network.coarse.weight], _PEAK_RATE)
    scenes = DataLoader(
        _NewScenes(sources, batch, real_share, seed),
        batch_size=None,
        sampler=range(steps),
        num_workers=workers,
        prefetch_factor=6,
    )
    pools = [torch.zeros((_POOL, *shape, 5), dtype=torch.uint8, device=device) for shape in SHAPES]
    running, began = torch.zeros(7, device=device), time.monotonic()
    for step, channels in enumerate(scenes):
        turn, which = divmod(step, len(SHAPES))
        pool, new = pools[which], len(channels)
        pool[torch.arange(turn * new, (turn + 1) * new, device=device) % _POOL] = channels.to(device)
        chosen = torch.randint(
            min((turn + 1) * new, _POOL), (batch_for(SHAPES[which], batch),), device=device
        )
        losses = losses_on(network, pool[chosen], turn)
        optimiser.step(losses.sum(), (step + 1) / steps)
        running += losses.detach()
        if step % 500 == 499:
            print(
                f"Step {step + 1}, {time.monotonic() - began:.0f} s:",
                (running / 500).cpu().numpy().round(4),
                flush=True,
            )
            running.zero_()
    return network.cpu().eval()
