"""Finding rectangles of uniform colour and similar size, and sorting them into rows."""

from collections.abc import Iterator
from itertools import compress

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, shrink, to_unit

Rectangle = tuple[tuple[float, float], tuple[float, float], float]
"""OpenCV's rotated rectangle: centre, size and angle in degrees."""

_WORKING_SIDE_PX = 1200
_EDGE_LEVELS = (0.004, 0.008, 0.016, 0.032, 0.064)
"""Edge thresholds. Low ones find a white chip on white paper, and high ones a textured chip."""
_MIN_SIDE_PX = 9
_SIDES_MM = (3.5, 80)
_MIN_FILL_BY_SIDE_PX = (20, 40), (0.85, 0.9)
"""How much of its box a chip must fill. Small chips are ragged, and large letters can fill nearly as much."""
_MAX_ELONGATION = 4
_MAX_SIDE_RATIO = 1.5
_MAX_SLANT = np.radians(25)


def find_rectangles(image: Image) -> list[Rectangle]:
    small = shrink(image.pixels, min(_WORKING_SIDE_PX, max(image.height, image.width)))
    zoom = max(image.height, image.width) / max(small.shape[:2])
    tones = cv2.GaussianBlur(np.sqrt(to_unit(small).clip(0, 1)), (0, 0), 0.8)
    contrast = np.maximum.reduce(cv2.split(cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, np.ones((3, 3)))))

    found = [
        (((x + 0.5) * zoom - 0.5, (y + 0.5) * zoom - 0.5), (width * zoom, height * zoom), degrees)
        for level in _EDGE_LEVELS
        for (x, y), (width, height), degrees in _uniform_rectangles(contrast < level)
    ]
    if image.scale:
        least, most = np.divide(_SIDES_MM, image.scale.mm_per_px)
        found = [box for box in found if least <= min(box[1]) and max(box[1]) <= most]
    return _without_duplicates(_of_the_usual_size(found)) if found else []


def arrange_in_rows(rectangles: list[Rectangle]) -> list[list[Rectangle]]:
    """Sort the rectangles into rows in reading order. The page may be slightly rotated."""
    if not rectangles:
        return []
    centres = np.array([complex(*centre) for centre, _, _ in rectangles])
    steps = centres - centres[:, None]
    distances = np.where((np.abs(np.angle(steps)) < _MAX_SLANT) & (steps != 0), np.abs(steps), np.inf)
    row_gap = np.median([min(size) for _, size, _ in rectangles]) * 0.8

    neighbour = distances.argmin(axis=1)
    has_neighbour = np.isfinite(distances.min(axis=1))
    to_neighbours = steps[np.arange(len(centres)), neighbour][has_neighbour]
    slant = np.median(np.angle(to_neighbours)) if len(to_neighbours) else 0.0
    level = centres * np.exp(-1j * slant)
    # A chip joins the row whose last chips are level with it, so rows may diverge in perspective.
    rows: list[list[int]] = []
    for index in np.argsort(level.real):
        offsets = [abs(level[index].imag - level[row[-2:]].imag.mean()) for row in rows]
        if offsets and min(offsets) < row_gap:
            rows[int(np.argmin(offsets))].append(index)
        else:
            rows.append([index])
    rows.sort(key=lambda row: level[row].imag.mean())
    return [[rectangles[index] for index in row] for row in rows]


def _uniform_rectangles(is_uniform: NDArray[np.bool_]) -> Iterator[Rectangle]:
    contours, hierarchy = cv2.findContours(is_uniform.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    last = np.array(is_uniform.shape[::-1]) - 1
    for index, contour in enumerate(contours):
        is_hole = hierarchy[0, index, 3] >= 0
        if is_hole or (area := cv2.contourArea(contour)) < _MIN_SIDE_PX**2:
            continue
        box = cv2.minAreaRect(contour)
        short, long = sorted(box[1])
        is_whole = contour.min() > 0 and np.all(contour < last)
        is_compact = short >= max(_MIN_SIDE_PX, long / _MAX_ELONGATION)
        if is_whole and is_compact and area > np.interp(short, *_MIN_FILL_BY_SIDE_PX) * short * long:
            yield box


def _of_the_usual_size(found: list[Rectangle]) -> list[Rectangle]:
    """Keep the rectangles of the most common size. This drops the page itself and large letters."""
    log_sides = np.log(np.sort([size for _, size, _ in found]))
    is_alike = np.abs(log_sides - log_sides[:, None]).max(axis=-1) < np.log(_MAX_SIDE_RATIO)
    usual = np.median(log_sides[is_alike[is_alike.sum(axis=1).argmax()]], axis=0)
    return list(compress(found, np.abs(log_sides - usual).max(axis=-1) < np.log(_MAX_SIDE_RATIO)))


def _without_duplicates(found: list[Rectangle]) -> list[Rectangle]:
    """A chip is found at several thresholds. Keep the lowest, which is least likely to merge two chips."""
    kept: list[Rectangle] = []
    centres = np.empty((0, 2))
    for box in found:
        if np.all(np.hypot(*(centres - box[0]).T) > 0.8 * min(box[1])):
            kept.append(box)
            centres = np.vstack([centres, box[0]])
    return kept
