"""Fitting the network to pairs of examples."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from leafid.traits.ends import CELLS, PEAK_WIDTH
from leafid.traits.leaf_picture import SIDE
from training.common import export_network
from training.ends.network import EndsNetwork
from training.optimiser import Optimiser

_LEARNING_RATE = 0.005
_PLACING_WEIGHT, _AGREEMENT_WEIGHT, _POSITION_WEIGHT = 1.0, 1.5, 6.0
_WARM_UP = 0.1
"""The share of the fit over which the weight on agreement rises from nothing."""


class Fit:
    def __init__(self, device: str) -> None:
        torch.manual_seed(0)
        self.network = EndsNetwork().to(device)
        outputs = [self.network.last.weight, self.network.position.weight]
        self._optimiser = Optimiser(self.network.parameters(), outputs, _LEARNING_RATE)

    def step(self, pictures: Tensor, ends: Tensor, progress: float) -> Tensor:
        """Learn from a batch, as `draw_pairs` gives it, and return the four parts of the loss."""
        inputs = (pictures.flatten(0, 1) / 127).contiguous(memory_format=torch.channels_last)
        inputs[:, 1] *= 0.7 + 0.5 * torch.rand(len(inputs), 1, 1, device=inputs.device)
        with torch.autocast(inputs.device.type, torch.bfloat16):
            logits, positions = self.network.maps(inputs)
        ends = ends.flatten(0, 1)
        finding, placing, agreement = _losses(logits.float().contiguous(), ends)
        position = _position_loss(positions.float(), inputs[:, 0], ends)
        agreement_weight = _AGREEMENT_WEIGHT * min(progress / _WARM_UP, 1)
        loss = finding + _PLACING_WEIGHT * placing + agreement_weight * agreement
        self._optimiser.step(loss + _POSITION_WEIGHT * position, progress)
        return torch.stack([finding, placing, agreement, position]).detach()

    def export(self, path: Path) -> None:
        export_network(self.network.plain(), torch.zeros(1, 2, SIDE, SIDE), path, {})


def _losses(logits: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Cross-entropy, the error in the middle of each peak, and how that error differs within a pair."""
    places = ((ends + 1) * CELLS / 2 - 0.5).clamp(0, CELLS - 1)
    dx, dy = (torch.arange(CELLS, device=ends.device) - places[..., None]).unbind(2)
    shares_x, shares_y = (1 - dx.abs()).clamp(min=0), (1 - dy.abs()).clamp(min=0)
    log_chances = logits.flatten(2).log_softmax(2).view_as(logits)
    finding = -(shares_y[..., None] * log_chances * shares_x[..., None, :]).sum((2, 3))
    window = (dx[..., None, :] ** 2 + dy[..., None] ** 2) / (2 * (PEAK_WIDTH * CELLS / 2) ** 2)
    peak = (logits - window).flatten(2).softmax(2).view_as(logits)
    misses = torch.complex((peak.sum(2) * dx).sum(2), (peak.sum(3) * dy).sum(2))
    # Turned to the leaf's own axis, the errors of the two pictures should be the same.
    axes = torch.view_as_complex(ends[:, 1] - ends[:, 0]).sgn()
    one, other = (misses * axes.conj()[:, None]).unflatten(0, (-1, 2)).unbind(1)
    return finding.mean(), _mean_size(misses), _mean_size(one - other)


def _position_loss(positions: Tensor, silhouettes: Tensor, ends: Tensor) -> Tensor:
    """The mean error on the leaf, in lengths of its blade."""
    side = positions.shape[-1]
    axis = (torch.arange(side, device=ends.device) + 0.5) * 2 / side - 1
    base, apex, _ = torch.view_as_complex(ends)[..., None, None].unbind(1)
    true = (axis + 1j * axis[:, None] - base) / (apex - base)
    errors = (positions[:, 0] - (true.real - 0.5)).abs() + (positions[:, 1] - true.imag.abs()).abs()
    weights = functional.avg_pool2d(silhouettes, SIDE // side)
    return ((errors * weights).sum((1, 2)) / (weights.sum((1, 2)) + 1e-6)).mean()


def _mean_size(errors: Tensor) -> Tensor:
    """In cells. It is rounded near zero, where it would have no gradient."""
    return (errors.real**2 + errors.imag**2 + 0.01).sqrt().mean()
