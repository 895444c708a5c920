"""The colour of an image that has no calibration: by its ICC profile, else as sRGB."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

import imaging
from imaging.colorimetry import srgb_to_lab
from imaging.errors import InputError
from imaging.image import Encoding, Image

ToLab = Callable[[NDArray], NDArray[np.float32]]
"""From (..., 3) pixels of an image, in its own type, to Lab under D50."""

_NODES = 49
_RELATIVE, _ABSOLUTE = 1, 3
_MOST_CHROMA_OF_PAPER = 10.0
_LIGHTEST_ENCODED_MID_GREY = 65.0


def colour_source(image: Image) -> str:
    """What `lab_converter` relies on, as it appears in the `colour_source` column."""
    if image.encoding is Encoding.LAB:
        return "lab"
    return "icc" if image.encoding is Encoding.DEVICE_RGB and image.icc_profile else "srgb"


def lab_converter(image: Image) -> ToLab:
    source = colour_source(image)
    if source == "lab":
        return _copy_lab
    return _profile_lut(image.icc_profile) if source == "icc" else _srgb_lut()


def profile_to_lab(values: NDArray, profile: bytes) -> NDArray[np.float64]:
    """Lab of (..., channels) values under an ICC profile for grey, RGB or CMYK.

    Colours are absolute, so that paper is not read as perfect white. A profile whose white is no paper's
    has stored its illuminant there (D65, usually), and is read relative to that white.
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
        return convert(values, _ABSOLUTE if np.hypot(*tint) < _MOST_CHROMA_OF_PAPER else _RELATIVE)
    except (imagecodecs.CmsError, ValueError) as error:
        raise InputError(
            "The embedded ICC profile is damaged, so the colours are unknown. Save the image again."
        ) from error


def is_linear_profile(profile: bytes) -> bool:
    """Whether an RGB or grey profile shows half of full scale as light as linear values would."""
    return bool(_rgb_to_lab(np.full((1, 3), 0.5), profile)[0, 0] > _LIGHTEST_ENCODED_MID_GREY)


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
