"""The error in a mask's area, measured on profiles: short rows of pixels that cross its outline.

A threshold counts only whole pixels, and compares them with colours some way off. A profile gives the share
of each pixel that the leaf covers. It uses the colours at its own ends, which shadows and veins affect less.
"""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, Region
from segmentation.leaves.masks import Mask
from segmentation.leaves.outline.mixing import Mixtures, Values, mixable

_MIN_PROFILES = 100
_PRECISION = 1 / 750  # of the area
_DEEPEST = 6  # pixels to either side
_STEPS = np.arange(1, 2 * _DEEPEST)
_PURE_AT = 1.25  # widths of the blur from an edge
_FAINTEST_EDGE = 0.06  # of full scale, over the three channels
_NOISE = 0.2  # of the step across an edge


class _Profiles(NamedTuple):
    """Each runs along a row or a column, whichever crosses the outline more squarely."""

    last_inside: NDArray[np.intp]
    outward: NDArray[np.intp]
    """These two index the image's pixels as one list."""
    room: NDArray[np.intp]
    """(profiles, 2): how many pixels deep it may go inside and outside. A narrow part's middle is purest."""
    length: NDArray[np.intp]
    """How much of the outline it stands for."""


def missing_areas(image: Image, regions: Sequence[Region]) -> list[int]:
    """In pixels, for regions that have a margin round their masks."""
    parts = [_profiles(region, image.width) for region in regions]
    profiles = _Profiles(*(np.concatenate(part) for part in zip(*parts, strict=True)))
    owners = np.repeat(np.arange(len(parts)), [len(part.length) for part in parts])
    areas = np.bincount(owners, _offsets(image, profiles) * profiles.length, len(regions))
    return [round(area) for area in areas]


def _profiles(region: Region, image_width: int) -> _Profiles:
    contours, _ = cv2.findContours(region.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    points = np.concatenate(contours)[:, 0]
    # Reading only every nth profile gives an error of about sqrt(n × the outline's length).
    affordable = (_PRECISION * region.area_px) ** 2 / len(points)
    stride = max(1, int(min(affordable, len(points) / _MIN_PROFILES)))
    at = np.arange(0, len(points), stride)
    dx, dy = (points.take(at + 2, axis=0, mode="wrap") - points.take(at - 2, axis=0, mode="wrap")).T
    is_steep = np.abs(dy) > np.abs(dx)
    right, down = -np.sign(dy) * is_steep, np.sign(dx) * ~is_steep
    x, y = points[at].T.astype(np.intp)

    height, width = region.mask.shape
    start, steps = (y * width + x)[:, None], (down * width + right)[:, None] * _STEPS
    thickness = 1 + _run(region.mask.take(start - steps, mode="clip"))
    gap = _run(~region.mask.take(start + steps, mode="clip"))
    to_frame = np.where(is_steep, np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    room = np.minimum((np.column_stack([thickness, gap]) + 1) // 2, to_frame[:, None])
    # A profile needs a pixel that may be mixed and a pure one beyond it, on both sides.
    usable = (room[:, 0] > 1) & (room[:, 1] > 1)
    last_inside, outward = (region.top + y) * image_width + region.left + x, down * image_width + right
    return _Profiles(last_inside[usable], outward[usable], room[usable], np.full(usable.sum(), stride))


def _run(rows: Mask) -> NDArray[np.intp]:
    """How many of each row's values are true before the first that is not."""
    return np.column_stack([rows, np.zeros(len(rows), bool)]).argmin(axis=1)


def _offsets(image: Image, profiles: _Profiles) -> NDArray:
    """How far outside the mask the edge lies along each profile."""
    pixels = image.pixels.reshape(-1, 3)

    def values_at(steps: NDArray[np.intp] | int, which: NDArray[np.intp] | slice = slice(None)) -> Values:
        """Step 0 is the last pixel of the mask."""
        places = profiles.last_inside[which] + steps * profiles.outward[which]
        return mixable(image, pixels.take(places, axis=0))

    inner, outer = profiles.room.T
    depth = _depth_of_blur(values_at(0) - values_at(1), values_at(1 - inner) - values_at(outer))
    inner, outer = np.minimum(profiles.room, depth).T
    inside, outside = values_at(1 - inner), values_at(outer)
    is_clear = _size(inside - outside) > _FAINTEST_EDGE
    steps = np.arange(2 - depth, depth)
    which, place = np.nonzero(is_clear[:, None] & (steps > 1 - inner[:, None]) & (steps < outer[:, None]))
    mixtures = Mixtures(values_at(steps[place], which), inside[which], outside[which])
    cover = np.clip(mixtures.cover(mixtures.likeliest_power()), -_NOISE, 1 + _NOISE)
    return np.bincount(which, cover - (steps[place] <= 0), len(inside))


def _depth_of_blur(steepest_steps: Values, whole_steps: Values) -> int:
    """How many pixels from an edge the first pure one lies."""
    widths = np.sort(_size(whole_steps) / np.maximum(_size(steepest_steps), _FAINTEST_EDGE / 10))
    return max(2, min(ceil(_PURE_AT * widths[len(widths) // 2]), _DEEPEST)) if len(widths) else 2


def _size(steps: Values) -> Values:
    return np.abs(steps) @ np.ones(3, np.float32)
