"""Converting file names, arrays and Pillow images to an `Image`."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imaging.arguments import wrong_type
from imaging.errors import InputError
from imaging.files.profiles import profile_space
from imaging.image import Encoding, Image, full_scale
from imaging.tone_curve import with_tone_curve

ImageLike = Image | NDArray | str | PathLike
"""A Pillow image is accepted too."""

_ROUNDING = 1e-3
_HIGHLIGHTS = 1.0
"""How far an `Image`'s floats may pass their range, as they can after resizing or brightening."""


def as_image(given: Any, argument: str = "image") -> Image:
    """Make an `Image` from a file name, a Pillow image, or an RGB, RGBA or grey array.

    Floats must run from 0 to 1. `argument` is the caller's name for `given`, for error messages.
    """
    if isinstance(given, Image):
        if given.encoding is not Encoding.LAB and given.pixels.dtype.kind == "f":
            _check_range(given.pixels, argument)
        return given
    if isinstance(given, str | PathLike):
        from imaging.files.reading import read_image

        return read_image(given)
    profile = None
    if hasattr(given, "getbands"):
        given, profile = _from_pillow(given)
    if not isinstance(given, np.ndarray):
        raise wrong_type(given, argument, "a file name, an array or an Image")
    if given.size == 0 or given.ndim not in (2, 3) or given.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"`{argument}` must have the shape (height, width, 3), not {given.shape}.")
    pixels = _with_known_type(given, argument).reshape(*given.shape[:2], -1)
    is_grey = pixels.shape[2] == 1
    if is_grey:
        pixels = pixels.repeat(3, axis=2)
    elif pixels.shape[2] == 4:
        opacity, white = pixels[..., 3:] / np.float32(full_scale(pixels)), full_scale(pixels)
        on_white = pixels[..., :3] * opacity + white * (1 - opacity)
        pixels = (on_white.round() if white > 1 else on_white).astype(pixels.dtype)
    image = Image(np.ascontiguousarray(pixels), icc_profile=profile, is_grey=is_grey)
    return with_tone_curve(image) if pixels.dtype == np.uint16 else image  # as for a 16-bit file


def _from_pillow(picture: Any) -> tuple[NDArray, bytes | None]:
    """Return the pixels and their ICC profile. Palette indices and CMYK become RGB."""
    is_plain = picture.mode in ("L", "RGB", "F") or picture.mode.startswith("I")
    pixels = np.asarray(picture if is_plain else picture.convert("RGBA"))
    profile = picture.info.get("icc_profile")
    usable = (b"RGB ", b"GRAY") if pixels.ndim == 2 else (b"RGB ",)
    return pixels, profile if profile_space(profile) in usable else None


def _with_known_type(values: NDArray, argument: str) -> NDArray:
    if values.dtype.name in ("uint8", "uint16"):
        return values.astype(values.dtype.name, copy=False)
    if values.dtype.kind != "f":
        raise InputError(
            f"`{argument}` holds {values.dtype.name} values, so the value of white is unknown. "
            "Convert it to uint8, to uint16, or to floats from 0 to 1."
        )
    _check_range(values, argument, _ROUNDING)
    return values.clip(0, 1).astype(np.float32)


def _check_range(values: NDArray, argument: str, tolerance: float = _HIGHLIGHTS) -> None:
    if not (values.min() > -tolerance and values.max() < 1 + tolerance):
        raise InputError(
            f"`{argument}` holds floats from {values.min():g} to {values.max():g}. "
            "They must run from 0 to 1: divide them by their full scale, such as 255."
        )
