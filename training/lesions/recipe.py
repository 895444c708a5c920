"""Fit the lesion network to painted and real lesions."""

import torch

from leafid.lesions.view import NETWORK
from training.common import export_network, write_scores
from training.lesions.examples import Examples
from training.lesions.fitting import fit
from training.lesions.leaves import diseased_leaves, healthy_leaves
from training.lesions.network import LesionNetwork
from training.lesions.scoring import scores

_SHARES = {"swedish": 4, "flavia": 1.8, "leafsnap": 1.3, "grapevine": 0.5, "coffee": 3}
"""How often a leaf is drawn from each collection."""
_RATE, _STEPS = 3e-3, 20_000


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    examples = Examples({**healthy_leaves(), "coffee": list(diseased_leaves("coffee"))})
    network = LesionNetwork()
    fit(network, examples, _SHARES, _RATE, _STEPS)
    export_network(network, torch.zeros(1, 4, 64, 64), NETWORK, {2: "height", 3: "width"})
    write_scores("lesions", scores())
