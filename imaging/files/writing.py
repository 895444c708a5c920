"""Writing images so that `read_image` gives them back with their scale and origin."""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.files.header import provenance_record
from imaging.files.png import SIGNATURE_AND_HEADER_BYTES, png_chunk
from imaging.files.profiles import srgb_profile
from imaging.image import Encoding, Image, to_unit


def write_image(path: Path, image: Image) -> None:
    """Write a TIFF or PNG, as the extension says. Lab is written as a 16-bit TIFF."""
    suffix = path.suffix.lower()
    if suffix in (".tif", ".tiff"):
        write_tiff_samples(path, image, [_tiff_samples(image)], image.height)
    elif suffix == ".png" and image.encoding is not Encoding.LAB:
        _write_png(path, image)
    else:
        raise InputError(f"A {suffix or 'nameless'} file would not keep this image exactly. Use .tif.")


def write_tiff_samples(path: Path, like: Image, bands: Iterable[NDArray], height: int) -> None:
    """Write bands of rows, already encoded as the file stores them, as one TIFF that `like` describes."""
    import tifffile

    is_lab = like.encoding is Encoding.LAB
    dtype = np.dtype(np.uint16) if is_lab else like.pixels.dtype
    depth = 1 if like.is_grey and not is_lab else 3
    offset, _ = tifffile.imwrite(
        path,
        shape=(height, like.width, depth) if depth == 3 else (height, like.width),
        dtype=dtype,
        photometric="cielab" if is_lab else "rgb" if depth == 3 else "minisblack",
        rowsperstrip=64,
        resolution=(like.scale.dpi, like.scale.dpi) if like.scale else None,
        resolutionunit="inch" if like.scale else None,
        description=provenance_record(like, height),
        iccprofile=_profile(like),
        software="leaflab",
        metadata=None,
        returnoffset=True,
    ) or (0, 0)
    with path.open("r+b") as file:
        file.seek(offset)
        file.writelines(np.ascontiguousarray(band).data for band in bands)


def encode_preview(rgb: NDArray[np.uint8], max_side: int, quality: int = 80) -> bytes:
    """A JPEG of 8-bit sRGB, reduced to fit a square."""
    shrink = max_side / max(rgb.shape[:2])
    if shrink < 1:
        size = max(1, round(rgb.shape[1] * shrink)), max(1, round(rgb.shape[0] * shrink))
        rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, quality))
    return jpeg.tobytes()


def _tiff_samples(image: Image) -> NDArray:
    if image.encoding is Encoding.LAB:
        return _encode_lab(image.pixels)
    return image.pixels[..., 0] if image.is_grey else image.pixels


def _encode_lab(lab: NDArray[np.float32]) -> NDArray[np.uint16]:
    """TIFF 6.0: L is unsigned over its whole range; a and b are signed, in steps of 1/256."""
    # L is shifted down so that one saturating conversion to signed integers serves all three channels.
    encoded = cv2.add(
        cv2.multiply(lab, (655.35, 256.0, 256.0, 0.0)), (-32768.0, 0.0, 0.0, 0.0), dtype=cv2.CV_16S
    )
    unsigned = encoded.view(np.uint16)
    unsigned[..., 0] ^= 0x8000
    return unsigned


def _profile(image: Image) -> bytes | None:
    if image.encoding is Encoding.SRGB and not image.is_grey:
        return srgb_profile()
    # A guessed tone curve would be taken for a fact by whoever reads the file.
    return None if image.origin.colour_doubt or image.encoding is Encoding.LAB else image.icc_profile


def _write_png(path: Path, image: Image) -> None:
    import imagecodecs

    pixels = image.pixels[..., 0] if image.is_grey else image.pixels
    if pixels.dtype.kind == "f":
        pixels = np.rint(to_unit(pixels) * 65535).astype(np.uint16)
    encoded = imagecodecs.png_encode(np.ascontiguousarray(pixels), level=1)
    chunks = png_chunk(b"tEXt", b"Description\0" + provenance_record(image).encode())
    if image.scale:
        per_metre = round(1000 / image.scale.mm_per_px)
        chunks += png_chunk(b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1))
    if profile := _profile(image):
        chunks += png_chunk(b"iCCP", b"profile\0\0" + zlib.compress(profile))
    path.write_bytes(encoded[:SIGNATURE_AND_HEADER_BYTES] + chunks + encoded[SIGNATURE_AND_HEADER_BYTES:])
