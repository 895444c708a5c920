"""Galactic SPC binary files. spc-io is not used because it installs pandas, but the tests compare with it."""

import struct
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from imaging.tables.instruments.reading import named_after_file
from imaging.tables.reflectance import Unit, refuse_other_quantity
from imaging.tables.samples import Samples
from imaging.tables.source import Source

_VERSIONS = (b"K", b"L", b"M")
_X_TYPE, _Y_TYPE = 28, 29  # offsets in the header
_NANOMETRES = 3
_PERCENT = 11
_TRANSMISSION, _REFLECTANCE = 128, 129
_ABSORBANCE_TYPES = (2, 3, 10)  # absorbance, Kubelka-Munk, log(1/R)

_HEADER = struct.Struct("<BBxbIddI484x")  # flags, version, exponent, points, first x, last x, spectra
_SPECTRUM_HEADER = struct.Struct("<xb14xI12x")  # exponent, points
_LITTLE_ENDIAN = ord("K")
_SHORT_VALUES, _SEVERAL_SPECTRA, _OWN_WAVELENGTHS, _LISTED_WAVELENGTHS = 0x01, 0x04, 0x40, 0x80
_FLOAT_EXPONENT = -128


def matches(source: Source) -> bool:
    return source.content[1:2] in _VERSIONS and b"\0" in source.content[:_X_TYPE]


def read(source: Source, unit: Unit | None) -> Samples:
    with source.parsing("SPC file"), np.errstate(all="ignore"):
        axes, rows = zip(*_spectra(source.content), strict=True)
        if not all(np.array_equal(axis, axes[0]) for axis in axes):
            raise source.error("its spectra have different wavelengths. Export them separately.")
        wavelengths, values = axes[0].astype(np.float64), np.array(rows, np.float64)
    if source.content[_X_TYPE] != _NANOMETRES:
        raise source.error("its x axis is not in nanometres. Export it with wavelengths in nm.")
    quantity = source.content[_Y_TYPE]
    if quantity not in (_PERCENT, _TRANSMISSION, _REFLECTANCE):
        refuse_other_quantity(source.path, "absorbance" if quantity in _ABSORBANCE_TYPES else "counts")
    if quantity == _PERCENT or b"Ocean Optics" in source.content:
        unit = "percent"
    saturated = b"Detector saturated: yes" in source.content
    label = "reflectance" if quantity == _REFLECTANCE else ""
    return named_after_file(source, wavelengths.round(4), values, unit, saturated=saturated, label=label)


def _spectra(content: bytes) -> Iterator[tuple[NDArray, NDArray]]:
    """The wavelengths and values of each spectrum in the file."""
    flags, version, exponent, points, first, last, count = _HEADER.unpack_from(content)
    if version != _LITTLE_ENDIAN:
        raise ValueError("it is in an old or big-endian form")
    offset = _HEADER.size

    def take(dtype: str, length: int) -> NDArray:
        nonlocal offset
        array = np.frombuffer(content, dtype, length, offset)
        offset += array.nbytes
        return array

    axis = take("<f4", points) if flags & _LISTED_WAVELENGTHS and not flags & _OWN_WAVELENGTHS else None
    for _ in range(count if flags & _SEVERAL_SPECTRA else 1):
        own_exponent, own_points = _SPECTRUM_HEADER.unpack_from(content, offset)
        offset += _SPECTRUM_HEADER.size
        if flags & _OWN_WAVELENGTHS:
            axis, points = take("<f4", own_points), own_points
        if _FLOAT_EXPONENT in (exponent, own_exponent):
            values = take("<f4", points)
        else:
            # Integers are fractions of full scale, times a power of two.
            whole = take("<i2" if flags & _SHORT_VALUES else "<i4", points)
            values = whole * 2.0 ** (
                (own_exponent if flags & _SEVERAL_SPECTRA else exponent) - 8 * whole.itemsize
            )
        axis = np.linspace(first, last, points) if axis is None else axis
        yield axis, values
