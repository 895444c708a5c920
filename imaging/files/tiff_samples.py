"""Interpreting a TIFF page's samples: their colour space, depth and transparency."""

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from imaging.colorimetry import lab_to_srgb
from imaging.errors import InputError
from imaging.files.channels import Channels, over_white, standard_depth, stretch
from imaging.image import full_scale

_CHANNELS = {
    PHOTOMETRIC.MINISBLACK: Channels.GREY,
    PHOTOMETRIC.MINISWHITE: Channels.GREY,
    PHOTOMETRIC.PALETTE: Channels.RGB,
    PHOTOMETRIC.RGB: Channels.RGB,
    PHOTOMETRIC.YCBCR: Channels.RGB,
    PHOTOMETRIC.SEPARATED: Channels.CMYK,
    PHOTOMETRIC.CIELAB: Channels.LAB,
    PHOTOMETRIC.ICCLAB: Channels.LAB,
}
_COUNTS = {Channels.GREY: 1, Channels.RGB: 3, Channels.LAB: 3, Channels.CMYK: 4}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_PROCESS_INKS = 1
_LAB_WHITE = (100, 0, 0)


def channels_of(page: TiffPage) -> Channels:
    is_jpeg = page.compression in (COMPRESSION.OJPEG, COMPRESSION.JPEG)
    becomes_rgb = is_jpeg and page.planarconfig == PLANARCONFIG.CONTIG  # only JPEG's decoder converts YCbCr
    if (
        page.photometric not in _CHANNELS
        or (page.photometric == PHOTOMETRIC.YCBCR and not becomes_rgb)
        or page.tags.valueof("InkSet", _PROCESS_INKS) != _PROCESS_INKS
    ):
        raise InputError("Its kind of TIFF colour is not supported. Save it as RGB.")
    channels = _CHANNELS[PHOTOMETRIC(page.photometric)]
    if channels is Channels.LAB and page.samplesperpixel < 3:
        return Channels.GREY
    # Some programs write RGB as grey with two unnamed extra samples.
    is_misnamed = channels is Channels.GREY and page.samplesperpixel == 3 and _alpha_of(page) is None
    return Channels.RGB if is_misnamed else channels


def interpret(page: TiffPage, samples: NDArray) -> NDArray:
    """The channels that `channels_of` names, at a standard depth. Transparent parts become white."""
    channels = channels_of(page)
    if page.photometric == PHOTOMETRIC.PALETTE:
        colour = _palette(page)[samples[..., 0].astype(np.intp)]
    elif page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        colour = _decode_lab(samples[..., : _COUNTS[channels]], signed=page.photometric == PHOTOMETRIC.CIELAB)
        if channels is Channels.GREY:
            colour = lab_to_srgb(colour * np.array([1, 0, 0], np.float32))[..., 1:2]
    else:
        colour = _levels(page, samples[..., : _COUNTS[channels]])
    is_ink = page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED)
    if (alpha := _alpha_of(page)) is not None:
        colour = over_white(
            colour,
            _levels(page, samples[..., alpha]),
            white=0 if is_ink else _LAB_WHITE if channels is Channels.LAB else full_scale(colour),
            premultiplied=page.extrasamples[alpha] == EXTRASAMPLE.ASSOCALPHA,
        )
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return 1 - colour if colour.dtype.kind == "f" else ~colour
    return colour


def _alpha_of(page: TiffPage) -> int | None:
    """The alpha channel's index from the end. Other extra samples, such as infrared, are not alpha."""
    extras = page.extrasamples
    return next((index for index in range(-len(extras), 0) if extras[index] in _ALPHAS), None)


def _levels(page: TiffPage, samples: NDArray) -> NDArray:
    if samples.dtype.kind == "u" and samples.itemsize <= 2:
        samples = stretch(samples, 2**page.bitspersample - 1)
    return standard_depth(samples)


def _palette(page: TiffPage) -> NDArray:
    """The standard's white is 65535, but Pillow's is 65280 and some older programs' is 255."""
    palette = np.asarray(page.colormap).T
    if palette.max() < 256:
        return palette.astype(np.uint8)
    return palette if (palette % 256).any() else (palette >> 8).astype(np.uint8)


def _decode_lab(samples: NDArray, *, signed: bool) -> NDArray[np.float32]:
    """TIFF 6.0 stores a and b as signed integers; the ICC form offsets them by half their range."""
    lab = samples.astype(np.float32)
    if samples.dtype.kind == "f":
        return lab
    size = samples.itemsize
    step = 256 ** (size - 1)
    white = 256 * step - 1 if signed else 255 * step
    lab[..., 0] = samples[..., 0].view(f"u{size}") * np.float32(100 / white)
    lab[..., 1:] = (
        samples[..., 1:].view(f"i{size}") / np.float32(step) if signed else lab[..., 1:] / step - 128
    )
    return lab
