"""Turning the U-Net's probabilities into leaves with flags, and other objects with names, all in cells."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, paint_labels
from segmentation.leaves.detection.candidates import (
    FAINT,
    FEWEST_CELLS,
    clumps,
    whole_objects,
)
from segmentation.leaves.detection.cuts import flag_pieces_of_one
from segmentation.leaves.detection.doubts import Verdicts, with_doubts
from segmentation.leaves.detection.holes import without_false_holes
from segmentation.leaves.detection.judge import judge_objects
from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.found import DUST, PEN_MARK, POSSIBLE_LEAF, SCANNER_EDGE, SHOOT, flagged
from segmentation.leaves.masks import (
    Mask,
    filled,
    frame_contact,
    grow,
    mean_within,
    shrink,
    widened,
)
from segmentation.leaves.touching.separation import separate

# Probabilities of being a leaf: to be reported, to be measured if the U-Net is sure, and for a speck.
_POSSIBLE, _DOUBTFUL, _SURE_OF_SPECK = 0.12, 0.25, 0.7
_SURE_AT_FIRST = 0.9  # An object that the U-Net is this sure of is never dropped without a flag.
# An object that covers this share of the picture is not measured if the U-Net gives it less than this.
_SEEN_WELL, _RULED_OUT = 0.005, 0.02
_SHAPELESS = 0.9  # the probability that an outline is wrong
_DUST_OF_PICTURE, _DUST_OF_LARGEST_LEAF = 8e-5, 0.001
_SCRAP = 0.1  # of the largest leaf
_RIM = 0.25  # of an object's contrast


@dataclass(frozen=True, eq=False)
class Objects:
    leaves: list[Region]
    others: list[tuple[Region, str]]
    prediction: Prediction
    """Updated after each whole object has been classified."""

    @property
    def thickness(self) -> float:
        """The area over the length of outline, in cells: of the leaves, or else of the other objects."""
        regions = self.leaves or [cells for cells, reason in self.others if reason != SCANNER_EDGE]
        area = sum(cells.area_px for cells in regions)
        inner = sum(np.count_nonzero(shrink(cells.mask)[1:-1, 1:-1]) for cells in regions)
        return area / (area - inner) if area else 0


def find_objects(lab: NDArray[np.float32], prediction: Prediction, *, keep_small: bool = False) -> Objects:
    objects, shape = whole_objects(lab, prediction), prediction.leaf.shape
    chances = judge_objects(objects, lab, prediction)
    sizes = [cells.area_px for cells, chance in zip(objects, chances, strict=True) if chance[0] > 0.5] or [0]
    # On a sheet of tiny leaves, the limit for dust must stay below the leaves' own size.
    dust = max(
        min(_DUST_OF_PICTURE * prediction.leaf.size, 0.1 * max(sizes)), _DUST_OF_LARGEST_LEAF * max(sizes)
    )
    noteworthy = max(dust, 0.02 * float(np.median(sizes)), 3 * FEWEST_CELLS)

    leaf, other = prediction.leaf.copy(), prediction.other.copy()
    verdicts = Verdicts(np.zeros((*shape, 2), np.float32), *np.zeros((3, *shape), bool))
    others = []
    for cells, (chance, is_off) in zip(objects, chances, strict=True):
        box, mask = cells.box, cells.mask
        says_leaf = mean_within(leaf[box], mask)
        was_leaf = says_leaf > mean_within(other[box], mask)
        is_speck = cells.area_px < noteworthy
        is_ruled_out = says_leaf < _RULED_OUT and cells.area_px > _SEEN_WELL * leaf.size
        is_leaf = chance > _enough_to_measure(is_speck, says_leaf, is_off) and not (
            is_ruled_out or _is_scrap_at_frame(cells, max(sizes), shape)
        )
        is_possible = chance > (_DOUBTFUL if is_ruled_out else _POSSIBLE) or says_leaf > _SURE_AT_FIRST
        if (is_leaf and cells.area_px >= dust) or (
            keep_small and is_speck and (was_leaf or chance > _POSSIBLE)
        ):
            verdicts.chances[box][..., 0][mask], verdicts.chances[box][..., 1][mask] = chance, is_off
            if ((leaf[box] <= 0.5) & mask).any():
                leaf[box][mask], other[box][mask] = _trimmed(cells, lab)[mask], 0
            continue
        other[box][mask] = np.maximum(other[box][mask], leaf[box][mask])
        leaf[box][mask] = FAINT * is_speck  # A speck may be part of a thin stalk, and still links it.
        if is_possible and not is_speck:
            others.append((cells, POSSIBLE_LEAF))
            verdicts.is_thing[box] |= mask
        elif other[box][mask].max() > (0.5 if was_leaf else 0.85):
            reason = DUST if is_speck and was_leaf else prediction.kind(cells)
            others.append((cells, reason))
            (verdicts.is_scanner_edge if reason == SCANNER_EDGE else verdicts.is_thing)[box] |= mask
            if reason == PEN_MARK and not is_speck:
                verdicts.is_pen_mark[box] |= mask

    judged = replace(prediction, leaf=leaf, other=other)
    leaves = [
        with_doubts(without_false_holes(cells, lab), judged, verdicts)
        for clump in clumps(lab, judged)
        if ((verdicts.chances[clump.cells.box][..., 0] > 0) & clump.tissue).any()
        for cells in ([flagged(clump.leaf, SHOOT)] if judged.shoot(clump.leaf) > 0.5 else separate(clump))
    ]
    is_taken = paint_labels(leaves, *shape) > 0  # A lesion may have been taken for an object.
    others = [(cells, reason) for cells, reason in others if not (is_taken[cells.box] & cells.mask).any()]
    return Objects(flag_pieces_of_one(leaves, shape), others, judged)


def _enough_to_measure(is_speck: bool, says_leaf: float, is_off: float) -> float:
    """The judge's probability of a leaf that an object needs. Specks and shapeless patches need more."""
    if says_leaf > _SURE_AT_FIRST and not is_speck:
        return _DOUBTFUL
    return _SURE_OF_SPECK if is_speck or is_off > _SHAPELESS else 0.5


def _is_scrap_at_frame(cells: Region, largest_leaf: int, shape: tuple[int, ...]) -> bool:
    """Most of it lies outside the picture. It is a corner of the table more often than of a leaf."""
    return cells.area_px < _SCRAP * largest_leaf and frame_contact(cells, shape) > cells.area_px**0.5


def _trimmed(cells: Region, lab: NDArray[np.float32]) -> Mask:
    """Remove the rim of background that the U-Net leaves around objects that it thinks are not leaves."""
    near = widened(cells, 2, lab.shape)
    around = np.array(cv2.mean(lab[near.box], (grow(near.mask, 2) & ~near.mask).view(np.uint8))[:3])
    contrast = np.linalg.norm(lab[cells.box] - around, axis=2)
    return filled(contrast > _RIM * np.median(contrast[cells.mask]))
