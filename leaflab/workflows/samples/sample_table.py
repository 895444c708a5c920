"""The user's own table of samples: IDs, masses, treatments and anything else."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any, Self

from imaging import InputError
from imaging.tables import Table, read_keyed_table
from imaging.tables.ids import name_key
from imaging.tables.numbers import is_missing, is_number, parse_number

Cell = str | float | None

ID_COLUMNS = ("sample", "sample id", "sample name", "id")

_MASS_COLUMN = re.compile(
    r"(?:leaf)?(dry|fresh|wet|d|f)(?:leaf)?(?:mass|weight|wt|w)(?:in)?(kg|g|mg|ug|grams?)?"
)
_PLAIN_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
_GRAMS = {"kg": 1000.0, "g": 1.0, "gram": 1.0, "grams": 1.0, "mg": 1e-3, "ug": 1e-6}
_GRAM_DECIMALS = 12
_TOTALS = ("total", "sum", "mean", "average")


@dataclass(frozen=True)
class SampleTable:
    """Every column has a cell for each ID. Masses in any unit become `dry_mass_g` and `fresh_mass_g`."""

    name: str
    ids: list[str]
    columns: Mapping[str, list[Cell]]
    notes: list[str]
    """Warnings about the file."""

    def __repr__(self) -> str:
        return f"SampleTable({self.name}: {len(self.ids)} rows of {', '.join(['sample', *self.columns])})"

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)


def read_sample_table(path: str | PathLike) -> SampleTable:
    """Read a CSV or .xlsx file that has a `sample` column."""
    return sample_table_from(read_keyed_table(Path(path), ID_COLUMNS))


def sample_table_from(table: Table) -> SampleTable:
    id_column = table.find(*ID_COLUMNS)
    assert id_column is not None
    if len(table.find_all(table.header[id_column])) > 1:
        raise table.error(f"two columns are called {table.header[id_column]}. Rename or delete one.")
    ids = table.text(id_column)
    kept = [row for row, sample in enumerate(ids) if sample and not _is_footnote(table, row, sample)]
    notes = []
    if unnamed := [str(table.line_numbers[row]) for row, sample in enumerate(ids) if not sample]:
        notes.append(
            f"These lines of {table.path.name} have no sample ID and were left out: {', '.join(unnamed)}."
        )

    columns: dict[str, list[Cell]] = {}
    for column, heading in enumerate(table.header):
        if column == id_column or not (heading or any(row[column] for row in table.rows)):
            continue
        if "\ufffd" in heading:
            raise table.error(f"'{heading}' is not UTF-8 text. Save the table as CSV UTF-8 or .xlsx.")
        name = " ".join(heading.split()) or f"column_{column + 1}"
        if mass := _MASS_COLUMN.fullmatch(re.sub(r"[\W_]", "", re.sub("[µμ]", "u", name.casefold()))):
            name = "dry_mass_g" if mass[1].startswith("d") else "fresh_mass_g"
            cells = _masses(table, column, kept, mass[2], notes)
        else:
            cells = _cells(table, column, kept)
        if name in columns:
            raise table.error(f"two columns give {name}. Rename or delete one.")
        columns[name] = cells
    if "dry_mass_g" not in columns:
        notes += [
            f"The column '{name}' was not used for SLA. If it is the dry mass, name it dry_mass_g or "
            "dry_mass_mg."
            for name in columns
            if name != "fresh_mass_g" and re.search("mass|weight", name_key(name))
        ]
    return SampleTable(table.path.name, [ids[row] for row in kept], columns, notes)


def _is_footnote(table: Table, row: int, sample: str) -> bool:
    """Whether the row is a comment, or the line of totals that ends many spreadsheets."""
    is_comment = sample.startswith("# ")
    return is_comment or (row == len(table) - 1 and sample.casefold().rstrip(":") in _TOTALS)


def _masses(table: Table, column: int, rows: list[int], unit: str | None, notes: list[str]) -> list[Cell]:
    heading = table.header[column]
    if unit is None:
        raise table.error(f"the column '{heading}' has no unit. Name it '{heading} (g)' or '{heading} (mg)'.")
    grams: list[Cell] = []
    for row in rows:
        cell = table.rows[row][column].removesuffix(unit).strip()
        value = _number(table, row, cell)
        grams.append(value and round(value * _GRAMS[unit], _GRAM_DECIMALS))
        if value is None and not is_missing(cell):
            where = f"{table.path.name}, line {table.line_numbers[row]}"
            notes.append(
                f"{where}: '{cell[:40]}' in the column '{heading}' is not a number, so it was left empty."
            )
    return grams


def _number(table: Table, row: int, cell: str) -> float | None:
    if "," in cell and table.decimal_mark is None and is_number(cell):
        raise table.error(
            f"the comma in '{cell}' could mark decimals or thousands. "
            "Write numbers with a decimal point and no thousands separator.",
            row,
        )
    is_plain = table.decimal_mark == "." and _PLAIN_NUMBER.fullmatch(cell)
    value = float(cell) if is_plain else parse_number(cell, table.decimal_mark)
    return value if isfinite(value) and "%" not in cell else None


def _cells(table: Table, column: int, rows: list[int]) -> list[Cell]:
    """Text stays as it was typed, since 007 or 1.10 may be a label. Only a decimal comma becomes a point."""
    text = table.text(column)
    cells = [text[row] for row in rows]
    if table.decimal_mark == "," and all(is_number(cell) or is_missing(cell) for cell in cells):
        cells = [cell.replace(".", "").replace(",", ".") if "," in cell else cell for cell in cells]
    return [cell or None for cell in cells]


def as_sample_table(given: Any) -> SampleTable:
    """Read a file, a pandas DataFrame or a dictionary of columns. A `SampleTable` is returned as it is."""
    if isinstance(given, SampleTable):
        return given
    return sample_table_from(as_table(given, ID_COLUMNS, "samples"))


def as_table(given: Any, key_names: Sequence[str], argument: str) -> Table:
    """Read a file, DataFrame or dictionary of columns. It must have a column with one of the `key_names`."""
    if isinstance(given, str | PathLike):
        return read_keyed_table(Path(given), key_names)
    if hasattr(given, "reset_index"):
        frame = given.reset_index(drop=not given.index.name).astype(object)
        given = frame.where(frame.notna(), None).to_dict("list")
    if not isinstance(given, Mapping) or not _are_columns(given.values()):
        raise InputError(
            f"`{argument}` must be a file name, a DataFrame, or a dictionary of columns of equal length."
        )
    rows = [
        ["" if cell is None else str(cell).strip() for cell in row]
        for row in zip(*given.values(), strict=True)
    ]
    table = Table(Path(f"the table of {argument}"), tuple(map(str, given)), rows, range(1, len(rows) + 1))
    if table.find(*key_names) is None:
        raise table.error(f"it has no column called {key_names[0]}.")
    return table


def _are_columns(columns: Iterable[object]) -> bool:
    lengths = {
        len(cells) if isinstance(cells, Collection) and not isinstance(cells, str) else -1
        for cells in columns
    }
    return len(lengths) == 1 and lengths != {-1}
