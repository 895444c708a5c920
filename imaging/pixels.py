"""Fast resizing and bit-depth conversion of RGB pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.image import full_scale


def shrink(pixels: NDArray, longest_side: int) -> NDArray:
    """Resize (H, W, ...) pixels so that the longer side has this length.

    For speed, a large reduction first samples at twice the final size and then averages 2 × 2 pixels.
    """
    zoom = longest_side / max(pixels.shape[:2])
    width, height = (max(1, round(length * zoom)) for length in pixels.shape[1::-1])
    if zoom > 0.5:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
    doubled = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)


def to_uint8(rgb: NDArray) -> NDArray[np.uint8]:
    """Convert uint8, uint16 or float RGB (from 0 to 1) to uint8."""
    return cv2.convertScaleAbs(rgb, alpha=255 / full_scale(rgb))
