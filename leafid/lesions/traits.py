"""The number, size and colour of a leaf's lesions."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import ToLab, lab_to_xyz, xyz_to_lab
from leafid.lesions.masks import outlines, piece_at

LESION_COLUMNS = ("lesion", "area_px", "area_mm2", "length_mm", "width_mm", "x", "y", "L", "a", "b")

_MAX_COLOUR_SAMPLES = 4000


def lesion_traits(
    lesions: NDArray[np.bool_], blade: NDArray[np.bool_], mm_per_px: float | None = None
) -> dict[str, float | None]:
    """The leaf's columns. Lesions that touch count as one."""
    area = int(np.count_nonzero(lesions))
    return {
        "lesions": len(outlines(lesions)) if area else 0,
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
    patches = [(piece_at(lesions, outline), outline) for outline in outlines(lesions)]
    patches.sort(key=lambda each: (-each[0].area_px, each[0].top, each[0].left))
    rows = []
    for number, (patch, outline) in enumerate(patches, start=1):
        area = patch.area_px
        length, breadth = _diameters(outline)
        moments = cv2.moments(patch.mask.view(np.uint8))
        x = round(corner[0] + patch.left + moments["m10"] / area, 1)
        y = round(corner[1] + patch.top + moments["m01"] / area, 1)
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
            chosen = np.flatnonzero(patch.mask)[:: 1 + area // _MAX_COLOUR_SAMPLES]
            lab = to_lab(pixels[patch.box][np.unravel_index(chosen, patch.mask.shape)])
            row |= zip("Lab", xyz_to_lab(lab_to_xyz(lab).mean(axis=0, dtype=float)).tolist(), strict=True)
        rows.append(row)
    return rows


def _diameters(outline: NDArray[np.int32]) -> tuple[float, float]:
    corners = cv2.convexHull(outline).reshape(-1, 2) @ np.array([1, 1j])
    chords = (corners[:, None] - corners).ravel()
    longest = chords[np.abs(chords).argmax()]
    return float(abs(longest)) + 1, float(np.ptp((corners * np.exp(-1j * np.angle(longest))).imag)) + 1
