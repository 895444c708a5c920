"""Spectra with one sample per row, and wavelengths as column names."""

import re

import numpy as np
from numpy.typing import NDArray

from imaging.spectra import Spectra
from imaging.tables.numbers import is_missing, parse_number
from imaging.tables.reflectance import Unit, as_reflectance, refuse_other_quantity
from imaging.tables.spectra_labels import check_labels, stated_unit
from imaging.tables.table import Table
from imaging.tables.wavelengths import header_wavelengths, names_wavelength

_ROWS_COMPARED = 50
_NEIGHBOUR_TOLERANCE = 0.5
"""Reflectance in neighbouring bands usually differs by less than this fraction."""


def spectra_across(table: Table, unit: Unit | None = None) -> Spectra | None:
    """Read the spectra, or return None if the header has no wavelengths."""
    columns = header_wavelengths(table.header)
    if not columns or names_wavelength(table.header[0]):
        return None
    ends = ((min(columns) - 1, min(columns)), (max(columns) + 1, max(columns)))
    strays = set(range(min(columns), max(columns))) - columns.keys()
    if strays := strays | {column for column, band in ends if _is_misnamed_band(table, column, band)}:
        raise table.error(
            f"column {min(strays) + 1} lies among the wavelengths but is not named after one. Rename or "
            "move it."
        )
    check_labels(table, table.keywords.get("MEAS_TYPE", ""))
    if table.keywords.get("DEVICE_CLASS", "").upper() in ("DISPLAY", "EMISINPUT"):
        refuse_other_quantity(table.path, "emission")
    wavelengths, bands = _unrounded(table, np.array(list(columns.values()))), list(columns)
    # A program that serves several instruments leaves empty the bands that this one lacks.
    measured = np.flatnonzero([not all(is_missing(row[band]) for row in table.rows) for band in bands])
    kept = slice(measured[0], measured[-1] + 1) if len(measured) else slice(None)
    unit = stated_unit(table, bands[kept][0]) or unit
    return as_reflectance(table.path, table.ids(bands), wavelengths[kept], table.numbers(bands[kept]), unit)


def _is_misnamed_band(table: Table, column: int, band: int) -> bool:
    """Whether a column next to the spectra continues them, but has a blank or mistyped wavelength."""
    if not 0 <= column < len(table.header):
        return False
    name = table.header[column]
    is_nameless = is_missing(name) and column > 0  # the corner above the ids is often blank
    if not (is_nameless or re.search(r"\d|^inf$", name, re.IGNORECASE)):
        return False
    rows = table.rows[:_ROWS_COMPARED]
    beyond, last = ([parse_number(row[at]) for row in rows] for at in (column, band))
    return bool(np.mean(np.isclose(beyond, last, rtol=_NEIGHBOUR_TOLERANCE)) > 0.5)


def _unrounded(table: Table, named: NDArray) -> NDArray:
    """ArgyllCMS rounds 383.33 nm to SPEC_383, and states the true range in keywords."""
    first, last = (parse_number(table.keywords.get(f"SPECTRAL_{end}_NM", "")) for end in ("START", "END"))
    even = np.linspace(first, last, len(named)) if np.isfinite([first, last]).all() else named
    return even if np.abs(even - named).max() <= 0.5 else named
