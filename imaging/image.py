"""The image type: pixels with their colour encoding, scale and origin."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

import imaging
from imaging.arguments import wrong_type
from imaging.errors import InputError

MM_PER_INCH = 25.4
RESOLUTION_TAG = "resolution"
"""`Scale.source` for a scale that comes from the file's resolution tag."""

CONVERTED_TO = "converted_to"
"""The key in `Origin.settings` that marks an image as already converted by a calibration."""
SET_BY_USER = "set_by_user"
"""The key in `Origin.settings` that lists, separated by spaces, colour options that the user changed."""

Setting = str | int | float | bool


class Encoding(StrEnum):
    DEVICE_RGB = "device_rgb"
    """A device's own values. They are interpreted by a calibration, else the ICC profile, else as sRGB."""
    SRGB = "srgb"
    LAB = "lab"
    """CIELAB under D50, as float32."""


@dataclass(frozen=True)
class Scale:
    """The size of a pixel.

    Attributes:
        mm_per_px: The side of one pixel, in mm.
        dpi: The same, in pixels per inch.
        source: What gave the scale, as it appears in the `scale_source` column.

    Example:
        >>> round(leaflab.Scale.from_dpi(254).mm_per_px, 3)
        0.1
    """

    mm_per_px: float
    source: str

    def __post_init__(self) -> None:
        if not (isfinite(self.mm_per_px) and self.mm_per_px > 0):
            raise InputError(f"A scale must be a positive size, not {self.mm_per_px} mm per pixel.")

    @classmethod
    def from_dpi(cls, dpi: float, source: str = "dpi") -> Self:
        if not dpi > 0:
            raise InputError(f"A resolution must be positive, not {dpi} dpi.")
        return cls(MM_PER_INCH / dpi, source)

    @property
    def dpi(self) -> float:
        return MM_PER_INCH / self.mm_per_px


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where an image came from. Unknown fields are None or empty."""

    path: Path | None = None
    device: str | None = None
    """Make and model."""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    captured_at: str | None = None
    """ISO 8601."""
    latitude: float | None = None
    longitude: float | None = None
    is_photo: bool = False
    tagged_dpi: float | None = None
    """The file's resolution tag, even if it is not trusted as a scale."""
    is_tag_contradicted: bool = field(default=False, compare=False)
    """Whether other metadata disagree with that tag, or show that the image was resized or cropped."""
    colour_doubt: str | None = field(default=None, compare=False)
    """The flag to put on uncalibrated colours when the tone curve had to be guessed from the pixels."""


@dataclass(frozen=True, eq=False)
class Image:
    """A picture with square pixels, its scale and where it came from. A notebook shows it.

    Attributes:
        pixels: An array of (height, width, 3). RGB is uint8 or uint16 over its whole range, or float32 from
            0 to 1. Lab is float32.
        encoding: Whether those are a device's RGB, sRGB or CIELAB.
        scale: A `Scale`, or None if the size of a pixel is not known.
        origin: The file, device, time and place, as far as they are known.
        is_grey: Whether the three channels are equal, because the source had no colour.

    Example:
        >>> import numpy as np
        >>> leaflab.Image(np.zeros((200, 300, 3), np.uint8), scale=leaflab.Scale.from_dpi(300))
        Image(300 × 200, uint8 device_rgb, 300 dpi)
    """

    pixels: NDArray
    encoding: Encoding = Encoding.DEVICE_RGB
    scale: Scale | None = None
    origin: Origin = field(default_factory=Origin)
    icc_profile: bytes | None = field(default=None, repr=False)
    is_grey: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.pixels, np.ndarray):
            raise wrong_type(self.pixels, "pixels", "an array")
        if not isinstance(self.scale, Scale | None):
            raise wrong_type(self.scale, "scale", "a Scale, such as Scale.from_dpi(300)")
        if self.encoding not in list(Encoding):
            raise InputError(f"The encoding must be one of {', '.join(Encoding)}, not {self.encoding!r}.")
        object.__setattr__(self, "encoding", Encoding(self.encoding))
        if self.pixels.ndim != 3 or self.pixels.shape[2] != 3 or self.pixels.size == 0:
            raise InputError(f"Pixels must have the shape (height, width, 3), not {self.pixels.shape}.")
        allowed = ("float32",) if self.encoding is Encoding.LAB else ("uint8", "uint16", "float32")
        if self.pixels.dtype.name not in allowed:
            raise InputError(
                f"{self.encoding} pixels must be {' or '.join(allowed)}, not {self.pixels.dtype}."
            )

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    def __repr__(self) -> str:
        scale = f"{self.scale.dpi:.4g} dpi" if self.scale else "no scale"
        return f"Image({self.width} × {self.height}, {self.pixels.dtype} {self.encoding}, {scale})"

    def _repr_png_(self) -> bytes:
        # Called through the package to avoid an import cycle: both modules import this one.
        return imaging.encode_png(imaging.small_picture(self.pixels, imaging.lab_converter(self)))


def full_scale(values: NDArray) -> float:
    """Return the value of white for this array's type: 255, 65535, or 1 for floats."""
    return float(np.iinfo(values.dtype).max) if values.dtype.kind == "u" else 1.0


def to_unit(values: NDArray) -> NDArray[np.float32]:
    """Convert uint8, uint16 or float RGB to float32 from 0 to 1."""
    return np.divide(values, full_scale(values), dtype=np.float32)
