"""Small pictures for a notebook to show."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.colorimetry import lab_to_srgb
from imaging.interpretation import ToLab
from imaging.pixels import shrink, to_uint8

SIDE_PX = 640


def small_picture(pixels: NDArray, to_lab: ToLab) -> NDArray[np.uint8]:
    """8-bit sRGB, at most SIDE_PX long."""
    small = shrink(pixels, SIDE_PX) if max(pixels.shape[:2]) > SIDE_PX else pixels
    return to_uint8(lab_to_srgb(to_lab(small)))


def encode_png(rgb: NDArray[np.uint8]) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
