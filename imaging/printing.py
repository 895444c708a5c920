"""Writing printable PDF pages of rectangles and text. Positions are in mm from the page's top left corner."""

import ctypes
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from imaging.files.pdf import PDFIUM_LOCK
from imaging.image import MM_PER_INCH

_POINTS_PER_MM = 72 / MM_PER_INCH
_MONOSPACE_FONT = Path(__file__).parent / "data" / "DejaVuSansMono.ttf"
# PDFium stores the time and a random file ID. They are blanked, so that the same pages give the same bytes.
_VARYING_ENTRIES = re.compile(rb"/CreationDate\(D:[^)]*\)|/ID\[(<[0-9A-F]+>){2}\]")


@dataclass(frozen=True)
class Rectangles:
    """Rectangles drawn as one shape, because a PDF viewer shows hairlines between separate ones."""

    boxes: Iterable[Sequence[float]]
    """Left, top, width and height of each."""
    grey: int = 0
    """From 0 (black) to 255 (white)."""
    outline_pt: float = 0
    """The width of the outline, in points. With 0, the rectangles are filled."""


@dataclass(frozen=True)
class Text:
    """One line of black text."""

    line: str
    x: float
    baseline: float
    size_pt: float
    centred: bool = False
    monospace: bool = False
    """This font also has Greek, Cyrillic and accented letters. The other has Western European ones only."""


def write_pdf(path: Path, size_mm: tuple[float, float], pages: Iterable[Iterable[Rectangles | Text]]) -> None:
    """Write pages of this width and height. Later items on a page are drawn over earlier ones."""
    content = io.BytesIO()
    with PDFIUM_LOCK, closing(pdfium.PdfDocument.new()) as document, ExitStack() as cleanup:
        load_font = cache(partial(_load_font, document, cleanup))
        for items in pages:
            with closing(document.new_page(*(side * _POINTS_PER_MM for side in size_mm))) as page:
                for item in items:
                    if isinstance(item, Rectangles):
                        _draw_rectangles(page, item)
                    else:
                        _draw_text(page, item, load_font(item.monospace))
                page.gen_content()
        document.save(content)
    path.write_bytes(_VARYING_ENTRIES.sub(lambda entry: b" " * len(entry[0]), content.getvalue()))


def _load_font(document: pdfium.PdfDocument, cleanup: ExitStack, monospace: bool) -> raw.FPDF_FONT:
    if monospace:
        data = _MONOSPACE_FONT.read_bytes()
        buffer = (ctypes.c_uint8 * len(data)).from_buffer_copy(data)
        font = raw.FPDFText_LoadFont(document, buffer, len(data), raw.FPDF_FONT_TRUETYPE, True)
    else:
        font = raw.FPDFText_LoadStandardFont(document, b"Helvetica")
    cleanup.callback(raw.FPDFFont_Close, font)
    return font


def _draw_rectangles(page: pdfium.PdfPage, shape: Rectangles) -> None:
    path = raw.FPDFPageObj_CreateNewPath(0, 0)
    for left, top, width, height in shape.boxes:
        raw.FPDFPath_MoveTo(path, left, top)
        for corner in ((left + width, top), (left + width, top + height), (left, top + height)):
            raw.FPDFPath_LineTo(path, *corner)
        raw.FPDFPath_Close(path)
    if shape.outline_pt:
        raw.FPDFPageObj_SetStrokeColor(path, *[shape.grey] * 3, 255)
        raw.FPDFPageObj_SetStrokeWidth(path, shape.outline_pt / _POINTS_PER_MM)
        raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_NONE, True)
    else:
        raw.FPDFPageObj_SetFillColor(path, *[shape.grey] * 3, 255)
        raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_WINDING, False)
    raw.FPDFPageObj_Transform(path, _POINTS_PER_MM, 0, 0, -_POINTS_PER_MM, 0, page.get_height())
    page.insert_obj(pdfium.PdfObject(path))


def _draw_text(page: pdfium.PdfPage, text: Text, font: raw.FPDF_FONT) -> None:
    line = pdfium.PdfObject(raw.FPDFPageObj_CreateTextObj(page.pdf, font, text.size_pt))
    characters = ctypes.create_string_buffer(f"{text.line}\0".encode("utf-16-le", "replace"))
    raw.FPDFText_SetText(line, ctypes.cast(characters, raw.FPDF_WIDESTRING))
    page.insert_obj(line)
    left, _, right, _ = line.get_bounds()
    x = text.x * _POINTS_PER_MM - ((left + right) / 2 if text.centred else 0)
    raw.FPDFPageObj_Transform(line, 1, 0, 0, 1, x, page.get_height() - text.baseline * _POINTS_PER_MM)
