"""Regions that are blocks of a quadtree."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks import quadtree
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import FULL, Space, channels, polar
from segmentation.methods.method import Contrast, Fraction, Pixels
from segmentation.methods.result import Draft

Slope = Annotated[float, -100.0, 100.0]

_HUE_BINS = 24


def quadtree_split(
    picture: Picture, *, space: Space = "lab", deviation: Contrast = 10.0, tile: Pixels = 4
) -> Draft:
    """Split blocks into quarters, starting from the whole image, while their colours vary too much.

    `deviation` is the limit on the RMS distance from a block's mean colour.

    Departure: The smallest blocks are 4 pixels wide. `tile=1` gives the survey's.
    """
    uniform = quadtree.uniform_blocks(picture.space(space), tile, deviation)
    return Draft(regions=quadtree.block_labels(uniform, tile, picture.shape))


def quadtree_merge(
    picture: Picture, *, space: Space = "lab", deviation: Contrast = 10.0, tile: Pixels = 4
) -> Draft:
    """Merge four blocks into one, starting from the smallest, while their colours vary little.

    Each level is processed at once, which gives the same blocks as the survey's Hilbert scan. Unlike
    splitting, merging never hides a small detail in a large uniform block.

    Departure: The smallest blocks are 4 pixels wide. `tile=1` gives the survey's.
    """
    uniform = quadtree.uniform_blocks(picture.space(space), tile, deviation)
    return Draft(regions=quadtree.block_labels(quadtree.from_below(uniform), tile, picture.shape))


def regression_quadtree(
    picture: Picture,
    *,
    least_slope: Slope = 0.3,
    most_slope: Slope = 1.35,
    correlation: Fraction = 0.9,
    dominance: Fraction = 0.8,
    tile: Pixels = 4,
) -> Draft:
    """Mask blocks of one hue in which green follows red along a line with a given slope.

    Blocks merge up a quadtree while one twelfth of the hue circle holds the fraction `dominance` of their
    pixels. The mask is the union of those that pass the tests of slope and `correlation`. The default slopes
    are the authors', for fluid in endoscopy.
    """
    hue = polar(picture.space("hsi"))[2]
    hues = quadtree.tile_histograms((hue * _HUE_BINS / FULL).astype(int) % _HUE_BINS, _HUE_BINS, tile)
    red, green, _ = channels(picture.rgb)
    moments = quadtree.tile_sums(np.dstack([red, green, red * red, green * green, red * green]), tile)
    has_one_hue = [
        (counts + np.roll(counts, 1, axis=-1)).max(axis=-1) >= dominance * counts.sum(axis=-1)
        for counts in quadtree.pyramid(hues)
    ]
    seeds = []
    for is_uniform, sums in zip(quadtree.from_below(has_one_hue), quadtree.pyramid(moments), strict=True):
        slope, fit = _regression(sums)
        seeds.append(is_uniform & (slope >= least_slope) & (slope <= most_slope) & (fit >= correlation))
    mask = quadtree.largest_blocks(seeds) > 0
    return Draft(classes=quadtree.expand(mask, tile, picture.shape))


def _regression(sums: NDArray) -> tuple[NDArray, NDArray]:
    """The slope of green on red, and their correlation."""
    red, green, red_squared, green_squared, product = channels(sums[..., 1:] / sums[..., :1])
    noise = 0.01
    red_variance, green_variance = red_squared - red**2 + noise, green_squared - green**2 + noise
    covariance = product - red * green
    return covariance / red_variance, covariance / np.sqrt(red_variance * green_variance)
