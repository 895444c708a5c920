"""Outlining leaves as in section 3.1 of Huang's thesis, "An Automatic Recognition System of Leaves".

The method expects dark leaves on white paper. It counts shadows as leaf, and fills small holes.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Encoding, Image, Region, full_scale

Mask = NDArray[np.bool_]

# The text leaves open whether the last window is 15 or 31 pixels wide.
_WINDOWS = (7, 15, 31)
_AROUND = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
_DUST = 0.02  # as a fraction of the largest object's area
_NEVER_DUST = 0.001  # as a fraction of the image's area
_SCANNER_EDGE = 0.02  # as a fraction of the image's width or height


def thesis_leaves(image: Image) -> list[Region]:
    """The dark objects in an image, largest first.

    The thesis has one leaf in each picture. Here every object is kept, whether or not it is a leaf,
    except dust and the dark strip along a scanner's edge. An image of one grey level has no objects.
    """
    grey = _grey(image)
    if grey.min() == grey.max():
        return []
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    objects = _large_objects(fill_small_holes(fill_thin_gaps(dark.view(bool))))
    return [Region(each.top, each.left, each.mask | outline(each.mask)) for each in objects]


def _grey(image: Image) -> NDArray[np.uint8]:
    weights = [2.55, 0, 0] if image.encoding is Encoding.LAB else [1 / 3] * 3
    grey = cv2.transform(image.pixels, np.array([weights]))
    return cv2.convertScaleAbs(grey, alpha=1 if image.encoding is Encoding.LAB else 255 / full_scale(grey))


def _large_objects(mask: Mask) -> Iterator[Region]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    corner, size, area = stats[:, :2], stats[:, 2:4], stats[:, cv2.CC_STAT_AREA]
    frame = np.array(mask.shape[::-1])
    is_strip = (np.minimum(corner + size, frame - corner) <= _SCANNER_EDGE * frame).any(axis=1)
    area[0] = area[is_strip] = 0
    smallest = max(1, min(_DUST * area.max(), _NEVER_DUST * mask.size))
    for label in np.argsort(-area, kind="stable")[: np.sum(area >= smallest)]:
        left, top, width, height = stats[label, :4].tolist()
        yield Region(top, left, labels[top : top + height, left : left + width] == label)


def _dilate(mask: Mask, side: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def fill_thin_gaps(mask: Mask) -> Mask:
    """Noise removal, step 1: fill each pixel that has leaf on two opposite sides, until none is left."""
    framed = np.pad(mask, 2)
    flat, stride = framed.ravel(), framed.shape[1]
    candidates = np.flatnonzero(_dilate(framed, 3) & ~framed)
    while len(candidates):
        across = flat[candidates - 1] & flat[candidates + 1]
        gaps = candidates[across | (flat[candidates - stride] & flat[candidates + stride])]
        flat[gaps] = True
        candidates = np.unique(gaps[:, None] + (-1, 1, -stride, stride))
        candidates = candidates[~flat[candidates]]
    return framed[2:-2, 2:-2].copy()


def fill_small_holes(mask: Mask) -> Mask:
    """Noise removal, step 2: fill each window around a background pixel if its whole border is leaf."""
    for side in _WINDOWS:
        border = np.pad(np.zeros((side - 2, side - 2), np.uint8), 1, constant_values=1)
        enclosed = cv2.erode(mask.view(np.uint8), border, borderValue=0).view(bool) & ~mask
        mask = mask | _dilate(enclosed, side)
    return mask


def outline(mask: Mask) -> Mask:
    """The mask's Sobel edges, thinned to a line along its outermost pixels.

    Sobel marks one pixel on each side of the boundary, and the thesis does not say which survives thinning.
    The outer one is removed first, because keeping it would enlarge the leaf.
    """
    framed = np.pad(mask, 3)
    across, down = cv2.spatialGradient(framed.view(np.uint8))
    edges = (across != 0) | (down != 0)
    _thin(edges, removable=edges & ~framed)
    _thin(edges, removable=edges)
    return edges[3:-3, 3:-3]


def _thin(edges: Mask, removable: Mask) -> None:
    """Hilditch's thinning, in place: remove pixels that neither end a line nor connect others.

    Pixels are taken in four interleaved sets, so that two neighbours are never removed at once.
    """
    flat, stride = edges.ravel(), edges.shape[1]
    points = np.flatnonzero(removable)
    turn = 2 * (points // stride % 2) + points % stride % 2
    changed = True
    while changed:
        changed = False
        for which in range(4):
            chosen = points[(turn == which) & flat[points]]
            around = flat[chosen[:, None] + _AROUND @ (stride, 1)]
            neighbours, runs = around.sum(axis=1), (~around & np.roll(around, -1, axis=1)).sum(axis=1)
            spare = chosen[(neighbours >= 2) & (neighbours <= 6) & (runs == 1)]
            flat[spare] = False
            changed |= len(spare) > 0
