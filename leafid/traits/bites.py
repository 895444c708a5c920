"""Bites from the margin: where the outline was cut, and how much lay beyond the cut."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging import run_network
from leafid.curves import Curve, enclosed_area, evenly_spaced, runs
from leafid.traits.bite_cues import POINTS, read_cues

NETWORK_FILE = Path(__file__).with_name("bites.onnx")
TOLERANCE = 0.02
"""The error in the share eaten that is worth a warning."""

_VIEWS = ((0, False), (-1, True), (10, False), (-11, True))
"""Where the outline starts, and whether it is turned over. In a mirror, the pairs change places."""
_MIN_ODDS = 1.5
"""The log odds that some point of a cut edge must reach."""
_SMALLEST = 0.001
"""Of the leaf's area."""
_SMALLEST_LEAF_PX = 400


@dataclass(frozen=True)
class Bite:
    edge: Curve
    area: float


@dataclass(frozen=True)
class Bites:
    found: list[Bite]
    doubt: float
    """The chance that their total is wrong by more than the tolerance."""

    def covers(self, points: Curve, within: float) -> NDArray[np.bool_]:
        """Which points lie on a bitten edge, or within a distance of one."""
        covered = np.zeros(len(points), bool)
        for bite in self.found:
            reach = within + np.abs(np.diff(bite.edge)).max(initial=0)
            covered |= (
                np.abs(points.astype(np.complex64)[:, None] - bite.edge.astype(np.complex64)).min(axis=1)
                <= reach
            )
        return covered


def find_bites(outline: Curve) -> Bites:
    area = enclosed_area(outline)
    if area < _SMALLEST_LEAF_PX:
        return Bites([], doubt=1.0)
    odds, log_lost, doubt = _judge(outline)
    points, lost = evenly_spaced(outline, POINTS), np.exp(log_lost) * area / 1000
    bites = [
        Bite(points[run], float(lost[run].sum()))
        for run in runs(odds > 0)
        if odds[run].max() > _MIN_ODDS and lost[run].sum() > _SMALLEST * area
    ]
    return Bites(bites, float(1 + np.tanh(doubt.mean() / 2)) / 2)


def _judge(outline: Curve) -> NDArray[np.float32]:
    cues = read_cues(outline)
    views, orders = zip(*(cues.view(shift, mirrored=mirrored) for shift, mirrored in _VIEWS), strict=True)
    (outputs,) = run_network(NETWORK_FILE, np.stack([view.network_input for view in views]))
    return np.take_along_axis(outputs, np.argsort(orders)[..., None], axis=1).mean(axis=0).T
