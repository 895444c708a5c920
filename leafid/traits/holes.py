"""Finding eaten holes, and telling them from gaps that overlapping lobes or leaflets enclose."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, enclosed_area, evenly_spaced, local_peaks, to_curve, turning
from leafid.outline import fill_holes, trace_outline
from leafid.traits.margin import Margin
from leafid.traits.midline import Midline

_SHALLOWEST_CLEFT, _CLEFT_REACH, _LONGEST_OVERLAP = 0.055, 0.04, 0.4
"""Each over the square root of the blade's area."""
_WIDEST_CLEFT = np.radians(125)
_POINTS, _CUSP_REACH = 48, 6
_MIN_CUSP = np.radians(88)
"""The turn at a corner of a gap. At this reach a circle turns by 45°."""
_MAX_MISAIM = np.radians(30)
_SPECK_PX, _SMALLEST_CUSPED_PX = 3, 8
"""The narrow end of a gap breaks up into specks in the mask."""


def find_holes(blade_mask: NDArray[np.bool_], margin: Margin, midline: Midline) -> list[int]:
    """The area of each hole in pixels.

    Where two lobes cross, their margins make a cleft outside and a cusp inside, which point at each other.
    The lowest lobes may also close round a gap just behind the base.
    """
    enclosed = fill_holes(blade_mask) & ~blade_mask
    x, y, across, down = cv2.boundingRect(enclosed.view(np.uint8))
    if not across:
        return []
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(
        enclosed[y : y + down, x : x + across].view(np.uint8)
    )
    size = np.sqrt(enclosed_area(margin.points))
    clefts, inward = _clefts(margin, size)

    def is_gap(label: int) -> bool:
        left, top, width, height, area = boxes[label]
        if area < _SMALLEST_CUSPED_PX:
            return bool(margin.lobes) and area <= _SPECK_PX
        outline = to_curve(trace_outline(labels[top : top + height, left : left + width] == label))
        points = evenly_spaced(outline, _POINTS) + complex(x + left, y + top)
        if midline.is_basal_gap(points, size):
            return True
        turns = np.abs(turning(points, _CUSP_REACH))
        peaks = local_peaks(turns, _CUSP_REACH)
        cusps = peaks[turns[peaks] > _MIN_CUSP]
        seams = clefts[:, None] - points[cusps]
        misaim = np.maximum(
            np.abs(np.angle(seams * np.conj(_pointing(points, cusps, _CUSP_REACH)))),
            np.abs(np.angle(-seams * np.conj(inward[:, None]))),
        )
        return bool(
            margin.lobes and np.any((misaim < _MAX_MISAIM) & (np.abs(seams) < _LONGEST_OVERLAP * size))
        )

    return [int(boxes[label, cv2.CC_STAT_AREA]) for label in range(1, count) if not is_gap(label)]


def _clefts(margin: Margin, size: float) -> tuple[Curve, Curve]:
    """The bottom of each deep and sharp sinus, and the way that it points."""
    points = margin.points
    reach = max(2, round(_CLEFT_REACH * size / np.abs(np.diff(points)).mean()))
    turns = -turning(points, reach)
    bottoms = np.array(
        [
            sinus.start + turns[sinus.start : sinus.end].argmax()
            for sinus in margin.sinuses
            if sinus.depth > _SHALLOWEST_CLEFT * size
        ],
        int,
    )
    bottoms = bottoms[turns[bottoms] > np.pi - _WIDEST_CLEFT]
    return points[bottoms], _pointing(points, bottoms, reach)


def _pointing(closed: Curve, corners: NDArray[np.intp], reach: int) -> Curve:
    before, after = (np.take(closed, corners + shift, mode="wrap") for shift in (-reach, reach))
    return closed[corners] - (before + after) / 2
