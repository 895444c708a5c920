"""Muon (Jordan and others, 2024) for convolutions: each step is the momentum made orthogonal."""

from collections.abc import Iterable

import torch
from torch import Tensor

_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_MOMENTUM = 0.95
_LIKE_ADAM = 0.2  # the root mean square of a step, over the rate


def _orthogonal(matrix: Tensor) -> Tensor:
    """For a matrix that is no taller than it is wide."""
    a, b, c = _NEWTON_SCHULZ
    matrix = (matrix / (matrix.norm() + 1e-7)).bfloat16()
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Muon:
    def __init__(self, kernels: Iterable[Tensor], weight_decay: float) -> None:
        self._momenta = {kernel: torch.zeros_like(kernel) for kernel in kernels}
        self._weight_decay = weight_decay

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, momentum in self._momenta.items():
            momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
            step = _orthogonal(kernel.grad.lerp(momentum, _MOMENTUM).reshape(len(kernel), -1))
            kernel.mul_(1 - rate * self._weight_decay)
            kernel.sub_(step.view(kernel.shape), alpha=rate * _LIKE_ADAM * step.shape[1] ** 0.5)
