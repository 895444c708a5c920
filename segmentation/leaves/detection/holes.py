"""Filling false holes. A real hole shows the background's colour; a lesion or highlight does not."""

import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.detection.shade import shade_and_tint
from segmentation.leaves.masks import filled, grow, pieces, sample, shrink, widened

_MAX_TINT = 8.0  # in a* and b*, after allowing for shade
_TINT_OF_COLOURED_GROUND = 0.35  # Cameras bend strong colours in shade.
_MAX_MISFIT = 18.0  # ΔE*ab from any mixture of tissue and ground
_MIN_GROUND = 0.55  # of the way from the tissue to the most shaded ground, at a gap's clearest cell
_GREY, _FADING, _MIN_GROUND_IN_GREY = 3.0, 0.3, 0.9
_SMALLEST_CELLS, _SMALLEST_TINTED = 3, 7  # across. Smaller holes are judged at full resolution.


def without_false_holes(cells: Region, lab: NDArray[np.float32]) -> Region:
    """Fill the gaps that have another colour than the ground around the leaf: lesions and highlights."""
    solid = filled(cells.mask)
    gaps = list(pieces(solid & ~cells.mask))
    if not gaps:
        return cells
    near = widened(Region(cells.top, cells.left, solid), 5, lab.shape)
    around = sample(lab[near.box], grow(near.mask, 5) & ~grow(near.mask, 2), 300)
    if not len(around):
        return cells
    ground, mask, lab = np.median(around, axis=0), cells.mask.copy(), lab[cells.box]
    allowed = _MAX_TINT + _TINT_OF_COLOURED_GROUND * max(0, np.hypot(*ground[1:]) - _MAX_TINT)
    allowed += 2 * np.median(np.hypot(*(around - ground)[:, 1:].T))
    usual = np.median(sample(lab, cells.mask, 300), axis=0)
    is_grey = np.hypot(*(usual - ground)[1:]) < _GREY and usual[0] < ground[0]
    for gap in gaps:
        if max(gap.mask.shape) < _SMALLEST_CELLS:
            mask[gap.box] |= gap.mask
            continue
        beside = widened(gap, 2, mask.shape)
        tissue = np.median(lab[beside.box][grow(beside.mask, 2) & cells.mask[beside.box]], axis=0)
        inner = shrink(beside.mask)
        colours = lab[beside.box][inner if inner.any() else beside.mask]
        _, tints = shade_and_tint(colours.T, ground, 1.3)
        span = ground - tissue
        shares, outside = ((each - tissue) @ span / (span @ span + 1) for each in (colours, around))
        if inner.any():
            is_tinted = np.median(tints) > allowed
        else:  # The cells of a narrow gap mix tissue and ground.
            misfit = np.median(np.linalg.norm(colours - tissue - shares[:, None] * span, axis=1))
            is_spot = max(gap.mask.shape) < _SMALLEST_TINTED and tints.min() > allowed
            is_tinted = is_spot or misfit > _MAX_MISFIT
        least = _MIN_GROUND_IN_GREY if is_grey and inner.any() else _MIN_GROUND
        is_sheen = shares.max() < least * np.sort(outside)[len(outside) // 20]
        # In grey, a highlight can be as light as the ground. But it fades out, and a hole has a sharp rim.
        is_sheen |= is_grey and (tissue[0] - usual[0]) / (ground[0] - usual[0]) > _FADING
        mask[gap.box] |= gap.mask & (is_tinted or is_sheen)
    return Region(cells.top, cells.left, mask, cells.flags)
