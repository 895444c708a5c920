"""Outlines from a grey threshold, as with ImageJ's Make Binary and Analyze Particles."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Encoding, Image, Region, lab_to_srgb, to_uint8
from segmentation.leaves.masks import pieces

_DUST_OF_PICTURE, _DUST_OF_LARGEST = 8e-5, 0.003


def threshold_leaves(image: Image, level: int | None = None, *, keep_small: bool = False) -> list[Region]:
    """The objects darker than `level` (0 to 255), or the lighter ones if the picture's edge is mostly dark.

    Grey is the plain mean of red, green and blue. Objects are 8-connected, and their holes are left out.
    """
    rgb = to_uint8(lab_to_srgb(image.pixels) if image.encoding is Encoding.LAB else image.pixels)
    grey = cv2.transform(rgb, np.full((1, 3), 1 / 3))
    is_dark = grey <= (isodata_level(grey) if level is None else level)
    is_on_dark = np.concatenate([is_dark[0], is_dark[-1], is_dark[:, 0], is_dark[:, -1]]).mean() > 0.5
    # A thin dark rim around a light sheet is not the background.
    is_on_dark &= is_dark.mean() > 0.4
    objects = list(pieces(is_dark != is_on_dark, 1 if keep_small else _DUST_OF_PICTURE * grey.size))
    smallest = 0 if keep_small else _DUST_OF_LARGEST * max((each.area_px for each in objects), default=0)
    return [each for each in objects if each.area_px >= smallest]


def isodata_level(grey: NDArray[np.uint8]) -> int:
    """ImageJ's default: the level halfway between the means below and above it (Ridler and Calvard 1978).

    As in ImageJ, pure black and white are ignored, and a peak over twice as high as any other is cut down.
    """
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel().astype(float)
    second, highest = np.sort(counts)[-2:]
    if highest > 2 * second > 0:
        counts[counts.argmax()] = int(1.5 * second)
    counts[[0, -1]] = 0
    used = np.flatnonzero(counts)
    if len(used) < 2:
        return 128
    levels = np.arange(used[0], used[-1])
    number, total = np.cumsum(counts), np.cumsum(counts * np.arange(256))
    halfway = (
        total[levels] / number[levels] + (total[-1] - total[levels]) / (number[-1] - number[levels])
    ) / 2
    return int(halfway[np.argmax((levels + 2 > halfway) | (levels >= used[-1] - 2))] + 0.5)
