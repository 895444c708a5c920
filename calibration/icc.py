"""Writing ICC input profiles (ICC.1:2001-04). Version 2 is the one that ArgyllCMS reads."""

import struct

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging import D50_WHITE, ColourLut, adaptation_matrix

_HEADER_BYTES = 128
_VERSION = 0x02400000
# A fixed date, so that the same calibration always gives the same bytes.
_DATE = (2000, 1, 1, 0, 0, 0)
_CURVE_ENTRIES = 4096
_LAB_OFFSET = np.array([0, 128, 128])
_LAB_GAIN = np.array([0xFF00 / 100, 256, 256])


def lab_profile(to_lab: ColourLut, description: str) -> bytes:
    """Return a lookup-table profile.

    Its white is D50, so every rendering intent gives the measured colour.
    """
    shaper = np.linspace(0, 1, _CURVE_ENTRIES) ** (1 / to_lab.warp) * 0xFFFF
    table = b"".join(
        [
            b"mft2\0\0\0\0",
            bytes([3, 3, len(to_lab.table), 0]),
            _fixed_point(np.eye(3)),
            struct.pack(">HH", _CURVE_ENTRIES, 2),
            _uint16_bytes(shaper) * 3,
            _uint16_bytes((to_lab.table + _LAB_OFFSET) * _LAB_GAIN),
            _uint16_bytes([0, 0xFFFF]) * 3,
        ]
    )
    return _profile(b"Lab ", description, {b"A2B0": table})


def xyz_profile(white: NDArray) -> bytes:
    """Return a profile for an image whose three channels are XYZ under this white point."""
    red, green, blue = map(_xyz_tag, adaptation_matrix(white, D50_WHITE).T)
    curves = dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), b"curv" + bytes(8))
    return _profile(b"XYZ ", "CIE XYZ", {b"rXYZ": red, b"gXYZ": green, b"bXYZ": blue, **curves})


def _profile(connection_space: bytes, description: str, transform: dict[bytes, bytes]) -> bytes:
    tags = {
        b"desc": _description_tag(description),
        b"cprt": b"text\0\0\0\0Made with leaflab\0",
        b"wtpt": _xyz_tag(D50_WHITE),
        **transform,
    }
    directory, data = struct.pack(">I", len(tags)), b""
    start = _HEADER_BYTES + 4 + 12 * len(tags)
    for signature, content in tags.items():
        directory += struct.pack(">4sII", signature, start + len(data), len(content))
        data += content + bytes(-len(content) % 4)
    header = struct.pack(
        ">I4xI4s4s4s6H4s28x", start + len(data), _VERSION, b"scnr", b"RGB ", connection_space, *_DATE, b"acsp"
    )
    return (header + _fixed_point(D50_WHITE)).ljust(_HEADER_BYTES, b"\0") + directory + data


def _description_tag(text: str) -> bytes:
    plain = text.encode("ascii", errors="replace") + b"\0"
    unused_unicode_and_script_code = bytes(8 + 70)
    return b"desc\0\0\0\0" + struct.pack(">I", len(plain)) + plain + unused_unicode_and_script_code


def _xyz_tag(xyz: ArrayLike) -> bytes:
    return b"XYZ \0\0\0\0" + _fixed_point(xyz)


def _fixed_point(values: ArrayLike) -> bytes:
    return np.rint(np.multiply(values, 0x10000)).astype(">i4").tobytes()


def _uint16_bytes(values: ArrayLike) -> bytes:
    return np.clip(np.rint(values), 0, 0xFFFF).astype(">u2").tobytes()
