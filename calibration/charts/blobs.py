"""Finding candidate patches: areas of uniform colour, shaped like a square seen from some angle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import shrink, to_unit

MIN_BLOBS = 7
_MIN_AREA_PX = 12
_MAX_BLOBS = 2000
_MAX_ELONGATION = 2.8
_SQUARE_ROOT = np.round(255 * np.sqrt(np.arange(256) / 255)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Blobs:
    centres: NDArray[np.float64]
    """(x, y) in the pixels of the original image, as are the areas."""
    areas: NDArray[np.float64]
    colours: NDArray[np.float64]
    """The square root of RGB, from 0 to 1."""


def find_blobs(pixels: NDArray, longest_side: int, edge_levels: Sequence[int]) -> Iterator[Blobs]:
    """Yield the blobs in a resized copy of the image, once for each edge threshold."""
    small = shrink(pixels, longest_side)
    # The square root evens out the noise, and separates dark patches from a black frame.
    if small.dtype == np.uint8:
        tones = cv2.LUT(small, _SQUARE_ROOT)
    else:
        tones = cv2.convertScaleAbs(cv2.sqrt(to_unit(small)), alpha=255)
    tones = cv2.blur(tones, (3, 3))
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    red, green, blue = cv2.split(cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, cross))
    contrast = cv2.max(cv2.max(red, green), blue)
    zoom = np.array(pixels.shape[1::-1]) / small.shape[1::-1]
    for level in edge_levels:
        centres, areas = _uniform_squares((contrast < level).view(np.uint8))
        if len(areas) >= MIN_BLOBS:
            columns, rows = centres.round().astype(int).T
            yield Blobs((centres + 0.5) * zoom - 0.5, areas * zoom.prod(), tones[rows, columns] / 255)


def _uniform_squares(is_uniform: NDArray[np.uint8]) -> tuple[NDArray, NDArray]:
    _, labels, stats, centres = cv2.connectedComponentsWithStats(is_uniform, connectivity=4)
    left, top, width, height, area = stats.T
    plausible = (
        (area >= _MIN_AREA_PX)
        & (area > 0.35 * width * height)
        & (np.maximum(width, height) < _MAX_ELONGATION * np.minimum(width, height))
        # A patch that the frame cuts has its centre in the wrong place.
        & (np.minimum(left, top) > 0)
        & (left + width < is_uniform.shape[1])
        & (top + height < is_uniform.shape[0])
    )
    kept = []
    for label in sorted(np.flatnonzero(plausible), key=lambda label: -area[label])[:_MAX_BLOBS]:
        box = labels[top[label] : top[label] + height[label], left[label] : left[label] + width[label]]
        moments = cv2.moments((box == label).view(np.uint8), binaryImage=True)
        spread = np.sqrt(max(moments["nu20"] * moments["nu02"] - moments["nu11"] ** 2, 0))
        # This moment invariant is 1/12 for any parallelogram, and larger for ragged or hollow shapes.
        if 0 < 12 * spread < 1.15:
            kept.append(label)
    return centres[kept], area[kept].astype(float)
