"""Printable sheets of QR labels, one for each sample."""

import textwrap
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from imaging import InputError, as_path, output_path
from leaflab.workflows.arguments import check_pdf_name
from leaflab.workflows.samples.sample_table import as_sample_table

if TYPE_CHECKING:
    from imaging.printing import Rectangles, Text

MOST_LABELS = 10_000
MOST_ID_BYTES = 60
"""The QR code of a longer ID is too fine to read in a scan at 150 dpi."""

_PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
_LABEL_MM = (63.0, 32.0)
_GRID = (3, 8)
_CODE_MM = 22.0
_MARGIN_MM = 4.0
_CHARACTERS_PER_LINE = 15
_LINE_MM = 3.8


def print_labels(samples: Any, out: str | PathLike, *, paper: str = "a4", copies: int = 1) -> int:
    """Write a PDF of QR labels, 24 to a page, and return how many there are.

    Args:
        samples: Your table, with a `sample` column: a CSV or .xlsx file, a DataFrame or a dictionary.
        out: The PDF to write.
        paper: "a4" or "letter".
        copies: Labels for each sample.

    Example:
        >>> leaflab.print_labels({"sample": ["A1", "A2", "B1"]}, "labels.pdf", copies=2)
        6
    """
    from imaging.printing import write_pdf

    table, out = as_sample_table(samples), as_path(out, "out")
    ids = [sample for sample in dict.fromkeys(table.ids) for _ in range(min(copies, MOST_LABELS + 1))]
    if paper not in _PAPERS_MM:
        raise InputError(f"The paper must be {' or '.join(_PAPERS_MM)}, not '{paper}'.", options=["paper"])
    check_pdf_name(out)
    if not 0 < len(ids) <= MOST_LABELS:
        raise InputError(
            f"One file holds from 1 to {MOST_LABELS:,} labels. Split the table.", options=["copies"]
        )
    if too_long := [sample for sample in ids if len(sample.encode()) > MOST_ID_BYTES]:
        raise InputError(
            f"The ID '{too_long[0]}' is too long for a label. The limit is {MOST_ID_BYTES} bytes, or "
            f"{MOST_ID_BYTES} letters of English text."
        )

    corner = (np.array(_PAPERS_MM[paper]) - np.multiply(_GRID, _LABEL_MM)) / 2
    places = [corner + np.multiply(cell[::-1], _LABEL_MM) for cell in np.ndindex(_GRID[::-1])]
    pages = [zip(ids[first:], places, strict=False) for first in range(0, len(ids), len(places))]
    drawn = ([item for sample, place in page for item in _label(sample, *place)] for page in pages)
    with output_path(out) as temporary:
        write_pdf(temporary, _PAPERS_MM[paper], drawn)
    return len(ids)


def _label(sample: str, left: float, top: float) -> "list[Rectangles | Text]":
    import zxingcpp

    from imaging.printing import Rectangles, Text

    code = zxingcpp.create_barcode(sample, zxingcpp.BarcodeFormat.QRCode, ec_level="M")
    is_black = np.asarray(code.to_image(add_quiet_zones=False)) == 0
    side, middle = _CODE_MM / len(is_black), top + _LABEL_MM[1] / 2
    corners = np.argwhere(is_black.T) * side + (left + _MARGIN_MM, middle - _CODE_MM / 2)
    lines = textwrap.wrap(sample, _CHARACTERS_PER_LINE)
    x, baseline = left + _CODE_MM + 2 * _MARGIN_MM, middle + 1 - _LINE_MM * (len(lines) - 1) / 2
    return [
        Rectangles([(*corner, side, side) for corner in corners.tolist()]),
        Rectangles([(left, top, *_LABEL_MM)], grey=204, outline_pt=0.3),
        *(Text(line, x, baseline + _LINE_MM * row, 9, monospace=True) for row, line in enumerate(lines)),
    ]
