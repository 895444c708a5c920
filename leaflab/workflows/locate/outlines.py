"""Choosing the outlines to measure: those that the network found, or those from the user's mask or method."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

import segmentation
from imaging import Image, InputError, Region, Scale, lab_converter, paint_labels
from leaflab.workflows.locate.options import THESIS, THRESHOLD, LocateOptions
from leaflab.workflows.locate.view import View
from segmentation import CUT_BY_FRAME, POSSIBLE_LEAF, Found

if TYPE_CHECKING:
    from calibration.charts import FoundChart


def choose_outlines(
    view: View, card: "FoundChart | None", scale: Scale | None, options: LocateOptions
) -> Found:
    if options.labels is not None:
        return segmentation.leaves_in_labels(view.image, options.labels)

    def find(image: Image) -> Found:
        if options.whole_frame:
            return segmentation.whole_frame(image)
        to_lab = lab_converter(image)
        found = (
            view.found
            if image is view.image
            else segmentation.find_leaves(image, to_lab, keep_small=options.has_least_size)
        )
        if options.method is None:
            return found
        if options.method in (THESIS, THRESHOLD):
            return _by_grey_level(image, found, options)
        return segmentation.leaves_in_segments(
            found, segmentation.segment(image, options.method, to_lab).labels
        )

    found = (
        segmentation.within_box(view.image, _box(view, options.crop), find)
        if options.crop
        else find(view.image)
    )
    if not options.whole_frame:
        found = without_card(found, card, view.image)
    found = found.with_all_objects() if options.all_objects else found
    if view.dots is not None:
        frame = view.dots.astype(np.float32)
        found = found.keeping(lambda leaf: _lies_within(leaf, frame), "outside the dots")
    if options.has_least_size:
        smallest = _smallest_px(scale, options)
        found = found.keeping(lambda leaf: leaf.area_px >= smallest, "under the minimum size")
    return found


def without_card(found: Found, card: "FoundChart | None", image: Image) -> Found:
    if card is None:
        return found
    return segmentation.without_card(found, card.outline, image.pixels.shape, is_uncovered=not card.problem)


def _by_grey_level(image: Image, known: Found, options: LocateOptions) -> Found:
    """Find objects by thresholding. That also finds rulers and labels, so the network removes those."""
    if options.method == THESIS:
        objects = segmentation.thesis_leaves(image)
    else:
        objects = segmentation.threshold_leaves(image, options.threshold, keep_small=options.has_least_size)
    is_other = np.zeros(image.pixels.shape[:2], bool)
    for region, reason in known.set_aside:
        is_other[region.box] |= region.mask & (reason != POSSIBLE_LEAF)
    is_leaf = paint_labels(known.leaves, image.height, image.width) > 0

    def may_be_leaf(each: Region) -> bool:
        is_scanner_edge = CUT_BY_FRAME in each.flags and not is_leaf[each.box][each.mask].any()
        return not is_scanner_edge and is_other[each.box][each.mask].mean() < 0.5

    return Found.arrange(objects, (), is_other.shape).keeping(may_be_leaf, "not a leaf")


def _box(view: View, crop: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
    left, top, right, bottom = crop
    corners = view.from_original(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]))
    (left, top), (right, bottom) = (
        np.rint([corners.min(axis=0).clip(0), corners.max(axis=0).clip(1)]).astype(int).tolist()
    )
    return left, top, right, bottom


def _lies_within(leaf: Region, frame: np.ndarray) -> bool:
    """Test the centre of mass, so that a leaf whose petiole reaches past the dots is still measured."""
    moments = cv2.moments(leaf.mask.view(np.uint8))
    centre = leaf.left + moments["m10"] / moments["m00"], leaf.top + moments["m01"] / moments["m00"]
    return cv2.pointPolygonTest(frame, centre, measureDist=False) >= 0


def _smallest_px(scale: Scale | None, options: LocateOptions) -> float:
    if options.min_area and scale is None:
        raise InputError(
            "A minimum area in mm² needs a scale, and this picture has none. Give a scale, or a minimum in "
            "pixels.",
            options=["min_pixels"],
        )
    return max(
        options.min_pixels or 0, options.min_area / scale.mm_per_px**2 if options.min_area and scale else 0
    )
