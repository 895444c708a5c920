"""Outlines from a corrected mask, a part of the picture, or a general segmentation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from imaging import Image, InputError, Region
from segmentation.leaves.found import WHOLE_FRAME, Found, flag_if_cut
from segmentation.leaves.masks import pieces

_MAX_LABEL = 65535
_WHITES = (255, _MAX_LABEL)


def leaves_in_labels(image: Image, labels: NDArray[np.integer]) -> Found:
    """Each label is one leaf, in order. In a black-and-white mask, each connected piece is one leaf."""
    if labels.shape != (image.height, image.width):
        raise InputError(
            f"The mask is {' × '.join(map(str, labels.shape[::-1]))} pixels, but the image is "
            f"{image.width} × {image.height}. Correct the mask that `measure` wrote, and keep its size."
        )
    if labels.min() < 0 or labels.max() > _MAX_LABEL:
        raise InputError(f"A mask's labels must lie between 0 and {_MAX_LABEL}.")
    leaves = _regions(labels)
    if len(leaves) == 1 and labels.max() in _WHITES:
        return Found.arrange(pieces(leaves[0].mask, 1, leaves[0].top, leaves[0].left), (), labels.shape)
    return Found(tuple(flag_if_cut(leaf, labels.shape) for leaf in leaves))


def whole_frame(image: Image) -> Found:
    """The whole picture as one leaf, for a close-up."""
    return Found((Region(0, 0, np.ones(image.pixels.shape[:2], bool), (WHOLE_FRAME,)),))


def within_box(image: Image, box: tuple[int, int, int, int], find: Callable[[Image], Found]) -> Found:
    """Run `find` inside a box (left, top, right, bottom). The result has the whole image's coordinates."""
    left, top, right, bottom = box
    if left >= image.width or top >= image.height:
        raise InputError(
            f"The crop lies outside this picture, which is {image.width} × {image.height} pixels.",
            options=["crop"],
        )
    found = find(replace(image, pixels=np.ascontiguousarray(image.pixels[top:bottom, left:right])))

    def placed(region: Region) -> Region:
        return replace(region, top=region.top + top, left=region.left + left)

    set_aside = tuple((placed(region), reason) for region, reason in found.set_aside)
    return replace(found, leaves=tuple(map(placed, found.leaves)), set_aside=set_aside)


def _regions(labels: NDArray[np.integer]) -> list[Region]:
    # A label's box follows from where its runs start and end, which is far fewer points than its pixels.
    is_end = np.ones(labels.shape, bool)
    changes = labels[:, 1:] != labels[:, :-1]
    is_end[:, 1:-1] = changes[:, 1:] | changes[:, :-1]
    points = np.argwhere(is_end & (labels != 0))
    values, which = np.unique(labels[tuple(points.T)], return_inverse=True)
    first, last = np.full((len(values), 2), max(labels.shape)), np.zeros((len(values), 2), int)
    np.minimum.at(first, which, points)
    np.maximum.at(last, which, points + 1)
    return [
        Region(top, left, labels[top:bottom, left:right] == value)
        for value, (top, left), (bottom, right) in zip(values, first.tolist(), last.tolist(), strict=True)
    ]


def leaves_in_segments(found: Found, segments: NDArray[np.integer]) -> Found:
    """Redraw each leaf as the union of the segments that lie mostly within it."""
    sizes = np.bincount(segments.ravel())
    redrawn, lost = [], []
    for leaf in found.leaves:
        is_leaf = 2 * np.bincount(segments[leaf.box][leaf.mask], minlength=len(sizes)) > sizes
        # A segment that reaches further than this from a leaf has leaked into the background.
        margin = max(leaf.mask.shape) // 2
        top, left = max(leaf.top - margin, 0), max(leaf.left - margin, 0)
        nearby = segments[top : leaf.box[0].stop + margin, left : leaf.box[1].stop + margin]
        parts = list(pieces(is_leaf[nearby], 1, top, left))
        if parts:
            main = max(parts, key=lambda part: part.area_px)
            redrawn.append(Region(main.top, main.left, main.mask, leaf.flags))
        else:
            lost.append((leaf, "a leaf that the method did not outline"))
    return Found.arrange(redrawn, (*found.set_aside, *lost), segments.shape, found.flags)
