"""Markov random fields over labels and over colours."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from segmentation.blocks import quadtree
from segmentation.blocks.clustering import nearest, scale_space_boxes
from segmentation.blocks.graph import AREA, SUMS, RegionGraph, ward_cost
from segmentation.blocks.growing import relax
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import FULL, Space, length, squared_length
from segmentation.methods.method import Count, Fraction, Pixels, Weight
from segmentation.methods.result import Draft

_TERMS = 9  # a pixel's colour, and the mean colours of its horizontal and of its vertical neighbours
_NOISE_VARIANCE = 3.0
_UNIFORM = 2.0


def scale_space_mrf(
    picture: Picture,
    *,
    space: Space = "rgb",
    least_share: Fraction = 0.005,
    smoothness: Weight = 1.5,
    sweeps: Count = 10,
) -> Draft:
    """Classify by stable histogram peaks, then smooth the labels as a Markov random field.

    A pixel's energy is its squared distance to its class's mean, plus a penalty for each neighbour of another
    class. The penalty is `smoothness` times the image's mean squared distance. The energy is lowered by
    iterated conditional modes.
    """
    colours = picture.space(space)
    _, centres = scale_space_boxes(colours, least_share)
    classes = nearest(colours, centres)
    residual = float(squared_length(colours - centres.take(classes, axis=0)).mean())
    return Draft(classes=relax(classes + 1, colours, sweeps, smoothness * residual))


def texture_gmrf(picture: Picture, *, tile: Pixels = 6, penalty: Weight = 0.04) -> Draft:
    """Merge blocks that have the same texture under a Gaussian Markov random field model.

    A region's model is a Gaussian over a pixel's colour and the colours of its horizontal and vertical
    neighbours. Blocks of equal colour and roughness merge first. Further merges are ordered by the log
    likelihood that they lose, and stop at `penalty` for each pixel of the image. Borders follow the blocks.
    """
    colours = picture.rgb - np.float32(FULL / 2)
    padded = np.pad(colours, ((1, 1), (1, 1), (0, 0)), mode="edge")
    across, down = (padded[1:-1, :-2] + padded[1:-1, 2:]) / 2, (padded[:-2, 1:-1] + padded[2:, 1:-1]) / 2
    blocks = quadtree.block_labels(quadtree.uniform_blocks(colours, tile, _UNIFORM), tile, picture.shape)
    features = np.dstack([colours, length(across - colours), length(down - colours)])
    regions = RegionGraph.of(blocks, features).merged(
        ward_cost, tile**2 * _UNIFORM**2 / 4, [np.inf], slack=0.3
    )
    terms = np.dstack([colours, across, down])
    rows, columns = np.tril_indices(_TERMS)
    moments = np.dstack([terms, terms.take(rows, axis=-1) * terms.take(columns, axis=-1)])
    graph = RegionGraph.of(regions, moments)
    return Draft(regions=graph.merged(_likelihood_lost, penalty * picture.area, slack=0.1))


def _likelihood_lost(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    return (
        _negative_log_likelihood(first + second)
        - _negative_log_likelihood(first)
        - _negative_log_likelihood(second)
    )


@njit(cache=True, nogil=True)
def _negative_log_likelihood(region: NDArray) -> float:
    """Half the area times the log determinant of the covariance, by Cholesky's factorisation."""
    factor = np.empty((_TERMS, _TERMS))
    area, product, determinant = region[AREA], SUMS + _TERMS, 1.0
    for row in range(_TERMS):
        for column in range(row + 1):
            entry = (region[product] - region[SUMS + row] * region[SUMS + column] / area) / area
            product += 1
            for earlier in range(column):
                entry -= factor[row, earlier] * factor[column, earlier]
            if column < row:
                factor[row, column] = entry / factor[column, column]
            else:
                factor[row, row] = np.sqrt(max(entry, 0.0) + _NOISE_VARIANCE)
                determinant *= factor[row, row]
    return area * np.log(determinant)
