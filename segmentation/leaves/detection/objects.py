"""From the network's probabilities to flagged leaves and named other objects, all in cells."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, paint_labels
from segmentation.leaves.detection.cuts import flag_pieces_of_one
from segmentation.leaves.detection.doubts import Verdicts, with_doubts
from segmentation.leaves.detection.holes import without_false_holes
from segmentation.leaves.detection.judge import judge_objects
from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.found import DUST, POSSIBLE_LEAF, SCANNER_EDGE, SHOOT, flagged
from segmentation.leaves.masks import (
    Mask,
    filled,
    grow,
    mean_within,
    outlines,
    pieces,
    sample,
    shrink,
    widened,
)
from segmentation.leaves.touching.separation import Clump, separate

# Probabilities of leaf: enough to link the parts of a thin stalk, to be judged, and to be reported.
_LINK, _FAINT, _POSSIBLE = 0.05, 0.2, 0.12
_SPANNING, _BACKDROP = 0.95, (0.3, 0.95)  # of the picture's side, and of its area
_RIM = 0.25  # of an object's contrast
_RECTANGULAR = 0.97
_DOUBTFUL, _SURE_OF_SPECK = 0.3, 0.7
_SURE_AT_FIRST = 0.9  # What the first network is this sure of is never dropped without a flag.
_TORN, _TORN_SHARE = 0.15, 0.2
_ONE_COLOUR = 6.0  # ΔE*ab
_DUST_OF_PICTURE, _DUST_OF_LARGEST_LEAF = 8e-5, 0.001
_FEWEST_CELLS = 4


@dataclass(frozen=True, eq=False)
class Objects:
    leaves: list[Region]
    others: list[tuple[Region, str]]
    prediction: Prediction
    """As the judgement of whole objects leaves it."""
    backdrop: Region | None
    """A rectangle across the picture that looks like a leaf. It is a photo in a blank border."""

    @property
    def thickness(self) -> float:
        """The area over the length of outline, in cells: of the leaves, or else of the other objects."""
        regions = self.leaves or [cells for cells, reason in self.others if reason != SCANNER_EDGE]
        area = sum(cells.area_px for cells in regions)
        inner = sum(np.count_nonzero(shrink(np.pad(cells.mask, 1))) for cells in regions)
        return area / (area - inner) if area else 0


def find_objects(lab: NDArray[np.float32], prediction: Prediction, *, keep_small: bool = False) -> Objects:
    objects, shape = whole_objects(lab, prediction), prediction.leaf.shape
    chances = judge_objects(objects, lab, prediction)
    sizes = [cells.area_px for cells, chance in zip(objects, chances, strict=True) if chance[0] > 0.5] or [0]
    # Among hundreds of tiny leaves, the usual one is no dust however large the picture.
    dust = max(
        min(_DUST_OF_PICTURE * prediction.leaf.size, 0.1 * max(sizes)), _DUST_OF_LARGEST_LEAF * max(sizes)
    )
    noteworthy = max(dust, 0.02 * float(np.median(sizes)), 3 * _FEWEST_CELLS)

    leaf, other = prediction.leaf.copy(), prediction.other.copy()
    verdicts = Verdicts(np.zeros((*shape, 2), np.float32), np.zeros(shape, bool), np.zeros(shape, bool))
    others = []
    for cells, (chance, is_off) in zip(objects, chances, strict=True):
        box, mask = cells.box, cells.mask
        says_leaf = mean_within(leaf[box], mask)
        was_leaf = says_leaf > mean_within(other[box], mask)
        is_speck = cells.area_px < noteworthy
        is_leaf = chance > (_SURE_OF_SPECK if is_speck else _DOUBTFUL if says_leaf > _SURE_AT_FIRST else 0.5)
        if (is_leaf and cells.area_px >= dust) or (
            keep_small and is_speck and (was_leaf or chance > _POSSIBLE)
        ):
            np.copyto(verdicts.chances[box], np.array([chance, is_off], np.float32), where=mask[..., None])
            if ((leaf[box] <= 0.5) & mask).any():
                leaf[box][mask], other[box][mask] = _trimmed(cells, lab)[mask], 0
            continue
        other[box][mask] = np.maximum(other[box][mask], leaf[box][mask])
        leaf[box][mask] = _FAINT * is_speck  # A speck may be part of a thin stalk, and still links it.
        if not is_speck and (chance > _POSSIBLE or says_leaf > _SURE_AT_FIRST):
            others.append((cells, POSSIBLE_LEAF))
            verdicts.is_thing[box] |= mask
        elif other[box][mask].max() > (0.5 if was_leaf else 0.85):
            reason = DUST if is_speck and was_leaf else prediction.kind(cells)
            others.append((cells, reason))
            (verdicts.is_scanner_edge if reason == SCANNER_EDGE else verdicts.is_thing)[box] |= mask

    judged = replace(prediction, leaf=leaf, other=other)
    leaves = [
        with_doubts(without_false_holes(cells, lab), judged, verdicts)
        for clump in clumps(lab, judged)
        if ((verdicts.chances[clump.cells.box][..., 0] > 0) & clump.tissue).any()
        for cells in ([flagged(clump.leaf, SHOOT)] if judged.shoot(clump.leaf) > 0.5 else separate(clump))
    ]
    is_taken = paint_labels(leaves, *shape) > 0  # A lesion may have been taken for an object.
    others = [(cells, reason) for cells, reason in others if not (is_taken[cells.box] & cells.mask).any()]
    backdrop = next((cells for cells in objects if _is_framed_photo(cells, prediction)), None)
    return Objects(flag_pieces_of_one(leaves, shape), others, judged, backdrop)


def _trimmed(cells: Region, lab: NDArray[np.float32]) -> Mask:
    """Without the rim of background that the network gives to things that it does not take for leaves."""
    near = widened(cells, 2, lab.shape)
    around = np.array(cv2.mean(lab[near.box], (grow(near.mask, 2) & ~near.mask).view(np.uint8))[:3])
    contrast = np.linalg.norm(lab[cells.box] - around, axis=2)
    return filled(contrast > _RIM * np.median(contrast[cells.mask]))


def _is_framed_photo(cells: Region, prediction: Prediction) -> bool:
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
        pieces(prediction.leaf + prediction.other > 0.5, _FEWEST_CELLS)
        if prediction.other.max() > _TORN
        else ()
    )
    objects = [cells for cells in either if _is_torn(cells, lab, prediction)]
    is_free = ~grow(paint_labels(objects, *is_leaf.shape) > 0, 2)
    for linked in pieces((prediction.leaf > _LINK) & is_free & (is_leaf | ~is_other), _FEWEST_CELLS):
        chances = prediction.leaf[linked.box] * linked.mask
        mask = chances > (0.5 if np.count_nonzero(chances > 0.5) >= _FEWEST_CELLS else _FAINT)
        if np.count_nonzero(mask) >= _FEWEST_CELLS:
            objects.append(Region.from_mask(mask, linked.top, linked.left))
    return [*objects, *pieces(is_other & ~is_leaf & is_free, _FEWEST_CELLS)]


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
        for cells in pieces(is_linked, _FEWEST_CELLS)
        if np.count_nonzero(tissue := is_tissue[cells.box] & cells.mask) >= _FEWEST_CELLS
    ]
