"""Recursive thresholding at the best peak of several histograms."""

from bisect import bisect

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.clustering import as_points, principal_axes, sequential_clusters
from segmentation.blocks.growing import fill
from segmentation.blocks.histograms import Peak, PeakFinder, sharpness
from segmentation.blocks.labels import Mask, region_means
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import Space, channels, defined_hue, polar
from segmentation.blocks.splitting import cut_until_uniform, extract_clusters, split_regions
from segmentation.methods.method import Contrast, Fraction, Sigma
from segmentation.methods.result import Draft

_PRIORITY_SADDLES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5)


def recursive_histogram(
    picture: Picture, *, smoothing: Sigma = 2.0, saddle: Fraction = 0.5, smallest: Fraction = 0.01
) -> Draft:
    """Split regions recursively at the best histogram peak among nine features of RGB, HSI and YIQ.

    The survey does not list its seven priorities for peaks. Here they are seven depths of valley, and the
    larger peak wins a tie. Two peaks count as separate if the valley between them is lower than `saddle`
    times their height. Regions smaller than the fraction `smallest` of the image are not split.
    """
    intensity, saturation, hue = polar(as_points(picture.space("hsi")))
    hue = defined_hue(hue, saturation)
    rgb, yiq = (channels(as_points(picture.space(name))) for name in ("rgb", "yiq"))
    features = np.stack([*rgb, intensity, saturation, *yiq])

    def priority(peak: Peak) -> float:
        return peak.share - bisect(_PRIORITY_SADDLES, peak.saddle)

    def cut(pixels: NDArray) -> Mask | None:
        return PeakFinder(smoothing, saddle).best_cut(
            priority, list(features.take(pixels, axis=1)), hue[pixels]
        )

    return Draft(regions=split_regions(picture.shape, cut, smallest))


def decorrelated_histogram(
    picture: Picture,
    *,
    space: Space = "i1i2i3",
    smoothing: Sigma = 2.0,
    saddle: Fraction = 0.7,
    smallest: Fraction = 0.01,
) -> Draft:
    """Split regions recursively at the best histogram peak of three nearly uncorrelated features.

    A peak's score is its area times the depth of its valleys. The parameters are those of
    recursive-histogram.
    """
    colours = as_points(picture.space(space))

    def conspicuousness(peak: Peak) -> float:
        return peak.share * (1 - peak.saddle)

    def cut(pixels: NDArray) -> Mask | None:
        return PeakFinder(smoothing, saddle).best_cut(conspicuousness, channels(colours.take(pixels, axis=0)))

    return Draft(regions=split_regions(picture.shape, cut, smallest))


def munsell_histogram(
    picture: Picture, *, smoothing: Sigma = 1.5, saddle: Fraction = 0.7, smallest: Fraction = 0.01
) -> Draft:
    """Extract one colour after another, at the sharpest histogram peak of Munsell hue, value or chroma.

    Extraction stops when the fraction `smallest` of the pixels is left. Those join neighbouring regions.

    Departure: Munsell coordinates are interpolated from ten hues, not read from the full table. `min_area`
    replaces the 8-connected clean-up.
    """
    value, chroma, hue = polar(as_points(picture.space("munsell")))
    hue = defined_hue(hue, chroma)
    finder = PeakFinder(smoothing, saddle, moving_average=True)

    def cut(pixels: NDArray) -> Mask | None:
        return finder.best_cut(sharpness, [value[pixels], chroma[pixels]], hue[pixels])

    clusters = extract_clusters(picture.shape, lambda pixels: cut_until_uniform(pixels, cut), smallest)
    return Draft(classes=fill(clusters, picture.lab))


def principal_axis_histogram(
    picture: Picture,
    *,
    difference: Contrast = 12.0,
    smoothing: Sigma = 1.5,
    saddle: Fraction = 0.7,
    smallest: Fraction = 0.01,
) -> Draft:
    """Extract colours at histogram peaks along their principal axes in Lab, then join similar ones.

    Two clusters join if their means are within `difference` (ΔE76).
    """
    colours = as_points(picture.lab)
    finder = PeakFinder(smoothing, saddle, moving_average=True)

    def cut(pixels: NDArray) -> Mask | None:
        points = colours.take(pixels, axis=0)
        return finder.best_cut(sharpness, list(principal_axes(points)[1] @ points.T))

    clusters = extract_clusters(picture.shape, lambda pixels: cut_until_uniform(pixels, cut), smallest)
    clusters = fill(clusters, picture.lab)
    groups = sequential_clusters(region_means(clusters, picture.lab)[1:], difference)
    return Draft(classes=groups[clusters - 1] + 1)
