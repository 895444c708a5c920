"""Converting the samples in an image file to three channels of RGB or Lab."""

from enum import Enum, auto

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging.errors import InputError
from imaging.files.profiles import profile_space, srgb_profile
from imaging.image import full_scale, to_unit

_MAX_FLOAT_OVERSHOOT = 2.0
_RELATIVE_INTENT = 1


class Channels(Enum):
    GREY = auto()
    RGB = auto()
    CMYK = auto()
    LAB = auto()


def standard_depth(samples: NDArray) -> NDArray:
    """Samples as uint8, uint16, or float32 from 0 to 1."""
    if samples.dtype == bool:
        return samples.astype(np.uint8) * np.uint8(255)
    if samples.dtype.kind == "u" and samples.itemsize <= 2:
        return samples.astype(samples.dtype.newbyteorder("="), copy=False)
    lowest, highest = float(samples.min()), float(samples.max())
    if samples.dtype.kind == "f" and lowest > -1 and highest <= _MAX_FLOAT_OVERSHOOT:
        return np.clip(samples, 0, 1).astype(np.float32, copy=False)
    if lowest >= 0 and highest <= 65535 and np.array_equal(samples, np.rint(samples)):
        return samples.astype(np.uint8 if highest <= 255 else np.uint16)
    raise InputError(
        f"Its {samples.dtype.name} samples run from {lowest:g} to {highest:g}, so the value of white is "
        "unknown. "
        "Save it with 8 or 16 bits, or with floats from 0 to 1."
    )


def stretch(samples: NDArray, most: int) -> NDArray:
    """Scale unsigned samples whose white is `most`, such as 4095, to the full range of their type."""
    if most == full_scale(samples):
        return samples
    return np.rint(np.minimum(samples, most) * np.float32(65535 / most)).astype(np.uint16)


def over_white(colour: NDArray, alpha: NDArray, white: ArrayLike, *, premultiplied: bool = False) -> NDArray:
    """Blend a partly transparent picture with a white background, whose channel values are `white`."""
    if alpha.min() == full_scale(alpha):
        return colour
    opacity, sheet = to_unit(alpha)[..., None], np.asarray(white, np.float32)
    mixed = (colour if premultiplied else colour * opacity) + sheet * (1 - opacity)
    mixed = np.minimum(mixed, np.maximum(colour, sheet))
    return (mixed if colour.dtype.kind == "f" else np.rint(mixed)).astype(colour.dtype)


def three_channels(samples: NDArray, channels: Channels, icc_profile: bytes | None) -> NDArray:
    """(H, W, 3) pixels. CMYK becomes sRGB."""
    if channels is Channels.GREY:
        return cv2.cvtColor(np.ascontiguousarray(samples), cv2.COLOR_GRAY2RGB)
    if channels is not Channels.CMYK:
        return np.ascontiguousarray(samples)
    if icc_profile and profile_space(icc_profile) == b"CMYK":
        import imagecodecs

        return imagecodecs.cms_transform(
            np.ascontiguousarray(samples),
            icc_profile,
            srgb_profile(),
            colorspace="cmyk",
            outcolorspace="rgb",
            intent=_RELATIVE_INTENT,
        )
    bare = cv2.bitwise_not(np.ascontiguousarray(samples))
    return cv2.multiply(bare[..., :3], bare[..., [3, 3, 3]], scale=1 / full_scale(samples))
