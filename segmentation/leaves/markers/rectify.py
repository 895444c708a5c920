"""Correcting a photo's perspective and uneven light."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Encoding, Image, Scale, full_scale, to_unit
from segmentation.leaves.markers.field_sheet import FieldSheet

_LIGHT_GRID = 64
_LIGHT_DEGREE = 3
_ROWS_AT_ONCE = 128
_MAX_GROWTH = 0.25  # of the image's size, on each side


@dataclass(frozen=True, eq=False)
class Rectified:
    image: Image
    to_original: NDArray[np.float64]
    """The homography from its pixels to the photo's."""


def rectify_sheet(image: Image, sheet: FieldSheet, to_pixels: NDArray[np.float64]) -> Rectified:
    """The leaf area of a field sheet, at the mean resolution that the photo has there."""
    left, top, right, bottom = sheet.leaf_area
    area = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    mm_per_px = np.sqrt(_area(area) / _area(cv2.perspectiveTransform(area[None], to_pixels)[0]))
    to_page = np.array([(mm_per_px, 0, left + mm_per_px / 2), (0, mm_per_px, top + mm_per_px / 2), (0, 0, 1)])
    size = (area[2] - area[0]) / mm_per_px
    rectified = _warp(image, to_pixels @ to_page, size, Scale(float(mm_per_px), "field_sheet"))
    if image.encoding is not Encoding.LAB:
        _even_out_light(rectified.image.pixels)
    return rectified


def rectify_dots(image: Image, dots: NDArray[np.float64], side_mm: float, source: str = "dots") -> Rectified:
    """The whole photo, warped as little as possible so that four clockwise points form a square."""
    centre = dots.mean(axis=0)
    quarter_turns = 1j ** np.arange(4)
    first_corner = np.mean((dots - centre) @ (1, 1j) / quarter_turns)
    corners = first_corner * quarter_turns
    square = centre + np.column_stack([corners.real, corners.imag])
    to_square, _ = cv2.findHomography(dots, square)
    size = np.array([image.width, image.height], float)
    frame = cv2.perspectiveTransform(size * np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]]), to_square)[0]
    low = np.clip(frame.min(axis=0), -_MAX_GROWTH * size, square.min(axis=0))
    high = np.clip(frame.max(axis=0), square.max(axis=0), (1 + _MAX_GROWTH) * size)
    shift = np.array([(1, 0, low[0]), (0, 1, low[1]), (0, 0, 1)])
    scale = Scale(side_mm / float(abs(first_corner) * np.sqrt(2)), source)
    return _warp(image, np.linalg.inv(to_square) @ shift, high - low, scale)


def _area(corners: NDArray[np.float64]) -> float:
    return cv2.contourArea(corners.astype(np.float32))


def _warp(
    image: Image, to_original: NDArray[np.float64], size: NDArray[np.float64], scale: Scale
) -> Rectified:
    # Replicating the border extends a leaf that the photo cuts off to the new frame, so it is still flagged.
    pixels = cv2.warpPerspective(
        image.pixels,
        to_original,
        np.rint(size).astype(int).tolist(),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return Rectified(replace(image, pixels=pixels, scale=scale), to_original)


def _even_out_light(pixels: NDArray) -> None:
    """Make the paper equally bright everywhere, in place. A gain works on gamma-encoded values too."""
    grid = cv2.resize(pixels, (_LIGHT_GRID, _LIGHT_GRID), interpolation=cv2.INTER_AREA)
    light = _light_on_paper(np.log(to_unit(grid).reshape(-1, 3) + 1e-3)).reshape(grid.shape)
    gain = np.exp(np.median(light, axis=(0, 1)) - light).astype(np.float32)
    gain = cv2.resize(gain, (_LIGHT_GRID, len(pixels)))
    white = full_scale(pixels)
    for start in range(0, len(pixels), _ROWS_AT_ONCE):
        strip = pixels[start : start + _ROWS_AT_ONCE]
        evened = strip * cv2.resize(gain[start : start + _ROWS_AT_ONCE], strip.shape[1::-1])
        # What was clipped stays clipped, so that it is still flagged.
        evened = np.clip(evened + (0.5 if white > 1 else 0), 0, white)
        np.copyto(strip, evened, casting="unsafe", where=strip < white)


def _light_on_paper(logs: NDArray[np.float32]) -> NDArray[np.float64]:
    """Fit a smooth surface to the grid's lightest cells. Each round drops more leaves and shadows."""
    y, x = np.mgrid[-1 : 1 : _LIGHT_GRID * 1j, -1 : 1 : _LIGHT_GRID * 1j].reshape(2, -1)
    # Every leaf is darker than paper in its darkest channel, even a yellow one.
    darkest = logs.min(axis=1)
    is_paper = darkest > np.percentile(darkest, 90) - 0.4
    for degree, tolerance in ((1, 0.15), (2, 0.08), (_LIGHT_DEGREE, 0.04), (_LIGHT_DEGREE, 0.04)):
        terms = np.column_stack([x**i * y**j for i in range(degree + 1) for j in range(degree + 1 - i)])
        light = terms @ np.linalg.lstsq(terms[is_paper], logs[is_paper], rcond=1e-3)[0]
        is_paper = np.abs(logs - light).max(axis=1) < tolerance
    return light
