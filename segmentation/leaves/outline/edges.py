"""Placing each outline at full resolution, where the leaf covers half of a pixel.

Only the cells along an outline are converted to Lab. A first draft keeps the pixels whose colour is nearer
the inside than the outside. That threshold is then moved until the mask has the leaf's sub-pixel area.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from imaging import Image, Region, ToLab, paint_labels
from segmentation.leaves.detection.overview import Overview, get_cells, in_cells, set_cells
from segmentation.leaves.masks import Mask, Plane
from segmentation.leaves.outline.band import Band, are_distinct, band_along, gauge
from segmentation.leaves.outline.cleaning import clean_edge
from segmentation.leaves.outline.pinholes import open_pinholes
from segmentation.leaves.outline.profiles import missing_areas

_PIXELS_AT_ONCE = 1 << 17
_HALFWAY = 0.5
_LEEWAY = 0.3


@dataclass(frozen=True, eq=False)
class _Draft:
    band: Band
    progress: NDArray[np.float32]
    """How far each of the band's (cells, step, step) pixels lies from outside, at 0, to inside, at 1."""
    region: Region

    def draw_at(self, level: float) -> Mask:
        """Redraw the region's mask in place."""
        mask, band = self.region.mask, self.band
        step = self.progress.shape[1]
        set_cells(mask, band.rows, band.columns, self.progress > level)
        if not mask.any():
            in_cells(mask, step)[...] = band.cells.mask[:, None, :, None]
        return mask

    def level_to_gain(self, count: int) -> float:
        """The threshold that adds this many pixels to the draft, or removes them if the count is negative."""
        progress = self.progress.ravel()
        doubtful = np.sort(progress.compress(np.abs(progress - _HALFWAY) < _LEEWAY))
        wanted_out = np.searchsorted(doubtful, _HALFWAY, side="right") - count
        bounds = np.concatenate([[_HALFWAY - _LEEWAY], doubtful, [_HALFWAY + _LEEWAY]])
        # The pixels along a straight edge can be exactly alike, and no threshold separates those.
        possible = np.flatnonzero(np.diff(bounds) > 0)
        left_out = possible[np.abs(possible - wanted_out).argmin()]
        return float(bounds[left_out : left_out + 2].mean())


def refine_edges(
    image: Image,
    to_lab: ToLab,
    overview: Overview,
    objects: Sequence[Region],
    chance: Plane,
    *,
    avoiding: Sequence[Region] = (),
) -> list[Region]:
    """The image's region for each region of the overview's cells. `chance` is the U-Net's probability."""
    if not objects:
        return []
    image = replace(image, pixels=np.ascontiguousarray(image.pixels))
    taken = paint_labels([*objects, *avoiding], *overview.shape) > 0
    drafts = []
    for cells in objects:
        band = band_along(cells, overview, taken)
        # No two objects may share a cell.
        taken[band.cells.box][band.rows, band.columns] = True
        drafts.append(_draft(image, to_lab, overview, band, chance))

    regions = []
    for draft, missing in zip(drafts, missing_areas(image, [draft.region for draft in drafts]), strict=True):
        level = draft.level_to_gain(missing)
        mask = draft.draw_at(level)
        clean_edge(mask, draft.band, overview.step)
        open_pinholes(mask, image.pixels[draft.region.box], to_lab, overview, draft.band, level)
        regions.append(overview.place(draft.band.cells, mask))
    return regions


def _draft(image: Image, to_lab: ToLab, overview: Overview, band: Band, chance: Plane) -> _Draft:
    step, cells = overview.step, band.cells
    region = Region(cells.top * step, cells.left * step, overview.enlarge(cells))
    pixels = image.pixels[region.box]
    gauges = gauge(band.inside, band.outside)
    progress = np.empty((len(gauges), step**2), np.float32)
    at_once = max(1, _PIXELS_AT_ONCE // step**2)
    for start in range(0, len(gauges), at_once):
        some = slice(start, start + at_once)
        lab = to_lab(get_cells(pixels, band.rows[some], band.columns[some], step))
        progress[some] = (lab @ gauges[some, :, None])[..., 0]
    progress -= np.einsum("nc,nc->n", gauges, band.outside)[:, None]
    # Where both sides have one colour, as under tape, only the network can say where the edge is.
    if (unclear := ~are_distinct(band.inside, band.outside)).any():
        progress[unclear] = _between_cells(chance[cells.box], band.rows[unclear], band.columns[unclear], step)
    draft = _Draft(band, progress.reshape(-1, step, step), region)
    draft.draw_at(_HALFWAY)
    return draft


def _between_cells(values: Plane, rows: NDArray, columns: NDArray, step: int) -> Plane:
    """The (cells, step²) values at each pixel of these cells, interpolated."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(values, 1, mode="edge"), (3, 3))[rows, columns]
    weights = np.maximum(1 - np.abs((np.arange(step)[:, None] + 0.5) / step + 0.5 - np.arange(3)), 0)
    return (weights @ around @ weights.T).reshape(len(rows), -1)
