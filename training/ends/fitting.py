"""Fitting the network to examples."""

from pathlib import Path

import torch
from torch import Tensor

from leafid.traits.ends import CELLS
from leafid.traits.leaf_picture import SIDE
from training.common import export_network
from training.ends.network import EndsNetwork
from training.optimiser import Optimiser

_LEARNING_RATE = 0.006
_PEAK_CELLS = 2.5
_PLACING_WEIGHT = 1.0


class Fit:
    def __init__(self, device: str) -> None:
        torch.manual_seed(0)
        self.network = EndsNetwork().to(device)
        self._optimiser = Optimiser(self.network.parameters(), self.network.last.weight, _LEARNING_RATE)

    def step(self, pictures: Tensor, ends: Tensor, progress: float) -> Tensor:
        """Learn from a batch, as `draw_examples` gives it, and return the loss."""
        device = self.network.last.weight.device
        inputs = (pictures.to(device) / 127).contiguous(memory_format=torch.channels_last)
        inputs[:, 1] *= 0.6 + 0.6 * torch.rand(len(inputs), 1, 1, device=device)
        with torch.autocast(device.type, torch.bfloat16):
            logits = self.network(inputs)
        loss = _loss(logits.float().contiguous(), ends.to(device))
        self._optimiser.step(loss, progress)
        return loss.detach()

    def export(self, path: Path) -> None:
        export_network(self.network.plain(), torch.zeros(1, 2, SIDE, SIDE), path, {})


def _loss(logits: Tensor, ends: Tensor) -> Tensor:
    """Cross-entropy with the four cells round each point, plus the error in the middle of the peak there."""
    places = ((ends + 1) * CELLS / 2 - 0.5).clamp(0, CELLS - 1)
    dx, dy = (torch.arange(CELLS, device=ends.device) - places[..., None]).unbind(2)
    shares_x, shares_y = (1 - dx.abs()).clamp(min=0), (1 - dy.abs()).clamp(min=0)
    log_chances = logits.flatten(2).log_softmax(2).view_as(logits)
    finding = -(shares_y[..., None] * log_chances * shares_x[..., None, :]).sum((2, 3))
    window = (dx[..., None, :] ** 2 + dy[..., None] ** 2) / (2 * _PEAK_CELLS**2)
    peak = (logits - window).flatten(2).softmax(2).view_as(logits)
    miss = (((peak.sum(2) * dx).sum(2)) ** 2 + ((peak.sum(3) * dy).sum(2)) ** 2 + 0.01).sqrt()
    return (finding + _PLACING_WEIGHT * miss).mean()
