"""A user's corrections to a sheet's label image, and matching its leaves before and after a correction.

Points are (x, y) in pixels, with the corner of the image at (0, 0).
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import InputError, Region

Labels = NDArray[np.uint16]
Points = Sequence[tuple[float, float]]

_CUT_RADIUS = 1.5
_SMALLEST_PIECE = 0.01
"""As a fraction of the leaf. A smaller piece, such as the tip of a tooth, joins the piece beside it."""


def remove_leaf(labels: Labels, leaf: int) -> Labels:
    return np.where(_pixels_of(labels, leaf), np.uint16(0), labels)


def join_leaves(labels: Labels, leaves: Sequence[int]) -> Labels:
    joined = labels.copy()
    for leaf in leaves:
        joined[_pixels_of(labels, leaf)] = min(leaves)
    return joined


def split_leaf(labels: Labels, points: Points) -> Labels:
    """Split the leaf that a line crosses most. Pixels under the line go to the nearest piece."""
    cut = _stroke(labels, points, _CUT_RADIUS)
    crossed = np.bincount(labels[cut], minlength=2)[1:]
    if not crossed.any():
        raise InputError("That line crosses no leaf. Draw it right across the leaf to be split.")
    leaf = Region.from_mask(labels == crossed.argmax() + 1)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((leaf.mask & ~cut[leaf.box]).view(np.uint8))
    large = np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _SMALLEST_PIECE * leaf.area_px) + 1
    if len(large) < 2:
        raise InputError(
            "That line does not split the leaf. Draw it from one side right across to the other."
        )
    distances = [cv2.distanceTransform((pieces != piece).view(np.uint8), cv2.DIST_L2, 3) for piece in large]
    nearest = np.argmin(distances, axis=0)
    split = labels.copy()
    np.copyto(split[leaf.box], nearest + int(labels.max()), where=leaf.mask & (nearest > 0), casting="unsafe")
    return split


def paint_leaf(labels: Labels, points: Points, radius: float, leaf: int | None = None) -> Labels:
    """Add a stroke to a leaf, or make a new leaf of it."""
    if leaf is not None:
        _pixels_of(labels, leaf)
    return np.where(_stroke(labels, points, radius), np.uint16(leaf or labels.max() + 1), labels)


def erase(labels: Labels, points: Points, radius: float) -> Labels:
    return np.where(_stroke(labels, points, radius), np.uint16(0), labels)


def match_leaves(earlier: Labels, regions: Sequence[Region], shape: tuple[int, int]) -> list[int | None]:
    """For each region of an image of this shape, the earlier label of the same physical leaf.

    After a split, the larger piece keeps the label. After a join, the leaf gets the label of its larger part.
    """
    if earlier.shape != shape:
        earlier = cv2.resize(earlier, shape[::-1], interpolation=cv2.INTER_NEAREST)
    overlaps = []
    for index, region in enumerate(regions):
        counts = np.bincount(earlier[region.box][region.mask], minlength=2)[1:]
        overlaps.append((counts.max(), int(counts.argmax()) + 1, index))
    best_region = {label: index for overlap, label, index in sorted(overlaps) if overlap}
    labels = {index: label for label, index in best_region.items()}
    return [labels.get(index) for index in range(len(regions))]


def _pixels_of(labels: Labels, leaf: int) -> NDArray[np.bool_]:
    pixels = labels == leaf
    if not (leaf and pixels.any()):
        raise InputError(f"This sheet has no leaf {leaf}.")
    return pixels


def _stroke(labels: Labels, points: Points, radius: float) -> NDArray[np.bool_]:
    canvas = np.zeros(labels.shape, np.uint8)
    line = np.floor([points[0], *points]).astype(np.int32)
    return cv2.polylines(canvas, [line], False, 1, max(1, round(2 * radius))).view(np.bool_)
