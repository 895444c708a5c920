"""Resizing, growing and selecting parts of masks."""

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def resized(values: NDArray, shape: tuple[int, ...]) -> NDArray:
    method = cv2.INTER_AREA if shape[0] < len(values) else cv2.INTER_LINEAR
    return cv2.resize(values, (shape[1], shape[0]), interpolation=method)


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
