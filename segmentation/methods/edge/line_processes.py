"""A membrane stretched over the image, which may tear along lines at a price.

Fields are (channels, H, W). Lines lie between pixels, as a pair: to the right, and below.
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

_UPDATES_A_ROUND = 10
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
    """Smooth the colours and find lines between them together, as a Hopfield network does.

    Smoothness has the weight 1. The cost of a line is set so that a step of `contrast` just tears the
    membrane, and `softness` is the sigmoid's temperature as a share of that cost.
    """
    data = np.array(channels(picture.space(space)))
    cost = _line_cost(contrast, data_weight)
    field, lines = data, _no_lines(data[0])
    edges = np.zeros(picture.shape, bool)
    for _ in range(rounds):
        field = _smooth(field, data, lines, data_weight)
        lines = [
            (1 + np.tanh((strain.sum(axis=0) / cost - 1) / (2 * softness))) / 2 for strain in _strains(field)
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
    """Start from Canny's intensity edges, and heal those across which the smoothed hue is the same.

    Hue is smoothed as a point on a circle of length 100, and colours under `least_saturation` lie at its
    centre. Lines and hue are minimised in turn. A line may move by a pixel, but no new one starts.
    """
    intensity, saturation, hue = polar(picture.space("hsi"))
    radius = np.where(saturation >= least_saturation, FULL / (2 * np.pi), 0)
    data = np.array(channels(cylinder(intensity, radius, hue))[1:])
    edges, _ = colour_edges(intensity[..., None], sigma, intensity_contrast)
    field, lines = data, [edges[here] | edges[there] for here, there in ADJACENT]
    for _ in range(rounds):
        field = _smooth(field, data, lines, data_weight)
        lines = [
            line & (strain.sum(axis=0) > hue_contrast**2)
            for line, strain in zip(lines, _strains(field), strict=True)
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
    """Anneal a line process in each of R, G and B, favouring lines that the channels share.

    A line costs what a step of `contrast` strains, though annealing also finds fainter ones. Each other
    channel with a line there takes `coupling` of that off, and each line that it prolongs `continuity`.
    A Gibbs sampler draws the lines, cooled geometrically. An edge is a line in any channel.
    """
    data = np.array(channels(picture.rgb))
    cost = _line_cost(contrast, data_weight)
    random = np.random.default_rng(0)
    right, down = lines = _no_lines(data)
    field = _smooth(data, data, lines, data_weight)
    for temperature in np.geomspace(0.3, _COLDEST, sweeps).tolist():
        across, along = _strains(field)
        # Transposed, lines below pixels run down the columns as those to their right do.
        for tears, strain in ((right, across), (down.swapaxes(1, 2), along.swapaxes(1, 2))):
            for channel in range(len(data)):
                for parity in (0, 1):
                    rows = np.s_[parity::2]
                    padded = np.pad(tears[channel], ((1, 1), (0, 0)))
                    shared = tears[:, rows].sum(axis=0) - tears[channel, rows]
                    gain = strain[channel, rows] / cost - 1 + coupling * shared
                    gain += continuity * (padded[:-2][rows] + padded[2:][rows])
                    chance = (1 + np.tanh(gain / (2 * temperature))) / 2
                    tears[channel, rows] = random.random(gain.shape, np.float32) < chance
        field = _smooth(field, data, lines, data_weight, updates=2)
    return Draft(edges=edge_pixels(right.max(axis=0) > 0, down.max(axis=0) > 0))


def _line_cost(contrast: float, data_weight: float) -> float:
    """The strain that an untorn membrane has across a straight step of this height."""
    return contrast**2 * data_weight / (data_weight + 4)


def _no_lines(like: NDArray) -> list[NDArray]:
    return [np.zeros_like(like[..., *here]) for here, _ in ADJACENT]


def _strains(field: NDArray) -> list[NDArray]:
    return [np.square(field[:, *here] - field[:, *there]) for here, there in ADJACENT]


def _smooth(
    field: NDArray,
    data: NDArray,
    lines: Sequence[NDArray],
    data_weight: float,
    updates: int = _UPDATES_A_ROUND,
) -> NDArray:
    """Move each value to the weighted mean of its datum and the neighbours that no line cuts off."""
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
