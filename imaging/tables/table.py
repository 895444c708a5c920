"""A table of text cells, from any kind of file."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.tables.ids import name_key
from imaging.tables.numbers import decimal_mark, is_missing, is_number, parse_number
from imaging.tables.source import file_error
from imaging.tables.write import unescape_formula

ID_NAMES = (
    "id",
    "sample id",
    "patch id",
    "chip id",
    "sample loc",
    "sample name",
    "sample",
    "patch",
    "chip",
    "name",
    "data name",  # Konica Minolta
)
_COUNTER_NAME = re.compile(r"|unnamed0|index|x1?|row|(data)?(no|nr|number)|n")


@dataclass(frozen=True, eq=False)
class Table:
    """Every row is as long as the header. A file without a header has empty names."""

    path: Path
    header: tuple[str, ...]
    rows: Sequence[Sequence[str]]
    line_numbers: Sequence[int]
    preamble: str = ""
    """The text above the header."""
    keywords: Mapping[str, str] = field(default_factory=dict)
    """A CGATS file's keywords, in upper case. For any file, the key "#" holds comments and footnotes."""
    cgats_kind: str | None = None
    """A CGATS file's first word, such as CTI3."""
    usual_mark: str | None = None
    """The decimal mark that the file's delimiter implies."""
    row_above: Sequence[str] = ()
    """The cells of the line above the header."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _keys(self) -> list[str]:
        return [name_key(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """Return the index of the first of these column names that the table has."""
        return next((columns[0] for name in names if (columns := self.find_all(name))), None)

    def find_all(self, name: str) -> list[int]:
        wanted = name_key(name)
        return [column for column, key in enumerate(self._keys) if key == wanted]

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> "Table":
        return replace(
            self,
            header=tuple(self.header[column] for column in columns),
            rows=[[self.rows[row][column] for column in columns] for row in rows],
            line_numbers=[self.line_numbers[row] for row in rows],
        )

    def name(self, column: int) -> str:
        """A column's name, for use as an id."""
        return self._as_text(self.header[column], None)

    def text(self, column: int) -> tuple[str, ...]:
        return tuple(self._as_text(cells[column], row) for row, cells in enumerate(self.rows))

    def _as_text(self, cell: str, row: int | None) -> str:
        if "\ufffd" in cell:
            raise self.error(f"'{cell}' is not UTF-8 text. Save the table as CSV UTF-8 or .xlsx.", row)
        return unescape_formula(cell)

    def ids(self, value_columns: Sequence[int] = ()) -> tuple[str, ...]:
        """Return the cells of `id_column`, or else row numbers.

        Rows from `measure` are named by image and leaf.
        """
        image, leaf = self.find("image"), self.find("leaf")
        if self.find("id") is None and image is not None and leaf is not None:
            return tuple(map(":".join, zip(self.text(image), self.text(leaf), strict=True)))
        column = self.id_column(value_columns)
        if column is None:
            return tuple(str(row + 1) for row in range(len(self)))
        ids = self.text(column)
        if "" in ids:
            raise self.error("the row has no id. Give it one, or delete the row.", ids.index(""))
        return ids

    def id_column(self, value_columns: Sequence[int] = ()) -> int | None:
        """Return a column named like an id, or else the first column.

        A name column is preferred to row numbers.
        """
        if (named := self.find(*ID_NAMES)) is not None:
            return named
        first = None if 0 in value_columns else 0
        if first is not None and not self.counts_rows:
            return first
        samples = len(self) if first is None else len({row[0] for row in self.rows})
        for column, key in enumerate(self._keys):
            if key.endswith(("name", "label")):
                names = {row[column] for row in self.rows}
                if len(names) >= samples and not any(map(is_missing, names)):
                    return column
        return first

    @property
    def counts_rows(self) -> bool:
        """Whether the first column is only the row numbers that a program adds."""
        return bool(_COUNTER_NAME.fullmatch(self._keys[0])) and all(row[0].isdigit() for row in self.rows)

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """These columns as a (rows, columns) array. A cell that is not a number is refused."""
        cells = [row[column] for row in self.rows for column in columns]
        with suppress(ValueError):
            values = np.array(cells, dtype=np.float64)
            if np.isfinite(values).all() and self.decimal_mark == ".":
                return values.reshape(len(self), len(columns))
        values = np.array([parse_number(cell, self.decimal_mark) for cell in cells])
        unusable = ~np.isfinite(values)
        if self.decimal_mark is None:
            unusable |= ["," in cell for cell in cells]
        if unusable.any():
            row, position = divmod(int(unusable.argmax()), len(columns))
            raise self._number_error(row, columns[position])
        return values.reshape(len(self), len(columns))

    @cached_property
    def decimal_mark(self) -> str | None:
        # The first column is checked last, since it may hold ids such as 1.10.
        cells = (cell for part in (slice(1, None), slice(1)) for row in self.rows for cell in row[part])
        return decimal_mark((cell for cell in cells if "," in cell or "." in cell), self.usual_mark)

    def _number_error(self, row: int, column: int) -> InputError:
        cell, name = self.rows[row][column], self.header[column] or column + 1
        if is_missing(cell):
            return self.error(f"column {name} has no value. Fill it in, or delete the row.", row)
        if is_number(cell) and self.decimal_mark is None:
            return self.error(
                f"the comma in '{cell}' could mark decimals or thousands. "
                "Write numbers with a decimal point and no thousands separator.",
                row,
            )
        return self.error(f"'{cell[:40]}' in column {name} is not a number.", row)

    def error(self, cause: str, row: int | None = None, options: Sequence[str] = ()) -> InputError:
        return file_error(self.path, cause, None if row is None else self.line_numbers[row], options)
