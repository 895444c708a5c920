"""Methods that classify small square blocks before single pixels."""

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.clustering import nearest, sample
from segmentation.blocks.growing import fill, relax
from segmentation.blocks.labels import region_histograms, region_means
from segmentation.blocks.picture import Picture
from segmentation.blocks.quadtree import expand, quarters, tile_histograms, tile_sums
from segmentation.blocks.scribbles import examples
from segmentation.blocks.spaces import FULL, length, polar
from segmentation.methods.method import Count, Fraction, Pixels
from segmentation.methods.result import Draft

_MAX_SEEDS = 1000
_MIN_FOR_HUE = 10.0  # of intensity and of saturation
_HUE_BINS, _GREY_BINS = 24, 8
_BINS = _HUE_BINS + _GREY_BINS
_FLOW_TILE = 4


def uniform_block_clustering(
    picture: Picture, *, classes: Count = 6, uniformity: Fraction = 0.95, quarter: Pixels = 6
) -> Draft:
    """Cluster uniform blocks by joining the nearest centroids, wherever the blocks lie in the image.

    A block is uniform if its mean and each quarter's have a ratio of at least `uniformity`. That limit is
    lowered until there are as many blocks as `classes`. Every pixel then takes the nearest centroid.

    Departure: At most 1000 blocks are clustered, in RGB only.
    """
    from scipy.cluster.hierarchy import linkage

    parts = np.array(quarters(tile_sums(picture.rgb, quarter)))
    whole = parts.sum(axis=0)
    means = whole[..., 1:] / whole[..., :1]
    part_means = np.where(parts[..., :1] > 0, parts[..., 1:] / np.maximum(parts[..., :1], 1), means)
    lower, higher = np.minimum(part_means, means), np.maximum(part_means, means)
    ratios = np.divide(lower, higher, out=np.ones_like(lower), where=higher > 0).min(axis=(0, 3))
    enough = np.sort(ratios, axis=None)[-min(classes, ratios.size)]
    seeds = sample(means[ratios >= min(uniformity, enough)], _MAX_SEEDS)
    groups = np.arange(len(seeds))
    if len(seeds) > classes:
        for number, (first, second, *_) in enumerate(
            linkage(seeds, "centroid")[: len(seeds) - classes], len(seeds)
        ):
            groups[(groups == first) | (groups == second)] = number
    return Draft(classes=nearest(picture.rgb, region_means(groups, seeds)[np.unique(groups)]) + 1)


def feature_flow(picture: Picture, *, seed_share: Fraction = 0.2, sweeps: Count = 4) -> Draft:
    """Spread each marked material from its best-matching 4 × 4 blocks, through block edges that match it too.

    A material is a histogram of 24 hues, plus 8 intensities for pixels too dark or grey to have a hue. Its
    seeds are the fraction `seed_share` of its blocks that correlate best. Borders are then relaxed in HSI,
    with saturation reduced in dark pixels.
    """
    source, marks = examples(picture)
    numbers = np.unique(marks[marks > 0])
    models = _standardised(region_histograms(marks, _hue_bins(source), _BINS)[numbers])
    histograms = tile_histograms(_hue_bins(picture), _BINS, _FLOW_TILE)
    correlations = _standardised(histograms) @ models.T
    best, fit = correlations.argmax(axis=-1), correlations.max(axis=-1)
    materials = np.zeros(best.shape, np.int32)
    for index in np.unique(best):
        materials[(best == index) & (fit >= np.quantile(fit[best == index], 1 - seed_share))] = index + 1

    votes = histograms.astype(np.float32) @ models.T
    # Turning the grid lets one rule, for flow to the right, serve all four directions.
    views = [(np.rot90(materials, turns), _edge_materials(np.rot90(votes, turns))) for turns in range(4)]
    flowing = True
    while flowing:
        flowing = False
        for view, edges in views:
            flows = (view[:, :-1] == edges) & (view[:, 1:] == 0)
            view[:, 1:][flows] = edges[flows]
            flowing |= bool(flows.any())
    colours = picture.space("hsi")
    colours[..., 1:] *= np.minimum(colours[..., :1] / _MIN_FOR_HUE, 1)
    coarse = fill(expand(materials, _FLOW_TILE, picture.shape), colours)
    return Draft(classes=numbers[relax(coarse, colours, sweeps) - 1])


def _hue_bins(picture: Picture) -> NDArray:
    intensity, saturation, hue = polar(picture.space("hsi"))
    grey = _HUE_BINS + np.minimum(intensity * _GREY_BINS / FULL, _GREY_BINS - 1).astype(int)
    has_hue = np.minimum(intensity, saturation) >= _MIN_FOR_HUE
    return np.where(has_hue, (hue * _HUE_BINS / FULL).astype(int) % _HUE_BINS, grey)


def _standardised(histograms: NDArray) -> NDArray:
    centred = (histograms - histograms.mean(axis=-1, keepdims=True)).astype(np.float32)
    return centred / np.maximum(length(centred), 1e-6)[..., None]


def _edge_materials(votes: NDArray) -> NDArray:
    """The material of each tile's right edge, judged on the tile and the 8 × 8 pixels beyond the edge."""
    padded = np.pad(votes, ((1, 1), (0, 1), (0, 0)), mode="edge")
    tall = padded[1:-1] + (padded[:-2] + padded[2:]) / 2
    return (votes[:, :-1] + tall[:, 1:-1] + tall[:, 2:]).argmax(axis=-1) + 1
