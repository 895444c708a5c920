"""The text files of two field spectroradiometers: Spectra Vista's .sig and Spectral Evolution's .sed."""

import re

from imaging.tables.delimited import read_delimited
from imaging.tables.instruments.reading import named_after_file
from imaging.tables.reflectance import refuse_other_quantity
from imaging.tables.samples import Samples
from imaging.tables.source import Source
from imaging.tables.spectra_columns import says_reflectance
from imaging.tables.spectra_labels import stated_unit

_DATA_MARKER = re.compile(r"data[=:][\s,;]*", re.IGNORECASE)
_MAX_HEADER_LINES = 200
_SIG_COLUMNS = 4
"""Wavelength, white reading, target reading, and reflectance in percent."""


def read(source: Source) -> Samples | None:
    lines = source.lines[:_MAX_HEADER_LINES]
    marker = next((number for number, line in enumerate(lines) if _DATA_MARKER.fullmatch(line)), None)
    if marker is None:
        return None
    header = "\n".join(lines[:marker])
    if re.search(r"Spectra Vista|SIG Data", header):
        return _read_sig(source, marker + 1)
    if re.search(r"^(Columns \[\d+\]|Foreoptic):", header, re.MULTILINE):
        return _read_sed(source, header, marker + 1)
    return None


def _read_sig(source: Source, start: int) -> Samples:
    table = read_delimited(source, start)
    if len(table.header) != _SIG_COLUMNS:
        raise source.error(f"it has {len(table.header)} columns where a .sig file has four. Export it again.")
    wavelengths, percent = table.numbers([0, _SIG_COLUMNS - 1]).T
    return named_after_file(source, wavelengths, percent, "percent")


def _read_sed(source: Source, header: str, start: int) -> Samples:
    table = read_delimited(source, start)
    axis = table.find("wvl") or 0
    results = [column for column, name in enumerate(table.header) if says_reflectance(name)]
    if not results:
        refuse_other_quantity(source.path, f"{' '.join(table.header)} counts")
    if (stated := re.search(r"^Channels:\W*(\d{1,9})", header, re.MULTILINE)) and len(table) < int(stated[1]):
        raise source.error(
            f"it has {len(table)} of its {stated[1]} points, so it is incomplete. Copy it again."
        )
    wavelengths, values = table.numbers([axis, results[0]]).T
    return named_after_file(source, wavelengths, values, stated_unit(table, results[0]))
