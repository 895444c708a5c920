"""Merging regions across edges that a shadow or a highlight explains."""

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.derivatives import blur, colour_gradient, crests, step_slope
from segmentation.blocks.edges import edge_sides, regions_between
from segmentation.blocks.graph import AREA, LENGTH, STRENGTHS, SUMS, RegionGraph
from segmentation.blocks.labels import Mask, interior
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import FROM_RGB, hue_difference, mix, polar
from segmentation.methods.method import Contrast, Sigma
from segmentation.methods.result import Draft

# The survey's words as numbers, in HSI of linear light from 0 to 100.
_BRIGHTER = 1.1
_SLIGHTLY_LESS_SATURATED = (-15.0, 5.0)
_VERY_BRIGHT, _NEARLY_GREY = 80.0, 15.0
_AVERAGE_INTENSITY, _AVERAGE_SATURATION = (10.0, 70.0), (15.0, 85.0)


def edge_classification_merge(
    picture: Picture, *, sigma: Sigma = 1.5, contrast: Contrast = 14.0, hue_change: Contrast = 3.0
) -> Draft:
    """Close Cumani's colour edges into regions, then merge across the edges of shadows and highlights.

    The two sides of each border pixel are compared in HSI. Across a shadow's edge the hue changes by at most
    `hue_change` (a full turn is 100), and the darker side is at most a little less saturated. Across a
    highlight's edge, one side is very bright and nearly grey, and the other is of average intensity and
    saturation. Two regions merge if half of their border is of these kinds.

    Departure: A highlight must be the smaller region. Otherwise a leaf would merge with white paper.
    """
    strength, angle = colour_gradient(blur(picture.rgb, sigma))
    edges = crests(strength, angle) & (strength >= contrast * step_slope(sigma))
    regions = regions_between(edges, picture.rgb)
    borders = ~interior(regions)
    votes = np.zeros((*picture.shape, 2), np.float32)
    votes[borders] = _classify(
        *edge_sides(blur(picture.linear, sigma / 2), borders, angle, 2 * sigma), hue_change
    )
    graph = RegionGraph.of(regions, mix(picture.linear, np.ones(3)), votes)
    return Draft(regions=graph.merged(_unexplained_share, 0.5))


def _classify(first: NDArray, second: NDArray, hue_change: float) -> Mask:
    """For the colours on the two sides of each edge pixel: is it a shadow's edge, and is it a highlight's?"""
    is_first_darker = (first.sum(axis=1) < second.sum(axis=1))[:, None]
    dark_intensity, dark_saturation, dark_hue = polar(
        FROM_RGB["hsi"](np.where(is_first_darker, first, second))
    )
    intensity, saturation, hue = polar(FROM_RGB["hsi"](np.where(is_first_darker, second, first)))
    is_shadow = (
        (intensity >= _BRIGHTER * dark_intensity)
        & (dark_saturation >= _NEARLY_GREY)
        & (np.abs(hue_difference(dark_hue, hue)) <= hue_change)
        & _within(dark_saturation - saturation, _SLIGHTLY_LESS_SATURATED)
    )
    is_highlight = (
        (intensity >= _VERY_BRIGHT)
        & (saturation <= _NEARLY_GREY)
        & _within(dark_intensity, _AVERAGE_INTENSITY)
        & _within(dark_saturation, _AVERAGE_SATURATION)
    )
    return np.column_stack([is_shadow, is_highlight])


def _within(values: NDArray, limits: tuple[float, float]) -> Mask:
    return (values >= limits[0]) & (values <= limits[1])


def _unexplained_share(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    small, large = (first, second) if first[AREA] < second[AREA] else (second, first)
    may_be_highlight = small[SUMS] / small[AREA] > large[SUMS] / large[AREA]
    return 1 - (border[STRENGTHS] + may_be_highlight * border[STRENGTHS + 1]) / border[LENGTH]
