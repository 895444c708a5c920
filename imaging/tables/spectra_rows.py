"""Spectra in a table, with wavelengths across the header or down the first column."""

import re

import numpy as np
from numpy.typing import NDArray

from imaging.spectra import Spectra
from imaging.tables.ids import name_key
from imaging.tables.numbers import is_missing, is_number, parse_number
from imaging.tables.reflectance import Unit, as_reflectance, percent_from_counts, refuse_other_quantity
from imaging.tables.table import Table
from imaging.tables.wavelengths import LONGEST_NM, SHORTEST_NM, header_wavelengths

_WAVELENGTH_NAME = re.compile(r"wave(length)?s?(nm)?|wl(nm)?|wvl|w|nm|nanomet(er|re)s|lambda|λ")
_RESULT_NAME = re.compile(r"(percent|r)?(refl|trans)[a-z]*|processed|p|r|t|y|values?|")
_COUNT_NAMES = (("sample", "s"), ("dark", "d"), ("reference", "white", "ref", "r"))
_UNIT_SUFFIX = re.compile(r" ?(\[[^\[\]]*\]|\(%\))$")
_MIN_UNNAMED_WAVELENGTHS = 10
_ROWS_COMPARED = 50
_NEIGHBOURING_BANDS = 0.5
"""The share by which reflectance in one band mostly differs from that in the next."""


def spectra_across(table: Table, unit: Unit | None = None) -> Spectra | None:
    """One sample a row, if the header has wavelengths."""
    columns = header_wavelengths(table.header)
    if not columns or _named_wavelength_column(table) == 0:
        return None
    ends = ((min(columns) - 1, min(columns)), (max(columns) + 1, max(columns)))
    strays = set(range(min(columns), max(columns))) - columns.keys()
    if strays := strays | {column for column, band in ends if _is_misnamed_band(table, column, band)}:
        raise table.error(f"column {min(strays) + 1} lies among the wavelengths but is not named after one.")
    _check_labels(table, table.keywords.get("MEAS_TYPE", ""))
    if table.keywords.get("DEVICE_CLASS", "").upper() in ("DISPLAY", "EMISINPUT"):
        refuse_other_quantity(table.path, "emission")
    wavelengths = _unrounded(table, np.array(list(columns.values())))
    values = table.numbers(list(columns))
    unit = _stated_unit(table, min(columns)) or unit
    return as_reflectance(table.path, table.ids(list(columns)), wavelengths, values, unit)


def spectra_down(table: Table, unit: Unit | None = None) -> Spectra | None:
    """One sample a column, if a column has wavelengths. A lone spectrum is named after the file."""
    axis = _wavelength_column(table)
    # Columns of remarks have no numbers at all.
    columns = [
        column
        for column in range(len(table.header))
        if column != axis and any(is_number(row[column]) for row in table.rows)
    ]
    if axis is None or not columns:
        return None
    wavelengths = table.numbers([axis])[:, 0]
    ids = [table.path.stem]
    counts = [column for names in _COUNT_NAMES if (column := table.find(*names)) is not None]
    if table.find("dark", "d") is not None and len(counts) > 1 and len(columns) <= len(_COUNT_NAMES) + 1:
        # An instrument's readings of one sample, perhaps followed by its result.
        columns = [column for column in columns if column not in counts]
        if len(counts) < len(_COUNT_NAMES):
            refuse_other_quantity(table.path, f"{table.preamble} counts")
        if not columns:
            percent = percent_from_counts(*table.numbers(counts).T)
            return as_reflectance(table.path, ids, wavelengths, percent[None], "percent")
    names = [table.header[column] for column in columns]
    _check_labels(table, " ".join(names).strip() or table.path.name)
    if len(names) > 1 or not _RESULT_NAME.fullmatch(name_key(names[0])):
        ids = [
            _UNIT_SUFFIX.sub("", name) or f"{table.path.stem} {number}"
            for number, name in enumerate(names, 1)
        ]
    unit = _stated_unit(table, columns[0]) or unit
    label = " ".join([table.preamble, *names])
    return as_reflectance(table.path, ids, wavelengths, table.numbers(columns).T, unit, label)


def _is_misnamed_band(table: Table, column: int, band: int) -> bool:
    """Whether a column that has digits or nothing for a name carries on the spectra beyond their end."""
    if not 0 <= column < len(table.header):
        return False
    name = table.header[column]
    is_nameless = is_missing(name) and column > 0  # the corner above the ids is often blank
    if not (is_nameless or re.search(r"\d|^inf$", name, re.IGNORECASE)):
        return False
    rows = table.rows[:_ROWS_COMPARED]
    beyond, last = ([parse_number(row[at]) for row in rows] for at in (column, band))
    return bool(np.mean(np.isclose(beyond, last, rtol=_NEIGHBOURING_BANDS)) > 0.5)


def _named_wavelength_column(table: Table) -> int | None:
    names = enumerate(map(name_key, table.header))
    return next((column for column, name in names if _WAVELENGTH_NAME.fullmatch(name)), None)


def _wavelength_column(table: Table) -> int | None:
    """The column that is named so, else the first if its values could be wavelengths."""
    if (named := _named_wavelength_column(table)) is not None:
        return named
    first_cells = [row[0] for row in table.rows if is_number(row[0])]
    is_plausible = len(first_cells) >= max(_MIN_UNNAMED_WAVELENGTHS, len(table) / 2) and all(
        SHORTEST_NM <= parse_number(cell) <= LONGEST_NM for cell in first_cells
    )
    return 0 if is_plausible else None


def _check_labels(table: Table, label: str) -> None:
    # Settings such as "Lamp intensity: 80" do not say what was measured.
    titles = [line for line in table.preamble.splitlines() if not re.search(r"[:=]\s*\d", line)]
    if not re.search(r"reflect|transmi", label + table.preamble, re.IGNORECASE):
        label = " ".join([label, *titles])
    refuse_other_quantity(table.path, label)


def _stated_unit(table: Table, column: int) -> Unit | None:
    norm = parse_number(table.keywords.get("SPECTRAL_NORM", ""))
    if table.rows[0][column].endswith("%") or norm == 1:
        return "fraction"  # `Table.numbers` has already divided a cell such as 5%
    return "percent" if norm == 100 or re.search("%|percent", table.header[column].lower()) else None


def _unrounded(table: Table, named: NDArray) -> NDArray:
    """ArgyllCMS rounds 383.33 nm to SPEC_383, and states the true range in keywords."""
    first, last = (parse_number(table.keywords.get(f"SPECTRAL_{end}_NM", "")) for end in ("START", "END"))
    even = np.linspace(first, last, len(named)) if np.isfinite([first, last]).all() else named
    return even if np.abs(even - named).max() <= 0.5 else named
