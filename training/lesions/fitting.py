"""Gradient descent on batches of examples."""

from collections.abc import Iterator, Mapping
from itertools import count

import torch
from torch import Tensor
from torch.nn import functional

from training.lesions.examples import Examples
from training.lesions.network import LesionNetwork

_BATCH = 8
_POOL, _USES = 320, 4
_WARM_UP = 0.02
_DICE_WEIGHT, _DICE_SLACK = 0.25, 150


def fit(
    network: LesionNetwork, examples: Examples, shares: Mapping[str, float], rate: float, steps: int
) -> None:
    """Muon moves the inner convolutions, and AdamW moves the rest."""
    network.train().to(memory_format=torch.channels_last)
    kernels = [weights for weights in network.parameters() if weights.ndim == 4 and len(weights) > 4]
    matrices = [_as_matrix(kernel.detach()) for kernel in kernels]
    others = [weights for weights in network.parameters() if all(weights is not kernel for kernel in kernels)]
    optimisers = (
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0),
    )
    mean_loss = 0.0
    for step, batch in zip(range(steps), _batches(examples, shares), strict=False):
        with torch.autocast("cpu", torch.bfloat16):
            by_pattern, by_colour = network.opinions(batch[:, :4])
        network.zero_grad()
        lesions, weights = batch[:, 4:5], batch[:, 5:]
        loss = _loss(by_pattern.float(), lesions, weights)
        (loss + _entropy(by_colour.float(), lesions, weights)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        done = step / steps
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(done / _WARM_UP + 0.01, 1, 1.3 * (1 - done))
            optimiser.step()
        mean_loss += loss.item() / 100
        if step % 100 == 99:
            print(f"Step {step + 1} of {steps}: loss {mean_loss:.4f}", flush=True)
            mean_loss = 0.0


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view that shares the kernel's memory."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def _batches(examples: Examples, shares: Mapping[str, float]) -> Iterator[Tensor]:
    """Painting an example takes longer than learning from it, so each is used a few times."""

    def fresh() -> Tensor:
        return torch.cat(examples.draw(_BATCH, shares), 1).half()

    pool = torch.cat([fresh() for _ in range(_POOL // _BATCH)])
    for step in count():
        if step % _USES == 0:
            start = step // _USES * _BATCH % _POOL
            pool[start : start + _BATCH] = fresh()
        batch = pool[torch.randperm(_POOL)[:_BATCH]].rot90(step % 4, (2, 3))
        yield (batch.flip(3) if step % 8 < 4 else batch).float().contiguous()


def _entropy(log_odds: Tensor, lesions: Tensor, weights: Tensor) -> Tensor:
    return (
        functional.binary_cross_entropy_with_logits(log_odds, lesions, weights, reduction="sum")
        / weights.sum()
    )


def _loss(log_odds: Tensor, lesions: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, plus a Dice term that makes a leaf's few small spots matter."""
    found = log_odds.sigmoid()
    missed = ((found - lesions) ** 2 * weights).sum((1, 2, 3))
    dice = missed / (((found**2 + lesions**2) * weights).sum((1, 2, 3)) + _DICE_SLACK)
    return _entropy(log_odds, lesions, weights) + _DICE_WEIGHT * dice.mean()
