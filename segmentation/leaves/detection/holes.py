"""A check on the network's holes: through a real one, the background shows."""

import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.masks import filled, grow, pieces, sample, shrink, widened

_MOST_TINT = 8.0  # in a* and b*, after allowing for shade
_TINT_OF_COLOURED_GROUND = 0.35  # Cameras bend strong colours in shade.
_LEAST_GROUND, _MOST_MISFIT = 0.2, 18.0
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
    ground, mask = np.median(around, axis=0), cells.mask.copy()
    allowed = _MOST_TINT + _TINT_OF_COLOURED_GROUND * max(0, np.hypot(*ground[1:]) - _MOST_TINT)
    allowed += 2 * np.median(np.hypot(*(around - ground)[:, 1:].T))
    for gap in gaps:
        inner = shrink(np.pad(gap.mask, 1))[1:-1, 1:-1]
        colours = lab[cells.box][gap.box][inner if inner.any() else gap.mask]
        shade = np.minimum((colours[:, :1] + 16) / (ground[0] + 16), 1.3)
        tints = np.hypot(*(colours[:, 1:] - shade * ground[1:]).T)
        if inner.any():
            is_false = np.median(tints) > allowed
        else:
            beside = widened(gap, 2, mask.shape)
            is_rim = grow(beside.mask, 2) & cells.mask[beside.box]
            tissue = np.median(lab[cells.box][beside.box][is_rim], axis=0)
            is_spot = max(gap.mask.shape) < (_SMALLEST_TINTED if tints.min() > allowed else _SMALLEST_CELLS)
            is_false = is_spot or not _are_partly_ground(colours - tissue, ground - tissue)
        mask[gap.box] |= gap.mask & is_false
    return Region(cells.top, cells.left, mask, cells.flags)


def _are_partly_ground(colours: NDArray[np.float32], ground: NDArray[np.float32]) -> bool:
    """The cells of a narrow gap mix tissue and ground. Both are given less the tissue's colour."""
    shares = colours @ ground / (ground @ ground + 1)
    misfit = np.linalg.norm(colours - shares[:, None] * ground, axis=1)
    return bool(shares.max() > _LEAST_GROUND and np.median(misfit) < _MOST_MISFIT)
