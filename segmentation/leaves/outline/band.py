"""The cells along an outline, each with the colours that lie just inside and just outside it.

These are local, so that a pale margin or a shadow beside the leaf does not move the edge.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.detection.overview import Overview
from segmentation.leaves.masks import Mask, grow, quantile, shrink, widened

Colours = NDArray[np.float32]

# JPEG keeps colour at half the resolution of lightness, so lightness says more about where an edge is.
_CHANNEL_WEIGHTS = np.array([1, 0.2, 0.2], np.float32)
_TINTED = 7.0
_REACH = 3
_DIRECTIONS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
_NEIGHBOURS = np.array([(0, 0)] + [(y * far, x * far) for far in (1, 2, _REACH) for y, x in _DIRECTIONS])
_ADJACENT = 1 + len(_DIRECTIONS)
# A neighbour's weight in the mean colours, by its layer. Layer 0 is another object, 1 to 3 lie outside (the
# farthest first), 4 to 6 lie inside (the nearest first), and 7 is a narrow part.
_INSIDE_WEIGHTS = np.array([0, 0, 0, 0, 0.01, 1, 2, 2], np.float32)
_OUTSIDE_WEIGHTS = np.array([0, 4, 1, 0.01, 0, 0, 0, 0], np.float32)
_NARROW = 7
_STRAY = 0.12  # of the usual contrast
_VEIN = 1.25  # times the usual step in L* at the margin
_MIN_EDGE_CONTRAST = 3.0


@dataclass(frozen=True, eq=False)
class Band:
    cells: Region
    """The whole object, in a box with a margin."""
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    """In that box."""
    inside: Colours
    outside: Colours
    tissue: Colours
    backdrop: Colours
    """The usual colours inside and outside."""

    @property
    def is_grey(self) -> bool:
        """Only lightness tells the object from the backdrop."""
        return bool(np.hypot(*(self.tissue - self.backdrop)[1:]) < _TINTED)


def gauge(inside: Colours, outside: Colours) -> Colours:
    """Weights whose dot product with a Lab colour grows by 1 from the outside colour to the inside one."""
    span = inside - outside
    return np.divide(span * _CHANNEL_WEIGHTS, (span**2 @ _CHANNEL_WEIGHTS + 1e-6)[..., None])


def are_distinct(inside: Colours, outside: Colours) -> Mask:
    return (inside - outside) ** 2 @ _CHANNEL_WEIGHTS > _MIN_EDGE_CONTRAST**2


def is_near(colours: Colours, colour: Colours, distance: float) -> Mask:
    difference = colours - colour
    return np.einsum("...c,...c", difference, difference) < distance**2


def band_along(cells: Region, overview: Overview, taken: Mask) -> Band:
    """The band of one object, without the cells that others have taken."""
    cells = widened(cells, 2 + _REACH, overview.shape)
    mask = cells.mask
    others = taken[cells.box] & ~mask
    near, core = grow(mask), shrink(mask)
    far, deep = grow(near), shrink(core)
    # Narrow parts are stalks and needles, but not small bumps on a broad margin.
    narrow = mask & ~grow(deep, 3) & grow(mask & ~grow(deep, 5), 2)
    layer = sum(
        (each.view(np.uint8) for each in (far, near, mask, core, deep)), np.ones(mask.shape, np.uint8)
    )
    layer[narrow] = _NARROW
    layer[others] = 0
    # Where a cell is one pixel, the blur is wider than a cell, so the band must be twice as wide.
    band = far & ~deep if overview.step == 1 else (near & ~core) | narrow
    rows, columns = np.divmod(np.flatnonzero(band & ~others), mask.shape[1])
    inside, outside = _sides(overview.lab[cells.box], layer, rows, columns)
    tissue, backdrop = _usual(inside), _usual(outside)
    # A cell of backdrop that is wrongly in the mask must not set its own inside colour.
    stray = mask[rows, columns] & is_near(inside, backdrop, _STRAY * float(np.linalg.norm(tissue - backdrop)))
    inside[stray] = tissue
    return Band(cells, rows, columns, inside, outside, tissue, backdrop)


def _usual(colours: Colours) -> Colours:
    some = np.sort(colours[:: 1 + len(colours) // 100], axis=0)
    return some[len(some) // 2] if len(some) else np.zeros(3, np.float32)


def _sides(
    lab: Colours, layer: NDArray[np.uint8], rows: NDArray, columns: NDArray
) -> tuple[Colours, Colours]:
    border = (_REACH, _REACH, _REACH, _REACH, cv2.BORDER_REPLICATE)
    layer, lab = cv2.copyMakeBorder(layer, *border), cv2.copyMakeBorder(lab, *border)
    stride = layer.shape[1]
    around = ((rows + _REACH) * stride + columns + _REACH)[:, None] + _NEIGHBOURS @ (stride, 1)
    colours, layer = lab.reshape(-1, 3).take(around, axis=0), layer.take(around)
    inside, outside = (_mean(colours, weights.take(layer)) for weights in (_INSIDE_WEIGHTS, _OUTSIDE_WEIGHTS))
    # Most cells of a needle or a stalk are partly backdrop, and the one that differs most is the purest.
    narrow = np.flatnonzero((layer[:, :_ADJACENT] == _NARROW).any(axis=1))
    purity = (colours[narrow] - outside[narrow, None]) ** 2 @ _CHANNEL_WEIGHTS * (layer[narrow] == _NARROW)
    inside[narrow] = colours[narrow, purity.argmax(axis=1)]
    # On black, a bright vein beside a dull margin would raise the threshold above the margin's colour.
    lighter = inside[:, 0] - outside[:, 0]
    if len(lighter) and (usual := quantile(lighter, 0.5)) > _MIN_EDGE_CONTRAST:
        inside -= (inside - outside) * (1 - _VEIN / np.maximum(lighter / usual, _VEIN))[:, None]
    return inside, outside


def _mean(colours: Colours, weights: NDArray[np.float32]) -> Colours:
    total = weights @ np.ones(len(_NEIGHBOURS), np.float32)
    return (weights[:, None] @ colours)[:, 0] / np.maximum(total, 1e-6)[:, None]
