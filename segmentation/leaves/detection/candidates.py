"""Grouping cells into whole objects, to be classified, and into clumps of tissue, which may be cut apart."""

import numpy as np
from numpy.typing import NDArray

from imaging import Region, paint_labels
from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.masks import (
    grow,
    mean_within,
    pieces,
    sample,
    shrink,
)
from segmentation.leaves.touching.separation import Clump

FEWEST_CELLS = 4
# Probabilities of leaf: enough to link the parts of a thin stalk, and enough to be judged.
_LINK, FAINT = 0.05, 0.2
_MIXED, _MIXED_SHARE = 0.15, 0.2
_ONE_COLOUR = 6.0  # ΔE*ab


def whole_objects(lab: NDArray[np.float32], prediction: Prediction) -> list[Region]:
    """Every leaf, possible leaf and other object that the U-Net sees. No two overlap."""
    is_leaf, is_other = prediction.leaf > 0.5, prediction.other > 0.5
    either = (
        pieces(prediction.leaf + prediction.other > 0.5, FEWEST_CELLS)
        if prediction.other.max() > _MIXED
        else ()
    )
    objects = [cells for cells in either if _is_mixed(cells, lab, prediction)]
    is_free = ~grow(paint_labels(objects, *is_leaf.shape) > 0, 2)
    for linked in pieces((prediction.leaf > _LINK) & is_free & (is_leaf | ~is_other), FEWEST_CELLS):
        chances = prediction.leaf[linked.box] * linked.mask
        mask = chances > (0.5 if np.count_nonzero(chances > 0.5) >= FEWEST_CELLS else FAINT)
        if np.count_nonzero(mask) >= FEWEST_CELLS:
            objects.append(Region.from_mask(mask, linked.top, linked.left))
    return [*objects, *pieces(is_other & ~is_leaf & is_free, FEWEST_CELLS)]


def _is_mixed(cells: Region, lab: NDArray[np.float32], prediction: Prediction) -> bool:
    """Whether this is one object, though the U-Net calls only a part of it leaf."""
    leaf, other = prediction.leaf[cells.box], prediction.other[cells.box]
    if mean_within((np.minimum(leaf, other) > _MIXED).view(np.uint8), cells.mask) > _MIXED_SHARE:
        return True
    parts = [cells.mask & (chances > 0.5) for chances in (leaf, other)]
    if not all(part.any() for part in parts):
        return False
    colours = [np.median(sample(lab[cells.box], part, 100), axis=0) for part in parts]
    return bool(
        np.linalg.norm(colours[0] - colours[1]) < _ONE_COLOUR or not (parts[0] & ~grow(parts[1], 2)).any()
    )


def clumps(lab: NDArray[np.float32], prediction: Prediction) -> list[Clump]:
    """The connected pieces of tissue. Each is one leaf, or several that touch."""
    is_tissue = prediction.leaf > 0.5
    # Contact separates blades that nearly touch. It is ignored at stalks, where the U-Net also sees it.
    blades = grow(shrink(is_tissue, 2), 2)
    is_gap = (prediction.contact > 0.3) & shrink(grow(blades, 2), 2)
    is_linked = is_tissue | ((prediction.leaf > _LINK) & ~is_gap)
    return [
        Clump(cells, tissue, prediction.contact[cells.box], lab[cells.box])
        for cells in pieces(is_linked, FEWEST_CELLS)
        if np.count_nonzero(tissue := is_tissue[cells.box] & cells.mask) >= FEWEST_CELLS
    ]
