"""The optimiser of the bite and leaf-end networks."""

from collections.abc import Iterable

import torch

_WARM_UP = 0.01


class Optimiser:
    """Muon for matrices and Adam for the rest, at a rate that warms up and then falls evenly to zero."""

    def __init__(self, parameters: Iterable[torch.Tensor], output: torch.Tensor, rate: float) -> None:
        """`output` is the last layer's matrix, which Muon does not suit."""
        self._parameters, self._rate = list(parameters), rate
        hidden = [each for each in self._parameters if each.ndim == 2 and each is not output]
        others = [each for each in self._parameters if each.ndim != 2 or each is output]
        self._muon = torch.optim.Muon(hidden, rate, 0.05, adjust_lr_fn="match_rms_adamw")
        self._adam = torch.optim.Adam(others, rate / 2)

    def step(self, loss: torch.Tensor, progress: float) -> None:
        """`progress` runs from 0 to 1 over the fit."""
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1)
        rate = self._rate * min(progress / _WARM_UP, 1 - progress)
        for optimiser, share in ((self._muon, 1), (self._adam, 0.5)):
            optimiser.param_groups[0]["lr"] = share * rate
            optimiser.step()
            optimiser.zero_grad()
