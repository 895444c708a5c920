"""Printing the field sheet."""

from pathlib import Path

from imaging import InputError, output_path
from imaging.printing import Rectangles, Text, write_pdf
from leaflab.workflows.arguments import check_pdf_name
from segmentation import FIELD_SHEETS, FieldSheet

_CHECK_MM = 100
_FRAME_GAP_MM = 2
_INSTRUCTIONS = (
    "Lay the leaves flat and apart inside the frame, with a ColorChecker if you have one.",
    "Keep the sheet flat and include all four corner marks in the photo.",
    "Then run: leaflab measure PHOTO -o results",
)


def print_field_sheet(out: Path, paper: str = "a4") -> None:
    if paper not in FIELD_SHEETS:
        raise InputError(f"There is no field sheet for '{paper}' paper. Choose {' or '.join(FIELD_SHEETS)}.")
    check_pdf_name(out)
    sheet = FIELD_SHEETS[paper]
    with output_path(out) as temporary:
        write_pdf(temporary, (sheet.width, sheet.height), [_page(sheet)])


def _page(sheet: FieldSheet) -> list[Rectangles | Text]:
    left, top, right, bottom = sheet.leaf_area
    gap, middle = _FRAME_GAP_MM, sheet.width / 2
    frame = (left - gap, top - gap, right - left + 2 * gap, bottom - top + 2 * gap)
    start, level, thickness = middle - _CHECK_MM / 2, sheet.height - 22, 0.3
    line = (start, level - thickness / 2, _CHECK_MM, thickness)
    ticks = [(x - thickness / 2, level - 1.5, thickness, 3) for x in (start, start + _CHECK_MM)]
    check = f"Print at actual size, not fitted to the page: this line must be {_CHECK_MM} mm long."
    return [
        Rectangles([(x, y, side, side) for x, y, side in sheet.black_squares()]),
        Rectangles([frame], grey=178, outline_pt=0.5),
        Text("leaflab field sheet", middle, 14, 12, centred=True),
        *(Text(text, middle, 20.5 + 4 * row, 9, centred=True) for row, text in enumerate(_INSTRUCTIONS)),
        Rectangles([line, *ticks]),
        Text(check, middle, sheet.height - 14, 9, centred=True),
    ]
