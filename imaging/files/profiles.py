"""Making ICC profiles for sRGB, and for colour spaces that a file names without embedding a profile.

A profile of None stands for sRGB.
"""

import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.files.exif import Tags, tag_text

# Chromaticities are x and y of white, red, green and blue, in that order.
_D65 = (0.3127, 0.3290)
_SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_ADOBE_RGB, _ADOBE_GAMMA = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256
_DISPLAY_P3 = (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_BT2020 = (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046)
_USUAL_GAMMA = 2.2
_SAME_CHROMATICITY, _SAME_GAMMA = 0.002, 0.02
_CURVE_POINTS = 1024
# The code points of ITU-T H.273. Video's own curves are shown as sRGB's is.
_CODED_PRIMARIES = {1: _SRGB, 2: _SRGB, 9: _BT2020, 12: _DISPLAY_P3}
_CODED_GAMMAS = dict.fromkeys((1, 2, 6, 13, 14, 15)) | {4: 2.2, 5: 2.8, 8: 1.0}
_UNKNOWN_COLOURS = "Its colours are coded for HDR or video. Export it as an sRGB or Display P3 picture."
SRGB_SPACE, _UNCALIBRATED_SPACE = 1, 0xFFFF
"""Values of the ColorSpace tag."""
_ADOBE_RGB_FILE = "R03"


def profile_space(profile: bytes | None) -> bytes:
    """The profile's colour space, such as b"RGB ", b"GRAY" or b"CMYK"."""
    return profile[16:20] if profile else b""


def srgb_profile() -> bytes:
    import imagecodecs

    return _undated(imagecodecs.cms_profile("srgb"))


@cache
def gamma_profile(gamma: float) -> bytes:
    """A plain power curve. The primaries are sRGB's, which is the best guess without a calibration."""
    return _matrix_profile(_SRGB, gamma)


def curve_profile(to_linear: Callable[[NDArray], NDArray]) -> bytes:
    """As `gamma_profile`, for any curve from values to light, both from 0 to 1."""
    return _matrix_profile(_SRGB, None, to_linear)


def tagged_profile(tags: Tags) -> bytes | None:
    """The profile from TIFF's colorimetry tags, or from the EXIF tags by which cameras mark Adobe RGB."""
    space = tags.get("ColorSpace")
    if space == _UNCALIBRATED_SPACE and tag_text(tags, "InteropIndex") == _ADOBE_RGB_FILE:
        return _profile(_ADOBE_RGB, _ADOBE_GAMMA)
    if space != SRGB_SPACE and "WhitePoint" in tags and "PrimaryChromaticities" in tags:
        chromaticities = np.hstack([tags["WhitePoint"], tags["PrimaryChromaticities"]]).astype(float)
        return _profile(chromaticities.tolist(), float(tags.get("Gamma", _USUAL_GAMMA)))
    return None


def png_profile(info: Mapping[Any, Any], code_points: bytes | None) -> bytes | None:
    """The profile from a PNG's chunks: cICP first, then sRGB, then cHRM and gAMA. `info` is Pillow's."""
    if code_points:
        primaries, transfer, _, is_full_range = code_points
        if not is_full_range:
            raise InputError(_UNKNOWN_COLOURS)
        return _coded_profile(primaries, transfer)
    if "srgb" in info:
        return None
    return _profile(info.get("chromaticity", _SRGB), 1 / info["gamma"] if info.get("gamma") else None)


def heif_profile(nclx: Mapping[str, Any]) -> bytes | None:
    corners = ("white", "red", "green", "blue")
    chromaticities = [nclx[f"color_primary_{corner}_{axis}"] for corner in corners for axis in "xy"]
    return _profile(chromaticities, _coded_gamma(nclx["transfer_characteristics"]))


def avif_profile(content: bytes) -> bytes | None:
    """By the file's first nclx box, which Pillow does not report."""
    _, found, box = content.partition(b"mdat")[0].partition(b"colrnclx")
    return _coded_profile(*struct.unpack_from(">HH", box)) if found else None


def _coded_profile(primaries: int, transfer: int) -> bytes | None:
    if primaries not in _CODED_PRIMARIES:
        raise InputError(_UNKNOWN_COLOURS)
    return _profile(_CODED_PRIMARIES[primaries], _coded_gamma(transfer))


def _coded_gamma(transfer: int) -> float | None:
    if transfer not in _CODED_GAMMAS:
        raise InputError(_UNKNOWN_COLOURS)
    return _CODED_GAMMAS[transfer]


def _profile(chromaticities: Sequence[float], gamma: float | None) -> bytes | None:
    """A gamma of None is sRGB's curve. sRGB's primaries with a gamma of 2.2 also mean sRGB."""
    if len(chromaticities) != len(_SRGB) or not all(chromaticities[1::2]) or np.isnan(chromaticities).any():
        chromaticities = _SRGB  # programs write zeros for what they do not know
    is_usual_curve = not (gamma and abs(gamma - _USUAL_GAMMA) > _SAME_GAMMA)
    if is_usual_curve and np.allclose(chromaticities, _SRGB, atol=_SAME_CHROMATICITY):
        return None
    return _matrix_profile(chromaticities, gamma)


def _matrix_profile(
    chromaticities: Sequence[float],
    gamma: float | None,
    to_linear: Callable[[NDArray], NDArray] | None = None,
) -> bytes:
    import imagecodecs

    from imaging.colorimetry import srgb_to_linear

    white, *primaries = np.column_stack([np.reshape(chromaticities, (4, 2)), np.ones(4)]).tolist()
    values = np.linspace(0, 1, _CURVE_POINTS, dtype=np.float32)
    curve = None if gamma else (to_linear or srgb_to_linear)(values)
    return _undated(
        imagecodecs.cms_profile(
            "rgb",
            whitepoint=white,
            primaries=np.ravel(primaries).tolist(),
            gamma=gamma,
            transferfunction=curve,
        )
    )


def _undated(profile: bytes) -> bytes:
    """The profile with a fixed creation date, so that output files are the same in every run."""
    return profile[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + profile[36:]
