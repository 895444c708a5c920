"""From an image as it was read to its leaves, with the scale and the colour that apply to them."""

from dataclasses import dataclass, replace
from math import isfinite
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import segmentation
from imaging import (
    RESOLUTION_TAG,
    Image,
    InputError,
    Region,
    Scale,
    ToLab,
    colour_source,
    delta_e00,
    lab_converter,
)
from leaflab.workflows.scale import agree, is_plausible_scan, scale_from_card, scale_from_square
from segmentation import CLUTTERED, Found, find_leaves

if TYPE_CHECKING:
    from calibration import Calibration
    from calibration.charts import FoundChart
    from imaging.tables import Samples

THESIS = "thesis"

_FLAT_SHEET_MM = 0.6
_MOST_DOT_SKEW = 1.25
_SAME_LIGHT_DE00, _WORST_CARD_DE00 = 3.0, 5.0


@dataclass(frozen=True, kw_only=True, eq=False)
class LocateOptions:
    dpi: float | None = None
    square_mm: float | None = None
    """The side of a reference square."""
    dots_mm: float | None = None
    """The distance between the centres of neighbouring dots, of four at the corners of a square."""
    card_mm: float | None = None
    """From the centre of one patch of a colour card to the next: the longer distance, if they differ."""
    card_reference: "Samples | None" = None
    """The colour card's own values, from `calibration.charts.card_reference`. Else any built-in card."""
    all_objects: bool = False
    method: str | None = None
    """`thesis`, or the name of a general segmentation method."""
    labels: NDArray[np.integer] | None = None
    """A corrected mask, to use in place of the automatic one."""

    def __post_init__(self) -> None:
        scales = {
            "--dpi": self.dpi,
            "--square": self.square_mm,
            "--dots": self.dots_mm,
            "--card": self.card_mm,
        }
        given = {name: value for name, value in scales.items() if value is not None}
        if len(given) > 1:
            raise InputError(f"Give one source of scale, not {' and '.join(given)}.")
        for name, value in given.items():
            if not (isfinite(value) and value > 0):
                raise InputError(f"{name} must be a positive number, not {value:g}.")
        if self.method not in (None, THESIS):
            segmentation.find_method(self.method)


@dataclass(frozen=True, kw_only=True, eq=False)
class Located:
    image: Image
    """Corrected and rectified, with the scale that holds. The regions lie in it."""
    to_lab: ToLab
    colour_source: str
    calibration: "Calibration | None"
    """The one given, or one fitted to a colour card in the picture."""
    leaves: tuple[Region, ...]
    set_aside: tuple[tuple[Region, str], ...]
    flags: tuple[str, ...]
    to_original: NDArray[np.float64] | None = None
    """The homography from this image's pixels to the file's, if it was rectified."""


@dataclass(frozen=True, eq=False)
class _View:
    """The picture in which leaves are measured."""

    image: Image
    found: Found
    flags: tuple[str, ...] = ()
    to_original: NDArray[np.float64] | None = None


def locate_leaves(
    image: Image, calibration: "Calibration | None" = None, options: LocateOptions | None = None
) -> Located:
    options = options or LocateOptions()
    if (light := image.origin.settings.get("illuminant", "D50")) != "D50":
        raise InputError(
            f"The image was converted for illuminant {light}, but leaves are measured under D50. "
            "Use the device's own file with its calibration."
        )
    if options.dpi is not None:
        image = replace(image, scale=Scale.from_dpi(options.dpi, "dpi"))
    flags = []
    if calibration is None:
        to_lab, source = lab_converter(image), colour_source(image)
    else:
        if not calibration.check_device(image.origin):
            flags.append("device_unverified")
        image, to_lab, source = calibration.correct(image), calibration.to_lab(), "calibration"

    # A phone sets exposure and white balance anew each time, so another photo's calibration may add a cast.
    is_self_balanced = image.origin.is_photo and not image.origin.settings
    to_seen = lab_converter(image) if is_self_balanced else to_lab
    view = _square_on(image, to_seen, options)
    card = _card_in(view.image, options) if view.found.may_hold_markers or options.card_mm else None
    found = _outline(view, to_seen, card, options)
    scale, scale_flags = _choose_scale(image, view, to_seen, card, options)
    flags += [*view.flags, *found.flags, *scale_flags]

    if view.to_original is not None and (card is None or card.problem):
        card = _card_in(image, options) or card  # It may lie beside the field sheet.
    is_doubtful = calibration is not None and is_self_balanced and not _confirms(card, to_lab)
    from_card = _calibrate_from(card) if card and (calibration is None or is_doubtful) else None
    if is_doubtful:
        flags.append("calibration_replaced" if from_card else "light_unverified")
    if from_card:
        calibration, to_lab, source = from_card, from_card.to_lab(), "card"
    elif card and calibration is None:
        flags.append("card_unusable")
    is_lit_evenly = view.found.evenly_lit or CLUTTERED in view.found.flags  # Clutter does not show the light.
    if calibration and image.origin.is_photo and not is_lit_evenly:
        flags.append("uneven_light")
    return Located(
        image=replace(view.image, scale=scale),
        to_lab=to_lab,
        colour_source=source,
        calibration=calibration,
        leaves=found.leaves,
        set_aside=found.set_aside,
        flags=tuple(flags),
        to_original=view.to_original,
    )


def _square_on(image: Image, to_lab: ToLab, options: LocateOptions) -> _View:
    """The image with its perspective corrected, if four stated dots or a field sheet allow it."""
    found = find_leaves(image, to_lab)
    if image.origin.is_photo:
        found = replace(found, may_hold_markers=True)
    if options.dots_mm is not None:
        dots = segmentation.find_dots(found)
        if dots is None:
            return _View(image, found, ("marker_not_found",))
        rectified = segmentation.rectify_dots(image, dots, options.dots_mm)
        flags = ("marker_skewed",) if segmentation.skew_of(dots) > _MOST_DOT_SKEW else ()
    else:
        seen = segmentation.find_field_sheet(image) if found.may_hold_markers else None
        if seen is None or seen.to_pixels is None:
            return _View(image, found, ("field_sheet_incomplete",) if seen else ())
        rectified = segmentation.rectify_sheet(image, seen.sheet, seen.to_pixels)
        flags = ("field_sheet_bent",) if seen.misfit_mm > _FLAT_SHEET_MM else ()
    return _View(rectified.image, find_leaves(rectified.image, to_lab), flags, rectified.to_original)


def _outline(view: _View, to_lab: ToLab, card: "FoundChart | None", options: LocateOptions) -> Found:
    if options.labels is not None:
        return segmentation.leaves_in_labels(view.image, options.labels)
    found = (
        segmentation.find_leaves_as_in_thesis(view.image, to_lab) if options.method == THESIS else view.found
    )
    if CLUTTERED in found.flags:
        found = segmentation.with_squares_in_clutter(view.image, to_lab, found)
    found = _without(card, found, view.image)
    if options.method not in (None, THESIS):
        segments = segmentation.segment(view.image, options.method, to_lab).labels
        found = segmentation.leaves_in_segments(found, segments)
    return found.with_all_objects() if options.all_objects else found


def _without(card: "FoundChart | None", found: Found, image: Image) -> Found:
    if card is None:
        return found
    return segmentation.without_card(found, card.outline, image.pixels.shape, is_uncovered=not card.problem)


def _choose_scale(
    original: Image, view: _View, to_lab: ToLab, card: "FoundChart | None", options: LocateOptions
) -> tuple[Scale | None, list[str]]:
    """What the user stated comes first, then a field sheet, then what the file says."""
    own = original.scale
    flags: list[str] = []
    if options.square_mm is not None:
        scale, flags = scale_from_square(
            view.image, to_lab, _without(card, view.found, view.image), options.square_mm
        )
    elif options.card_mm is not None:
        scale, flags = scale_from_card(card, options.card_mm)
    elif options.dpi is None and view.to_original is not None:
        scale = view.image.scale
    elif options.dots_mm is not None:
        return None, []
    elif own and own.source == RESOLUTION_TAG and not is_plausible_scan(original, own, view.found, card):
        return None, ["dpi_tag_ignored"]
    else:
        return own, []
    return scale, [*flags, "dpi_tag_ignored"] if own and scale and not agree(own, scale) else flags


def _card_in(image: Image, options: LocateOptions) -> "FoundChart | None":
    from calibration.charts import find_card

    return find_card(image, options.card_reference)


def _confirms(card: "FoundChart | None", to_lab: ToLab) -> bool:
    if card is None or card.problem or card.samples.rgb is None or card.samples.lab is None:
        return False
    seen = to_lab(card.samples.rgb.astype(np.float32))
    return bool(delta_e00(seen, card.samples.lab).mean() < _SAME_LIGHT_DE00)


def _calibrate_from(card: "FoundChart") -> "Calibration | None":
    """None unless the card's patches, each held out in turn, are predicted well."""
    from calibration import fit_calibration

    if card.problem:
        return None
    try:
        calibration = fit_calibration(card.chips)
    except InputError:
        return None
    return calibration if calibration.validation.mean < _WORST_CARD_DE00 else None
