"""Holes too small to be judged in the overview, where they only tinge a cell or two.

At full resolution a pinhole has exactly the backdrop's colour, with ordinary tissue close around it. A lesion
has another colour, a highlight fades out gradually, and a vein is long.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import ToLab
from segmentation.leaves.detection.overview import Overview, get_cells
from segmentation.leaves.masks import Mask, grow, pieces, quantile, widened
from segmentation.leaves.outline.band import Band, Colours, are_distinct, gauge, is_near

_RING = np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=1)
# Shares of the way from the backdrop's colour to the tissue's.
_TINGE, _LIKE_BACKDROP, _ORDINARY_TISSUE, _CLOSE_RIM = 0.1, 0.17, 0.7, 0.8
_PALEST_LESION = 12.5  # ΔE*ab from white paper
_BLACK = 20.0  # L*
_MIN_PIXELS = 4
_MAX_CELLS = 6  # across
_MIN_ROUNDNESS = 0.2  # area over the square of the box's diagonal, which is 0.39 for a disc
_SURROUND_CELLS, _SURROUND_PIXELS = 2, 4


def open_pinholes(
    mask: Mask, pixels: NDArray, to_lab: ToLab, overview: Overview, band: Band, level: float
) -> None:
    """Cut pinholes from the mask, at this threshold. The mask and the pixels cover the band's box."""
    if not are_distinct(band.tissue, band.backdrop):
        return
    step = overview.step
    rows, columns = _tinged_cells(overview.lab[band.cells.box], band)
    if not len(rows):
        return
    lab = to_lab(get_cells(pixels, rows, columns, step))
    shows = _shows_backdrop(lab, band) & get_cells(mask, rows, columns, step)
    suspects = np.zeros(band.cells.mask.shape, bool)
    suspects[rows, columns] = shows.any(axis=1)
    blur = max(1, step // 3)
    for cells in pieces(suspects):
        if max(cells.mask.shape) <= _MAX_CELLS:
            near = widened(cells, _SURROUND_CELLS + _SURROUND_PIXELS // step, suspects.shape)
            box = tuple(slice(side.start * step, side.stop * step) for side in near.box)
            _open_if_hole(mask[box], overview.enlarge(near), to_lab(pixels[box]), band, level, blur)


def _tinged_cells(lab: Colours, band: Band) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The cells that are mostly backdrop, or more like it than any cell in a ring around them."""
    weights = gauge(band.tissue, band.backdrop)
    progress = cv2.transform(lab, np.append(weights, -weights @ band.backdrop)[None])
    np.copyto(progress, 1, where=~band.cells.mask)
    tinged = (progress < 0.5) | (progress < cv2.erode(progress, _RING) - _TINGE)
    return np.divmod(np.flatnonzero(tinged & band.cells.mask), tinged.shape[1])


def _shows_backdrop(lab: Colours, band: Band) -> Mask:
    contrast = float(np.linalg.norm(band.tissue - band.backdrop))
    return is_near(lab, band.backdrop, min(_LIKE_BACKDROP * contrast, _PALEST_LESION))


def _clear_pixels_needed(band: Band) -> int:
    """More in grey or on black, where single pixels of gloss or of a crease can match the backdrop."""
    if band.is_grey:
        return _MIN_PIXELS
    return 2 if band.backdrop[0] < _BLACK else 1


def _open_if_hole(mask: Mask, suspect: Mask, lab: Colours, band: Band, level: float, blur: int) -> None:
    seeds = np.argwhere(suspect & mask & _shows_backdrop(lab, band))
    if len(seeds) < _clear_pixels_needed(band):
        return
    around = np.median(lab[mask], axis=0)
    if (around - band.backdrop) @ gauge(band.tissue, band.backdrop) < _ORDINARY_TISSUE:
        return
    progress = (lab - band.backdrop) @ gauge(around, band.backdrop)
    flooded = (progress <= level).astype(np.uint8)
    y, x = seeds[progress[tuple(seeds.T)].argmin()].tolist()
    area, _, _, (_, _, width, height) = cv2.floodFill(flooded, None, (x, y), 2, flags=8)
    hole = flooded == 2
    if area < max(_MIN_PIXELS, _MIN_ROUNDNESS * (width**2 + height**2)):
        return
    is_enclosed = np.count_nonzero(hole[1:-1, 1:-1]) == area and mask[grow(hole)].all()
    rim = grow(hole, blur + 1) & ~grow(hole, blur) & mask
    if is_enclosed and quantile(progress[rim], 0.25) > _CLOSE_RIM:
        mask[hole] = False
