"""SpectraSuite's .ProcSpec: a zip of XML that holds the readings and each stage of their processing."""

import re

import numpy as np
from numpy.typing import NDArray

from imaging.tables.instruments.reading import named_after_file
from imaging.tables.reflectance import refuse_other_quantity
from imaging.tables.samples import Samples
from imaging.tables.source import Source


def read(source: Source) -> Samples | None:
    archive = source.archive()
    member = next((name for name in archive.namelist() if re.fullmatch(r"ps_.*\.xml", name)), None)
    if member is None:
        return None
    with source.parsing("ProcSpec file"):
        # SpectraSuite writes characters that XML forbids, so an XML parser would refuse real files.
        document = archive.read(member)
        mode = re.search(rb"coreprocessors\.(\w+)CoreProcessor", document)
        if mode is None or mode[1] not in (b"Reflection", b"Transmission"):
            refuse_other_quantity(source.path, f"{mode[1].decode() if mode else ''} counts")
        wavelengths = _arrays(document, b"channelWavelengths")[0]
        # Use the stored result, because it was not always computed from the stored readings.
        percent = _arrays(document, b"processedPixels")[-1].reshape(wavelengths.shape)
    saturated = b"<saturated>true" in document.partition(b"</sourceSpectra>")[0]
    return named_after_file(source, wavelengths, percent, "percent", saturated=saturated)


def _arrays(document: bytes, tag: bytes) -> list[NDArray[np.float64]]:
    contents = (part.partition(b"</%b>" % tag)[0] for part in document.split(b"<%b>" % tag)[1:])
    return [np.array(re.findall(rb"<double>([^<]*)<", content), dtype=np.float64) for content in contents]
