"""Printable sheets of QR labels, one for each sample."""

import textwrap
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from imaging import MM_PER_INCH, InputError, as_path, output_path
from leaflab.workflows.samples.sample_table import as_sample_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LABELS = 10_000
MOST_ID_BYTES = 60
"""A longer ID needs a code too fine for a scan at 150 dpi."""

_PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
_LABEL_MM = (63.0, 32.0)
_GRID = (3, 8)
_CODE_MM = 22.0
_MARGIN_MM = 4.0
_CHARACTERS_A_LINE = 15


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
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    table, out = as_sample_table(samples), as_path(out, "out")
    ids = [sample for sample in dict.fromkeys(table.ids) for _ in range(min(copies, MOST_LABELS + 1))]
    if paper not in _PAPERS_MM:
        raise InputError(f"The paper must be {' or '.join(_PAPERS_MM)}, not '{paper}'.", options=["paper"])
    if out.suffix.lower() != ".pdf":
        raise InputError(f"{out}: the labels are a PDF. Give a name that ends in .pdf.")
    if not 0 < len(ids) <= MOST_LABELS:
        raise InputError(
            f"One file holds from 1 to {MOST_LABELS:,} labels. Split the table.", options=["copies"]
        )
    if too_long := [sample for sample in ids if len(sample.encode()) > MOST_ID_BYTES]:
        raise InputError(
            f"The ID '{too_long[0]}' is too long for a label. Keep IDs to {MOST_ID_BYTES} bytes."
        )

    width, height = _PAPERS_MM[paper]
    corner = (np.array([width, height]) - np.multiply(_GRID, _LABEL_MM)) / 2
    a_page = _GRID[0] * _GRID[1]
    with (
        output_path(out) as temporary,
        PdfPages(temporary, metadata={"CreationDate": None}) as pdf,
    ):
        for first in range(0, len(ids), a_page):
            figure = Figure(figsize=(width / MM_PER_INCH, height / MM_PER_INCH))
            page = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
            page.set_axis_off()
            for place, sample in enumerate(ids[first : first + a_page]):
                _draw_label(page, sample, *(corner + np.multiply(divmod(place, _GRID[0])[::-1], _LABEL_MM)))
            pdf.savefig(figure)
    return len(ids)


def _draw_label(page: "Axes", sample: str, left: float, top: float) -> None:
    import zxingcpp
    from matplotlib.patches import PathPatch, Rectangle
    from matplotlib.path import Path as Outline

    code = zxingcpp.create_barcode(sample, zxingcpp.BarcodeFormat.QRCode, ec_level="M")
    is_black = np.asarray(code.to_image(add_quiet_zones=False)) == 0
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    cells = (np.argwhere(is_black.T)[:, None] + square) * (_CODE_MM / len(is_black))
    # One shape, because a viewer leaves hairlines between separate cells.
    shape = Outline.make_compound_path_from_polys(
        cells + np.array([left + _MARGIN_MM, top + (_LABEL_MM[1] - _CODE_MM) / 2])
    )
    page.add_artist(PathPatch(shape, facecolor="black", linewidth=0, snap=False))
    page.add_artist(Rectangle((left, top), *_LABEL_MM, fill=False, color="0.8", linewidth=0.3))
    lines = textwrap.fill(sample, _CHARACTERS_A_LINE)
    page.text(
        left + _CODE_MM + 2 * _MARGIN_MM,
        top + _LABEL_MM[1] / 2,
        lines,
        va="center",
        size=9,
        family="monospace",
        parse_math=False,
    )
