"""Grouping cells into the objects that are judged, and the clumps that may be cut apart."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, paint_labels
from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.masks import (
    grow,
    mean_within,
    outlines,
    pieces,
    sample,
    shrink,
)
from segmentation.leaves.touching.separation import Clump

FEWEST_CELLS = 4
# Probabilities of leaf: enough to link the parts of a thin stalk, and enough to be judged.
_LINK, FAINT = 0.05, 0.2
_TORN, _TORN_SHARE = 0.15, 0.2
_ONE_COLOUR = 6.0  # ΔE*ab
_SPANNING, _BACKDROP = 0.95, (0.3, 0.95)  # of the picture's side, and of its area
_RECTANGULAR = 0.97


def is_framed_photo(cells: Region, prediction: Prediction) -> bool:
    """A rectangle across the picture that looks like a leaf is a photo in a blank border."""
    spans = np.divide(cells.mask.shape, prediction.leaf.shape).max() > _SPANNING
    if not spans or mean_within(prediction.leaf[cells.box], cells.mask) < 0.5:
        return False
    outline = np.concatenate(outlines(cells.mask))
    hull_area, (width, height) = cv2.contourArea(cv2.convexHull(outline)), cv2.minAreaRect(outline)[1]
    return (
        _RECTANGULAR * width * height < hull_area
        and _BACKDROP[0] < hull_area / prediction.leaf.size < _BACKDROP[1]
    )


def whole_objects(lab: NDArray[np.float32], prediction: Prediction) -> list[Region]:
    """What the network takes for leaves, for other things, and faintly for leaves. No two overlap."""
    is_leaf, is_other = prediction.leaf > 0.5, prediction.other > 0.5
    either = (
        pieces(prediction.leaf + prediction.other > 0.5, FEWEST_CELLS)
        if prediction.other.max() > _TORN
        else ()
    )
    objects = [cells for cells in either if _is_torn(cells, lab, prediction)]
    is_free = ~grow(paint_labels(objects, *is_leaf.shape) > 0, 2)
    for linked in pieces((prediction.leaf > _LINK) & is_free & (is_leaf | ~is_other), FEWEST_CELLS):
        chances = prediction.leaf[linked.box] * linked.mask
        mask = chances > (0.5 if np.count_nonzero(chances > 0.5) >= FEWEST_CELLS else FAINT)
        if np.count_nonzero(mask) >= FEWEST_CELLS:
            objects.append(Region.from_mask(mask, linked.top, linked.left))
    return [*objects, *pieces(is_other & ~is_leaf & is_free, FEWEST_CELLS)]


def _is_torn(cells: Region, lab: NDArray[np.float32], prediction: Prediction) -> bool:
    """Whether this is one thing, though the network calls it part leaf and part other."""
    leaf, other = prediction.leaf[cells.box], prediction.other[cells.box]
    if mean_within((np.minimum(leaf, other) > _TORN).view(np.uint8), cells.mask) > _TORN_SHARE:
        return True
    parts = [cells.mask & (chances > 0.5) for chances in (leaf, other)]
    if not all(part.any() for part in parts):
        return False
    colours = [np.median(sample(lab[cells.box], part, 100), axis=0) for part in parts]
    return bool(
        np.linalg.norm(colours[0] - colours[1]) < _ONE_COLOUR or not (parts[0] & ~grow(parts[1], 2)).any()
    )


def clumps(lab: NDArray[np.float32], prediction: Prediction) -> list[Clump]:
    is_tissue = prediction.leaf > 0.5
    # Contact parts two blades that nearly touch. The network also sees it where stalks join.
    blades = grow(shrink(is_tissue, 2), 2)
    is_gap = (prediction.contact > 0.3) & shrink(grow(blades, 2), 2)
    is_linked = is_tissue | ((prediction.leaf > _LINK) & ~is_gap)
    return [
        Clump(cells, tissue, prediction.contact[cells.box], lab[cells.box])
        for cells in pieces(is_linked, FEWEST_CELLS)
        if np.count_nonzero(tissue := is_tissue[cells.box] & cells.mask) >= FEWEST_CELLS
    ]
