"""Accepting a picture in whatever form Python users have it, and saying what is wrong with anything else."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imaging.arguments import wrong_type
from imaging.errors import InputError
from imaging.image import Image, full_scale
from imaging.tone_curve import with_tone_curve

ImageLike = Image | NDArray | str | PathLike
"""A picture from Pillow is accepted too."""

_ROUNDING = 1e-3


def as_image(given: Any, argument: str = "image") -> Image:
    """An `Image` as it is, a file read, or an array of RGB, RGBA or grey. Floats run from 0 to 1."""
    if isinstance(given, Image):
        return given
    if isinstance(given, str | PathLike):
        from imaging.files.reading import read_image

        return read_image(given)
    if hasattr(given, "getbands"):  # a picture from Pillow, whose array may be palette numbers or inks
        given = np.asarray(given if given.mode in ("L", "RGB", "I;16") else given.convert("RGBA"))
    if not isinstance(given, np.ndarray):
        raise wrong_type(given, argument, "a file name, an array or an Image")
    if given.size == 0 or given.ndim not in (2, 3) or given.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"`{argument}` must have the shape (height, width, 3), not {given.shape}.")
    pixels = _in_range(given, argument).reshape(*given.shape[:2], -1)
    if pixels.shape[2] == 1:
        return Image(pixels.repeat(3, axis=2), is_grey=True)
    if pixels.shape[2] == 4:
        opacity, white = pixels[..., 3:] / np.float32(full_scale(pixels)), full_scale(pixels)
        on_white = pixels[..., :3] * opacity + white * (1 - opacity)
        pixels = (on_white.round() if white > 1 else on_white).astype(pixels.dtype)
    image = Image(np.ascontiguousarray(pixels))
    return with_tone_curve(image) if pixels.dtype == np.uint16 else image  # as for a file that holds them


def _in_range(values: NDArray, argument: str) -> NDArray:
    if values.dtype.name in ("uint8", "uint16"):
        return values.astype(values.dtype.name, copy=False)
    if values.dtype.kind != "f":
        raise InputError(
            f"`{argument}` holds {values.dtype} values, so white could be any number. "
            "Convert it to uint8, to uint16, or to floats from 0 to 1."
        )
    if not (values.min() > -_ROUNDING and values.max() < 1 + _ROUNDING):
        raise InputError(
            f"`{argument}` holds floats from {values.min():g} to {values.max():g}. "
            "They must run from 0 to 1: divide them by their full scale, such as 255."
        )
    return values.clip(0, 1).astype(np.float32)
