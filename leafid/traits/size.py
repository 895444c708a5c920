"""Size and overall shape."""

import cv2
import numpy as np

from leafid.curves import Curve, enclosed_area, path_length, to_points
from leafid.outline import outline_length, smoothing_shift
from leafid.traits.form import Form

_COLUMNS = (
    "area_px", "area_mm2", "perimeter_mm", "length_mm", "width_mm", "blade_area_mm2", "blade_length_mm",
    "petiole_length_mm", "solidity", "circularity",
)  # fmt: skip
_HULL_POINTS = 2500
_CORNER_SIGMA_PX, _STAIRCASE_PX = 4.0, 0.27
_LENGTH_LOST = 0.36
"""For each pixel by which a point stands out of the smoothed outline. Fitted to simulated scans."""


def size_traits(form: Form, mm_per_px: float | None) -> dict[str, float | None]:
    """Without a scale, the traits in millimetres are None. So are all but the areas of a shapeless form."""

    def in_mm(pixels: float, power: int = 1) -> float | None:
        return mm_per_px and pixels * mm_per_px**power

    area = int(np.count_nonzero(form.mask))
    traits = dict.fromkeys(_COLUMNS) | {"area_px": area, "area_mm2": in_mm(area, 2)}
    if form.midline is None:
        return traits
    perimeter, within_outline = _perimeter(form.outline), enclosed_area(form.outline)
    petiole_length = path_length(form.petiole.line) if form.petiole else 0.0
    return traits | {
        "perimeter_mm": in_mm(perimeter),
        "length_mm": in_mm(form.midline.length + petiole_length),
        "width_mm": in_mm(form.midline.width),
        "blade_area_mm2": in_mm(int(np.count_nonzero(form.blade_mask)), 2),
        "blade_length_mm": in_mm(form.midline.length),
        "petiole_length_mm": in_mm(petiole_length),
        "solidity": _solidity(form.outline),
        "circularity": 4 * np.pi * within_outline / perimeter**2,
    }


def _solidity(outline: Curve) -> float:
    points = to_points(outline[:: len(outline) // _HULL_POINTS + 1])
    return cv2.contourArea(points) / cv2.contourArea(cv2.convexHull(points))


def _perimeter(outline: Curve) -> float:
    """The lens and the pixel grid round off every tooth. What is left of a corner shows how much it lost."""
    points = to_points(outline)
    corners = np.linalg.norm(smoothing_shift(points, _CORNER_SIGMA_PX), axis=1) - _STAIRCASE_PX
    return outline_length(points) + _LENGTH_LOST * float(corners.clip(0).sum())
