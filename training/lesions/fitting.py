"""Gradient descent on batches of examples."""

from collections.abc import Iterator, Mapping
from itertools import count

import torch
from torch import Tensor
from torch.nn import functional

from training.lesions.examples import Examples
from training.lesions.network import LesionNetwork
from training.optimiser import Optimiser

_BATCH, _DRAWN = 8, 20
_POOL, _USES = 800, 6
_DICE_WEIGHT, _DICE_SLACK = 0.25, 150


def fit(
    network: LesionNetwork, examples: Examples, shares: Mapping[str, float], rate: float, steps: int
) -> None:
    network.train().to(memory_format=torch.channels_last)
    optimiser = Optimiser(network.parameters(), network.output.weight, rate)
    mean_loss = 0.0
    for step, batch in zip(range(steps), _batches(examples, shares), strict=False):
        with torch.autocast("cpu", torch.bfloat16):
            log_odds = network(batch[:, :4])
        loss = lesion_loss(log_odds.float(), batch[:, 4:5], batch[:, 5:])
        optimiser.step(loss, step / steps)
        mean_loss += loss.item() / 100
        if step % 100 == 99:
            print(f"Step {step + 1} of {steps}: loss {mean_loss:.4f}", flush=True)
            mean_loss = 0.0


def _batches(examples: Examples, shares: Mapping[str, float]) -> Iterator[Tensor]:
    """Painting an example takes longer than learning from it, so each is used a few times."""

    def fresh() -> Tensor:
        return torch.cat(examples.draw(_DRAWN, shares), 1).half()

    pool = torch.cat([fresh() for _ in range(_POOL // _DRAWN)])
    interval = _USES * _DRAWN // _BATCH
    for step in count():
        if step % interval == 0:
            start = step // interval * _DRAWN % _POOL
            pool[start : start + _DRAWN] = fresh()
        batch = pool[torch.randperm(_POOL)[:_BATCH]].rot90(step % 4, (2, 3))
        yield (batch.flip(3) if step % 8 < 4 else batch).float().contiguous()


def lesion_loss(log_odds: Tensor, lesions: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, plus a Dice term that makes a leaf's few small spots matter."""
    entropy = functional.binary_cross_entropy_with_logits(log_odds, lesions, weights, reduction="sum")
    found = log_odds.sigmoid()
    missed = ((found - lesions) ** 2 * weights).sum((1, 2, 3))
    dice = missed / (((found**2 + lesions**2) * weights).sum((1, 2, 3)) + _DICE_SLACK)
    return entropy / weights.sum() + _DICE_WEIGHT * dice.mean()
