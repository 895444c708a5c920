"""A leaf's outline as a curve, free of the pixel grid's staircase."""

import cv2
import numpy as np
from numpy.typing import NDArray

# Removes the staircase yet keeps teeth of a few pixels.
_STAIRCASE_SIGMA_PX = 2.2
_MAX_SHIFT_PX = 0.5
_EIGHTHS = np.array([[5, 6, 7], [4, 0, 0], [3, 2, 1]])
"""The heading of a step to each neighbour, in eighths of a turn from east."""


def trace_outline(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The outer edge of the largest piece of a mask, as (x, y) points about a pixel apart.

    It runs along the border between pixels, clockwise on the screen. Pixel centres are whole numbers.
    """
    return _trace(max(_outer_contours(mask), key=cv2.contourArea))


def trace_outlines(mask: NDArray[np.bool_]) -> list[NDArray[np.float64]]:
    """The outer edge of every piece of a mask, the largest first."""
    return [_trace(contour) for contour in sorted(_outer_contours(mask), key=cv2.contourArea, reverse=True)]


def outline_length(points: NDArray) -> float:
    return cv2.arcLength(points.astype(np.float32), closed=True)


def smooth_outline(points: NDArray, sigma: float) -> NDArray[np.float32]:
    """Blur a closed curve along its length. `sigma` counts points."""
    reach = int(3.5 * sigma) + 1
    # One row for each axis is the layout that OpenCV filters fastest.
    rows = cv2.copyMakeBorder(np.ascontiguousarray(points.T, np.float32), 0, 0, reach, reach, cv2.BORDER_WRAP)
    return cv2.GaussianBlur(rows, (2 * reach + 1, 1), sigma)[:, reach:-reach].T


def smoothing_shift(points: NDArray, sigma: float) -> NDArray[np.float64]:
    """How far smoothing moves each point of a closed curve. Twicing undoes the Gaussian's shrinkage."""
    blurred = smooth_outline(points, sigma)
    return blurred + smooth_outline(points - blurred, sigma) - points


def fill_holes(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    filled = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(filled, _outer_contours(mask), -1, 1, cv2.FILLED)
    return filled.view(bool)


def _outer_contours(mask: NDArray[np.bool_]) -> tuple[NDArray, ...]:
    return cv2.findContours(
        np.ascontiguousarray(mask).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )[0]


def _trace(contour: NDArray) -> NDArray[np.float64]:
    border = _pixel_sides(contour[::-1, 0])
    shift = smoothing_shift(border, _STAIRCASE_SIGMA_PX)
    # The true edge passes within half a pixel of each side, so a sharp tip may not be rounded off further.
    distance = np.sqrt(shift[:, 0] ** 2 + shift[:, 1] ** 2)[:, None]
    return border + shift * (_MAX_SHIFT_PX / np.maximum(distance, _MAX_SHIFT_PX))


def _pixel_sides(centres: NDArray) -> NDArray[np.float64]:
    """The midpoints of the exposed sides of a clockwise chain of border pixels."""
    outward = np.array([[0, -0.5], [0.5, 0], [0, 0.5], [-0.5, 0]])  # top, right, bottom, left
    if len(centres) == 1:
        return centres + outward
    step = np.roll(centres, -1, axis=0) - centres
    eighths = _EIGHTHS.take(3 * step[:, 1] + step[:, 0] + 4)
    # A step east leaves by the top side and arrives on one; a diagonal step turns the side back by one.
    last_side, first_side = (eighths + 1) // 2, np.roll(eighths, 1) // 2
    counts = ((last_side - first_side) & 3) + 1
    pixel = np.repeat(np.arange(len(centres)), counts)
    within = np.arange(len(pixel)) - np.repeat(np.cumsum(counts) - counts, counts)
    return centres.take(pixel, axis=0) + outward.take((first_side[pixel] + within) & 3, axis=0)
