"""Flagging the leaves whose outlines are in doubt."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.found import CUT_BY_FRAME, FOREIGN_MATTER, MAYBE_NOT_A_LEAF, UNCLEAR_OUTLINE
from segmentation.leaves.masks import Mask, grow, sample, widened

_SURE, _LIKELY_OFF = 0.85, 0.25
_MAX_COVERED = 0.02
_MAX_ADJOINING = 0.04  # of the outline
_REACH = 2  # cells


@dataclass(frozen=True, eq=False)
class Verdicts:
    """For each cell, what was decided about the object there."""

    chances: NDArray[np.float32]
    """The probabilities that it is a leaf, and that its outline is wrong."""
    is_thing: Mask
    """Set aside, and no scanner edge."""
    is_pen_mark: Mask
    is_scanner_edge: Mask


def with_doubts(cells: Region, prediction: Prediction, verdicts: Verdicts) -> Region:
    """The same leaf, with a flag for each doubt about it."""
    near = widened(cells, _REACH, prediction.leaf.shape)
    beside = grow(near.mask, _REACH) & ~near.mask
    adjoining = np.count_nonzero(beside & verdicts.is_thing[near.box])
    is_leaf, is_off = np.median(sample(verdicts.chances[cells.box], cells.mask, 50), axis=0)
    doubts = {
        MAYBE_NOT_A_LEAF: is_leaf < _SURE,
        UNCLEAR_OUTLINE: is_off > _LIKELY_OFF,
        FOREIGN_MATTER: prediction.covered(cells) > _MAX_COVERED
        or adjoining > max(6, _MAX_ADJOINING * np.count_nonzero(beside))
        # A line that leaves a leaf may really be its stalk.
        or (beside & verdicts.is_pen_mark[near.box]).any(),
        CUT_BY_FRAME: (beside & verdicts.is_scanner_edge[near.box]).any(),
    }
    return replace(cells, flags=(*cells.flags, *(flag for flag, applies in doubts.items() if applies)))
