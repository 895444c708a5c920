"""The printable glare sheet: white squares of several sizes on black, and small ones on grey."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging import MM_PER_INCH

PAGE_MM = (210, 279)
"""As wide as A4 and as high as Letter, so that it prints unscaled on either."""
_PANEL_CORNER_MM = (15, 18)
_COLUMNS, _ROWS = 4, 5
_CELL_MM = (45, 48)
_BLACK, _GREY, _WHITE = 0, 128, 255
# The side of each cell's white square, and its surround. Each size recurs, to tell glare from an uneven lamp.
_CELLS = ((36, _BLACK), (6, _BLACK), (16, _BLACK), (8, _GREY), (26, _BLACK), (10, _BLACK), (40, _BLACK))


def _rectangles() -> Iterator[tuple[tuple[float, float, float, float], int]]:
    """Left, top, width and height in mm, and the grey level, in drawing order."""
    width, height = _CELL_MM
    yield (*_PANEL_CORNER_MM, _COLUMNS * width, _ROWS * height), _BLACK
    for index in range(_COLUMNS * _ROWS):
        row, column = divmod(index, _COLUMNS)
        left, top = _PANEL_CORNER_MM[0] + column * width, _PANEL_CORNER_MM[1] + row * height
        side, surround = _CELLS[index % len(_CELLS)]
        for size, level in ((width - 4, surround), (side, _WHITE)):
            yield (left + (width - size) / 2, top + (height - size) / 2, size, size), level


def draw_glare_sheet(dpi: float) -> NDArray[np.uint8]:
    """Return the page as an (H, W) grey sRGB image."""
    px_per_mm = dpi / MM_PER_INCH
    page = np.full((round(PAGE_MM[1] * px_per_mm), round(PAGE_MM[0] * px_per_mm)), _WHITE, dtype=np.uint8)
    for (left, top, width, height), level in _rectangles():
        rows = slice(round(top * px_per_mm), round((top + height) * px_per_mm))
        page[rows, round(left * px_per_mm) : round((left + width) * px_per_mm)] = level
    return page


def write_glare_sheet(path: Path) -> None:
    """Write the page as a PDF."""
    from imaging.printing import Rectangles, Text, write_pdf

    caption = "leaflab glare sheet. Scan it as you scan leaves, and give the scan when you calibrate."
    shapes = [Rectangles([box], level) for box, level in _rectangles()]
    write_pdf(path, PAGE_MM, [[*shapes, Text(caption, _PANEL_CORNER_MM[0], PAGE_MM[1] - 14, 9)]])
