"""Regions made by linking adjacent pixels that pass a test."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.graph import RegionGraph, contrast_cost
from segmentation.blocks.labels import (
    ADJACENT,
    DIAGONAL,
    Mask,
    components,
    link_pairs,
    link_pixels,
    region_means,
)
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import FULL, channels, cylinder, max_norm, polar, squared_length, to_bytes
from segmentation.methods.method import Contrast
from segmentation.methods.result import Draft

_WINDOW = np.mgrid[-2:3, -2:3].reshape(2, -1).T
# The two samples of ten lie either side of the window's middle row, column or diagonal.
_SIDES = np.sign(_WINDOW @ np.array([[1, 0, 1, 1], [0, 1, 1, -1]])).T
_STRIP_ROWS = 64
_HEXAGON = np.array([[0, 1, 1], [1, 1, 1], [1, 1, 0]]) / 7
_SYMMETRIC_PAIRS = ((0, 0), (0, 1), (0, 2), (1, 0))


def kolmogorov_smirnov_growing(
    picture: Picture, *, statistic: Annotated[int, 0, 10] = 5, difference: Contrast = 4.7
) -> Draft:
    """Link pixels whose surroundings pass a Kolmogorov-Smirnov test of homogeneity.

    The 5 × 5 window is halved along its middle row, middle column and two diagonals. If the `statistic` is
    within its limit for all four in every channel, the pixel links to its right and lower neighbours. Other
    pixels link if they are within `difference`; the default is the authors' 12 levels of 255.
    """
    levels = to_bytes(picture.rgb)
    padded = np.pad(levels, ((2, 2), (2, 2), (0, 0)), mode="edge")
    strips = [padded[top : top + _STRIP_ROWS + 4] for top in range(0, len(levels), _STRIP_ROWS)]
    is_homogeneous = max_norm(np.vstack([_largest_statistic(strip) for strip in strips])) <= statistic
    right, down = (
        is_homogeneous[here] | (max_norm(picture.rgb[here] - picture.rgb[there]) < difference)
        for here, there in ADJACENT
    )
    return Draft(regions=link_pixels(right, down))


def _largest_statistic(padded: NDArray) -> NDArray:
    height, width = padded.shape[0] - 4, padded.shape[1] - 4
    window = np.array(
        [padded[2 + down : 2 + down + height, 2 + across : 2 + across + width] for down, across in _WINDOW]
    )
    largest = np.zeros(window.shape[1:], np.int8)
    for level in window:
        is_below = (window <= level).view(np.int8)
        for sides in _SIDES:
            one, other = (is_below[sides == side].sum(axis=0, dtype=np.int8) for side in (1, -1))
            np.maximum(largest, np.abs(one - other), out=largest)
    return largest


def hexagonal_linking(picture: Picture, *, tolerance: Contrast = 9.0) -> Draft:
    """Link similar regions within ever larger hexagonal cells, and undo links that chain unlike colours.

    The lattice is the pixel grid with one diagonal. Two regions link if their means agree, and so do two
    touching pixels. Colours agree within `tolerance` in the chroma plane of HSV and 1.5 times that in value.
    The tolerance starts at half and grows with the level. A part that is unlike the region it joined is cut
    off again.
    """
    value, saturation, hue = polar(picture.space("hsv"))
    colours = cv2.filter2D(
        cylinder(value, saturation * value / FULL, hue), -1, _HEXAGON, borderType=cv2.BORDER_REPLICATE
    )
    planes = np.array(channels(colours))
    chains = [_agree(planes[:, *here], planes[:, *there], tolerance / 2) for here, there in ADJACENT]
    labels, means = np.arange(1, picture.area + 1, dtype=np.int32).reshape(picture.shape), planes
    levels = max(picture.shape).bit_length()
    for level in range(1, levels + 1):
        limit = tolerance * (1 + level / levels) / 2
        islands = _islands(picture.shape, 2**level + 1) if level < levels else np.zeros(picture.shape)
        right, down = (
            (labels[here] == labels[there])
            | chain & (islands[here] == islands[there]) & _agree(means[:, *here], means[:, *there], limit)
            for chain, (here, there) in zip(chains, ADJACENT, strict=True)
        )
        linked = link_pixels(right, down)
        fits = _agree(means, region_means(linked, colours).T.take(linked, axis=1), limit)
        labels = components(np.where(fits, linked, -labels))
        means = region_means(labels, colours).T.take(labels, axis=1)
    return Draft(regions=labels)


def _agree(first: NDArray, second: NDArray, tolerance: float) -> Mask:
    value, across, up = first - second
    return (np.abs(value) <= 1.5 * tolerance) & (across * across + up * up <= tolerance**2)


def _islands(shape: tuple[int, int], spacing: int) -> NDArray:
    """Cells laid like bricks, so that each touches six others."""
    rows = np.arange(shape[0], dtype=np.int32)[:, None] // spacing
    return rows * shape[1] + (np.arange(shape[1], dtype=np.int32) + rows % 2 * (spacing // 2)) // spacing


def hierarchical_components(
    picture: Picture, *, difference: Contrast = 2.0, contrast: Contrast = 8.0, ridge: Contrast = 10.0
) -> Draft:
    """Apply the symmetric nearest neighbour filter, link similar pixels, then merge across faint borders.

    The filter keeps thin lines that stand out by `ridge`. Pixels link to their eight neighbours if within
    `difference` in the maximum norm. Borders are then removed, faintest first, up to a mean `contrast` in the
    channel where it is greatest.
    """
    colours = _symmetric_neighbour_filter(picture.rgb, ridge)
    right, down = (max_norm(colours[here] - colours[there]) < difference for here, there in ADJACENT)
    pieces = link_pixels(right, down)
    diagonal_links = [
        np.stack([pieces[here], pieces[there]])[:, max_norm(colours[here] - colours[there]) < difference]
        for here, there in DIAGONAL
    ]
    regions = link_pairs(pieces.max() + 1, *np.hstack(diagonal_links))[pieces]
    graph = RegionGraph.of(regions, colours, colours, steps=True)
    return Draft(regions=graph.merged(contrast_cost, contrast, slack=0.2))


def _symmetric_neighbour_filter(colours: NDArray, ridge: float) -> NDArray:
    height, width = colours.shape[:2]
    padded = np.pad(colours, ((1, 1), (1, 1), (0, 0)), mode="edge")
    total = np.zeros_like(colours)
    for top, left in _SYMMETRIC_PAIRS:
        first = padded[top : top + height, left : left + width] - colours
        second = padded[2 - top : 2 - top + height, 2 - left : 2 - left + width] - colours
        first_gap, second_gap = squared_length(first), squared_length(second)
        is_ridge = np.minimum(first_gap, second_gap) > np.maximum(ridge**2, squared_length(first - second))
        total += np.where((first_gap <= second_gap)[..., None], first, second) * ~is_ridge[..., None]
    return colours + total / (2 * len(_SYMMETRIC_PAIRS))
