"""The optimiser that the networks share: Muon (Jordan and others, 2024) for hidden layers, and Adam."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

_WARM_UP = 0.01  # share of the fit
_WEIGHT_DECAY = 0.05


class Optimiser:
    """The learning rate warms up, and then falls evenly to zero."""

    def __init__(self, parameters: Iterable[Tensor], output: Tensor | Sequence[Tensor], rate: float) -> None:
        """`output` holds the weights of the last layer or layers, which Muon does not suit.

        Choose the network's device and memory format first.
        """
        self._parameters, self._rate = list(parameters), rate
        outputs = {output} if isinstance(output, Tensor) else set(output)
        self._matrices = {
            weights: _as_matrix(weights.detach())
            for weights in self._parameters
            if weights.ndim in (2, 4) and weights not in outputs
        }
        self._muon = torch.optim.Muon(
            list(self._matrices.values()), rate, _WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
        )
        self._adam = torch.optim.Adam([each for each in self._parameters if each not in self._matrices])

    def step(self, loss: Tensor, progress: float) -> None:
        """`progress` runs from 0 to 1 over the fit."""
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1)
        for weights, matrix in self._matrices.items():
            matrix.grad = None if weights.grad is None else _as_matrix(weights.grad)
            weights.grad = None
        rate = self._rate * min(progress / _WARM_UP, 1 - progress)
        for optimiser, share in ((self._muon, 1), (self._adam, 0.5)):
            optimiser.param_groups[0]["lr"] = share * rate
            optimiser.step()
            optimiser.zero_grad()


def _as_matrix(weights: Tensor) -> Tensor:
    """A view with a row for each output channel. Muon takes only matrices, in any order of columns."""
    if weights.ndim == 2:
        return weights
    return (weights if weights.is_contiguous() else weights.permute(0, 2, 3, 1)).view(len(weights), -1)
