"""Fit the network that finds bites, and write its card."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import smooth_l1_loss

from leafid.curves import to_curve
from leafid.outline import trace_outline
from leafid.traits.bite_cues import POINTS
from leafid.traits.bites import NETWORK_FILE, TOLERANCE
from training.bites.examples import Example, draw_example
from training.bites.network import BiteNetwork
from training.bites.scores import FITTED, HEADER, UNSEEN_SPECIES, real_herbivory, score_rows
from training.common import export_network, markdown_table, write_scores
from training.optimiser import Optimiser
from training.real_leaves import real_leaves

_EXAMPLES, _STEPS, _BATCH = 80_000, 12_000, 48
_LEARNING_RATE = 0.004
_HARD_SPECIES = (
    "02_acer",
    "04_quercus",
    "10_sorbus_aucuparia",
    "acer_palmatum",
    "ginkgo_biloba",
    "liriodendron_chinense",
    "mahonia_bealei",
)
"""Their gaps look like bites, so they are drawn four times as often."""


def loss_on(network: BiteNetwork, examples: Sequence[Example], rng: np.random.Generator) -> torch.Tensor:
    views = [each.cues.view(int(rng.integers(POINTS)), mirrored=rng.random() < 0.5) for each in examples]
    inputs = torch.from_numpy(np.stack([cues.network_input for cues, _ in views]))
    lost = torch.from_numpy(
        np.stack([each.lost[order] for each, (_, order) in zip(examples, views, strict=True)])
    ).float()
    with torch.autocast("cpu", torch.bfloat16):
        odds, log_lost, doubt = network(inputs).float().unbind(-1)

    is_cut, guess, total = (lost > 0).float(), log_lost.clamp(max=4).exp(), lost.sum(1)
    finding = cross_entropy(odds, is_cut, weight=1 + lost.clamp(max=4) / 2)
    sizing = (is_cut * smooth_l1_loss(guess, lost, reduction="none", beta=0.1)).mean()
    # Errors of sizing and of finding may cancel or add up, and the sum is what a user gets.
    summing = smooth_l1_loss((is_cut * guess).sum(1), total, beta=3) / POINTS
    found = ((odds > 0) * guess).sum(1).detach()
    error = (found / (1000 + found) - total / (1000 + total)).abs()
    doubting = cross_entropy(doubt.mean(1), (error > TOLERANCE).float())
    return finding + sizing + summing + 0.03 * doubting


def fit(examples: Sequence[Example], steps: int) -> BiteNetwork:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = BiteNetwork(examples[0].cues.values.shape[1])
    optimiser = Optimiser(network.parameters(), network.get_parameter("layers.last.weight"), _LEARNING_RATE)
    for step in range(steps):
        batch = [examples[at] for at in rng.integers(len(examples), size=_BATCH)]
        optimiser.step(loss_on(network, batch, rng), (step + 1) / steps)
    return network


def main() -> None:
    outlines = []
    for file, leaf, _ in real_leaves(FITTED):
        if file.parent.name not in UNSEEN_SPECIES:
            repeats = 4 if file.parent.name in _HARD_SPECIES else 1
            outlines += [to_curve(trace_outline(leaf.mask))] * repeats
    examples = [draw_example(outlines, np.random.default_rng([1, number])) for number in range(_EXAMPLES)]
    one_leaf = torch.from_numpy(examples[0].cues.network_input[None])
    export_network(fit(examples, _STEPS), one_leaf, NETWORK_FILE, {0: "views"})
    write_scores("bites", markdown_table(HEADER, score_rows(real_herbivory())))
