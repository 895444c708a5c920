"""A leaf's outline, taken apart once into what the traits are measured on."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from leafid.blade import Division, without_petiole
from leafid.curves import Curve, to_curve
from leafid.outline import trace_outlines
from leafid.traits.midline import Midline, find_midline
from leafid.traits.petiole import find_petiole
from leafid.traits.vein_origin import find_vein_origin
from leafid.traits.veins import apex_evidence

_ALIKE_DEGREES = 5
_SURE = 1.0
"""Units of `apex_evidence`."""
_BROAD = 0.5
"""Width over length, above which the outline alone may give the wrong axis."""
_SAME_END = 0.05
"""Of the blade's length."""


@dataclass(frozen=True)
class Form:
    """Coordinates are pixels of the mask."""

    mask: NDArray[np.bool_]
    pieces: list[Curve]
    """The outer edge of each piece, the largest first. Only a mask that a user drew has several."""
    division: Division
    blade_mask: NDArray[np.bool_]
    midline: Midline
    is_oriented: bool
    """Whether it is known which end of the midline is the base."""
    is_corrected: bool = False

    @property
    def flags(self) -> list[str]:
        apex, base = (self.midline.end_angle(apex=end) or 0 for end in (True, False))
        return ["uncertain_base"] if not self.is_oriented and abs(apex - base) > _ALIKE_DEGREES else []


def analyse_form(
    mask: NDArray[np.bool_],
    pixels: NDArray | None = None,
    *,
    base: complex | None = None,
    apex: complex | None = None,
) -> Form:
    form = _find_form(mask, pixels)
    if pixels is not None:
        form = _orient_form(form, pixels)
    if base is None and apex is None:
        return form
    line = form.midline.line
    line = np.linspace(
        line[0] if base is None else base, line[-1] if apex is None else apex, len(line)
    ).astype(complex)
    return replace(form, midline=replace(form.midline, line=line), is_oriented=True, is_corrected=True)


def _find_form(mask: NDArray[np.bool_], pixels: NDArray | None) -> Form:
    """`pixels`, the part of the image that the mask covers, show the base where no petiole does."""
    pieces = [to_curve(points) for points in trace_outlines(mask)]
    if found := find_petiole(pieces[0], pixels):
        division, midline = found
        return Form(mask, pieces, division, without_petiole(mask, division), midline, is_oriented=True)
    midline = find_midline(pieces[0], None)
    if pixels is not None and midline.width > _BROAD * midline.length:
        midline = _from_vein_origin(midline, pixels)
    return Form(mask, pieces, Division(pieces[0]), mask, midline, is_oriented=False)


def _orient_form(form: Form, pixels: NDArray) -> Form:
    """Turn a blade that has no petiole the way that its veins point. Its size does not depend on this."""
    if form.is_oriented:
        return form
    evidence = apex_evidence(form.midline, pixels)
    midline = form.midline if evidence >= 0 else replace(form.midline, line=form.midline.line[::-1])
    return replace(form, midline=midline, is_oriented=abs(evidence) > _SURE)


def _from_vein_origin(midline: Midline, pixels: NDArray) -> Midline:
    outline = midline.outline
    base = find_vein_origin(outline, pixels)
    if base is None or np.abs(midline.line[[0, -1]] - outline[base]).min() < _SAME_END * midline.length:
        return midline
    return find_midline(np.roll(outline, -base)[1:], outline[base])
