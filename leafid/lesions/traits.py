"""The number, size and colour of a leaf's lesions."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import ToLab, lab_to_xyz, xyz_to_lab

LESION_COLUMNS = ("lesion", "area_px", "area_mm2", "length_mm", "width_mm", "x", "y", "L", "a", "b")

_MOST_COLOUR_SAMPLES = 4000


def lesion_traits(
    lesions: NDArray[np.bool_], blade: NDArray[np.bool_], mm_per_px: float | None = None
) -> dict[str, float | None]:
    """The leaf's columns. Lesions that touch count as one."""
    area = int(np.count_nonzero(lesions))
    return {
        "lesions": cv2.connectedComponents(lesions.view(np.uint8))[0] - 1,
        "lesion_percent": 100 * area / max(int(np.count_nonzero(blade)), 1),
        "lesion_area_mm2": mm_per_px and area * mm_per_px**2,
    }


def describe_lesions(
    lesions: NDArray[np.bool_],
    pixels: NDArray,
    to_lab: ToLab | None,
    mm_per_px: float | None,
    corner: tuple[int, int] = (0, 0),
) -> list[dict[str, float | None]]:
    """One row for each lesion, the largest first. `corner` is the mask's left and top in the image.

    Length is the greatest diameter, and width is taken across it. Colour is the mean in linear light.
    """
    _, patches, stats, centres = cv2.connectedComponentsWithStats(lesions.view(np.uint8))
    largest_first = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")
    rows = []
    for number, patch in enumerate(largest_first, start=1):
        left, top, width, height, area = stats[patch].tolist()
        box = np.s_[top : top + height, left : left + width]
        inside = patches[box] == patch
        length, breadth = _diameters(inside)
        x, y = (centres[patch] + corner).round(1).tolist()
        row = {
            "lesion": number,
            "area_px": area,
            "area_mm2": mm_per_px and area * mm_per_px**2,
            "length_mm": mm_per_px and length * mm_per_px,
            "width_mm": mm_per_px and breadth * mm_per_px,
            "x": x,
            "y": y,
        }
        if to_lab is not None:
            lab = to_lab(pixels[box][inside][:: 1 + area // _MOST_COLOUR_SAMPLES])
            row |= zip("Lab", xyz_to_lab(lab_to_xyz(lab).mean(axis=0, dtype=float)).tolist(), strict=True)
        rows.append(row)
    return rows


def _diameters(mask: NDArray[np.bool_]) -> tuple[float, float]:
    corners = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))).reshape(-1, 2) @ np.array([1, 1j])
    chords = (corners[:, None] - corners).ravel()
    longest = chords[np.abs(chords).argmax()]
    return float(abs(longest)) + 1, float(np.ptp((corners * np.exp(-1j * np.angle(longest))).imag)) + 1
