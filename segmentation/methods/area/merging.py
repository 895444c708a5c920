"""Methods that end by merging adjacent regions, the most alike first."""

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks import quadtree
from segmentation.blocks.clustering import as_points
from segmentation.blocks.graph import AREA, LENGTH, PERIMETER, SUMS, RegionGraph, absorb_small, contrast_cost
from segmentation.blocks.histograms import Peak, PeakFinder
from segmentation.blocks.labels import ADJACENT, Mask, link_pixels
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import Space, channels, defined_hue, length, polar
from segmentation.blocks.splitting import split_regions
from segmentation.methods.method import Contrast, Fraction, Pixels, Sigma, Weight
from segmentation.methods.result import Draft

_SPECK_SHARE = 0.0005
_ROUNDING = 0.01  # a smaller variance is the rounding error of a flat region


def recursive_spanning_tree(
    picture: Picture, *, space: Space = "lab", distance: Contrast = 12.0, false_contour: Weight = 1.0
) -> Draft:
    """Starting from single pixels, merge the two adjacent regions nearest in mean colour, up to `distance`.

    False contours, such as those on a smooth ramp, are then removed: borders whose mean step in colour is
    under `false_contour`.
    """
    colours = picture.space(space)
    right, down = (length(colours[here] - colours[there]) == 0 for here, there in ADJACENT)
    regions = RegionGraph.of(link_pixels(right, down), colours).merged(_mean_distance, distance, slack=0.02)
    contours = RegionGraph.of(regions, colours, colours, steps=True)
    return Draft(regions=contours.merged(contrast_cost, false_contour, slack=0.2))


def _mean_distance(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    total = 0.0
    for column in range(SUMS, len(first)):
        total += (first[column] / first[AREA] - second[column] / second[AREA]) ** 2
    return np.sqrt(total)


def histogram_fisher_merge(
    picture: Picture, *, smoothing: Sigma = 2.0, smallest: Fraction = 0.01, fisher: Weight = 4.0
) -> Draft:
    """Split at the sharpest peaks of L, u, v, chroma and hue, then merge by Fisher distance and adjacency.

    Regions merge if their Fisher distance is under `fisher`. The default is the survey's, and leaves few
    regions in a photograph; try 2.

    Departure: An adjacency factor under 0.5 counts as 0.5. The survey forbids such merges, but then an
    enclosed region could never merge.
    """
    luv = picture.space("luv")
    _, chroma, hue = polar(as_points(luv))
    features, hue = np.stack([*channels(as_points(luv)), chroma]), defined_hue(hue, chroma)

    def cut(pixels: NDArray) -> Mask | None:
        linear = list(features.take(pixels, axis=1))
        return PeakFinder(smoothing).best_cut(_peak_score, linear, hue[pixels], to_half_height=True)

    regions = absorb_small(split_regions(picture.shape, cut, smallest), luv, _SPECK_SHARE * picture.area)
    graph = RegionGraph.of(regions, np.dstack([luv, luv * luv]))
    return Draft(regions=graph.merged(_fisher_dissimilarity, fisher, [fisher]))


def _peak_score(peak: Peak) -> float:
    return peak.upper_share * peak.histogram_width / peak.width


def _fisher_dissimilarity(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    distance = 0.0
    for column in range(SUMS, SUMS + 3):
        one, other = first[column] / first[AREA], second[column] / second[AREA]
        scatter = first[column + 3] - one * first[column] + second[column + 3] - other * second[column]
        variance = scatter / (first[AREA] + second[AREA])
        distance = max(distance, abs(one - other) / (np.sqrt(variance) if variance > _ROUNDING else 1.0))
    adjacency = min(first[PERIMETER], second[PERIMETER]) / (4 * border[LENGTH])
    return distance * max(adjacency, 0.5) if distance < settings[0] and adjacency <= 2 else np.inf


def variance_split_merge(
    picture: Picture, *, space: Space = "rgb", split: Contrast = 6.0, merge: Contrast = 12.0, tile: Pixels = 2
) -> Draft:
    """Split blocks whose colours vary, then merge neighbours whose union varies little.

    `split` and `merge` are limits on the RMS distance from the mean colour. The most uniform union is merged
    first. A large region can absorb a small one of any colour, since that hardly changes its variance.

    Departure: The smallest blocks are 2 pixels wide. `tile=1` gives the survey's.
    """
    colours = picture.space(space)
    blocks = quadtree.block_labels(quadtree.uniform_blocks(colours, tile, split), tile, picture.shape)
    graph = RegionGraph.of(blocks, quadtree.with_squares(colours))
    return Draft(regions=graph.merged(_union_variance, merge**2, slack=0.3))


def _union_variance(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    area = first[AREA] + second[AREA]
    variance = (first[-1] + second[-1]) / area
    for column in range(SUMS, len(first) - 1):
        variance -= ((first[column] + second[column]) / area) ** 2
    return variance
