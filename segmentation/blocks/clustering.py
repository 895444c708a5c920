"""Axes, prototypes and fuzzy clusters for sets of colours, which are (N, channels) arrays."""

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.histograms import scale_space_classes
from segmentation.blocks.labels import Labels, areas, region_means
from segmentation.blocks.spaces import channels, length

_CHUNK = 1 << 14
_FUZZY_SAMPLES = 2400
_FUZZY_ROUNDS = 60
_FUZZY_SETTLED = 0.02
_SAME_CENTRE = 0.075


def as_points(colours: NDArray) -> NDArray:
    return colours.reshape(-1, colours.shape[-1])


def sample(points: NDArray, most: int) -> NDArray:
    """At most `most` rows, chosen at random with a fixed seed."""
    if len(points) <= most:
        return points
    return points[np.random.default_rng(0).choice(len(points), most, replace=False)]


def principal_axes(points: NDArray) -> tuple[NDArray, NDArray]:
    """The variances and the axes (as rows), largest first."""
    variances, axes = np.linalg.eigh(covariance(points))
    return variances[::-1], axes.T[::-1].astype(np.float32)


def covariance(points: NDArray) -> NDArray:
    return np.cov(points[:: len(points) // _CHUNK | 1], rowvar=False, bias=True)


def squared_distances(points: NDArray, centres: NDArray) -> NDArray:
    """A (centres, points) array of squared distances."""
    total = np.zeros((len(centres), len(points)), np.float32)
    for values, positions in zip(channels(points), centres.T.astype(np.float32), strict=True):
        gaps = values - positions[:, None]
        total += np.square(gaps, out=gaps)
    return total


def nearest(points: NDArray, centres: NDArray) -> NDArray[np.intp]:
    """The index of the centre nearest each point. Points may be an image."""
    flat, centres = as_points(points), centres.astype(np.float32)
    halves = (centres * centres).sum(axis=1) / 2
    chunks = [flat[start : start + _CHUNK] for start in range(0, len(flat), _CHUNK)]
    return np.concatenate([(halves - chunk @ centres.T).argmin(axis=1) for chunk in chunks]).reshape(
        points.shape[:-1]
    )


def sequential_clusters(points: NDArray, threshold: float) -> NDArray[np.intp]:
    """Each point in turn joins the nearest cluster, or starts one if none is within `threshold`."""
    leaders = [0]
    clusters = np.zeros(len(points), np.intp)
    for index, point in enumerate(points):
        distances = length(points[leaders] - point)
        if distances.min() > threshold:
            clusters[index] = len(leaders)
            leaders.append(index)
        else:
            clusters[index] = distances.argmin()
    return clusters


def memberships(points: NDArray, centres: NDArray) -> NDArray:
    """Fuzzy memberships with the exponent m = 2, one row for each centre."""
    closeness = 1 / (squared_distances(points, centres) + 1e-6)
    return closeness / closeness.sum(axis=0)


def fuzzy_centres(points: NDArray, count: int) -> NDArray:
    """Bezdek's fuzzy c-means on 2400 of the points, started from points spread as in k-means++."""
    points = sample(points, _FUZZY_SAMPLES)
    random = np.random.default_rng(0)
    centres = points[:1]
    for _ in range(count - 1):
        gaps = squared_distances(points, centres).min(axis=0).astype(np.float64)
        if gaps.any():
            centres = np.vstack([centres, points[random.choice(len(points), p=gaps / gaps.sum())]])
    for _ in range(_FUZZY_ROUNDS):
        weights = memberships(points, centres) ** 2
        previous, centres = centres, weights @ points / weights.sum(axis=1, keepdims=True)
        if np.abs(centres - previous).max() < _FUZZY_SETTLED:
            break
    return centres


def first_alike(centres: NDArray) -> NDArray[np.intp]:
    """For each centre, the index of the first one that is within 7.5 % of it in every feature."""
    size = (np.abs(centres[:, None]) + np.abs(centres)) / 2
    return np.all(np.abs(centres[:, None] - centres) <= _SAME_CENTRE * size, axis=-1).argmax(axis=1)


def distinct_centres(points: NDArray, count: int) -> NDArray:
    """Fuzzy c-means centres, without near-duplicates."""
    centres = fuzzy_centres(points, count)
    return centres[np.unique(first_alike(centres))]


def scale_space_boxes(colours: NDArray, least_share: float) -> tuple[Labels, NDArray]:
    """Classify pixels by boxes in colour space. Return each pixel's box (0 if none), and the boxes' centres.

    A box spans one histogram peak on each axis. It must hold at least `least_share` of the pixels.
    """
    boxes, is_boxed = np.zeros(colours.shape[:2], np.int32), np.ones(colours.shape[:2], bool)
    for channel in channels(colours):
        peaks = scale_space_classes(channel)
        boxes = boxes * (peaks.max() + 1) + peaks
        is_boxed &= peaks > 0
    boxes *= is_boxed
    is_valid = areas(boxes) >= max(least_share * boxes.size, 1)
    is_valid[0] = False
    classes = (
        (np.cumsum(is_valid, dtype=np.int32) * is_valid)[boxes] if is_valid.any() else np.ones_like(boxes)
    )
    return classes, region_means(classes, colours)[1:]
