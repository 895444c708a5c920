"""Growing regions pixel by pixel, and moving their borders."""

import heapq

import numpy as np
from numba import njit
from numpy.typing import NDArray

from segmentation.blocks.labels import Labels, kernel_input, region_means


def fill(labels: NDArray, features: NDArray) -> Labels:
    """Grow all regions at once into the unassigned pixels, those nearest a region's mean colour first."""
    filled = np.array(labels, np.int32, order="C")
    if not filled.any():
        return filled + 1
    if not filled.all():
        _fill(filled.reshape(-1), _rows(features), region_means(filled, features), filled.shape[1])
    return filled


def grow(features: NDArray, seeds: NDArray, tolerance: float, *, nearest_first: bool) -> Labels:
    """Grow one region after another from `seeds`, skipping those already taken.

    A seed is a pixel's flat index, or a row of them. A pixel joins while it is within `tolerance` of the
    region's mean so far. Pixels are tried in order of colour distance if `nearest_first`, and otherwise
    outwards from the seed.
    """
    height, width = features.shape[:2]
    starts = np.array(seeds, np.int64, order="C").reshape(len(seeds), -1)
    labels = _grow(_rows(features), starts, width, float(tolerance) ** 2, nearest_first)
    return labels.reshape(height, width)


def relax(labels: NDArray, features: NDArray, sweeps: int, smoothness: float = 0.0) -> Labels:
    """Move each border pixel to the adjacent label that costs least.

    The cost is the squared distance to the label's mean, plus `smoothness` for each of the four
    neighbours that disagrees. This is iterated conditional modes on a Potts field.
    """
    relaxed = np.array(labels, np.int32, order="C")
    for _ in range(sweeps):
        means = region_means(relaxed, features)
        if not _relax(relaxed.reshape(-1), _rows(features), means, relaxed.shape[1], float(smoothness)):
            break
    return relaxed


def relax_spread(labels: NDArray, features: NDArray, sweeps: int, limit: float) -> Labels:
    """Move each border pixel to the adjacent region for which the two regions' total spread falls most.

    A region's spread is the mean distance of its pixels from its mean, and must stay under `limit`.
    The means are updated after each sweep.
    """
    relaxed = np.array(labels, np.int32, order="C")
    for _ in range(sweeps):
        means = region_means(relaxed, features)
        if not _relax_spread(relaxed.reshape(-1), _rows(features), means, relaxed.shape[1], float(limit)):
            break
    return relaxed


def _rows(features: NDArray) -> NDArray[np.float32]:
    return kernel_input(features.reshape(-1, features.shape[-1]), np.float32)


@njit(cache=True, nogil=True)
def _neighbours(pixel: int, width: int, count: int) -> tuple[int, int, int, int]:
    """The four adjacent pixels. Outside the image, the pixel itself is given instead."""
    column = pixel % width
    return (
        pixel - 1 if column > 0 else pixel,
        pixel + 1 if column < width - 1 else pixel,
        pixel - width if pixel >= width else pixel,
        pixel + width if pixel + width < count else pixel,
    )


@njit(cache=True, nogil=True)
def _gap(features: NDArray, pixel: int, means: NDArray, label: int) -> float:
    total = 0.0
    for channel in range(features.shape[1]):
        total += (features[pixel, channel] - means[label, channel]) ** 2
    return total


@njit(cache=True, nogil=True)
def _fill(labels: NDArray, features: NDArray, means: NDArray, width: int) -> None:
    count = len(labels)
    best_gap, best_label = np.full(count, np.inf, np.float32), np.zeros(count, np.int32)
    queue = [(0.0, 0) for _ in range(0)]

    def offer(pixel: int, label: int) -> None:
        gap = _gap(features, pixel, means, label)
        if np.float32(gap) < best_gap[pixel]:
            best_gap[pixel], best_label[pixel] = gap, label
            heapq.heappush(queue, (gap, pixel))

    for pixel in range(count):
        if labels[pixel] == 0:
            for neighbour in _neighbours(pixel, width, count):
                if labels[neighbour]:
                    offer(pixel, labels[neighbour])
    while queue:
        pixel = heapq.heappop(queue)[1]
        if labels[pixel] == 0:
            labels[pixel] = best_label[pixel]
            for neighbour in _neighbours(pixel, width, count):
                if labels[neighbour] == 0:
                    offer(neighbour, labels[pixel])


@njit(cache=True, nogil=True)
def _grow(features: NDArray, seeds: NDArray, width: int, limit: float, nearest_first: bool) -> NDArray:
    count = len(features)
    labels, offered_to = np.zeros(count, np.int32), np.zeros(count, np.int32)
    mean, only = np.zeros((1, features.shape[1]), np.float32), np.int32(0)
    label = 0
    for seed in seeds:
        if labels[seed[0]]:
            continue
        label += 1
        area = 0
        queue = [(-1.0, pixel) for pixel in seed]
        while queue:
            pixel = heapq.heappop(queue)[1]
            if labels[pixel] or (area and _gap(features, pixel, mean, only) > limit):
                continue
            labels[pixel] = label
            area += 1
            for channel in range(features.shape[1]):
                mean[0, channel] += (features[pixel, channel] - mean[0, channel]) / area
            for neighbour in _neighbours(pixel, width, count):
                if labels[neighbour] == 0 and offered_to[neighbour] != label:
                    offered_to[neighbour] = label
                    turn = _gap(features, neighbour, mean, only) if nearest_first else float(area)
                    heapq.heappush(queue, (turn, neighbour))
    return labels


@njit(cache=True, nogil=True)
def _relax(labels: NDArray, features: NDArray, means: NDArray, width: int, smoothness: float) -> int:
    moved = 0
    for pixel in range(len(labels)):
        left, right, up, down = _neighbours(pixel, width, len(labels))
        own = labels[pixel]
        around = (labels[left], labels[right], labels[up], labels[down])
        if min(around) == max(around) == own:
            continue
        least = np.inf
        for label in (own, *around):
            cost = _gap(features, pixel, means, label)
            for other in around:
                cost += smoothness * (other != label)
            if cost < least:
                least, labels[pixel] = cost, label
        moved += labels[pixel] != own
    return moved


@njit(cache=True, nogil=True)
def _relax_spread(labels: NDArray, features: NDArray, means: NDArray, width: int, limit: float) -> int:
    area, total = np.zeros(len(means)), np.zeros(len(means))
    for pixel in range(len(labels)):
        area[labels[pixel]] += 1
        total[labels[pixel]] += np.sqrt(_gap(features, pixel, means, labels[pixel]))
    moved = 0
    for pixel in range(len(labels)):
        own = best = labels[pixel]
        own_distance = np.sqrt(_gap(features, pixel, means, own))
        leaving = (total[own] - own_distance) / max(area[own] - 1, 1) - total[own] / area[own]
        least = best_distance = 0.0
        for neighbour in _neighbours(pixel, width, len(labels)):
            other = labels[neighbour]
            if other == own:
                continue
            distance = np.sqrt(_gap(features, pixel, means, other))
            spread = (total[other] + distance) / (area[other] + 1)
            change = leaving + spread - total[other] / area[other]
            if change < least and spread < limit:
                least, best, best_distance = change, other, distance
        if best != own:
            labels[pixel] = best
            area[own], total[own] = area[own] - 1, total[own] - own_distance
            area[best], total[best] = area[best] + 1, total[best] + best_distance
            moved += 1
    return moved
