"""Straighten a picture, choose its scale, outline its leaves and choose its colour."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from imaging import Image, InputError, Region, Scale, ToLab, colour_source, lab_converter
from leaflab.workflows.locate.colour import card_in, choose_calibration
from leaflab.workflows.locate.options import LocateOptions
from leaflab.workflows.locate.outlines import choose_outlines
from leaflab.workflows.locate.scale import choose_scale
from leaflab.workflows.locate.view import choose_view

if TYPE_CHECKING:
    from calibration import Calibration

CORRECTED = "corrected"
"""The source of outlines that a person has changed."""

_UNEVEN_LIGHT = 12.0  # L*


@dataclass(frozen=True, kw_only=True, eq=False)
class Located:
    image: Image
    """Corrected and rectified, with the chosen scale. The regions refer to its pixels."""
    to_lab: ToLab
    colour_source: str
    calibration: "Calibration | None"
    """The one given, or one fitted to a colour card in the picture."""
    leaves: tuple[Region, ...]
    set_aside: tuple[tuple[Region, str], ...]
    flags: tuple[str, ...]
    to_original: NDArray[np.float64] | None = None
    """The homography from this image's pixels to the file's, if it was rectified."""
    outline_source: str = "automatic"
    """Or `corrected`, `whole_frame`, or the name of a method."""


def locate_leaves(
    image: Image, calibration: "Calibration | None" = None, options: LocateOptions | None = None
) -> Located:
    options = options or LocateOptions()
    if (light := image.origin.settings.get("illuminant", "D50")) != "D50":
        raise InputError(
            f"The image was converted for illuminant {light}, but leaves are measured under D50. "
            "Use the device's own file with its calibration."
        )
    flags = ["device_unverified"] if calibration and not calibration.check_device(image.origin) else []
    view = choose_view(image, options)
    card = view.card if options.card_mm or image.origin.is_photo or view.may_hold_markers else None
    scale, scale_flags = choose_scale(image, view, card, options)
    found = choose_outlines(view, card, scale, options)

    if view.to_original is not None and (card is None or card.problem):
        card = card_in(image, options) or card  # It may lie beside the field sheet.
    applied, colour_flags = choose_calibration(image, calibration, card)
    measured = view.image
    if calibration and applied is calibration:
        # Undoing glare needs the scale.
        original = replace(image, scale=Scale.from_dpi(options.dpi, "dpi")) if options.dpi else image
        corrected = calibration.correct(original)
        measured = measured if corrected is original else view.straighten(corrected)
    if applied and image.origin.is_photo and (view.found.light_range or 0) > _UNEVEN_LIGHT:
        colour_flags.append("uneven_light")
    return Located(
        image=replace(measured, scale=scale),
        to_lab=applied.to_lab() if applied else lab_converter(image),
        colour_source=colour_source(image)
        if not applied
        else "calibration"
        if applied is calibration
        else "card",
        calibration=applied,
        leaves=found.leaves,
        set_aside=found.set_aside,
        flags=tuple(dict.fromkeys([*flags, *view.flags, *found.flags, *scale_flags, *colour_flags])),
        to_original=view.to_original,
        outline_source=_outline_source(options),
    )


def _outline_source(options: LocateOptions) -> str:
    if options.labels is not None:
        return CORRECTED
    return "whole_frame" if options.whole_frame else options.method or "automatic"
