"""Removing noise from a mask that was drawn pixel by pixel."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.leaves.masks import Mask, filled
from segmentation.leaves.outline.band import Band

# Areas in pixels. A hole's contour runs outside it, so that of three pixels encloses 8.
_SPECK, _NOISE, _STREAK = 5, 8, 60


def clean_edge(mask: Mask, band: Band, step: int) -> None:
    """Drop the specks and fill the gaps that noise leaves along an edge. Rejoin a stalk that came apart."""
    canvas = mask.view(np.uint8)
    contours, nesting = cv2.findContours(canvas, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if len(contours) == 1:
        return
    sizes = [cv2.contourArea(contour) + len(contour) / 2 for contour in contours]
    largest_first = np.argsort(sizes)[::-1]
    body = contours[largest_first[0]][:, 0]
    cells = band.cells.mask
    holes = filled(cells) & ~cells
    # Without colour, a pale streak in the margin is no different from a gap between two teeth.
    smallest_gap = max(2 * step**2, _STREAK * band.is_grey)
    for number in largest_first[1:]:
        contour, size = contours[number], sizes[number]
        if nesting[0, number, 3] >= 0:
            box = _cells_within(contour, step)
            is_glint = cells[box].all()
            if is_glint or size <= _NOISE or (size < smallest_gap and not holes[box].any()):
                cv2.drawContours(canvas, [contour], 0, 1, cv2.FILLED)
        elif size < max(step**2, _SPECK):
            cv2.drawContours(canvas, [contour], 0, 0, cv2.FILLED)
        else:
            points = contour[:: 1 + len(contour) // 200, 0]
            cv2.line(canvas, *_nearest_pair(points, body), 1, 1, cv2.LINE_4)
            body = np.concatenate([body, points])


def _cells_within(contour: NDArray[np.int32], step: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(contour)
    return np.s_[
        (y + 1) // step : (y + height - 2) // step + 1, (x + 1) // step : (x + width - 2) // step + 1
    ]


def _nearest_pair(some: NDArray[np.int32], others: NDArray[np.int32]) -> tuple[list[int], list[int]]:
    gaps, nearest = cv2.batchDistance(some.astype(np.float32), others.astype(np.float32), cv2.CV_32F, K=1)
    return some[gaps.argmin()].tolist(), others[nearest[gaps.argmin(), 0]].tolist()
