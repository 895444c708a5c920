"""Healey's classification of materials by normalised colour."""

import numpy as np
from numpy.typing import NDArray

import imaging
from segmentation.blocks import quadtree
from segmentation.blocks.clustering import as_points, covariance
from segmentation.blocks.derivatives import colour_edges
from segmentation.blocks.edges import widen
from segmentation.blocks.graph import AREA, LENGTH, PERIMETER, SUMS, RegionGraph
from segmentation.blocks.growing import fill
from segmentation.blocks.labels import Labels, components, members, region_means
from segmentation.blocks.picture import Picture
from segmentation.blocks.reflection import DARK, direction
from segmentation.blocks.spaces import FULL, channels
from segmentation.methods.method import Contrast, Sigma, Weight
from segmentation.methods.result import Draft

_TILE = 2
_MAX_MATERIALS = 64
_ENCLOSED = 0.9


def normalised_colour_splitting(
    picture: Picture,
    *,
    sigma: Sigma = 1.5,
    contrast: Contrast = 12.0,
    spread: Contrast = 5.0,
    noise: Weight = 0.3,
    threshold: Weight = 8.0,
) -> Draft:
    """Split the image into blocks without edges, and classify each by its colour scaled to unit length.

    Edges are Canny's, in the one band that varies most. Classification uses all bands. Blocks come from a
    quadtree, largest first. A material is a Gaussian with its first block's mean and covariance, widened by
    `noise` and by `spread` hundredths of a radian. A block starts a new material if every discriminant is
    more than `threshold` below a perfect match. There are at most 64 materials.

    Departure: A highlight must also be enclosed and add roughly white light. Otherwise any light object on a
    dark background would merge with it.
    """
    band = max(channels(imaging.linear_to_srgb(picture.bands / FULL) * FULL), key=np.var)
    edges = widen(colour_edges(band[..., None].astype(np.float32), sigma, contrast)[0], 1)
    is_clear = [level[..., 1] == 0 for level in quadtree.pyramid(quadtree.tile_sums(edges, _TILE))]
    blocks = quadtree.expand(quadtree.largest_blocks(is_clear), _TILE, picture.shape)
    if not blocks.any():
        return Draft(regions=blocks)
    materials = _classify_blocks(picture.bands, blocks, spread, noise, threshold)
    filled = fill(np.append(0, materials)[blocks], direction(picture.bands))
    graph = RegionGraph.of(components(filled), picture.bands)
    return Draft(regions=graph.merged(_enclosed_highlight, FULL))


def _classify_blocks(bands: NDArray, blocks: Labels, spread: float, noise: float, threshold: float) -> Labels:
    """Give each block, in order, the likeliest material so far, or start a new material from it."""
    means = region_means(blocks, bands)[1:]
    colours, identity = direction(means), np.eye(bands.shape[-1])
    pixels = members(blocks)
    materials, best = np.zeros(len(means), np.int32), np.full(len(means), -np.inf)
    first = 0
    for number in range(1, _MAX_MATERIALS + 1):
        scatter = covariance(as_points(bands)[pixels[first]]) + noise**2 * identity
        normalised = scatter * FULL**2 / np.sum((means[first] + DARK) ** 2) + spread**2 * identity
        offsets = colours - colours[first]
        distance = (offsets @ np.linalg.inv(normalised) * offsets).sum(axis=1)
        discriminant = -(distance + np.linalg.slogdet(normalised / spread**2)[1]) / 2
        discriminant[:first], discriminant[first] = -np.inf, np.inf
        materials[discriminant > best] = number
        best = np.maximum(best, discriminant)
        if best.min() >= -threshold:
            break
        first = int(np.argmax(best < -threshold))
    return materials


def _enclosed_highlight(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    """How much light the smaller region adds, if it is a highlight. Otherwise infinity."""
    spot, body = (first, second) if first[AREA] < second[AREA] else (second, first)
    least, most = np.inf, 0.0
    for column in range(SUMS, len(spot)):
        added = spot[column] / spot[AREA] - body[column] / body[AREA]
        least, most = min(least, added), max(most, added)
    is_enclosed = (
        border[LENGTH] >= _ENCLOSED * spot[PERIMETER] or border[LENGTH] >= _ENCLOSED * body[PERIMETER]
    )
    return most if is_enclosed and least >= most / 2 else np.inf
