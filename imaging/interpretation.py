"""Converting an uncalibrated image to CIELAB: by its ICC profile, or else as sRGB."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

import imaging
from imaging.colorimetry import srgb_to_lab
from imaging.errors import InputError
from imaging.image import Encoding, Image

ToLab = Callable[[NDArray], NDArray[np.float32]]
"""A function from (..., 3) pixels, in the image's own dtype, to CIELAB under D50."""

_NODES = 49
_RELATIVE, _ABSOLUTE = 1, 3
_MAX_PAPER_CHROMA = 10.0
_MAX_ENCODED_MID_GREY_L = 65.0


def colour_source(image: Image) -> str:
    """Return how `lab_converter` interprets the image: "lab", "icc" or "srgb"."""
    if image.encoding is Encoding.LAB:
        return "lab"
    return "icc" if image.encoding is Encoding.DEVICE_RGB and image.icc_profile else "srgb"


def lab_converter(image: Image) -> ToLab:
    """Return the function that converts this image's pixels, or any part of them, to CIELAB."""
    source = colour_source(image)
    if source == "lab":
        return _copy_lab
    return _profile_lut(image.icc_profile) if source == "icc" else _srgb_lut()


def profile_to_lab(values: NDArray, profile: bytes) -> NDArray[np.float64]:
    """Convert (..., channels) values to CIELAB with a grey, RGB or CMYK ICC profile.

    The absolute colorimetric intent is used, so that paper is not read as perfect white. Some profiles store
    their illuminant (usually D65) as the media white. They are recognised by its strong tint, and read with
    the relative intent.
    """
    import imagecodecs

    space = {b"GRAY": "gray", b"RGB ": "rgb", b"CMYK": "cmyk"}.get(profile[16:20])

    def convert(device: NDArray, intent: int) -> NDArray[np.float64]:
        row = device.reshape(1, -1) if space == "gray" else device.reshape(1, -1, device.shape[-1])
        lab = imagecodecs.cms_transform(
            row, profile, imagecodecs.cms_profile("lab4"),
            colorspace=space, outcolorspace="lab", outdtype=np.float64, intent=intent,
        )  # fmt: skip
        return lab.reshape(*device.shape[:-1], 3)

    try:
        white = np.full((1, values.shape[-1]), 0 if space == "cmyk" else 255, np.uint8)
        tint = convert(white, _ABSOLUTE)[0, 1:] - convert(white, _RELATIVE)[0, 1:]
        return convert(values, _ABSOLUTE if np.hypot(*tint) < _MAX_PAPER_CHROMA else _RELATIVE)
    except (imagecodecs.CmsError, ValueError) as error:
        raise InputError(
            "The embedded ICC profile is damaged, so the colours are unknown. Save the image again."
        ) from error


def is_linear_profile(profile: bytes) -> bool:
    """Whether an RGB or grey profile has a linear tone curve, judged by the lightness of mid-grey."""
    return bool(_rgb_to_lab(np.full((1, 3), 0.5), profile)[0, 0] > _MAX_ENCODED_MID_GREY_L)


def _rgb_to_lab(rgb: NDArray, profile: bytes) -> NDArray[np.float64]:
    values = rgb.mean(axis=-1, keepdims=True) if profile[16:20] == b"GRAY" else rgb
    return profile_to_lab(np.rint(values * 65535).astype(np.uint16), profile)


def _copy_lab(pixels: NDArray) -> NDArray[np.float32]:
    return pixels.astype(np.float32)


@cache
def _srgb_lut() -> ToLab:
    return imaging.ColourLut.sample(lambda rgb: srgb_to_lab(rgb.astype(np.float32)), _NODES)


@lru_cache(maxsize=8)
def _profile_lut(profile: bytes) -> ToLab:
    warp = 2.2 if is_linear_profile(profile) else 1.0
    return imaging.ColourLut.sample(lambda rgb: _rgb_to_lab(rgb, profile), _NODES, warp)
