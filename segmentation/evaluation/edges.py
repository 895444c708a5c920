"""How well found edges follow true ones."""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from segmentation.blocks.labels import Mask

_TOLERANCE = 0.0075  # of the diagonal, as in the Berkeley benchmark
_PRATT_SCALE = 1 / 9


def figure_of_merit(found: Mask, true: Mask) -> float:
    """Abdou and Pratt's measure, summed over the found edge pixels; 1 is perfect."""
    if not (found.any() and true.any()):
        return float(found.any() == true.any())
    distance = cv2.distanceTransform((~true).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[found]
    return float(np.sum(1 / (1 + _PRATT_SCALE * distance**2)) / max(found.sum(), true.sum()))


def boundary_counts(found: Mask, truths: Sequence[Mask]) -> tuple[int, int, int, int]:
    """Count the found edge pixels that match any truth, all found ones, the matched true ones, and all true.

    Pixels are paired one to one, so a thick or doubled edge gains nothing.
    """
    tolerance = _TOLERANCE * np.hypot(*found.shape)
    reach = int(tolerance)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    distance = np.hypot(down, across)
    nearest_first = np.argsort(distance, kind="stable")[: np.count_nonzero(distance <= tolerance)]
    padded = np.pad(found, reach)
    steps = (down * padded.shape[1] + across)[nearest_first]
    partners = [_match(np.flatnonzero(np.pad(true, reach)), padded.ravel(), steps) for true in truths]
    matched = np.concatenate(partners)
    matched = matched[matched >= 0]
    return len(np.unique(matched)), int(found.sum()), len(matched), sum(map(len, partners))


@njit(cache=True, nogil=True)
def _match(true: NDArray, is_found: NDArray, steps: NDArray) -> NDArray:
    """A maximum bipartite matching: for each true pixel, the flat index of its found partner, or -1."""
    partner = np.full(len(true), -1, np.int64)
    owner = np.full(len(is_found), -1, np.int32)
    for step in steps:
        for index in range(len(true)):
            if partner[index] < 0 and is_found[true[index] + step] and owner[true[index] + step] < 0:
                partner[index], owner[true[index] + step] = true[index] + step, index

    # Search for augmenting paths. Pixels seen by a failed search can never help, so they stay marked.
    reached_from = np.full(len(is_found), -1, np.int32)
    queue = np.empty(len(true), np.int64)
    for start in range(len(true)):
        if partner[start] >= 0:
            continue
        queue[0], visited, queued, free = start, 0, 1, -1
        while visited < queued and free < 0:
            for step in steps:
                pixel = true[queue[visited]] + step
                if is_found[pixel] and reached_from[pixel] < 0:
                    reached_from[pixel] = queue[visited]
                    if owner[pixel] < 0:
                        free = pixel
                        break
                    queue[queued] = owner[pixel]
                    queued += 1
            visited += 1
        if free < 0:
            continue
        while free >= 0:
            index = reached_from[free]
            owner[free] = index
            partner[index], free = free, partner[index]
        for position in range(queued):
            reached_from[partner[queue[position]]] = -1
    return partner
