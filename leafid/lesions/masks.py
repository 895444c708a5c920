"""Resizing, growing and selecting parts of masks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region

Mask = NDArray[np.bool_]


def resized(values: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Resize without skipping pixels. Repeated halving is several times faster than one large average."""
    height, width = shape[:2]
    factor = 1
    while 2 * factor * height <= values.shape[0] and 2 * factor * width <= values.shape[1]:
        factor *= 2
    values = cv2.resize(values, (factor * width, factor * height), interpolation=cv2.INTER_LINEAR)
    while factor > 1:
        factor //= 2
        values = cv2.resize(values, (factor * width, factor * height), interpolation=cv2.INTER_AREA)
    return values


def resized_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    return resized(mask.view(np.uint8) * np.uint8(255), shape) > 127


def grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)).view(bool)


def opened(mask: Mask, radius: int) -> Mask:
    """The mask without its parts that are thinner than a square of this radius."""
    return grown(~grown(~mask, radius), radius)


def connected_to(seeds: Mask, mask: Mask) -> Mask:
    """The pieces of the mask that hold a seed."""
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return (np.bincount(pieces[seeds & mask], minlength=count) > 0)[pieces]


def outlines(mask: Mask) -> list[NDArray[np.int32]]:
    """The outer edge of each piece. Tracing edges is several times faster than numbering every pixel."""
    edges, nesting = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    return [edge for index, edge in enumerate(edges) if nesting[0, index, 3] < 0]


def piece_at(mask: Mask, outline: NDArray[np.int32]) -> Region:
    """The piece with this outline, without any other that lies in its box."""
    left, top, width, height = cv2.boundingRect(outline)
    filled = mask[top : top + height, left : left + width].astype(np.uint8)
    cv2.floodFill(filled, None, (outline[0, 0] - (left, top)).tolist(), 2, flags=8)
    return Region(top, left, filled == 2)
