"""Galactic SPC binary files."""

import io
import logging

import numpy as np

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


def matches(source: Source) -> bool:
    return source.content[1:2] in _VERSIONS and b"\0" in source.content[:_X_TYPE]


def read(source: Source, unit: Unit | None) -> Samples:
    from spc_io import SPC

    logging.getLogger("spc_io").setLevel(logging.CRITICAL)  # it complains of every undated file

    with source.parsing("SPC file"), np.errstate(all="ignore"):
        spc = SPC.from_bytes_io(io.BytesIO(source.content))
        wavelengths = np.array(spc[0].xarray, dtype=np.float64)
        values = np.array([spectrum.yarray for spectrum in spc], dtype=np.float64)
        if not all(np.array_equal(spectrum.xarray, wavelengths) for spectrum in spc):
            raise source.error("its spectra have different wavelengths. Export them one to a file.")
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
