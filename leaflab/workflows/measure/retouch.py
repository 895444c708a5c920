"""Correcting the outlines that were found, with a taught model or with a label image."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

import leafid
import segmentation
from imaging import InputError, Region, paint_labels
from leafid import Label
from leaflab.workflows.locate import Located

TAUGHT_OUTLINE = "taught_outline"
PARTLY_LABELLED = "partly_labelled"
TAUGHT_BACKGROUND = "taught background"

_SMALLEST_PIECE = 0.01
"""A piece smaller than this fraction of the leaf that it was cut from is dropped."""
_SMALLEST_NEW_LEAF, _SMALLEST_NEW_LEAF_PX = 0.005, 30
"""As a fraction of the largest piece of tissue in the picture, and in pixels."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def labels_in_frame(labels: NDArray, located: Located, original_shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Align the labels with the located image.

    They may have been painted on a photo before it was rectified.
    """
    labels, image = leafid.as_label_image(labels), located.image
    if labels.shape == (image.height, image.width):
        return labels
    if located.to_original is not None and labels.shape == original_shape[:2]:
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(labels, located.to_original, (image.width, image.height), flags=flags)
    raise InputError(
        f"The label image is {labels.shape[1]} × {labels.shape[0]} pixels, but the picture is "
        f"{image.width} × {image.height}. Paint the labels at the picture's own size."
    )


def found_tissue(located: Located) -> NDArray[np.bool_]:
    return paint_labels(located.leaves, located.image.height, located.image.width) > 0


def with_taught_background(located: Located, background: "leafid.TaughtBackground") -> Located:
    tissue = leafid.taught_tissue(background, located.image.pixels, located.to_lab, found_tissue(located))
    corrected = _with_tissue(located, tissue)
    if corrected is located:
        return located
    removed = [(leaf, TAUGHT_BACKGROUND) for leaf in located.leaves if not tissue[leaf.box][leaf.mask].any()]
    leaves = (leaf if leaf in located.leaves else _flagged(leaf, TAUGHT_OUTLINE) for leaf in corrected.leaves)
    return replace(corrected, leaves=tuple(leaves), set_aside=(*corrected.set_aside, *removed))


def with_labels(located: Located, labels: NDArray[np.uint8]) -> Located:
    """Apply a label image. Pixels that are not labelled stay as they were found."""
    is_blank = labels == Label.NONE
    found = found_tissue(located)
    corrected = _with_tissue(located, (labels >= Label.HEALTHY) | (found & is_blank))

    def is_only_a_stroke(leaf: Region) -> bool:
        beside = cv2.dilate(leaf.mask.view(np.uint8), _NEIGHBOURS).view(bool) & ~leaf.mask
        return not found[leaf.box][leaf.mask].any() and is_blank[leaf.box][beside].sum() >= beside.sum() / 2

    if corrected is located or not is_blank.any():
        return corrected
    leaves = (
        _flagged(leaf, PARTLY_LABELLED) if is_only_a_stroke(leaf) else leaf for leaf in corrected.leaves
    )
    return replace(corrected, leaves=tuple(leaves))


def _flagged(leaf: Region, flag: str) -> Region:
    return replace(leaf, flags=(*leaf.flags, flag))


def _with_tissue(located: Located, tissue: NDArray[np.bool_]) -> Located:
    """Rebuild the leaves from this mask of tissue. A leaf that does not change stays the same object."""
    owners = paint_labels(located.leaves, *tissue.shape)
    added = tissue & (owners == 0)
    if not added.any() and np.count_nonzero(owners) == np.count_nonzero(tissue):
        return located
    # Added tissue can join leaves. A group is a list of joined leaves, with the patches added to them.
    groups = {number: ([leaf], list[Region]()) for number, leaf in enumerate(located.leaves, start=1)}
    new = []
    for patch in _pieces(Region(0, 0, added)):
        numbers = _touched_by(patch, owners)
        if not numbers:
            new.append(patch)
            continue
        leaves, patches = groups[numbers[0]]
        patches.append(patch)
        for number in numbers[1:]:
            other = groups[number]
            were_apart = numbers[0] not in _touched_by(located.leaves[number - 1], owners)
            if were_apart and other[0] is not leaves:
                leaves += other[0]
                patches += other[1]
                groups |= {key: (leaves, patches) for key, group in groups.items() if group[0] is other[0]}
    distinct = {id(leaves): (leaves, patches) for leaves, patches in groups.values()}
    kept = [leaf for leaves, patches in distinct.values() for leaf in _reshaped(leaves, patches, tissue)]
    largest = max((leaf.area_px for leaf in kept + new), default=0)
    kept += [leaf for leaf in new if leaf.area_px >= max(_SMALLEST_NEW_LEAF * largest, _SMALLEST_NEW_LEAF_PX)]
    if len(kept) > len(distinct):
        kept = list(segmentation.Found.arrange(kept, (), tissue.shape).leaves)
    set_aside = tuple(entry for entry in located.set_aside if added[entry[0].box][entry[0].mask].mean() < 0.5)
    return replace(located, leaves=tuple(kept), set_aside=set_aside)


def _touched_by(region: Region, owners: NDArray[np.uint16]) -> list[int]:
    """The numbers of the leaves on or next to the region, the longest border first."""
    around = _union([region], owners.shape, margin=1)
    counts = np.bincount(owners[around.box][cv2.dilate(around.mask.view(np.uint8), _NEIGHBOURS).view(bool)])
    return sorted((np.flatnonzero(counts[1:]) + 1).tolist(), key=lambda number: -counts[number])


def _reshaped(leaves: list[Region], patches: list[Region], tissue: NDArray[np.bool_]) -> list[Region]:
    first = leaves[0]
    if not patches and tissue[first.box][first.mask].all():
        return [first]
    whole = _union(leaves + patches, tissue.shape)
    whole = replace(whole, mask=whole.mask & tissue[whole.box])
    pieces = [piece for piece in _pieces(whole) if piece.area_px >= _SMALLEST_PIECE * first.area_px]
    if len(pieces) > 1 and len(list(_pieces(first))) > 1:
        pieces = [Region.from_mask(whole.mask, whole.top, whole.left)]
    flags = tuple(dict.fromkeys(flag for leaf in leaves for flag in leaf.flags))
    return [replace(piece, flags=flags) for piece in pieces]


def _union(regions: Sequence[Region], shape: tuple[int, ...], margin: int = 0) -> Region:
    """The regions as one, with an empty margin that stays inside an image of this shape."""
    top, left = np.min([(region.top, region.left) for region in regions], axis=0).clip(margin) - margin
    ends = np.max([(region.box[0].stop, region.box[1].stop) for region in regions], axis=0) + margin
    mask = np.zeros(np.minimum(ends, shape) - (top, left), bool)
    for region in regions:
        mask[Region(region.top - top, region.left - left, region.mask).box] |= region.mask
    return Region(int(top), int(left), mask)


def _pieces(region: Region) -> Iterator[Region]:
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(region.mask.view(np.uint8))
    for number, (left, top, width, height, _) in enumerate(stats[1:].tolist(), start=1):
        yield Region(
            region.top + top, region.left + left, numbers[top : top + height, left : left + width] == number
        )
