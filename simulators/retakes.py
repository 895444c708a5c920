"""Transformations of a scan that should change none of a leaf's traits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image


def mirrored(image: Image) -> Image:
    return replace(image, pixels=image.pixels[:, ::-1].copy())


def turned(image: Image, degrees: float) -> Image:
    """Rotate the image onto a square page that holds all of it."""
    side = int(np.hypot(image.height, image.width))
    matrix = cv2.getRotationMatrix2D((image.width // 2, image.height // 2), degrees, 1)
    matrix[:, 2] += (side // 2 - image.width // 2, side // 2 - image.height // 2)
    pixels = cv2.warpAffine(
        image.pixels, matrix, (side, side), flags=cv2.INTER_CUBIC, borderValue=_paper(image).tolist()
    )
    return replace(image, pixels=pixels)


def at_16_bits(image: Image) -> Image:
    """Widen an 8-bit image to 16 bits."""
    return replace(image, pixels=image.pixels * np.uint16(257))


def on_larger_page(image: Image) -> Image:
    page = np.full((2 * image.height, 2 * image.width, 3), _paper(image), image.pixels.dtype)
    top, left = image.height // 3, image.width // 5
    page[top : top + image.height, left : left + image.width] = image.pixels
    return replace(image, pixels=page)


def doubled(image: Image) -> Image:
    pixels = cv2.resize(image.pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return replace(
        image, pixels=pixels, scale=image.scale and replace(image.scale, mm_per_px=image.scale.mm_per_px / 2)
    )


def _paper(image: Image) -> NDArray:
    pixels = image.pixels
    return np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)


RETAKES: dict[str, Callable[[Image], Image]] = {
    "mirrored": mirrored,
    "turned by 90°": partial(turned, degrees=90),
    "turned by 33°": partial(turned, degrees=33),
    "at 16 bits": at_16_bits,
    "on a larger page": on_larger_page,
    "at twice the resolution": doubled,
}
