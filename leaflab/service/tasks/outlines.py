"""A sheet's outlines and the user's marks, which are kept from one measurement to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

import segmentation
from imaging import InputError, Region, read_labels
from leaflab.service.tasks.masks import regions_by_number, regions_of, store_regions
from leaflab.service.tasks.stored import image_of, to_original_of, view_of
from leaflab.workflows.locate import Located
from leaflab.workspace import Measurement, Point, Workspace

_SAME_FRAME_PX = 0.05
_SAME_SIZE = 0.005
_FLAGS_OF_FORMAT_1 = ("cluttered", "ruled_background")
"""Only records of format 1 have these flags. They stay until the leaves are found again."""


@dataclass(frozen=True, eq=False)
class OutlinedLeaf:
    region: Region
    key: str | None = None
    """None for a leaf that has not been measured yet."""
    base: Point | None = None
    apex: Point | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Outlines:
    leaves: Mapping[int, OutlinedLeaf] = field(default_factory=dict)
    """By leaf number, ascending."""
    shape: tuple[int, int]
    to_original: NDArray[np.float64] | None
    """The homography to the file's pixels. None if an old version rectified the photo in an unknown way."""
    strokes: NDArray[np.uint8] | None = None
    """A label image of painted lesions and healthy tissue."""
    last_number: int = 0
    corrected: bool = False
    flags: tuple[str, ...] = ()
    """Flags that apply to all these outlines."""
    mask_file: str | None = None
    """The stored mask, if the outlines have not changed since it was written."""

    @cached_property
    def labels(self) -> NDArray[np.uint16]:
        """A label image of the whole sheet. It is slow to make, so a first measurement does without it."""
        labels = np.zeros(self.shape, np.uint16)
        for number, leaf in self.leaves.items():
            np.copyto(labels[leaf.region.box], np.uint16(number), where=leaf.region.mask)
        return labels

    @property
    def frame(self) -> NDArray[np.float64]:
        if self.to_original is None:
            raise InputError(
                "An earlier release straightened this photo in another way, so its outlines cannot be used "
                "again. Its figures are unchanged. To change them, find the leaves again on the Review page, "
                "and then repeat any corrections and confirmations."
            )
        return self.to_original

    @property
    def strokes_on_leaves(self) -> NDArray[np.uint8] | None:
        return None if self.strokes is None else self.strokes * (self.labels > 0)

    def redrawn(self, labels: NDArray[np.uint16]) -> Self:
        """A copy with corrected outlines. A leaf keeps its flags if its own outline is unchanged."""
        leaves = {}
        for number, region in regions_by_number(labels).items():
            leaf = self.leaves.get(number) or OutlinedLeaf(region)
            is_same = leaf.region.box == region.box and np.array_equal(leaf.region.mask, region.mask)
            leaves[number] = leaf if is_same else replace(leaf, region=region)
        last_number = max([self.last_number, *leaves])
        return replace(self, leaves=leaves, last_number=last_number, corrected=True, mask_file=None)

    def with_found(self, regions: Sequence[Region]) -> Self:
        """A copy with automatic outlines. Each gets the number and key of the old leaf it overlaps most."""
        old_numbers = (
            segmentation.match_leaves(self.labels, regions, self.shape)
            if self.leaves
            else [None] * len(regions)
        )
        leaves, last_number = {}, self.last_number
        for number, region in zip(old_numbers, regions, strict=True):
            if number:
                leaves[number] = replace(self.leaves[number], region=region)
            else:
                last_number += 1
                leaves[last_number] = OutlinedLeaf(region)
        leaves = dict(sorted(leaves.items()))
        return replace(
            self, leaves=leaves, last_number=last_number, corrected=False, flags=(), mask_file=None
        )

    def aligned_to(self, view: Located) -> Self:
        """These outlines, warped to a view of the same picture that may be rectified differently."""
        shape, to_old = view.image.pixels.shape[:2], np.linalg.inv(self.frame) @ to_original_of(view)
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * shape[::-1]
        if shape == self.shape and np.abs(transform(corners, to_old) - corners).max() < _SAME_FRAME_PX:
            return self

        def warped(image: NDArray) -> NDArray:
            return cv2.warpPerspective(
                image, to_old, shape[::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
            )

        def moved(point: Point | None) -> Point | None:
            return point and tuple(transform([point], np.linalg.inv(to_old))[0].tolist())

        leaves = {}
        for number, region in regions_by_number(warped(self.labels)).items():
            leaf = self.leaves[number]
            flags = tuple(dict.fromkeys([*leaf.region.flags, *region.flags]))
            leaves[number] = OutlinedLeaf(
                replace(region, flags=flags), leaf.key, moved(leaf.base), moved(leaf.apex)
            )
        strokes = None if self.strokes is None else warped(self.strokes)
        return replace(
            self,
            leaves=leaves,
            shape=shape,
            to_original=to_original_of(view),
            strokes=strokes,
            mask_file=None,
        )

    def left_out(self, view: Located) -> list[tuple[Region, str]]:
        """The objects in the view that are not measured, each with the reason. The largest comes first."""
        found = [*view.set_aside, *((leaf, "not among the saved outlines") for leaf in view.leaves)]
        measured = {leaf.region for leaf in self.leaves.values()}
        uncovered = [
            (region, reason)
            for region, reason in found
            if region not in measured and 2 * self._pixels_covered(region) < region.area_px
        ]
        return sorted(uncovered, key=lambda entry: -entry[0].mask.size)

    def store_mask(self, workspace: Workspace) -> str:
        """Return the mask's file name. Unchanged outlines keep their file, so the sheet stays checked."""
        regions = {number: leaf.region for number, leaf in self.leaves.items()}
        return self.mask_file or store_regions(workspace, regions, self.shape)

    def _pixels_covered(self, region: Region) -> int:
        """How many of a region's pixels lie on a leaf."""
        box, leaves = _corners(region), list(self.leaves.values())
        starts, stops = np.maximum(self._boxes[:, 0], box[0]), np.minimum(self._boxes[:, 1], box[1])

        def overlap(of: Region, index: int) -> NDArray[np.bool_]:
            (top, left), (bottom, right) = starts[index], stops[index]
            return of.mask[top - of.top : bottom - of.top, left - of.left : right - of.left]

        return sum(
            int(np.count_nonzero(overlap(region, index) & overlap(leaves[index].region, index)))
            for index in np.flatnonzero((starts < stops).all(axis=1)).tolist()
        )

    @cached_property
    def _boxes(self) -> NDArray[np.int64]:
        return np.array([_corners(leaf.region) for leaf in self.leaves.values()], int).reshape(-1, 2, 2)


def _corners(region: Region) -> tuple[tuple[int, int], tuple[int, int]]:
    rows, columns = region.box
    return (rows.start, columns.start), (rows.stop, columns.stop)


def no_outlines(view: Located) -> Outlines:
    return Outlines(shape=view.image.pixels.shape[:2], to_original=to_original_of(view))


def stored_outlines(workspace: Workspace, measurement: Measurement) -> Outlines:
    regions = regions_of(workspace, measurement)
    strokes = workspace.files.path(measurement.strokes) if measurement.strokes else None
    leaves = {
        leaf.number: OutlinedLeaf(
            replace(regions[leaf.number], flags=leaf.outline_flags), leaf.key, leaf.base, leaf.apex
        )
        for leaf in measurement.leaves
        if leaf.number in regions
    }
    return Outlines(
        leaves=leaves,
        shape=(measurement.height, measurement.width),
        to_original=_stored_frame(workspace, measurement),
        strokes=read_labels(strokes).astype(np.uint8) if strokes else None,
        last_number=max([measurement.last_number, *leaves]),
        corrected=measurement.corrected,
        flags=tuple(flag for flag in measurement.flags if flag in _FLAGS_OF_FORMAT_1),
        mask_file=measurement.labels,
    )


def _stored_frame(workspace: Workspace, measurement: Measurement) -> NDArray[np.float64] | None:
    if measurement.to_original:
        return np.reshape(measurement.to_original, (3, 3))
    # A record of format 1 does not say how its photo was straightened, so that is worked out again.
    shape = image_of(workspace, measurement.capture).pixels.shape
    had_dots = measurement.options.dots_mm is not None and "marker_not_found" not in measurement.flags
    if shape[:2] == (measurement.height, measurement.width) and not had_dots:
        return np.eye(3)
    view = view_of(workspace, measurement)
    stretch = np.array([view.image.width / measurement.width, view.image.height / measurement.height, 1])
    # A different size means that different markers were used this time.
    if view.to_original is None or np.abs(stretch - 1).max() > _SAME_SIZE:
        return None
    return view.to_original @ np.diag(stretch)


def holds_point(region: Region, x: int, y: int) -> bool:
    row, column = y - region.top, x - region.left
    return 0 <= row < len(region.mask) and 0 <= column < region.mask.shape[1] and region.mask[row, column]


def transform(points: ArrayLike, homography: NDArray) -> NDArray[np.float64]:
    return cv2.perspectiveTransform(np.asarray(points, float)[None], homography)[0]
