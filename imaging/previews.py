"""Small sRGB pictures, for a report, a page or a notebook."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.colorimetry import lab_to_srgb
from imaging.interpretation import ToLab
from imaging.lut import ColourLut
from imaging.pixels import shrink, to_uint8

SIDE_PX = 640


def small_picture(pixels: NDArray, to_lab: ToLab, max_side: int = SIDE_PX) -> NDArray[np.uint8]:
    """8-bit sRGB, reduced to fit a square."""
    small = shrink(pixels, max_side) if max(pixels.shape[:2]) > max_side else pixels
    # Floats may be Lab, which a table over RGB does not cover.
    return to_uint8(lab_to_srgb(to_lab(small)) if small.dtype.kind == "f" else _srgb_table(to_lab)(small))


@lru_cache(maxsize=4)
def _srgb_table(to_lab: ToLab) -> ColourLut:
    """Ten times as fast as converting each pixel. The nodes crowd the shadows, as linear scans need."""
    return ColourLut.sample(lambda rgb: lab_to_srgb(to_lab(rgb.astype(np.float32))), warp=2.2)


def encode_png(rgb: NDArray[np.uint8]) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
