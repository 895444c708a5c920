"""Growing rectangles by simulated forces."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.labels import areas, components
from segmentation.blocks.picture import Picture
from segmentation.blocks.scribbles import scribbles
from segmentation.blocks.spaces import Space, length
from segmentation.methods.method import Contrast, Count
from segmentation.methods.result import Draft

_STEPS = 100
_ALONG_SIDE = np.linspace(-0.95, 0.95, 24)
_RESISTANCE = 3.0
_STRIDE, _TURN = 0.15, 0.1
_SUBPIXEL_BITS = 4


def force_field_growing(
    picture: Picture, *, space: Space = "lab", tolerance: Contrast = 18.0, most_seeds: Count = 12
) -> Draft:
    """Inflate a rectangle from each seed, while unlike colours push, squeeze and turn it.

    The published equations are illegible. Here each point on a side pulls outwards if its colour is within
    `tolerance` of the seed's, and otherwise pushes inwards three times as hard. The summed forces move the
    sides, and their torque turns the rectangle. Each of the largest marked patches gives one seed. Pixels
    that no rectangle covers get class 0.
    """
    colours, marks = picture.space(space), scribbles(picture)
    strokes = components(marks) * (marks > 0)
    sizes = areas(strokes)[1:]
    found = []
    for stroke in np.argsort(-sizes, kind="stable")[: min(most_seeds, np.count_nonzero(sizes))] + 1:
        is_stroke = (strokes == stroke).astype(np.uint8)
        depth = cv2.distanceTransform(np.pad(is_stroke, 1), cv2.DIST_L1, 3)[1:-1, 1:-1]
        column, row = cv2.minMaxLoc(depth)[3]
        colour = np.array(cv2.mean(colours, is_stroke)[:3])
        found.append((_inflate(colours, complex(column, row), colour, tolerance), int(marks[row, column])))
    found.sort(key=lambda each: -cv2.contourArea(each[0]))
    classes = np.zeros(picture.shape, np.int32)
    for corners, number in found:
        fixed_point = np.rint(corners * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(classes, fixed_point, number, shift=_SUBPIXEL_BITS)
    return Draft(classes=classes, polygons=tuple(corners for corners, _ in found))


def _inflate(colours: NDArray, centre: complex, colour: NDArray, tolerance: float) -> NDArray[np.float32]:
    """The corners of the rectangle at rest. Points of the plane are complex numbers."""
    height, width = colours.shape[:2]
    normals = np.array([1, 1j, -1, -1j])
    reach = np.ones(4)  # from the centre to each side
    for step in range(_STEPS):
        points = centre + normals[:, None] * (reach[:, None] + 1j * np.roll(reach, 1)[:, None] * _ALONG_SIDE)
        rows, columns = np.rint(points.imag).astype(int), np.rint(points.real).astype(int)
        is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        is_alike = length(colours[rows % height, columns % width] - colour) <= tolerance
        forces = np.where(is_inside & is_alike, 1.0, -_RESISTANCE)
        damping = min(1.0, 2 * (1 - step / _STEPS)) ** 2
        shifts = forces.mean(axis=1).clip(-1) * _STRIDE * (reach + 2) * damping
        centre += shifts @ normals / 2
        reach = np.maximum(reach + (shifts + np.roll(shifts, 2)) / 2, 0.5)
        normals = normals * np.exp(-1j * _TURN * damping * (forces * _ALONG_SIDE).mean())
    corners = centre + normals * (reach + 1j * np.roll(reach, 1))
    return np.column_stack([corners.real, corners.imag]).astype(np.float32)
