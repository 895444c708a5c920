"""Reading scans saved as PDF. Each page is rendered at the resolution at which it was scanned."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from math import hypot
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import simplejpeg
from numpy.typing import NDArray
from PIL.JpegImagePlugin import JpegImageFile
from pypdfium2 import raw

from imaging.errors import InputError
from imaging.files.exif import Tags, named_tags
from imaging.files.header import Header, check_size
from imaging.files.pictures import JPEG_LOSS
from imaging.image import Encoding, Image

_POINTS_PER_INCH = 72.0
_DRAWING_DPI = 300.0
_MIN_SCAN_SHARE = 0.25
"""A page with text is not a scan if its pictures cover less than this fraction of it."""
_SCANNER_DPI = np.array([*range(50, 4801, 25), 120, 240, 360, 720, 127, 254, 508])
_DPI_TOLERANCE = 0.003
_PHONE_APP = re.compile(r"camscanner|intsig|adobe scan|genius scan|(office|microsoft) lens", re.IGNORECASE)
_CONVERTED_SPACES = (raw.FPDF_COLORSPACE_ICCBASED, raw.FPDF_COLORSPACE_DEVICECMYK, raw.FPDF_COLORSPACE_LAB)
_WHITE = (255, 255, 255, 255)
_INSET_PX = 0.02

PDFIUM_LOCK = threading.Lock()  # PDFium allows one thread at a time, even on different files


@dataclass(frozen=True)
class _Picture:
    source: pdfium.PdfImage
    dpi: float
    share: float
    """The fraction of the page that it covers."""


def count_pdf_pages(path: Path) -> int:
    with _opened(path) as document:
        return max(1, len(document))


def is_text_document(path: Path) -> bool:
    """Whether every page is text, as in a protocol saved among the scans. False for a damaged file."""

    def is_text(page: pdfium.PdfPage) -> bool:
        has_text = any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
        return has_text and sum(picture.share for picture in _pictures(page)) < _MIN_SCAN_SHARE

    with suppress(InputError, OSError, pdfium.PdfiumError), _opened(path) as document:
        return all(map(is_text, document))
    return False


def read_pdf_page(path: Path, number: int | None) -> Image:
    """Render a page. It has a scale only if its picture has a usual scanner resolution.

    A photo or a resized scan that was fitted to the page has an unusual one.
    """
    with _opened(path) as document:
        if number is None and len(document) > 1:
            raise InputError(f"It has {len(document)} pages. Choose one.", options=["page"])
        if not 1 <= (number or 1) <= len(document):
            raise InputError(f"It has no page {number or 1}.")
        page = document[(number or 1) - 1]
        pictures = list(_pictures(page))
        picture = _main_picture(pictures)
        dpi = picture.dpi if picture else _DRAWING_DPI
        width, height = (max(1, round(side * dpi / _POINTS_PER_INCH)) for side in page.get_size())
        drawn_dpi = (width * height / np.prod(page.get_size())) ** 0.5 * _POINTS_PER_INCH
        tags = _camera_tags(picture.source) if picture else {}
        header = Header(height=height, width=width, resolution=(drawn_dpi,) * 2, units_per_inch=1, tags=tags)
        for each in pictures:
            _check_whole(each.source)
        pixels = _draw(page, width, height)
        is_converted = picture is not None and picture.source.get_metadata().colorspace in _CONVERTED_SPACES
        makers = " ".join(document.get_metadata_value(key) for key in ("Creator", "Producer"))

    origin, scale, _ = header.provenance(path)
    origin = replace(origin, is_photo=origin.is_photo or bool(_PHONE_APP.search(makers)))
    is_scan = not origin.is_photo and np.abs(dpi / _SCANNER_DPI - 1).min() < _DPI_TOLERANCE
    is_grey = all(_is_grey(part) for part in (pixels[::16], pixels))
    encoding = Encoding.SRGB if is_converted else Encoding.DEVICE_RGB
    return Image(pixels, encoding, scale if is_scan else None, origin, is_grey=is_grey)


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument]:
    with PDFIUM_LOCK:
        try:
            document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise InputError("The PDF needs a password. Save a copy without one.") from None
            raise
        with closing(document):
            yield document


def _pictures(page: pdfium.PdfPage) -> Iterator[_Picture]:
    for source in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, inside = source.get_matrix(), source.container
        while inside:
            matrix, inside = matrix.multiply(inside.get_matrix()), inside.container
        sides = np.array([hypot(matrix.a, matrix.b), hypot(matrix.c, matrix.d)])
        if sides.all():
            dpi = (source.get_px_size() / sides).max() * _POINTS_PER_INCH
            yield _Picture(source, float(dpi), float(sides.prod() / np.prod(page.get_size())))


def _main_picture(pictures: list[_Picture]) -> _Picture | None:
    """The large picture with the highest resolution. Copiers may store a page in strips, or in layers."""
    largest = max((picture.share for picture in pictures), default=0)
    large = [picture for picture in pictures if picture.share >= largest / 2]
    return max(large, key=lambda picture: picture.dpi, default=None)


def _jpeg_data(picture: pdfium.PdfImage) -> bytes | None:
    is_jpeg = picture.get_filters(skip_simple=True) == ["DCTDecode"]
    return bytes(picture.get_data(decode_simple=True)) if is_jpeg else None


def _camera_tags(picture: pdfium.PdfImage) -> Tags:
    """What an embedded JPEG says of its camera or scanner."""
    if (data := _jpeg_data(picture)) is None:
        return {}
    with JpegImageFile(io.BytesIO(data)) as jpeg:
        return {
            name: value for name, value in named_tags(jpeg.getexif()).items() if name != "ImageDescription"
        }


def _check_whole(picture: pdfium.PdfImage) -> None:
    """Raise if the picture is damaged. PDFium would silently draw it as blank paper."""
    check_size(*picture.get_px_size())
    if not picture.get_metadata().bits_per_pixel:
        raise InputError("The picture on the page is damaged. Scan it again.")
    if data := _jpeg_data(picture):
        try:
            simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1)
        except ValueError as error:
            if JPEG_LOSS.search(str(error)):
                raise


def _draw(page: pdfium.PdfPage, width: int, height: int) -> NDArray[np.uint8]:
    """PDFium rounds a picture's edges outwards. The inset keeps it from stretching a scan by a pixel."""
    bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, rev_byteorder=True)
    bitmap.fill_rect(_WHITE, 0, 0, width, height)
    across, down = (np.array([width, height]) - 2 * _INSET_PX) / page.get_size()
    placing, clip = raw.FS_MATRIX(across, 0, 0, down, _INSET_PX, _INSET_PX), raw.FS_RECTF(0, 0, width, height)
    raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, placing, clip, raw.FPDF_REVERSE_BYTE_ORDER)
    pixels = np.array(bitmap.to_numpy())
    bitmap.close()
    return pixels


def _is_grey(pixels: NDArray) -> bool:
    return np.array_equal(pixels[..., 0], pixels[..., 1]) and np.array_equal(pixels[..., 1], pixels[..., 2])
