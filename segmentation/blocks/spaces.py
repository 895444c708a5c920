"""The colour spaces of the survey (§2).

Every space is scaled so that black and white lie about 100 apart, which lets one tolerance serve them
all. A space with a hue is laid out as a cylinder, so Euclidean distance in it is the survey's equation 7.
"""

from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

import imaging

FULL = 100.0
"""White, full saturation, and one turn of hue."""

Space = Literal[
    "rgb", "chromaticity", "yrg", "hsi", "hsv", "hsl", "yiq", "yuv", "i1i2i3", "opponent",
    "xyz", "lab", "luv", "munsell", "tekhvc",
]  # fmt: skip
Conversion = Callable[[NDArray], NDArray]

_LUMA = (0.299, 0.587, 0.114)
_YIQ = (_LUMA, (0.596, -0.275, -0.321), (0.212, -0.523, 0.311))
_YUV = (_LUMA, (-0.147, -0.289, 0.436), (0.615, -0.515, -0.100))
_I1I2I3 = ((1 / 3, 1 / 3, 1 / 3), (1, 0, -1), (-0.5, 1, -0.5))
_OPPONENT = ((1 / 3, 1 / 3, 1 / 3), (1, -1, 0), (0.5, 0.5, -1))  # intensity, red-green, yellow-blue
_HUE_PLANE = ((2, -1, -1), (0, 3**0.5, -(3**0.5)))

# The Lab hue angle, and the C* of one step of chroma, of Munsell's 5R, 5YR ... 5RP. These are means over
# values 4-7 and chromas 4-8 of the 1943 renotation, adapted to D50.
_MUNSELL_DEGREES = np.array([27, 58, 88, 114, 162, 189, 222, 265, 311, 356])
_MUNSELL_STEP = np.array([4.9, 6.1, 7.1, 6.7, 5.5, 5.3, 4.8, 4.0, 4.1, 4.2])
MUNSELL_CHROMA_UNIT = 5.0
"""A step of chroma counts as half a step of value."""

_TEKHVC_RED = np.array([0.7127, 0.4931])  # the u'v' of hue 0
_TEKHVC_CHROMA = 7.50725


def mix(colours: NDArray, matrix: ArrayLike) -> NDArray[np.float32]:
    """Apply a matrix, or one row of weights, to the last axis."""
    weights = np.asarray(matrix, np.float32)
    flat = colours.reshape(-1, colours.shape[-1]) @ weights.T
    return flat.reshape(*colours.shape[:-1], *weights.shape[:-1])


def squared_length(vectors: NDArray) -> NDArray:
    return mix(vectors * vectors, np.ones(vectors.shape[-1]))


def length(vectors: NDArray) -> NDArray:
    return np.sqrt(squared_length(vectors))


def max_norm(vectors: NDArray) -> NDArray:
    return np.maximum.reduce([np.abs(channel) for channel in channels(vectors)])


def channels(colours: NDArray) -> list[NDArray]:
    return [np.ascontiguousarray(channel) for channel in np.moveaxis(colours, -1, 0)]


def to_bytes(rgb: NDArray) -> NDArray[np.uint8]:
    return np.rint(rgb * (255 / FULL)).astype(np.uint8)


def hue_difference(first: NDArray, second: NDArray | float) -> NDArray:
    """The signed difference of two hues, along the shorter arc."""
    difference = first - second
    return difference - FULL * np.round(difference / FULL)


def polar(colours: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Lightness, chroma and hue of a space whose first axis is lightness. For Lab this is LCh."""
    lightness, first, second = channels(colours)
    return lightness, np.hypot(first, second), np.arctan2(second, first) * (FULL / (2 * np.pi)) % FULL


def cylinder(lightness: NDArray, chroma: NDArray, hue: NDArray) -> NDArray[np.float32]:
    angle = (hue * (2 * np.pi / FULL)).astype(np.float32)
    return np.stack([lightness, chroma * np.cos(angle), chroma * np.sin(angle)], axis=-1, dtype=np.float32)


def defined_hue(hue: NDArray, chroma: NDArray, least_chroma: float = 5.0) -> NDArray:
    """Hue, with NaN where a colour is too near grey to have one."""
    return np.where(chroma >= least_chroma, hue, np.float32(np.nan))


def chromaticity(rgb: NDArray) -> NDArray:
    """Each channel's share of the sum. Black counts as grey."""
    total = mix(rgb, np.ones(3))[..., None]
    return np.divide(rgb * FULL, total, out=np.full_like(rgb, FULL / 3), where=total > 0)


def _yrg(rgb: NDArray) -> NDArray:
    return np.dstack([mix(rgb, _LUMA), chromaticity(rgb)[..., :2]])


def _hsi(rgb: NDArray) -> NDArray:
    saturation = FULL - 3 * np.minimum.reduce(channels(chromaticity(rgb)))
    across, up = channels(mix(rgb, _HUE_PLANE))
    hue = np.arctan2(up, across) * (FULL / (2 * np.pi))
    return cylinder(mix(rgb, _I1I2I3[0]), saturation, hue)


def _hsv(rgb: NDArray) -> NDArray:
    degrees, saturation, value = channels(cv2.cvtColor(rgb / FULL, cv2.COLOR_RGB2HSV))
    return cylinder(value * FULL, saturation * FULL, degrees * (FULL / 360))


def _hsl(rgb: NDArray) -> NDArray:
    degrees, lightness, saturation = channels(cv2.cvtColor(rgb / FULL, cv2.COLOR_RGB2HLS))
    return cylinder(lightness * FULL, saturation * FULL, degrees * (FULL / 360))


def _xyz(lab: NDArray) -> NDArray:
    return (imaging.lab_to_xyz(lab) * FULL).astype(np.float32)


def _uv_prime(xyz: NDArray) -> NDArray:
    return mix(xyz, ((4, 0, 0), (0, 9, 0))) / np.maximum(mix(xyz, ((1, 15, 3),)), 1e-6)


def _luv(lab: NDArray) -> NDArray:
    lightness = lab[..., :1]
    offset = _uv_prime(np.maximum(_xyz(lab), 0)) - _uv_prime(np.asarray(imaging.D50_WHITE, np.float32))
    return np.concatenate([lightness, 13 * lightness * offset], axis=-1)


def _munsell(lab: NDArray) -> NDArray:
    """An interpolation of the renotation, with hue on Munsell's own circle of 100 (5R is 5, 5YR is 15)."""
    lightness, chroma, hue = polar(lab)
    degrees = hue * (360 / FULL)
    around = np.concatenate([_MUNSELL_DEGREES - 360, _MUNSELL_DEGREES, _MUNSELL_DEGREES + 360])
    step = np.interp(degrees, around, np.tile(_MUNSELL_STEP, 3))
    munsell_hue = np.interp(degrees, around, np.arange(-95, 200, 10))
    return cylinder(lightness, chroma / step * MUNSELL_CHROMA_UNIT, munsell_hue)


def _tekhvc(lab: NDArray) -> NDArray:
    lightness, chroma, hue = polar(_luv(lab))
    across, up = _TEKHVC_RED - _uv_prime(np.asarray(imaging.D50_WHITE, np.float32))
    red = np.arctan2(up, across) * FULL / (2 * np.pi)
    return cylinder(lightness, chroma * (_TEKHVC_CHROMA / 13), hue - red)


FROM_RGB: dict[Space, Conversion] = {
    "rgb": lambda rgb: rgb,
    "chromaticity": chromaticity,
    "yrg": _yrg,
    "hsi": _hsi,
    "hsv": _hsv,
    "hsl": _hsl,
    "yiq": lambda rgb: mix(rgb, _YIQ),
    "yuv": lambda rgb: mix(rgb, _YUV),
    "i1i2i3": lambda rgb: mix(rgb, _I1I2I3),
    "opponent": lambda rgb: mix(rgb, _OPPONENT),
}
FROM_LAB: dict[Space, Conversion] = {
    "xyz": _xyz,
    "lab": lambda lab: lab,
    "luv": _luv,
    "munsell": _munsell,
    "tekhvc": _tekhvc,
}
