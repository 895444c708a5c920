"""Fit the lesion network: first to painted lesions alone, then also to real ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from leafid.lesions.view import NETWORK
from training.common import export_network, write_scores
from training.lesions.examples import Examples
from training.lesions.fitting import fit
from training.lesions.leaves import diseased_leaves, healthy_leaves
from training.lesions.network import LesionNetwork
from training.lesions.scoring import scores

_HEALTHY = {"swedish": 4, "flavia": 1.8, "leafsnap": 1.3, "grapevine": 0.5}
"""How often a leaf is drawn from each collection."""
_OFFSET = 0.75
"""Log odds that make the fitted coffee leaves' mean severity equal to people's. It is 13 % less at 0."""


def main() -> None:
    with TemporaryDirectory() as folder:
        painted_only = Path(folder) / "painted.onnx"
        fit_networks(painted_only, NETWORK)
        write_scores("lesions", scores(painted_only, NETWORK))


def fit_networks(painted_only: Path, final: Path) -> None:
    """The first network has seen no real lesion's label, so it shows how the recipe does on a new crop."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    examples = Examples({**healthy_leaves(), "coffee": list(diseased_leaves("coffee"))})
    network = LesionNetwork()
    for path, shares, rate, steps, offset in (
        (painted_only, _HEALTHY, 5e-3, 2400, 0.0),
        (final, _HEALTHY | {"coffee": 3.5}, 3e-3, 2200, _OFFSET),
    ):
        fit(network, examples, shares, rate, steps)
        network.offset = offset
        export_network(network, torch.zeros(1, 4, 64, 64), path, {2: "height", 3: "width"})
