"""Avantes binary files: AvaSoft 8 (.RFL8, .TRM8) through avaread, and AvaSoft 6 and 7 (.TRM) directly."""

import struct

import numpy as np
from numpy.typing import NDArray

from imaging.tables.instruments.reading import named_after_file
from imaging.tables.reflectance import percent_from_counts, refuse_other_quantity
from imaging.tables.samples import Samples
from imaging.tables.source import Source

# An older file is all 32-bit floats, and starts with its version. These are the indices of the wavelength
# polynomial, of the first and last pixel numbers, and of the readings.
_OLDER_LAYOUTS = {struct.pack("<f", 60): (1, 15, 19), struct.pack("<f", 70): (74, 79, 100)}
_TRANSMISSION, _REFLECTANCE = 3, 4
_IRRADIANCE_MODES = (5, 6)


def matches(source: Source) -> bool:
    is_binary = b"\0" in source.content[:100]
    return is_binary and (source.content.startswith(b"AVS8") or source.content[:4] in _OLDER_LAYOUTS)


def read(source: Source) -> Samples:
    with source.parsing("Avantes file"), np.errstate(all="ignore"):
        wavelengths, *readings = (
            _older(source) if source.content[:4] in _OLDER_LAYOUTS else _version_8(source)
        )
        percent = percent_from_counts(*readings)
    return named_after_file(source, wavelengths.round(4), percent, "percent", label="reflectance")


def _older(source: Source) -> NDArray[np.float64]:
    """Four rows: the wavelengths, and the sample, dark and white readings."""
    polynomial, pixel_range, start = _OLDER_LAYOUTS[source.content[:4]]
    words = np.frombuffer(source.content, "<f4", len(source.content) // 4).astype(np.float64)
    first, last = map(int, words[pixel_range : pixel_range + 2])
    count = last - first + 1
    if count <= len(words) - start < count + 10:  # Scope mode stores the sample alone.
        refuse_other_quantity(source.path, "counts")
    sample, white, dark = words[start : start + 3 * count].reshape(count, 3).T
    wavelengths = np.polyval(words[polynomial : polynomial + 5][::-1], np.arange(first, first + len(sample)))
    return np.array([wavelengths, sample, dark, white])


def _version_8(source: Source) -> NDArray[np.float64]:
    """The same four rows, with the spectrometers of the file joined in the order of their wavelengths."""
    from avaread.reader import AVSFile

    channels = sorted(AVSFile(source.path).channels, key=lambda channel: channel.wavelength[0])
    for channel in channels:
        if channel.measurementEnum not in (_TRANSMISSION, _REFLECTANCE):
            is_light = channel.measurementEnum in _IRRADIANCE_MODES
            cause = "irradiance" if is_light else "raw counts or absorbance"
            raise source.error(f"it holds {cause}, not reflectance. Measure in reflectance mode.")
    return np.vstack([channel.data for channel in channels]).T.astype(np.float64)
