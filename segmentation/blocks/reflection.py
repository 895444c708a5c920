"""The dichromatic model: light from a dielectric is a body colour plus a highlight of the light's colour.

Colours are linear, and balanced so that the light is white.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.labels import Labels, members
from segmentation.blocks.spaces import FULL, channels, length, mix

_BODY_PERCENTILE = 30  # highlights cover little of a surface, so a low percentile of whiteness is matte
_MIN_CHROMA = 0.1  # of the intensity; a greyer body colour cannot be separated from its highlight
_STANDS_OUT = 0.12

DARK = 0.2
"""The level below which a colour is mostly noise."""


def split_white(linear: NDArray) -> tuple[NDArray, NDArray]:
    """Intensity, and the rest of the colour, which a highlight does not change."""
    intensity = mix(linear, np.full(3, 1 / 3))
    return intensity, linear - intensity[..., None]


def direction(linear: NDArray) -> NDArray:
    """Colours scaled to length 100, which removes shading. Near black they tend to grey."""
    lifted = linear + np.float32(DARK)
    return lifted * (FULL / length(lifted))[..., None]


def tint_direction(linear: NDArray) -> NDArray:
    """Hue as a vector, which neither shading nor a highlight changes. It is short for greys."""
    intensity, tint = split_white(linear)
    return tint * (FULL / (length(tint) + _MIN_CHROMA * intensity + DARK))[..., None]


def find_highlights(linear: NDArray, size: float) -> NDArray[np.bool_]:
    """Spots, narrower than this fraction of the image, that are both brighter and paler than all around."""
    intensity, _ = split_white(linear)
    paleness = (np.minimum.reduce(channels(linear)) + DARK) / (intensity + DARK)
    window = np.ones((int(size * min(intensity.shape)) | 1,) * 2, np.uint8)
    brighter, paler = (cv2.morphologyEx(plane, cv2.MORPH_TOPHAT, window) for plane in (intensity, paleness))
    return (brighter > _STANDS_OUT * intensity) & (paler > _STANDS_OUT)


def without_highlights(linear: NDArray, labels: Labels) -> NDArray:
    """Project each pixel, along white, onto the body colour of its region."""
    intensity, tint = split_white(linear.reshape(-1, 3))
    chroma = length(tint)
    whiteness = intensity / np.maximum(chroma, 1e-6)
    highlight = np.zeros_like(intensity)
    for pixels in members(labels):
        body = np.percentile(whiteness[pixels], _BODY_PERCENTILE)
        if body < 1 / _MIN_CHROMA:
            highlight[pixels] = np.maximum(intensity[pixels] - body * chroma[pixels], 0)
    return np.maximum(linear - highlight.reshape(*labels.shape, 1), 0)
