"""Two ways to apply a rule that cuts a set of pixels in two, until no set can be cut."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.labels import Labels, Mask, areas, components, members

Cut = Callable[[NDArray[np.intp]], Mask | None]
"""Given flat indices of pixels, returns a mask of those to split off, or None if they are uniform."""

_DEEPEST = 12
_MAX_CLUSTERS = 40


def split_regions(shape: tuple[int, int], cut: Cut, smallest: float) -> Labels:
    """Cut each connected region, then its connected parts, down to the fraction `smallest` of the image."""
    labels, is_open = np.ones(shape, np.int32), np.ones(shape, bool)
    for _ in range(_DEEPEST):
        is_open &= (areas(labels) > smallest * labels.size)[labels]
        side = np.zeros(labels.size, np.int32)
        for pixels in members(labels * is_open):
            inside = cut(pixels)
            if inside is None:
                is_open.flat[pixels] = False
            else:
                side[pixels] = inside
        if not side.any():
            break
        labels = components(2 * labels + side.reshape(shape))
    return labels


def cut_until_uniform(pixels: NDArray[np.intp], cut: Cut) -> NDArray[np.intp]:
    """Keep the chosen side of each cut until what is left is uniform."""
    while (inside := cut(pixels)) is not None:
        pixels = pixels[inside]
    return pixels


def extract_clusters(
    shape: tuple[int, int], extract: Callable[[NDArray], NDArray], smallest: float
) -> Labels:
    """Extract one cluster after another, until only the fraction `smallest` of the pixels is left."""
    classes = np.zeros(shape[0] * shape[1], np.int32)
    for number in range(1, _MAX_CLUSTERS + 1):
        remaining = np.flatnonzero(classes == 0)
        if number > 1 and len(remaining) <= smallest * classes.size:
            break
        classes[extract(remaining)] = number
    return classes.reshape(shape)
