"""Label images, in which regions count from 1 and 0 means not yet assigned."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

Labels = NDArray[np.int32]
Mask = NDArray[np.bool_]

ADJACENT = ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1, :], np.s_[1:, :]))
"""Indices that pair each pixel with the one to its right, and then with the one below."""
DIAGONAL = ((np.s_[:-1, :-1], np.s_[1:, 1:]), (np.s_[:-1, 1:], np.s_[1:, :-1]))
"""The same for the two diagonal neighbours below."""


def kernel_input(values: NDArray, dtype: type) -> NDArray:
    """Contiguous, writable and of one type, so that numba compiles each kernel once."""
    return np.require(values, dtype, ("C", "W"))


def link_pixels(right: Mask, down: Mask) -> Labels:
    """The regions formed by joining pixels to their right (H, W - 1) and lower (H - 1, W) neighbours."""
    height, width = right.shape[0], down.shape[1]
    # On a grid twice as fine, the links are pixels too, and OpenCV's labelling does the rest.
    grid = np.zeros((2 * height - 1, 2 * width - 1), np.uint8)
    grid[::2, ::2] = 1
    grid[::2, 1::2] = right
    grid[1::2, ::2] = down
    return np.ascontiguousarray(cv2.connectedComponents(grid, connectivity=4)[1][::2, ::2])


def link_pairs(count: int, first: NDArray, second: NDArray) -> Labels:
    """For each of `count` items, the number of its group (from 1) once these pairs of items are joined."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1] + 1


def components(classes: NDArray) -> Labels:
    """Number the 4-connected areas of equal value, those of value 0 included."""
    return link_pixels(classes[:, 1:] == classes[:, :-1], classes[1:] == classes[:-1])


def mask_components(mask: Mask, connectivity: int = 4) -> Labels:
    return cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)[1]


def basins(height: NDArray[np.float32]) -> Labels:
    """The watershed basins of a height map. Each pixel drains to its lowest neighbour."""
    lowest = cv2.erode(height, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    floor = lowest == height
    right, down = floor[:, 1:] & floor[:, :-1], floor[1:] & floor[:-1]
    draining = ~floor
    for links, here, there in (
        (right, np.s_[:, :-1], np.s_[:, 1:]),
        (right, np.s_[:, 1:], np.s_[:, :-1]),
        (down, np.s_[:-1], np.s_[1:]),
        (down, np.s_[1:], np.s_[:-1]),
    ):
        drains = draining[here] & (height[there] == lowest[here])
        links |= drains
        draining[here] &= ~drains  # one way out only, or a ridge would join its two sides
    return link_pixels(right, down)


def boundaries(labels: NDArray) -> Mask:
    """The pixels whose right or lower neighbour has another label."""
    return edge_pixels(labels[:, 1:] != labels[:, :-1], labels[1:] != labels[:-1])


def edge_pixels(right: Mask, down: Mask) -> Mask:
    """Turn edges that lie between pixels into a mask, by marking the pixel to their left or above them."""
    return np.pad(right, ((0, 0), (0, 1))) | np.pad(down, ((0, 1), (0, 0)))


def interior(labels: NDArray) -> Mask:
    """The pixels whose eight neighbours all share their label."""
    return cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0


def areas(labels: NDArray) -> NDArray[np.int64]:
    return np.bincount(labels.ravel())


def region_sums(labels: NDArray, values: NDArray) -> NDArray[np.float64]:
    """For each label, its area and then the sum of each channel."""
    flat = kernel_input(labels.reshape(-1), np.int32)
    return _sums(flat, kernel_input(values.reshape(len(flat), -1), np.float32), int(flat.max()) + 1)


def region_means(labels: NDArray, values: NDArray) -> NDArray[np.float32]:
    sums = region_sums(labels, values)
    return (sums[:, 1:] / np.maximum(sums[:, :1], 1)).astype(np.float32)


def overlaps(first: NDArray, second: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each pair of labels that share pixels, and how many they share."""
    span = int(second.max()) + 1
    keys = (first.astype(np.int64) * span + second).ravel()
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))  # far fewer runs than pixels to sort
    pairs, which = np.unique(keys[starts], return_inverse=True)
    counts = np.bincount(which, np.diff(starts, append=len(keys)))
    return pairs // span, pairs % span, counts


def majority(labels: NDArray, classes: NDArray) -> Labels:
    """The commonest class in each region."""
    region, choice, votes = overlaps(labels, classes)
    order = np.lexsort((-votes, region))
    winners = order[np.unique(region[order], return_index=True)[1]]
    result = np.zeros(region[-1] + 1, np.int32)
    result[region[winners]] = choice[winners]
    return result


def members(labels: NDArray) -> list[NDArray[np.intp]]:
    """The flat indices of the pixels of each label in use, other than 0."""
    flat = labels.ravel()
    pixels = np.flatnonzero(flat)
    pixels = pixels[np.argsort(flat[pixels], kind="stable")]
    return np.split(pixels, np.flatnonzero(np.diff(flat[pixels])) + 1) if len(pixels) else []


def region_histograms(labels: NDArray, bins: NDArray, size: int) -> NDArray[np.int64]:
    """For each label, how many of its pixels fall in each of `size` bins."""
    count = int(labels.max()) + 1
    return np.bincount((labels * size + bins).ravel(), minlength=count * size).reshape(count, size)


def resize_labels(labels: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Resize to the nearest pixel centre."""
    if labels.shape == shape:
        return labels
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape, strict=True)
    )
    return labels.take(columns, axis=1).take(rows, axis=0)


@njit(cache=True, nogil=True)
def _sums(labels: NDArray, values: NDArray, count: int) -> NDArray:
    sums = np.zeros((count, values.shape[1] + 1))
    for pixel in range(len(labels)):
        label = labels[pixel]
        sums[label, 0] += 1
        for channel in range(values.shape[1]):
            sums[label, channel + 1] += values[pixel, channel]
    return sums
