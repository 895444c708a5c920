"""The result of finding leaves, with the names of its flags and of the objects that are set aside."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from imaging import Region
from segmentation.leaves.masks import frame_contact

CUT_BY_FRAME = "cut_by_frame"
CUT_IN_TWO = "cut_in_two"
FOREIGN_MATTER = "foreign_matter"
LEAF_MISSED = "leaf_missed"
MAYBE_NOT_A_LEAF = "maybe_not_a_leaf"
NOT_A_LEAF = "not_a_leaf"
SEPARATED = "separated"
SHOOT = "shoot"
TOUCHING = "touching"
UNCLEAR_OUTLINE = "unclear_outline"
WHOLE_FRAME = "whole_frame"

PICTURE_FLAGS = (LEAF_MISSED,)
"""The flags that are about a whole picture, and not one leaf."""

# Why an object is set aside.
COLOUR_CARD = "colour card"
DOT = "dot or coin"
DUST = "dust"
PEN_MARK = "pen mark"
POSSIBLE_LEAF = "possibly a leaf"
PRINTED_SQUARE = "printed square"
RULER = "ruler"
SCANNER_EDGE = "scanner edge"
OBJECT_KINDS = (
    PRINTED_SQUARE,
    DOT,
    RULER,
    COLOUR_CARD,
    "label or tape",
    PEN_MARK,
    "other object",
    SCANNER_EDGE,
)
"""In the order of the network's outputs."""


@dataclass(frozen=True)
class Found:
    leaves: tuple[Region, ...]
    set_aside: tuple[tuple[Region, str], ...] = ()
    """Objects that are not leaves, each with the reason."""
    flags: tuple[str, ...] = ()
    light_range: float | None = 0
    """How much the light varies over the background, in L*. None if there is no plain background."""

    @classmethod
    def arrange(
        cls,
        leaves: Iterable[Region],
        set_aside: Iterable[tuple[Region, str]],
        shape: tuple[int, ...],
        flags: tuple[str, ...] = (),
    ) -> Self:
        """Put leaves in reading order, and flag those that reach the frame of an image of this shape."""
        return cls(_in_reading_order([flag_if_cut(leaf, shape) for leaf in leaves]), tuple(set_aside), flags)

    def keeping(self, wanted: Callable[[Region], bool], reason: str) -> Self:
        """The same, with the leaves that are not wanted set aside for this reason."""
        kept = tuple(filter(wanted, self.leaves))
        others = ((leaf, reason) for leaf in self.leaves if leaf not in kept)
        return replace(self, leaves=kept, set_aside=(*self.set_aside, *others))

    def with_all_objects(self) -> Self:
        """The same, with what was set aside measured after the leaves."""
        others = [flagged(region, NOT_A_LEAF) for region, _ in self.set_aside]
        return replace(self, leaves=self.leaves + _in_reading_order(others), set_aside=())


def flagged(region: Region, flag: str) -> Region:
    return region if flag in region.flags else replace(region, flags=(*region.flags, flag))


def flag_if_cut(leaf: Region, shape: tuple[int, ...]) -> Region:
    return flagged(leaf, CUT_BY_FRAME) if frame_contact(leaf, shape) else leaf


def _in_reading_order(regions: Sequence[Region]) -> tuple[Region, ...]:
    """In rows from the top, left to right. A leaf joins a row if its centre is above the first leaf's end."""
    rows: list[list[Region]] = []
    for region in sorted(regions, key=lambda each: 2 * each.top + len(each.mask)):
        middle = region.top + len(region.mask) / 2
        first = rows[-1][0] if rows else None
        if first and (middle < first.box[0].stop or region.top < first.top):
            rows[-1].append(region)
        else:
            rows.append([region])
    return tuple(
        each for row in rows for each in sorted(row, key=lambda each: 2 * each.left + each.mask.shape[1])
    )
