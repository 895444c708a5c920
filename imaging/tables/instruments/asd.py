"""ASD FieldSpec and LabSpec binaries, after "ASD File Format version 8".

The only maintained library is not used, because importing it configures logging and writes a log file.
"""

import re
import struct

import numpy as np

from imaging.tables.instruments.reading import named_after_file
from imaging.tables.reflectance import percent_from_counts, refuse_other_quantity
from imaging.tables.samples import Samples
from imaging.tables.source import Source

_HEADER = struct.Struct("<186x B 4x f f B 4x H 216x B 61x")
_REFERENCE_HEADER = struct.Struct("<h 16x H")
_SAMPLE_TYPES = ("<f4", "<i4", "<f8")
_REFLECTANCE, _RADIANCE, _IRRADIANCE = 1, 2, 4
_VISIBLE_SATURATED = 1


def matches(source: Source) -> bool:
    return re.match(rb"ASD|as[d2-8]", source.content) is not None and b"\0" in source.content[: _HEADER.size]


def read(source: Source) -> Samples:
    content = source.content
    with source.parsing("ASD file"), np.errstate(all="ignore"):
        quantity, first_nm, step_nm, sample_type, count, flags = _HEADER.unpack_from(content)
        target = np.frombuffer(content, _SAMPLE_TYPES[sample_type], count, _HEADER.size)
        percent = None
        if content.startswith(b"ASD"):  # The first version stores the result, and no white reading.
            percent = 100.0 * target if quantity == _REFLECTANCE else None
        else:
            end = _HEADER.size + target.nbytes
            has_white, description_bytes = _REFERENCE_HEADER.unpack_from(content, end)
            white = np.frombuffer(
                content, target.dtype, count, end + _REFERENCE_HEADER.size + description_bytes
            )
            if has_white and quantity != _IRRADIANCE:
                percent = percent_from_counts(target, np.zeros(count), white)
        wavelengths = (first_nm + step_nm * np.arange(count)).round(3)
    if percent is None:
        refuse_other_quantity(source.path, "radiance" if quantity in (_RADIANCE, _IRRADIANCE) else "counts")
    return named_after_file(
        source, wavelengths, np.asarray(percent), "percent", saturated=bool(flags & _VISIBLE_SATURATED)
    )
