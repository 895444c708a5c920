"""Decoding JPEG, PNG, HEIC and the other formats whose headers Pillow reads."""

import re
import struct
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ImageFile import ImageFile

from imaging.errors import InputError
from imaging.files.channels import Channels, over_white, standard_depth, stretch
from imaging.files.exif import Tags, named_tags
from imaging.files.header import UNITS_PER_INCH, Header
from imaging.files.png import leading_chunk
from imaging.files.profiles import avif_profile, heif_profile, png_profile, tagged_profile
from imaging.image import full_scale

_PLUGINS = ("Jpeg", "Png", "Bmp", "Gif", "Ppm", "WebP", "Jpeg2K", "Avif")
_FORMAT_NAMES = {"Jpeg2K": "JPEG2000"}
_JPEG_FORMATS = ("JPEG", "MPO")
_INCH = 2
_CODESTREAM_START, _DEPTH_IN_CODESTREAM = b"\xff\x4f\xff\x51", 42
JPEG_LOSS = re.compile(r"premature end|bad \w+ code|instead of RST|unsupported|\d{3} extraneous", re.I)


def decode_picture(path: Path, signature: bytes) -> tuple[Header, Channels, NDArray]:
    with _open(path, signature) as picture:
        header = _header(path, picture)
        if picture.mode == "CMYK":
            return header, Channels.CMYK, np.array(picture)
        decode = _DECODERS.get(picture.format, _decode_with_pillow)
        samples = standard_depth(np.atleast_3d(decode(path, picture)))
    if samples.shape[2] in (2, 4):
        samples = over_white(samples[..., :-1], samples[..., -1], full_scale(samples))
    return header, Channels.GREY if samples.shape[2] == 1 else Channels.RGB, samples


def _open(path: Path, signature: bytes) -> ImageFile:
    """As `PIL.Image.open`, without its size limit, which is below an ordinary 1200 dpi scan.

    Raising that limit, or registering HEIF, would do so for the whole program. `Header` has its own limit.
    """
    with suppress(SyntaxError, IndexError, TypeError, struct.error):  # how Pillow's plugins decline a file
        for plugin in _PLUGINS:
            import_module(f"PIL.{plugin}ImagePlugin")
            opener, accepts = PIL.Image.OPEN.get(_FORMAT_NAMES.get(plugin, plugin.upper()), (None, None))
            if opener and accepts and accepts(signature) is True:
                with suppress(SyntaxError):
                    return opener(path, None)  # type: ignore[arg-type]
        if signature[4:8] == b"ftyp":
            from pi_heif import HeifImageFile

            return HeifImageFile(path)
    raise InputError("It is not an image that leaflab can read. Use TIFF, PNG, JPEG or HEIC.")


def _header(path: Path, picture: ImageFile) -> Header:
    # PNG's own getexif decodes the whole picture to look for tags after it.
    info, tags = picture.info, named_tags(PIL.Image.Image.getexif(picture))
    tags.setdefault("ImageDescription", info.get("Description"))
    resolution, units_per_inch = (info["dpi"], 1.0) if "dpi" in info else (info.get("aspect"), None)
    if picture.format in _JPEG_FORMATS and not info.get("jfif_unit") and "XResolution" in tags:
        # Pillow takes the horizontal figure for both axes.
        resolution = tags["XResolution"], tags.get("YResolution", tags["XResolution"])
        units_per_inch = UNITS_PER_INCH.get(tags.get("ResolutionUnit", _INCH))
    return Header(
        height=picture.height,
        width=picture.width,
        resolution=(float(resolution[0]), float(resolution[1])) if resolution else None,
        units_per_inch=units_per_inch,
        icc_profile=info.get("icc_profile") or _named_profile(path, picture, tags),
        names_colour_space=bool(info.keys() & {"srgb", "gamma", "nclx_profile"})
        or _has_code_points(path, picture),
        tags=tags,
    )


def _has_code_points(path: Path, picture: ImageFile) -> bool:
    return picture.format == "PNG" and leading_chunk(path, b"cICP") is not None


def _named_profile(path: Path, picture: ImageFile, tags: Tags) -> bytes | None:
    if picture.format == "PNG":
        return png_profile(picture.info, leading_chunk(path, b"cICP"))
    if picture.format == "AVIF":
        return avif_profile(path.read_bytes())
    nclx = picture.info.get("nclx_profile")
    return heif_profile(nclx) if nclx else tagged_profile(tags)


def _decode_jpeg(path: Path, picture: ImageFile) -> NDArray:
    """Other decoders paint over lost data without a word; simplejpeg reports it."""
    import simplejpeg

    try:
        return simplejpeg.decode_jpeg(path.read_bytes(), "GRAY" if picture.mode == "L" else "RGB")
    except ValueError as error:
        if JPEG_LOSS.search(str(error)):
            raise
    # It also stops at the harmless quirks of some cameras.
    return np.array(picture)


def _decode_png(path: Path, picture: ImageFile) -> NDArray:
    import imagecodecs

    return imagecodecs.png_decode(path.read_bytes())


def _decode_jpeg2000(path: Path, picture: ImageFile) -> NDArray:
    import imagecodecs

    data = path.read_bytes()
    samples = imagecodecs.jpeg2k_decode(data)
    bits = data[data.index(_CODESTREAM_START) + _DEPTH_IN_CODESTREAM] + 1
    return stretch(samples, 2**bits - 1) if samples.dtype.kind == "u" else samples


def _decode_pnm(path: Path, picture: ImageFile) -> NDArray:
    data = path.read_bytes()
    _, _, _, *white = re.sub(rb"#.*", b"", data[: picture.tile[0].offset]).split()
    if not white or float(white[0]) < 256:
        return np.array(picture)
    mode = cv2.IMREAD_COLOR_RGB if picture.mode == "RGB" else cv2.IMREAD_GRAYSCALE
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), mode | cv2.IMREAD_ANYDEPTH)
    if samples is None:
        raise ValueError("the PNM data cannot be decoded")
    return stretch(samples, int(white[0]))


def _decode_with_pillow(path: Path, picture: ImageFile) -> NDArray:
    return np.array(picture.convert("RGBA") if picture.mode in ("P", "PA") else picture)


# Pillow would silently reduce the 16-bit colour of PNG, JPEG 2000 and PNM to 8 bits.
_DECODERS: dict[str | None, Callable[[Path, ImageFile], NDArray]] = {
    **dict.fromkeys(_JPEG_FORMATS, _decode_jpeg),
    "PNG": _decode_png,
    "JPEG2000": _decode_jpeg2000,
    "PPM": _decode_pnm,
}
