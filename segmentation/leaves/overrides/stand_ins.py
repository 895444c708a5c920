"""Fallbacks for a picture that is known to show a leaf, such as a library's, when no leaf is found in it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from imaging import Image, Region, ToLab

DOUBTFUL = "doubtful"

_SMALLEST_DOUBTFUL_SHARE = 0.01
_SAMPLE_SIDE = 48
# A "leaf" that covers more than this fraction of the picture's edge is really background.
_MAX_OF_FRAME = 0.25
# On a plain background, such as a scanner's lid, L* varies by less than this.
_PLAIN_RANGE = 7.0
# In a silhouette, this share of the pixels lies within this much L* of black or white.
_TWO_TONE_SHARE, _TONE_TOLERANCE = 0.9, 15.0
_SHORTEST_SILHOUETTE_SHARE = 0.25
_MAX_SILHOUETTE_PIXELS = 2**24


def stand_in_for_leaf(
    image: Image, to_lab: ToLab, set_aside: Sequence[tuple[Region, str]]
) -> tuple[Region, ...]:
    """The best guess at the leaf, flagged as doubtful, or nothing."""
    return _silhouette(image, to_lab) or _likeliest_object(image, set_aside)


def has_plain_background(image: Image, to_lab: ToLab, leaves: Sequence[Region]) -> bool:
    step = max(image.height, image.width) // _SAMPLE_SIDE + 1
    lightness = to_lab(np.ascontiguousarray(image.pixels[::step, ::step]))[..., 0]
    covered = np.zeros(lightness.shape, np.uint8)
    for leaf in leaves:
        sampled = leaf.mask[-leaf.top % step :: step, -leaf.left % step :: step]
        top, left = -(-leaf.top // step), -(-leaf.left // step)
        covered[top : top + sampled.shape[0], left : left + sampled.shape[1]] |= sampled
    if np.concatenate([covered[0], covered[-1], covered[:, 0], covered[:, -1]]).mean() > _MAX_OF_FRAME:
        return False
    background = lightness[cv2.dilate(covered, None) == 0]
    return background.size > 0 and np.ptp(np.quantile(background, [0.05, 0.95])) < _PLAIN_RANGE


def _silhouette(image: Image, to_lab: ToLab) -> tuple[Region, ...]:
    """The largest shape in a black and white picture. The finder can mistake a needle for a ruler."""
    if image.height * image.width > _MAX_SILHOUETTE_PIXELS:
        return ()
    lightness = to_lab(image.pixels)[..., 0]
    if np.mean(np.minimum(lightness, 100 - lightness) < _TONE_TOLERANCE) < _TWO_TONE_SHARE:
        return ()
    is_white = lightness > 50
    # A leaf cropped tightly may hold most of the frame, but at most two opposite corners.
    corners = is_white[[0, 0, -1, -1], [0, -1, -1, 0]]
    is_even = corners.sum() == 2
    if is_even and corners[0] != corners[2]:
        return ()  # a band along one side is a scanner's edge
    is_on_white = (is_white if is_even else corners).mean() > 0.5
    count, labels, statistics, _ = cv2.connectedComponentsWithStats((is_white != is_on_white).view(np.uint8))
    if count == 1:
        return ()
    largest = Region.from_mask(labels == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax(), flags=(DOUBTFUL,))
    return (largest,) if max(largest.mask.shape) >= _SHORTEST_SILHOUETTE_SHARE * max(labels.shape) else ()


def _likeliest_object(image: Image, set_aside: Sequence[tuple[Region, str]]) -> tuple[Region, ...]:
    """The largest object that was set aside, unless it is a speck or reaches right across the picture."""
    height, width = image.height, image.width
    objects = [
        region
        for region, _ in set_aside
        if region.area_px >= _SMALLEST_DOUBTFUL_SHARE * height * width
        and region.mask.shape[0] < height
        and region.mask.shape[1] < width
    ]
    largest = sorted(objects, key=lambda region: region.area_px)[-1:]
    return tuple(replace(region, flags=(DOUBTFUL,)) for region in largest)
