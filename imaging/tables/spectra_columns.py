"""Spectra with their wavelengths down a column: side by side, in pairs of columns, or one below another."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imaging.spectra import Spectra
from imaging.tables.ids import name_key
from imaging.tables.numbers import is_missing, is_number, parse_number
from imaging.tables.reflectance import (
    Unit,
    as_reflectance,
    other_quantity,
    percent_from_counts,
    refuse_other_quantity,
)
from imaging.tables.samples import stack_spectra
from imaging.tables.spectra_labels import check_labels, stated_unit
from imaging.tables.table import ID_NAMES, Table
from imaging.tables.wavelengths import LONGEST_NM, SHORTEST_NM, names_wavelength

_RESULT_NAME = re.compile(r"(percent|r)?(refl|trans)[a-z]*|tgtref|processed|p|r|t|y|values?|")
_SAYS_REFLECTANCE = re.compile(r"reflect|\brefl\b|transmi|tgt\.?/ref|% ?R\b", re.IGNORECASE)
_COUNT_NAMES = (("sample", "s"), ("dark", "d"), ("reference", "white", "ref", "r"))
_READING_NAME = re.compile(r"chan(nel)?|pixel|index|unnamed0|dark|target|ref(erence)?|whitereference")
_UNIT_SUFFIX = re.compile(r" ?(\[[^\[\]]*\]|\(%\))$")
_MIN_WAVELENGTHS = 10
"""For a column that is recognised by its values, because its name does not say wavelength."""
_MAX_MICROMETRES = 3.0


def spectra_down(table: Table, unit: Unit | None = None) -> Spectra | None:
    """Read the spectra, or return None if no column has wavelengths.

    A single unnamed one gets the file's name.
    """
    axes = _wavelength_columns(table)
    if not axes:
        return None
    if len(axes) > 1:
        return _paired(table, axes, unit)
    key = _sample_column(table, axes[0])
    return _side_by_side(table, axes[0], unit) if key is None else _stacked(table, axes[0], key, unit)


def says_reflectance(name: str) -> bool:
    return _SAYS_REFLECTANCE.search(name) is not None and other_quantity(name) is None


def _side_by_side(table: Table, axis: int, unit: Unit | None) -> Spectra | None:
    columns = [column for column in _numeric_columns(table) if column != axis]
    if not columns:
        return None
    wavelengths = table.numbers([axis])[:, 0]
    if wavelengths.max() <= _MAX_MICROMETRES and re.search(r"[µμu]m\b|micro", table.header[axis]):
        wavelengths = (1000 * wavelengths).round(6)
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
    columns = _without_readings(table, columns)
    names = [table.name(column) for column in columns]
    check_labels(table, " ".join(names).strip() or table.path.name)
    if len(names) > 1 or not _RESULT_NAME.fullmatch(name_key(names[0])):
        ids = [
            _UNIT_SUFFIX.sub("", name) or f"{table.path.stem} {number}"
            for number, name in enumerate(names, 1)
        ]
    label = " ".join([table.preamble, *names])
    # Where the columns disagree about the unit, the size of the values decides.
    stated, *other_units = {stated_unit(table, column) for column in columns}
    unit = stated if stated and not other_units else unit
    return as_reflectance(table.path, ids, wavelengths, table.numbers(columns).T, unit, label)


def _numeric_columns(table: Table) -> list[int]:
    """Return the columns with at least one number. The others hold remarks."""
    return [
        column for column in range(len(table.header)) if any(is_number(row[column]) for row in table.rows)
    ]


def _without_readings(table: Table, columns: list[int]) -> list[int]:
    """If a column is called reflectance, drop the raw counts or radiances that it was computed from."""
    results = [column for column in columns if says_reflectance(table.header[column])]
    if not results:
        return columns

    def is_reading(name: str) -> bool:
        is_generic = len(results) == 1 and name_key(name) in ("sample", "white")
        return bool(other_quantity(name) or _READING_NAME.fullmatch(name_key(name)) or is_generic)

    return [column for column in columns if column in results or not is_reading(table.header[column])]


def _paired(table: Table, axes: Sequence[int], unit: Unit | None) -> Spectra | None:
    """Read a table with several wavelength columns.

    Each applies to the columns after it, and may be shorter.
    """
    parts = []
    for number, (axis, stop) in enumerate(zip(axes, [*axes[1:], len(table.header)], strict=True), 1):
        rows = [index for index, row in enumerate(table.rows) if not all(map(is_missing, row[axis:stop]))]
        part = _side_by_side(table.part(rows, range(axis, stop)), 0, unit) if rows else None
        if part is None:
            raise table.error(f"the wavelengths in column {axis + 1} have no values after them.")
        if part.ids == (table.path.stem,):
            title = next(filter(None, table.row_above[axis:stop]), None)
            part = replace(part, ids=(title or f"{table.path.stem} {number}",))
        parts.append(part)
    return stack_spectra(parts)


def _stacked(table: Table, axis: int, key: int, unit: Unit | None) -> Spectra:
    """Read a table in long format, with one row for each sample and wavelength."""
    numeric = [column for column in _numeric_columns(table) if column not in (axis, key)]
    values = [column for column in numeric if says_reflectance(table.header[column])]
    values = values or [
        column for column in numeric if _RESULT_NAME.fullmatch(name_key(table.header[column]))
    ]
    if len(values := values or numeric) != 1:
        raise table.error(
            "it has a row for each sample and wavelength, but no single column of values. "
            "Call that column reflectance."
        )
    check_labels(table, table.header[values[0]])
    numbers, rows_of = table.numbers([axis, values[0]]), defaultdict(list)
    for row, name in enumerate(table.text(key)):
        if not name:
            raise table.error("the row has no id. Give it one, or delete the row.", row)
        rows_of[name].append(row)
    # Samples that share their wavelengths are read together, so that one unit holds for them all.
    groups = defaultdict(list)
    for name, rows in rows_of.items():
        groups[numbers[rows, 0].tobytes()].append(name)
    unit, parts = stated_unit(table, values[0]) or unit, []
    for names in groups.values():
        points = numbers[[rows_of[name] for name in names]]
        parts.append(
            as_reflectance(table.path, names, points[0, :, 0], points[..., 1], unit, table.header[values[0]])
        )
    spectra = stack_spectra(parts)
    place = {name: row for row, name in enumerate(spectra.ids)}
    return spectra.take([place[name] for name in rows_of])


def _sample_column(table: Table, axis: int) -> int | None:
    """The column that names each row's sample, if the table is a long one."""
    if len(table.header) < 3:
        return None
    wavelengths = len({row[axis] for row in table.rows})
    is_repeated = wavelengths <= 0.75 * len(table)
    named = [column for name in ID_NAMES for column in table.find_all(name)]
    if not is_repeated and is_number(table.rows[0][table.find("sample") or axis]):
        named = [column for column in named if column != table.find("sample")]  # an instrument's reading
    for column in [*named, *range(len(table.header))] if is_repeated else named:
        samples = {row[column] for row in table.rows}
        if column != axis and 5 * len(samples) <= len(table) and (len(samples) > 1) == is_repeated:
            return column
    return None


def _wavelength_columns(table: Table) -> list[int]:
    """Return the columns whose names or values show that they hold wavelengths."""
    named = [column for column, name in enumerate(table.header) if names_wavelength(name)]
    first = named[0] if named else 0
    if not (named or _holds_wavelengths(table, 0)):
        return []
    later = range(first + 2, len(table.header) - 1)
    return [first, *(column for column in later if column in named or _is_second_axis(table, column))]


def _holds_wavelengths(table: Table, column: int) -> bool:
    values = [parse_number(row[column]) for row in table.rows if is_number(row[column])]
    inside = sum(SHORTEST_NM <= value <= LONGEST_NM for value in values)
    return len(values) >= max(_MIN_WAVELENGTHS, len(table) / 2) and inside >= 0.95 * len(values)


def _is_second_axis(table: Table, column: int) -> bool:
    if not (parse_number(table.rows[0][column]) >= SHORTEST_NM and _holds_wavelengths(table, column)):
        return False
    steps = np.diff([parse_number(row[column]) for row in table.rows if is_number(row[column])])
    return bool((steps > 0).all() or (steps < 0).all())
