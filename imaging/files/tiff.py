"""Decoding TIFF, whole or in strips."""

from collections.abc import Iterator
from functools import lru_cache
from math import nan
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.files.channels import Channels
from imaging.files.header import UNITS_PER_INCH, Header
from imaging.files.profiles import tagged_profile
from imaging.files.tiff_samples import channels_of, interpret

_RATIONAL_TAGS = (
    "XResolution", "YResolution", "WhitePoint", "PrimaryChromaticities", "Gamma", "ExposureTime", "FNumber",
    "FocalLength", "GPSLatitude", "GPSLongitude",
)  # fmt: skip
_LONGEST_TAG = 4096  # longer ones hold offsets and the like, and are slow to read
_MAX_SAMPLES = 5  # CMYK with alpha
_THUMBNAIL_SIDE_PX = 256


def count_tiff_pages(path: Path) -> int:
    return len(_picture_offsets(path))


def decode_tiff(path: Path, page_number: int | None) -> tuple[Header, Channels, NDArray]:
    with tifffile.TiffFile(path) as file:
        page = _choose_page(path, file, page_number)
        header, channels = _header(file, page), channels_of(page)
        planes, _, height, width, _ = page.shaped
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = stored[0] if planes == 1 else np.moveaxis(stored.reshape(planes, height, width), 0, -1)
        return header, channels, interpret(page, samples)


def streamable_header(path: Path, page_number: int | None) -> tuple[Header, Channels] | None:
    """The header, if rows can be decoded on their own and in the order in which they are shown."""
    with tifffile.TiffFile(path) as file:
        page = _choose_page(path, file, page_number)
        header = _header(file, page)
        square = header.square_size() == (header.height, header.width)
        plain = page.shaped[0] == 1 and page.dtype in (np.uint8, np.uint16)
        return (header, channels_of(page)) if plain and square and header.orientation == 1 else None


def decode_tiff_strips(path: Path, page_number: int | None, rows: int) -> Iterator[NDArray]:
    """Bands of at most this many rows."""
    with tifffile.TiffFile(path) as file:
        page = _choose_page(path, file, page_number)
        bands = _uncompressed_bands(file, page, rows) if page.is_final else _decoded_bands(page, rows)
        for band in bands:
            for top in range(0, len(band), rows):
                yield interpret(page, band[top : top + rows])


def _uncompressed_bands(file: tifffile.TiffFile, page: tifffile.TiffPage, rows: int) -> Iterator[NDArray]:
    _, _, height, width, depth = page.shaped
    stored = np.dtype(page.dtype).newbyteorder(file.byteorder)
    for top in range(0, height, rows):
        file.filehandle.seek(page.dataoffsets[0] + top * width * depth * page.bitspersample // 8)
        count = min(rows, height - top) * width * depth
        yield file.filehandle.read_array(stored, count).reshape(-1, width, depth)


def _decoded_bands(page: tifffile.TiffPage, rows: int) -> Iterator[NDArray]:
    _, _, height, width, depth = page.shaped
    segment_rows = page.tilelength or page.rowsperstrip
    rows = -(-rows // segment_rows) * segment_rows
    band, band_top = np.zeros((min(rows, height), width, depth), page.dtype), 0
    for segment, (_, _, top, left, _), _ in page.segments(maxworkers=1, buffersize=1 << 24):
        if top >= band_top + rows:
            yield band
            band, band_top = np.zeros((min(rows, height - top), width, depth), page.dtype), top
        if segment is not None:
            target = band[top - band_top : top - band_top + segment.shape[1], left : left + segment.shape[2]]
            target[:] = segment[0, : target.shape[0], : target.shape[1]]
    yield band


def _picture_offsets(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return _find_pictures(
        path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    )


@lru_cache(maxsize=16)
def _find_pictures(path: Path, version: tuple[int, ...]) -> tuple[int, ...]:
    """The offset of each page. Without the cache, reading one page would parse all the others again."""
    with tifffile.TiffFile(path) as file:
        return tuple(page.offset for page in _pictures(file))


def _pictures(file: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """The pages, without thumbnails, masks and reduced copies.

    A picture may be a sub-page of its thumbnail.
    """
    pages = [page.aspage() for page in file.pages]
    if pages[0].is_reduced:
        pages += [page.aspage() for page in pages[0].pages or ()]
    first, *others = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    largest_thumbnail = min(_THUMBNAIL_SIDE_PX, max(first.imagelength, first.imagewidth) // 2)
    return [first] + [page for page in others if max(page.imagelength, page.imagewidth) > largest_thumbnail]


def _choose_page(path: Path, file: tifffile.TiffFile, number: int | None) -> tifffile.TiffPage:
    first = file.pages.first
    is_alone = not (file.pages.is_multipage or first.is_reduced)
    pages = (first.offset,) if is_alone else _picture_offsets(path)
    if number is None and len(pages) > 1:
        raise InputError(f"It has {len(pages)} pages, and one picture is needed. Save that page on its own.")
    if not 1 <= (number or 1) <= len(pages):
        raise InputError(f"It has {len(pages)} pages, so there is no page {number}.")
    index = (number or 1) - 1
    file.filehandle.seek(pages[index])
    page = first if pages[index] == first.offset else tifffile.TiffPage(file, index)
    if page.samplesperpixel * page.imagedepth > _MAX_SAMPLES:
        raise InputError("It is a stack of bands or slices, not a picture. Save it as RGB or grey.")
    ends = [offset + count for offset, count in zip(page.dataoffsets, page.databytecounts, strict=True)]
    if max(ends) > file.filehandle.size:
        raise InputError("The file is incomplete. Copy it again from its source.")
    return page


def _header(file: tifffile.TiffFile, page: tifffile.TiffPage) -> Header:
    # The device is often named only on the first page, which may be a thumbnail.
    first = _tags(file.pages.first)
    tags = {name: first[name] for name in ("Make", "Model") if name in first} | _tags(page)
    across = tags.get("XResolution")
    return Header(
        height=page.imagelength,
        width=page.imagewidth,
        resolution=(across, tags.get("YResolution", across)) if across else None,
        units_per_inch=UNITS_PER_INCH.get(page.resolutionunit),
        icc_profile=page.iccprofile or tagged_profile(tags),
        tags=tags,
    )


def _tags(page: tifffile.TiffPage) -> dict[str, Any]:
    tags = {tag.name: tag.value for tag in reversed(page.tags.values()) if tag.count < _LONGEST_TAG}
    tags |= page.tags.valueof("ExifTag", {}) | page.tags.valueof("GPSTag", {})
    return tags | {name: _ratios(tags[name]) for name in _RATIONAL_TAGS if isinstance(tags.get(name), tuple)}


def _ratios(pairs: tuple[int, ...]) -> float | list[float]:
    """tifffile gives rationals as a flat run of numerators and denominators."""
    values = [top / bottom if bottom else nan for top, bottom in zip(pairs[::2], pairs[1::2], strict=False)]
    return values[0] if len(values) == 1 else values
