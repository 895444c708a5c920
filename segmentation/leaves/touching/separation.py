"""Cutting a clump apart where leaves meet, or flagging it. A small network scores each neck."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, run_network
from segmentation.leaves.found import SEPARATED, TOUCHING, flagged
from segmentation.leaves.masks import Mask, Plane, covered_by, grow, pieces
from segmentation.leaves.touching.cues import Sketch, describe_necks
from segmentation.leaves.touching.necks import Margin, find_necks

WEIGHTS = Path(__file__).with_name("necks.onnx")

# Log odds. A leaf cut in two is a worse fault than a pair that is only flagged.
_MAY_BE_SEVERAL, _RIGHT_NECK, _SURE_OF_BOTH = -1.0, 0.5, 3.5
_SMALLEST_CELLS = 60
_CONTACT_REACH = 3  # cells


@dataclass(frozen=True, eq=False)
class Clump:
    """Connected cells of one or more leaves. The arrays cover the box of `cells`."""

    cells: Region
    """The tissue, and the doubtful cells that link its pieces."""
    tissue: Mask
    contact: Plane
    lab: NDArray[np.float32]

    @property
    def leaf(self) -> Region:
        return Region.from_mask(self.tissue, self.cells.top, self.cells.left, self.cells.flags)

    def necks(self) -> list[tuple[NDArray[np.int32], list[float]]]:
        """For each neck, the outline of the smaller part and the cues."""
        sketch = Sketch(self.cells, self.tissue, self.contact, self.lab)
        if self.cells.area_px < _SMALLEST_CELLS or sketch.is_one_plain_blade or sketch.is_one_needle:
            return []
        margin = Margin.of(self.cells)
        necks = find_necks(margin)
        outlines = [margin.pixels_between(neck.start, neck.stop) for neck in necks]
        return list(zip(outlines, describe_necks(sketch, margin, necks), strict=True))

    def larger_side(self, smaller: NDArray[np.int32]) -> Mask:
        """What is left in one piece when this outline is cut off."""
        is_cut_off = cv2.fillPoly(np.zeros(self.tissue.shape, np.uint8), [smaller], 1).view(bool)
        rest = max(pieces(self.cells.mask & ~is_cut_off), key=lambda part: part.area_px, default=None)
        return covered_by(Region(0, 0, self.tissue), rest) if rest else np.zeros_like(self.tissue)

    def split(self, larger: Mask) -> list[Self]:
        """The two sides of a cut, or an empty list if one side has no tissue."""
        sides = larger, self.cells.mask & ~larger
        if not all((side & self.tissue).any() for side in sides):
            return []
        did_touch = (grow(larger & self.tissue) & sides[1] & self.tissue).any()
        flags = flagged(self.cells, SEPARATED).flags if did_touch else self.cells.flags
        # The contact along this cut is now explained.
        contact = self.contact * ~(grow(larger, _CONTACT_REACH) & grow(sides[1], _CONTACT_REACH))
        parts = []
        for side in sides:
            part = Region.from_mask(side)
            cells = Region(self.cells.top + part.top, self.cells.left + part.left, part.mask, flags)
            tissue, lab = self.tissue[part.box] & part.mask, self.lab[part.box]
            parts.append(type(self)(cells, tissue, contact[part.box], lab))
        return parts


def separate(clump: Clump) -> list[Region]:
    """The clump's leaves, flagged if they were cut apart or may still be several."""
    if not (necks := clump.necks()):
        return [clump.leaf]
    between_leaves, several = run_network(WEIGHTS, np.array([cues for _, cues in necks]))[0].T
    is_sure = between_leaves.max() > max(_RIGHT_NECK, _SURE_OF_BOTH - several.mean())
    if is_sure and (parts := clump.split(clump.larger_side(necks[between_leaves.argmax()][0]))):
        return [leaf for part in parts for leaf in separate(part)]
    return [flagged(clump.leaf, TOUCHING) if several.mean() > _MAY_BE_SEVERAL else clump.leaf]
