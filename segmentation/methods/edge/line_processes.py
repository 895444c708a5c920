"""Line processes: smoothing an image everywhere except across edges, each of which has a cost.

Fields are (channels, H, W). Lines lie between pixels, and are stored as two arrays: to the right, and below.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.derivatives import colour_edges
from segmentation.blocks.labels import ADJACENT, edge_pixels
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import FULL, Space, channels, cylinder, polar
from segmentation.methods.method import Contrast, Count, Fraction, Sigma
from segmentation.methods.result import Draft

DataWeight = Annotated[float, 0.01, 100.0]

_UPDATES_PER_ROUND = 10
_SETTLED = 0.01  # the share of edge pixels that may still change in a round
_COLDEST = 0.02


def line_process_mrf(
    picture: Picture,
    *,
    space: Space = "lab",
    contrast: Contrast = 18.0,
    data_weight: DataWeight = 0.25,
    softness: Annotated[float, 0.01, 10.0] = 0.2,
    rounds: Count = 30,
) -> Draft:
    """Smooth the colours and find the edges between them together, with a Hopfield network.

    Smoothness has weight 1 and the data `data_weight`. The cost of an edge is set so that a step of
    `contrast` just makes one. `softness` is the sigmoid's temperature, as a fraction of that cost. Iteration
    stops when under 1 % of the edges change, or after `rounds`.

    Departure: `space=hsi` uses Euclidean distance, not the maximum norm.
    """
    data = np.array(channels(picture.space(space)))
    cost = _line_cost(contrast, data_weight)
    field, lines = data, _no_lines(data[0])
    edges = np.zeros(picture.shape, bool)
    for _ in range(rounds):
        field = _smooth(field, data, lines, data_weight)
        lines = [
            (1 + np.tanh((step.sum(axis=0) / cost - 1) / (2 * softness))) / 2
            for step in _squared_steps(field)
        ]
        previous, edges = edges, edge_pixels(*(line > 0.5 for line in lines))
        if np.count_nonzero(edges != previous) <= _SETTLED * np.count_nonzero(edges):
            break
    return Draft(edges=edges)


def hue_line_process(
    picture: Picture,
    *,
    sigma: Sigma = 1.5,
    intensity_contrast: Contrast = 4.0,
    hue_contrast: Contrast = 4.0,
    least_saturation: Contrast = 20.0,
    data_weight: DataWeight = 0.25,
    rounds: Count = 4,
) -> Draft:
    """Start from Canny's intensity edges, and remove those across which the smoothed hue changes little.

    Hue is a point on a circle of length 100, and colours under `least_saturation` lie at its centre. Each
    round smooths the hue between the edges, then removes the edges with a step under `hue_contrast`.
    """
    intensity, saturation, hue = polar(picture.space("hsi"))
    radius = np.where(saturation >= least_saturation, FULL / (2 * np.pi), 0)
    data = np.array(channels(cylinder(intensity, radius, hue))[1:])
    edges, _ = colour_edges(intensity[..., None], sigma, intensity_contrast)
    field, lines = data, [edges[here] | edges[there] for here, there in ADJACENT]
    for _ in range(rounds):
        field = _smooth(field, data, lines, data_weight)
        lines = [
            line & (step.sum(axis=0) > hue_contrast**2)
            for line, step in zip(lines, _squared_steps(field), strict=True)
        ]
    return Draft(edges=edge_pixels(*lines))


def coupled_line_process(
    picture: Picture,
    *,
    contrast: Contrast = 26.0,
    data_weight: DataWeight = 0.25,
    coupling: Fraction = 0.25,
    continuity: Fraction = 0.25,
    sweeps: Count = 24,
) -> Draft:
    """Find edges in each of R, G and B by simulated annealing, favouring edges that the channels share.

    An edge costs as much as smoothing over a step of `contrast`, though annealing also finds fainter ones.
    Its cost falls by the fraction `coupling` for each other channel with an edge there, and by `continuity`
    for each edge that it continues. A Gibbs sampler is cooled geometrically. The result is the union of the
    channels' edges.
    """
    data = np.array(channels(picture.rgb))
    cost = _line_cost(contrast, data_weight)
    random = np.random.default_rng(0)
    right, down = lines = _no_lines(data)
    field = _smooth(data, data, lines, data_weight)
    for temperature in np.geomspace(0.3, _COLDEST, sweeps).tolist():
        across, along = _squared_steps(field)
        # Transposed, lines below pixels run down the columns as those to their right do.
        for breaks, step in ((right, across), (down.swapaxes(1, 2), along.swapaxes(1, 2))):
            for channel in range(len(data)):
                for parity in (0, 1):
                    rows = np.s_[parity::2]
                    padded = np.pad(breaks[channel], ((1, 1), (0, 0)))
                    shared = breaks[:, rows].sum(axis=0) - breaks[channel, rows]
                    gain = step[channel, rows] / cost - 1 + coupling * shared
                    gain += continuity * (padded[:-2][rows] + padded[2:][rows])
                    chance = (1 + np.tanh(gain / (2 * temperature))) / 2
                    breaks[channel, rows] = random.random(gain.shape, np.float32) < chance
        field = _smooth(field, data, lines, data_weight, updates=2)
    return Draft(edges=edge_pixels(right.max(axis=0) > 0, down.max(axis=0) > 0))


def _line_cost(contrast: float, data_weight: float) -> float:
    """The squared difference that smoothing leaves across a straight step of this height."""
    return contrast**2 * data_weight / (data_weight + 4)


def _no_lines(like: NDArray) -> list[NDArray]:
    return [np.zeros_like(like[..., *here]) for here, _ in ADJACENT]


def _squared_steps(field: NDArray) -> list[NDArray]:
    return [np.square(field[:, *here] - field[:, *there]) for here, there in ADJACENT]


def _smooth(
    field: NDArray,
    data: NDArray,
    lines: Sequence[NDArray],
    data_weight: float,
    updates: int = _UPDATES_PER_ROUND,
) -> NDArray:
    """Move each value to the weighted mean of its data and the neighbours not behind a line."""
    ties = [1 - line.astype(np.float32) for line in lines]
    weight = np.full_like(data, data_weight)
    for tie, (here, there) in zip(ties, ADJACENT, strict=True):
        weight[:, *here] += tie
        weight[:, *there] += tie
    for _ in range(updates):
        total = data_weight * data
        for tie, (here, there) in zip(ties, ADJACENT, strict=True):
            total[:, *here] += tie * field[:, *there]
            total[:, *there] += tie * field[:, *here]
        field = np.divide(total, weight, out=total)
    return field
