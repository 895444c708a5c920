"""Small tools for drawing random pictures. Colours are sRGB from 0 to 255."""

import colorsys
from collections.abc import Sequence
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Plane = NDArray[Any]
Colour = NDArray[Any]
Sprite = NDArray[np.uint8]
"""(rows, columns, 4): colours that carry on past the edge, and opacity."""

_Choice = TypeVar("_Choice")
_SUBPIXEL_BITS = 4


def pick(rng: Generator, choices: Sequence[_Choice], weights: Sequence[float] | None = None) -> _Choice:
    if weights is None:
        return choices[int(rng.integers(len(choices)))]
    totals = np.cumsum(weights)
    return choices[int(np.searchsorted(totals, rng.uniform(0, totals[-1])))]


def between(rng: Generator, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def hsv(degrees: float, saturation: float, value: float) -> Colour:
    return 255 * np.array(colorsys.hsv_to_rgb(degrees / 360 % 1, saturation, value), np.float32)


def any_colour(rng: Generator) -> Colour:
    return hsv(rng.uniform(0, 360), rng.uniform(0, 1) ** 0.6, rng.uniform(0.15, 1) ** 0.6)


def grey(rng: Generator, low: float, high: float) -> Colour:
    return (rng.uniform(low, high) * (1 - np.abs(rng.normal(0, 0.015, 3)))).astype(np.float32)


def noise(rng: Generator, shape: Sequence[int], grain: float, stretch: float = 1) -> Plane:
    """Smooth noise of about unit spread, with features `grain` pixels high and `stretch` times as wide."""
    rows, columns = shape[:2]
    size = min(rows, int(rows / grain) + 2), min(columns, int(columns / grain / stretch) + 2)
    return cv2.resize(rng.standard_normal(size, np.float32), (columns, rows), interpolation=cv2.INTER_CUBIC)


def rough_noise(rng: Generator, shape: Sequence[int], grain: float) -> Plane:
    roughness = float(rng.uniform(0.15, 0.6))
    finer = noise(rng, shape, grain / 3) + roughness * noise(rng, shape, grain / 8)
    return noise(rng, shape, grain) + roughness * finer


def ramp(values: Plane, start: float, width: float) -> Plane:
    return np.clip((values - float(start)) / float(width), 0, 1)


def blur(values: NDArray, sigma: float) -> NDArray:
    if sigma < 4:
        return cv2.GaussianBlur(values, (0, 0), max(sigma, 0.05))
    size = [max(2, int(2 * side / sigma)) for side in values.shape[1::-1]]
    small = cv2.GaussianBlur(cv2.resize(values, size, interpolation=cv2.INTER_AREA), (0, 0), 2)
    return cv2.resize(small, values.shape[1::-1])


def in_colour(plane: Plane) -> Plane:
    return cv2.merge([plane.astype(np.float32, copy=False)] * 3)


def flat(shape: Sequence[int], colour: Any) -> Plane:
    return cv2.merge([np.full(shape[:2], value, np.float32) for value in colour])


def mix(under: Plane, over: Any, cover: Plane) -> Plane:
    over = flat(under.shape, over) if np.ndim(over) == 1 else over
    return under + (over - under) * in_colour(cover)


def as_points(curve: NDArray) -> NDArray[np.int32]:
    """Complex points as OpenCV's fixed-point pairs."""
    curve = np.asarray(curve)
    return np.rint(np.stack([curve.real, curve.imag], axis=-1) * 2**_SUBPIXEL_BITS).astype(np.int32)


def fill(canvas: NDArray[np.uint8], curve: Any, value: Any = 255) -> NDArray[np.uint8]:
    return cv2.fillPoly(canvas, [as_points(curve)], np.ravel(value).tolist(), cv2.LINE_AA, _SUBPIXEL_BITS)


def stroke(canvas: NDArray[np.uint8], curves: Any, width: float, value: Any = 255) -> NDArray[np.uint8]:
    lines, thickness = [as_points(curve) for curve in curves], max(1, round(width))
    return cv2.polylines(
        canvas, lines, False, np.ravel(value).tolist(), thickness, cv2.LINE_AA, _SUBPIXEL_BITS
    )


def blank(shape: Sequence[int]) -> NDArray[np.uint8]:
    return np.zeros(shape[:2], np.uint8)


def unit(mask: NDArray[np.uint8]) -> Plane:
    return mask * np.float32(1 / 255)


def anywhere(rng: Generator, shape: Sequence[int], margin: float = 0) -> complex:
    return complex(*rng.uniform(margin, 1 - margin, 2) * (shape[1], shape[0]))


def heading(rng: Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def tilt(rng: Generator, radians: float) -> complex:
    """A small turn to either side."""
    return complex(np.exp(1j * rng.normal(0, radians)))


def blob(rng: Generator, roughness: float, count: int = 48) -> NDArray[np.complex128]:
    """A closed curve of about unit radius."""
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    orders = np.arange(2, 10)[:, None]
    waves = (
        rng.normal(0, roughness, orders.shape) / orders * np.cos(orders * turn + rng.uniform(0, 7, (8, 1)))
    )
    return np.exp(waves.sum(axis=0) + 1j * turn)


def winding_line(rng: Generator, start: complex, span: complex, bend: float, count: int = 24) -> NDArray:
    angles = np.cumsum(rng.normal(rng.normal(0, bend / count), bend / count, count))
    return start + np.append(0, np.cumsum(np.exp(1j * angles))) * span / count


def sprite(colours: NDArray, opacity: NDArray[np.uint8]) -> Sprite:
    return cv2.merge([*cv2.split(cv2.convertScaleAbs(np.maximum(colours, 0))), opacity])


def cropped(picture: Sprite) -> Sprite:
    left, top, width, height = cv2.boundingRect(picture[..., 3].copy())
    return picture[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2].copy()


def shrunk(picture: NDArray, longest: float) -> NDArray:
    zoom = longest / max(picture.shape[:2])
    if zoom >= 1:
        return picture
    size = [max(1, round(side * zoom)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def moved(picture: Sprite, anchor: complex, to: complex, turn: complex, shape: Sequence[int]) -> tuple | None:
    """A sprite multiplied by `turn` about its `anchor`, which goes `to` a place on a canvas of this shape.

    Gives the box that it reaches and the sprite within that box, or None if it misses the canvas.
    """
    rows, columns = picture.shape[:2]
    corners = (np.array([0, columns, 1j * rows, columns + 1j * rows]) - anchor) * turn + to
    left, right = max(0, int(corners.real.min()) - 1), min(shape[1], int(corners.real.max()) + 2)
    top, bottom = max(0, int(corners.imag.min()) - 1), min(shape[0], int(corners.imag.max()) + 2)
    if right - left < 2 or bottom - top < 2:
        return None
    small = shrunk(picture, 1.3 * abs(turn) * max(rows, columns))
    across, down = turn * columns / small.shape[1], 1j * turn * rows / small.shape[0]
    origin = to - anchor * turn - complex(left, top)
    pose = np.array([(across.real, down.real, origin.real), (across.imag, down.imag, origin.imag)])
    framed = cv2.copyMakeBorder(small, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    framed[[0, -1], :, 3] = framed[:, [0, -1], 3] = 0
    pose[:, 2] -= pose[:, :2].sum(axis=1)
    warped = cv2.warpAffine(framed, pose, (right - left, bottom - top), borderMode=cv2.BORDER_REPLICATE)
    return np.s_[top:bottom, left:right], warped
