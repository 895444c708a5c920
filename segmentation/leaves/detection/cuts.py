"""Flagging pieces that may belong to one leaf, because tape hides a strip of it or a stalk is too faint."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.found import CUT_IN_TWO, SEPARATED, flagged
from segmentation.leaves.masks import covered_by, grow, outlines, widened

_SHORTEST_CUT, _LONGEST_FACET = 6, 18  # cells; a small round outline comes out as short, straight facets
_NARROWEST_PIECE = 10  # cells
_RECTANGLE = 0.9  # of the smallest box around it
_WIDEST_TAPE = 0.09  # of the image's longer side: 27 mm on A4
_LOST_STALK = 6  # cells
_FRAGMENT = 0.04  # of the rest
_CORNER = np.cos(np.radians(35))
_PARALLEL = np.cos(np.radians(10))


def flag_pieces_of_one(leaves: list[Region], shape: tuple[int, ...]) -> list[Region]:
    apart = [leaf for leaf in leaves if SEPARATED not in leaf.flags]
    if len(apart) < 2:
        return leaves
    cuts = [(leaf, cut) for leaf in apart for cut in _cuts(leaf)]
    ends = np.array([cut for _, cut in cuts])
    pairs = [
        (one, cuts[facing][0])
        for one, cut in cuts
        for facing in np.flatnonzero(_faces(cut, ends, _WIDEST_TAPE * max(shape)))
    ]
    doubted = {
        id(leaf) for pair in (*pairs, *_broken_off(apart, shape)) if pair[0] is not pair[1] for leaf in pair
    }
    return [flagged(leaf, CUT_IN_TWO) if id(leaf) in doubted else leaf for leaf in leaves]


def _broken_off(leaves: list[Region], shape: tuple[int, ...]) -> Iterator[tuple[Region, Region]]:
    """Each fragment, with the much larger piece that it nearly touches."""
    areas = np.array([leaf.area_px for leaf in leaves])
    for number in np.flatnonzero(areas < _FRAGMENT * areas.max()):
        near = widened(leaves[number], _LOST_STALK, shape)
        for large in np.flatnonzero(areas[number] < _FRAGMENT * areas):
            if (grow(near.mask, _LOST_STALK) & covered_by(near, leaves[large])).any():
                yield leaves[number], leaves[large]


def _cuts(leaf: Region) -> Iterator[NDArray[np.float32]]:
    """The two ends of each edge that looks cut: straight, with a corner at each end."""
    outline = np.concatenate(outlines(leaf.mask)).astype(np.float32)
    width, length = sorted(side + 1 for side in cv2.minAreaRect(outline)[1])
    if width < _NARROWEST_PIECE or leaf.area_px > _RECTANGLE * width * length:
        return
    corners = cv2.approxPolyDP(cv2.convexHull(outline), 1.2, closed=True)[:, 0]
    following = np.roll(corners, -1, axis=0)
    sides = following - corners
    lengths = np.linalg.norm(sides, axis=1)
    along = sides / np.maximum(lengths, 1e-6)[:, None]
    shortest = np.clip(0.7 * width, _SHORTEST_CUT, _LONGEST_FACET)
    is_corner = np.sum(along * np.roll(along, 1, axis=0), axis=1) < _CORNER
    is_cut = is_corner & np.roll(is_corner, -1) & (lengths >= shortest)
    for side in np.flatnonzero(is_cut):
        behind = (outline - corners[side]) @ (-along[side, 1], along[side, 0])
        is_straight = np.count_nonzero(behind < 2) > 0.65 * lengths[side]
        if is_straight and behind.max() > 0.4 * lengths[side]:
            yield np.array([corners[side], following[side]]) + np.array([leaf.left, leaf.top])


def _faces(cut: NDArray, others: NDArray, widest_gap: float) -> NDArray[np.bool_]:
    """Which of the (count, 2, 2) other cuts lie opposite this one."""
    length, spans = np.linalg.norm(cut[1] - cut[0]), others[:, 0] - others[:, 1]
    along, lengths = (cut[1] - cut[0]) / length, np.linalg.norm(spans, axis=1)
    between = (others - cut).mean(axis=1)
    gaps = between @ (along[1], -along[0])
    longer, shorter = np.maximum(lengths, length), np.minimum(lengths, length)
    is_in_line = (np.abs(between @ along) < 0.5 * longer) & (longer < 3 * shorter)
    return (spans @ along > _PARALLEL * lengths) & is_in_line & (gaps > 0) & (gaps < widest_gap)
