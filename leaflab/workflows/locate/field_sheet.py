"""Printing the field sheet."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path as Outline

from imaging import MM_PER_INCH, InputError, output_path
from segmentation import FIELD_SHEETS, FieldSheet

_CHECK_MM = 100
_FRAME_GAP_MM = 2
_INSTRUCTIONS = (
    "Lay the leaves flat and apart inside the frame, with a ColorChecker if you have one.\n"
    "Keep the sheet flat and take all four corner marks into the photo.\n"
    "Then run: leaflab measure PHOTO -o results"
)


def print_field_sheet(out: Path, paper: str = "a4") -> None:
    if paper not in FIELD_SHEETS:
        raise InputError(f"There is no field sheet for '{paper}' paper. Choose {' or '.join(FIELD_SHEETS)}.")
    if out.suffix.lower() != ".pdf":
        raise InputError(f"{out}: the field sheet is a PDF. Give a name that ends in .pdf.")
    with output_path(out) as temporary:
        draw_field_sheet(FIELD_SHEETS[paper]).savefig(temporary, metadata={"CreationDate": None})


def draw_field_sheet(sheet: FieldSheet) -> Figure:
    figure = Figure(figsize=(sheet.width / MM_PER_INCH, sheet.height / MM_PER_INCH))
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, sheet.width), ylim=(sheet.height, 0))
    page.set_axis_off()
    # One shape, because a viewer leaves hairlines between separate cells.
    unit = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    cells = [Outline(unit * side + np.array([x, y]), closed=True) for x, y, side in sheet.black_squares()]
    page.add_patch(PathPatch(Outline.make_compound_path(*cells), facecolor="black", linewidth=0, snap=False))

    left, top, right, bottom = sheet.leaf_area
    size = (right - left + 2 * _FRAME_GAP_MM, bottom - top + 2 * _FRAME_GAP_MM)
    page.add_patch(
        Rectangle((left - _FRAME_GAP_MM, top - _FRAME_GAP_MM), *size, fill=False, color="0.7", lw=0.5)
    )
    middle = sheet.width / 2
    page.text(middle, 14, "leaflab field sheet", ha="center", fontsize=12)
    page.text(middle, 18, _INSTRUCTIONS, ha="center", va="top", fontsize=8, linespacing=1.4)
    page.errorbar(middle, sheet.height - 22, xerr=_CHECK_MM / 2, color="black", capsize=4, lw=0.8)
    check = f"Print at actual size, not fitted to the page: this line must be {_CHECK_MM} mm long."
    page.text(middle, sheet.height - 14, check, ha="center", fontsize=8)
    return figure
