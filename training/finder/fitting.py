"""Fitting the finder. Each scene is used many times, in another light and mirror image each time."""

import copy
import time

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from training.finder.canvas import CONTACT, COVERED, PADDING, SHOOT, UNKNOWN, Kind
from training.finder.network import Finder
from training.finder.scenes import compose
from training.finder.sources import Sources
from training.optimiser import Optimiser

SHAPES = ((320, 448), (384, 512), (256, 256))
KINDS = len(Kind) - 1

_POOL = 1200  # scenes of each shape
_USES = 20  # of each scene
_PEAK_RATE = 3e-3
_ROOTS_TO_INPUT = (0, 2.32, 0), (10, -10, 0), (0, 4, -4), (0, 0, 0)
_TOE = 0.008856
_SRGB_TO_RELATIVE_XYZ = (0.4523, 0.3994, 0.1483), (0.2225, 0.7169, 0.0606), (0.0169, 0.1177, 0.8654)


class _NewScenes(Dataset):
    """The scenes that each step adds to the pool."""

    def __init__(self, sources: Sources, count: int, real_share: float, seed: int) -> None:
        self.sources, self.count, self.real_share, self.seed = sources, count, real_share, seed

    def __getitem__(self, step: int) -> Tensor:
        cv2.setNumThreads(0)
        rng = np.random.default_rng([self.seed, step])
        rows, columns = SHAPES[step % len(SHAPES)]
        channels = np.zeros((self.count, rows, columns, 5), np.uint8)
        channels[..., 4] = PADDING
        for example in channels:
            margin = rng.integers([64 if rng.random() < 0.9 else 180, 64]).tolist()
            shape = rows - margin[0], columns - margin[1]
            is_real = rng.random() < self.real_share
            example[: shape[0], : shape[1]] = (
                self.sources.picture(rng, shape) if is_real else compose(rng, self.sources, shape).example()
            )
        return torch.from_numpy(channels)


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
    xyz = torch.tensor(_SRGB_TO_RELATIVE_XYZ, device=device) @ linear.gather(2, rgb.flatten(2).long())
    # The straight toe of Lab's curve is the tangent of its cube root.
    roots = (xyz.clamp(min=_TOE).log_() / 3).exp_() + 7.787 * (xyz - _TOE).clamp_(max=0)
    chroma = torch.exp(some(0.5, 0.2)) * ~some(0.05)
    noise = (some(0.5, 0.004) + some(0.06, 0.02)) * (
        0.3 * torch.randn_like(roots[:1]) + torch.randn_like(roots[:1, :1])
    )
    lab = (
        torch.tensor(_ROOTS_TO_INPUT, device=device) * torch.cat([chroma**0, chroma, chroma, chroma], 1)
    ) @ (roots + noise)
    return (lab + torch.tensor([[-1.32], [0], [0], [1]], device=device)).unflatten(2, rgb.shape[2:])


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / (weights.sum() + 1)


def _losses(outputs: tuple[Tensor, ...], leaf: Tensor, bits: Tensor) -> Tensor:
    fine, coarse = (each.float() for each in outputs)
    entropy = functional.binary_cross_entropy_with_logits
    kind = bits % 16
    known = (kind != PADDING).float()
    contact, shoot, covered = ((bits & bit > 0).float() for bit in (CONTACT, SHOOT, COVERED))
    is_thing = ((kind > 0) & (kind < PADDING)).float()

    # Outlines and small leaves count for more than the inside of a large one.
    nearby = functional.interpolate(functional.avg_pool2d(leaf, 8), scale_factor=8.0, mode="bilinear")
    weights = known * (1 + 6 * (leaf - nearby).abs())
    chance = fine[:, :1].sigmoid() * known
    shared, total = (chance * leaf).sum((1, 2, 3)), (chance + leaf * known).sum((1, 2, 3))
    kinds = functional.interpolate(kind.float(), scale_factor=0.25, mode="nearest-exact")[:, 0].long()
    marks = functional.avg_pool2d(torch.cat([shoot * leaf, covered, leaf * known], dim=1), 4)
    tissue = marks[:, 2:]
    marked = entropy(coarse[:, :2], (marks[:, :2] / (tissue + 1e-4)).clamp(0, 1), reduction="none")
    named = functional.cross_entropy(coarse[:, 2:], (kinds - 1).clamp(0, KINDS - 1), reduction="none")
    is_named = (kinds > 0) & (kinds < PADDING)
    small_markers = 6 * (kinds == Kind.DOT) + (kinds == Kind.SQUARE)
    touching = entropy(fine[:, 1:2], contact, reduction="none") * (1 + 2 * contact)
    things = entropy(fine[:, 2:], is_thing, reduction="none") * (1 + is_thing)
    return torch.stack([
        4 * _mean(entropy(fine[:, :1], leaf, reduction="none"), weights),
        0.8 * (1 - (2 * shared + 20) / (total + 20)).mean(),
        4 * _mean(touching, known * (leaf + contact > 0.1)),
        1.5 * _mean(things, known * (kind != UNKNOWN)),
        0.5 * _mean(marked[:, :1], tissue / (tissue.sum((2, 3), keepdim=True) + 200) * 200),
        _mean(marked[:, 1:], tissue),
        0.2 * _mean(named, is_named * (1 + small_markers)),
    ])  # fmt: skip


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
    new = -(-batch // _USES)
    scenes = DataLoader(
        _NewScenes(sources, new, real_share, seed),
        batch_size=None,
        sampler=range(steps),
        num_workers=workers,
        prefetch_factor=6,
    )
    pools = [torch.zeros((_POOL, *shape, 5), dtype=torch.uint8, device=device) for shape in SHAPES]
    running, began = torch.zeros(7, device=device), time.monotonic()
    for step, channels in enumerate(scenes):
        turn, which = divmod(step, len(SHAPES))
        slots = torch.arange(turn * new, (turn + 1) * new, device=device) % _POOL
        pools[which][slots] = channels.to(device)
        chosen = torch.randint(min((turn + 1) * new, _POOL), (batch,), device=device)
        examples = pools[which][chosen].flip([axis for axis in (1, 2) if turn >> axis & 1])
        examples = (examples.transpose(1, 2) if turn % 2 else examples).permute(0, 3, 1, 2).contiguous()
        leaf, bits = examples[:, 3:4] / 255, examples[:, 4:]
        lab = _relit_lab(examples[:, :3]) * (bits != PADDING)
        with torch.autocast(device.type, torch.bfloat16):
            outputs = network(lab)
        losses = _losses(outputs, leaf, bits)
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
