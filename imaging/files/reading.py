"""Reading any image file as an upright `Image` with square pixels."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import cv2
from numpy.typing import NDArray

from imaging.arguments import as_path
from imaging.errors import InputError, LeaflabError
from imaging.files.channels import Channels, three_channels
from imaging.files.header import Header
from imaging.files.profiles import profile_space
from imaging.image import Encoding, Image
from imaging.tone_curve import with_recorded_tone_curve, with_tone_curve

RAW_SUFFIXES = frozenset((".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"))
IMAGE_SUFFIXES = RAW_SUFFIXES | {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm",
    ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PICTURE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")
_PDF_SIGNATURE = b"%PDF-"
_STRIP_PIXELS = 1 << 20
# For each EXIF orientation: whether to swap the axes, then OpenCV's code for the flip that follows.
_UPRIGHT = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


@dataclass(frozen=True)
class Strips:
    """An image as bands of rows from the top, which can be gone through more than once."""

    height: int
    width: int
    path: Path
    page: int | None
    whole: Image | None
    """The image, where its format cannot be decoded in parts."""

    def __iter__(self) -> Iterator[Image]:
        rows = max(1, _STRIP_PIXELS // self.width)
        if self.whole:
            for top in range(0, self.height, rows):
                yield replace(self.whole, pixels=self.whole.pixels[top : top + rows])
            return
        from imaging.files.tiff import decode_tiff_strips, streamable_header

        with _named_errors(self.path):
            described = streamable_header(self.path, self.page)
            if described is None:
                raise InputError("The file changed while it was being read.")
            for samples in decode_tiff_strips(self.path, self.page, rows):
                yield with_recorded_tone_curve(_assemble(self.path, *described, samples))


def read_image(path: str | PathLike, page: int | None = None) -> Image:
    """Read a picture upright, with its scale and colour profile, whatever its extension claims.

    Args:
        path: A TIFF, PNG, JPEG, HEIC, RAW or scanned PDF file.
        page: Which page of a TIFF or PDF that has several, counting from 1.

    Example:
        >>> image = leaflab.read_image("demo/sheet.tif")
        >>> image.pixels.shape[2], image.scale.dpi > 50
        (3, True)
    """
    path = as_path(path, "path")
    with _named_errors(path), warnings.catch_warnings(action="ignore"):
        signature = _signature(path)
        if path.suffix.lower() in RAW_SUFFIXES and not signature.startswith(_PICTURE_SIGNATURES):
            from imaging.raw import read_raw

            return read_raw(path)
        if signature.startswith(_PDF_SIGNATURE):
            from imaging.files.pdf import read_pdf_page

            return read_pdf_page(path, page)
        if signature.startswith(_TIFF_SIGNATURES):
            from imaging.files.tiff import decode_tiff

            header, channels, samples = decode_tiff(path, page)
        else:
            from imaging.files.pictures import decode_picture

            header, channels, samples = decode_picture(path, signature)
        image = _assemble(path, header, channels, samples)
        return image if header.says_how_to_read_colour else with_tone_curve(image)


def read_strips(path: str | PathLike, page: int | None = None) -> Strips:
    """Read an image a megapixel at a time. Only an upright TIFF of integers avoids being held whole."""
    path = Path(path)
    with _named_errors(path):
        if _is_tiff(path):
            from imaging.files.tiff import streamable_header

            if described := streamable_header(path, page):
                return Strips(described[0].height, described[0].width, path, page, None)
    image = read_image(path, page)
    return Strips(image.height, image.width, path, page, image)


def looks_like_image(path: Path) -> bool:
    """Whether a file found in a folder is meant as an image, by its extension or its first bytes."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return True
    if path.suffix.lower() == ".pdf":
        from imaging.files.pdf import is_text_document

        return not is_text_document(path)
    try:
        return _signature(path).startswith((*_TIFF_SIGNATURES, *_PICTURE_SIGNATURES))
    except (InputError, OSError):
        return False


def count_pages(path: Path) -> int:
    """How many pictures a file holds. One that cannot be read counts as 1, and fails when it is read."""
    try:
        with _named_errors(path):
            if _signature(path).startswith(_PDF_SIGNATURE):
                from imaging.files.pdf import count_pdf_pages

                return count_pdf_pages(path)
            if not _is_tiff(path):
                return 1
            from imaging.files.tiff import count_tiff_pages

            return count_tiff_pages(path)
    except InputError:
        return 1


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower() not in RAW_SUFFIXES and _signature(path).startswith(_TIFF_SIGNATURES)


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        signature = file.read(16)
    if not signature:
        raise InputError("The file is empty. Copy it again from its source.")
    return signature


@contextmanager
def _quiet_decoders() -> Iterator[None]:
    """They log harmless flaws without naming the file, and real damage is reported as an error anyway."""
    loggers, silence = (
        [logging.getLogger(name) for name in ("imagecodecs", "tifffile")],
        logging.NullHandler(),
    )
    for logger in loggers:
        logger.addHandler(silence)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(silence)


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    try:
        with _quiet_decoders():
            yield
    except InputError as error:
        raise error.naming(path) from None
    except FileNotFoundError:
        raise InputError(f"{path}: There is no such file. Check the name.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except LeaflabError:
        raise
    except MemoryError:
        raise LeaflabError(f"{path}: There is not enough memory to hold it. Use fewer jobs.") from None
    except Exception as error:  # Decoders fail on damaged files with exceptions of every type.
        raise InputError(f"{path}: The file is damaged or cut short ({error}). Copy it again.") from error


def _assemble(path: Path, header: Header, channels: Channels, samples: NDArray) -> Image:
    origin, scale, encoding = header.provenance(path)
    pixels = three_channels(samples, channels, header.icc_profile)
    if (size := header.square_size()) != (header.height, header.width):
        pixels = cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_LINEAR)
    transposed, flip = _UPRIGHT.get(header.orientation, (False, None))
    pixels = cv2.transpose(pixels) if transposed else pixels
    pixels = pixels if flip is None else cv2.flip(pixels, flip, dst=pixels)

    usable_spaces = {Channels.RGB: (b"RGB ",), Channels.GREY: (b"RGB ", b"GRAY")}.get(channels, ())
    profile = header.icc_profile if profile_space(header.icc_profile) in usable_spaces else None
    if channels is Channels.LAB:
        encoding = Encoding.LAB
    elif channels is Channels.CMYK:
        encoding = Encoding.SRGB
    elif encoding is Encoding.LAB:
        encoding = Encoding.DEVICE_RGB  # another program converted leaflab's Lab and kept its record
    return Image(pixels, encoding, scale, origin, profile, is_grey=channels is Channels.GREY)
