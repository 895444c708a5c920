"""Clustering by mixing lines, by cylinder sectors and by bins of hue."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.clustering import as_points, covariance, sample, squared_distances
from segmentation.blocks.derivatives import blur
from segmentation.blocks.growing import fill
from segmentation.blocks.histograms import PeakFinder, plane_maxima
from segmentation.blocks.labels import Mask
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import FULL, defined_hue, length, polar
from segmentation.blocks.splitting import cut_until_uniform, extract_clusters
from segmentation.methods.method import Contrast, Fraction, Sigma
from segmentation.methods.result import Draft

_MAX_INKS = 10
_HUE_SLICES = 19
_FISHER_SAMPLES = 4000


def mixture_line_clustering(picture: Picture, *, smoothing: Sigma = 2.0, core: Contrast = 6.0) -> Draft:
    """Treat each pixel as a mixture of two inks, and assign it to the nearer of the two.

    The inks are the ten places where the uv histogram most exceeds its local mean. A pixel within `core` of
    an ink belongs to it. An ink within twice `core` of grey is divided at the peaks of lightness, which
    separates paper from print.
    """
    luv = picture.space("luv")
    inks = plane_maxima(luv[..., 1:], smoothing)[:_MAX_INKS]
    if not len(inks):
        return Draft(classes=np.ones(picture.shape, np.int32))

    to_ink = squared_distances(as_points(luv[..., 1:]), inks)
    classes = to_ink.argmin(axis=0)
    least = np.where(to_ink.min(axis=0) <= core**2, np.float32(-np.inf), np.float32(np.inf))
    for first, second in combinations(range(len(inks)), 2):
        span = max(float(np.sum((inks[first] - inks[second]) ** 2)), 1e-6)
        lead = to_ink[first] - to_ink[second]
        along = (lead + span) / (2 * span)  # 0 at the first ink, 1 at the second
        to_line = to_ink[first] + span * ((along - along.clip(0, 1)) ** 2 - along**2)
        closer = np.flatnonzero((to_line < least) & (to_line < span))
        least[closer] = to_line[closer]
        classes[closer] = np.where(lead[closer] < 0, first, second)

    grey = length(inks).argmin()
    if length(inks)[grey] <= 2 * core:
        is_grey = classes == grey
        classes[is_grey] = len(inks) - 1 + PeakFinder(smoothing).classes(luv[..., 0].ravel()[is_grey])
    return Draft(classes=classes.reshape(picture.shape) + 1)


def cylindrical_clustering(
    picture: Picture, *, smoothing: Sigma = 1.5, saddle: Fraction = 0.7, smallest: Fraction = 0.01
) -> Draft:
    """Bound each cluster in lightness, chroma and hue, then refine it with Fisher's linear discriminant.

    The largest peak on any axis is taken first. A cluster's neighbour is the cluster that would be taken
    next, and the two are separated at the valley of their projections. The last fraction `smallest` of the
    pixels joins neighbouring regions.
    """
    colours = as_points(picture.lab)
    lightness, chroma, hue = polar(colours)
    hue = defined_hue(hue, chroma)
    finder = PeakFinder(smoothing, saddle)

    def cut(pixels: NDArray) -> Mask | None:
        return finder.best_cut(lambda peak: peak.share, [lightness[pixels], chroma[pixels]], hue[pixels])

    def extract(remaining: NDArray) -> NDArray:
        cluster = cut_until_uniform(remaining, cut)
        others = np.setdiff1d(remaining, cluster, assume_unique=True)
        if not len(others):
            return cluster
        neighbour = cut_until_uniform(others, cut)
        own, other = (colours[sample(pixels, _FISHER_SAMPLES)] for pixels in (cluster, neighbour))
        scatter = covariance(own) + covariance(other) + np.eye(3)
        axis = np.linalg.solve(scatter, own.mean(axis=0) - other.mean(axis=0)).astype(np.float32)
        both = np.concatenate([cluster, neighbour])
        projected = colours.take(both, axis=0) @ (axis / max(float(np.linalg.norm(axis)), 1e-9))
        parted = both[projected >= finder.threshold(projected)]
        return parted if len(parted) else cluster

    return Draft(classes=fill(extract_clusters(picture.shape, extract, smallest), picture.lab))


def hue_backprojection(
    picture: Picture, *, sigma: Sigma = 2.0, mingling: Fraction = 0.2, least_saturation: Contrast = 8.0
) -> Draft:
    """Divide hue into 19 bins, and group the bins whose pixels are dense in the same places.

    The bins are equal, and greys form one more. A bin's density is its mask blurred by `sigma`. Two adjacent
    bins join if the commoner one's mean density at the rarer one's pixels is at least `mingling`. Each pixel
    then takes the densest group.
    """
    _, saturation, hue = polar(picture.space("hsi"))
    slices = np.where(
        saturation >= least_saturation, (hue * _HUE_SLICES / FULL).astype(int) % _HUE_SLICES, _HUE_SLICES
    )
    masks = [slices == number for number in range(_HUE_SLICES + 1)]
    densities = [blur(mask.astype(np.float32), sigma) for mask in masks]
    groups = np.arange(len(masks))
    for number in range(_HUE_SLICES):
        rare, common = sorted((number, (number + 1) % _HUE_SLICES), key=lambda index: masks[index].sum())
        if masks[rare].any() and densities[common][masks[rare]].mean() >= mingling:
            groups[groups == groups[rare]] = groups[common]
    classes, densest = np.zeros(picture.shape, np.int32), np.zeros(picture.shape, np.float32)
    for number, group in enumerate(np.unique(groups), start=1):
        density = sum(densities[index] for index in np.flatnonzero(groups == group))
        classes[density > densest] = number
        densest = np.maximum(densest, density)
    return Draft(classes=classes)
