"""Tracking the contour of each object, and fitting straight lines to it."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from segmentation.blocks.labels import Mask
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import max_norm
from segmentation.methods.method import Contrast, Pixels
from segmentation.methods.result import Draft

_COLOUR_SAMPLES = 16
_MIN_PIXELS = 16
_MARGIN = 4
# Rows of (down, across): the eight moves clockwise from the right, and all nearby pixels, nearest first.
_MOVES = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
_WINDOW = np.argwhere(np.ones((2 * _MARGIN + 1,) * 2)) - _MARGIN
_VICINITY = _WINDOW[np.argsort(np.hypot(*_WINDOW.T), kind="stable")]


def contour_tracking(picture: Picture, *, tolerance: Contrast = 5.0, step: Pixels = 4) -> Draft:
    """Scan for a pixel that is not background, track the contour of its colour, and fit lines to that.

    The scan visits every `step`-th row and column. The background is the median chromaticity of the image's
    frame. Colours are the same within `tolerance`, in the maximum norm. A region is the pixels of the
    object's colour inside its contour. Regions under 16 pixels join a neighbour.
    """
    colours = picture.space("chromaticity")
    background = np.median(np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]]), axis=0)
    # A margin of background keeps every neighbour that is looked at inside the arrays.
    is_object = np.pad(max_norm(colours - background) >= tolerance, _MARGIN)
    colours = np.pad(colours, ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)))
    labels = (~is_object).astype(np.int32)
    polygons = []
    for row, column in (np.argwhere(is_object[::step, ::step]) * step).tolist():
        while is_object[row, column] and is_object[row - 1 : row + 2, column - 1 : column + 2].sum() > 4:
            contour, colour = _track(colours, is_object, row, column, float(tolerance))
            left, top, width, height = cv2.boundingRect(contour)
            box = np.s_[top : top + height, left : left + width]
            inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [contour], 1, offset=(-left, -top))
            region = inside.view(bool) & is_object[box]
            region &= max_norm(colours[box] - colour) < tolerance
            region[contour[0, 1] - top, contour[0, 0] - left] = True
            is_object[box] &= ~region
            if np.count_nonzero(region) >= _MIN_PIXELS:
                points = (contour - _MARGIN).astype(np.float64)
                polygons.append(points[_line_starts(points)])
                labels[box][region] = len(polygons) + 1
    return Draft(regions=labels[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], polygons=tuple(polygons))


@njit(cache=True, nogil=True)
def _track(
    colours: NDArray, is_object: Mask, row: int, column: int, tolerance: float
) -> tuple[NDArray, NDArray]:
    """Go left to the object's boundary and follow it clockwise. Return its (x, y) points and its colour."""
    while is_object[row, column - 1]:
        column -= 1
    colour, count = np.zeros(3, np.float32), 0
    for down, across in _VICINITY:
        if count < _COLOUR_SAMPLES and is_object[row + down, column + across]:
            colour += colours[row + down, column + across]
            count += 1
    colour /= count

    def belongs(y: int, x: int) -> bool:
        gap = 0.0
        for channel in range(3):
            gap = max(gap, abs(colours[y, x, channel] - colour[channel]))
        return is_object[y, x] and gap < tolerance

    points = [(column, row)]
    y, x, direction, first_direction = row, column, 0, -1
    # A blurred boundary pixel may be unlike its own object. It is then a contour by itself.
    while belongs(row, column):
        for turn in range(8):
            move = (direction - 3 + turn) % 8
            if belongs(y + _MOVES[move, 0], x + _MOVES[move, 1]):
                break
        else:
            break
        if (y, x, move) == (row, column, first_direction):
            points.pop()
            break
        if first_direction < 0:
            first_direction = move
        y, x, direction = y + _MOVES[move, 0], x + _MOVES[move, 1], move
        points.append((x, y))
    return np.array(points, np.int32), colour


@njit(cache=True, nogil=True)
def _line_starts(points: NDArray) -> NDArray:
    """Extend a least-squares line along the points. Skip one that misses it; at two, start a new line."""
    is_start = np.zeros(len(points), np.bool_)
    count = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
    is_start[0] = True
    for index in range(len(points)):
        if count >= 2:
            mean_x, mean_y = sum_x / count, sum_y / count
            spread = sum_xx - sum_x * mean_x - sum_yy + sum_y * mean_y
            angle = np.arctan2(2 * (sum_xy - sum_x * mean_y), spread) / 2
            misses = 0
            for ahead in (index, (index + 1) % len(points)):
                across, down = points[ahead, 0] - mean_x, points[ahead, 1] - mean_y
                if abs(down * np.cos(angle) - across * np.sin(angle)) < max(2 - 0.1 * count, 0.9):
                    break
                misses += 1
            if misses == 1:
                continue
            if misses == 2:
                is_start[index] = True
                count = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        x, y = points[index, 0], points[index, 1]
        count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
        sum_xx, sum_xy, sum_yy = sum_xx + x * x, sum_xy + x * y, sum_yy + y * y
    return is_start
