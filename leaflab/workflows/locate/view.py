"""The picture in which leaves are measured: corrected for perspective, if it holds markers that allow it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

import segmentation
from imaging import Image, lab_converter
from leaflab.workflows.locate.colour import card_in
from leaflab.workflows.locate.options import LocateOptions
from segmentation import SCANNER_EDGE, Found

if TYPE_CHECKING:
    from calibration.charts import FoundChart

_FLAT_SHEET_MM = 0.6
_MAX_DOT_SKEW = 1.25
# A card's depth ratio: below the first, it is noise. Above the second, even the correction is in doubt.
_FLAT_CARD, _STEEP_CARD = 1.004, 1.02
_SMALLEST_PITCH = 0.03  # of the picture. A smaller card says too little about its far side.
_OBLONG = 1.15  # No tilt under 30° makes square cells this oblong.
_SMALLEST_MARKER = 1e-3  # of the picture


@dataclass(eq=False)
class View:
    image: Image
    """Without a calibration's corrections, so that a calibration never changes an outline."""
    options: LocateOptions
    flags: tuple[str, ...] = ()
    to_original: NDArray[np.float64] | None = None
    straighten: Callable[[Image], Image] = lambda image: image
    """Applies the same correction of perspective to another version of the picture."""
    dots: NDArray[np.float64] | None = None

    @cached_property
    def found(self) -> Found:
        keep_small = self.options.has_least_size
        return segmentation.find_leaves(self.image, lab_converter(self.image), keep_small=keep_small)

    @cached_property
    def card(self) -> "FoundChart | None":
        return card_in(self.image, self.options)

    @property
    def may_hold_markers(self) -> bool:
        """False when there is plainly nothing but leaves, which saves looking for a card or a field sheet."""
        smallest = _SMALLEST_MARKER * self.image.height * self.image.width
        return any(
            reason != SCANNER_EDGE and region.mask.size > smallest for region, reason in self.found.set_aside
        )

    def from_original(self, points: NDArray) -> NDArray[np.float64]:
        if self.to_original is None:
            return points
        return cv2.perspectiveTransform(points[None].astype(float), np.linalg.inv(self.to_original))[0]


def choose_view(image: Image, options: LocateOptions) -> View:
    view = View(image, options)
    if options.dots_mm is not None:
        dots, side_mm = segmentation.find_dots(image, lab_converter(image), view.found), options.dots_mm
        if dots is None:
            view.flags = ("marker_not_found",)
            return view
        flags = ("marker_skewed",) if segmentation.skew_of(dots) > _MAX_DOT_SKEW else ()
        view = _straightened(view, lambda picture: segmentation.rectify_dots(picture, dots, side_mm), flags)
        view.dots = view.from_original(dots)
        return view
    seen = segmentation.find_field_sheet(image) if image.origin.is_photo or view.may_hold_markers else None
    if seen is None or (to_pixels := seen.to_pixels) is None:
        view.flags = ("field_sheet_incomplete",) if seen else ()
        return _straightened_by_card(view, options.card_mm) if options.card_mm else view
    flags = ("field_sheet_bent",) if seen.misfit_mm > _FLAT_SHEET_MM else ()
    return _straightened(
        view, lambda picture: segmentation.rectify_sheet(picture, seen.sheet, to_pixels), flags
    )


def _straightened_by_card(view: View, pitch_mm: float) -> View:
    """A tilt of only 5° puts leaves 5 % off in area if they lie a hand's width from the card."""
    card = view.card
    if card is None or card.depth_ratio < _FLAT_CARD:
        return view
    is_small = card.pitch_px < _SMALLEST_PITCH * max(view.image.height, view.image.width)
    if is_small or card.pitch_px > _OBLONG * min(card.pitches_px):
        view.flags += ("marker_skewed",)
        return view
    cell = card.middle_cell
    flags = (*view.flags, "marker_skewed") if card.depth_ratio > _STEEP_CARD else view.flags
    return _straightened(
        view, lambda picture: segmentation.rectify_dots(picture, cell, pitch_mm, "card"), flags
    )


def _straightened(
    view: View, rectify: "Callable[[Image], segmentation.Rectified]", flags: tuple[str, ...]
) -> View:
    rectified = rectify(view.image)
    return View(
        rectified.image, view.options, flags, rectified.to_original, lambda image: rectify(image).image
    )
