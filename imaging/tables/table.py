"""A table of text cells, whichever kind of file held it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.tables.ids import name_key
from imaging.tables.numbers import decimal_mark, is_missing, is_number, parse_number
from imaging.tables.source import file_error
from imaging.tables.write import FORMULA_STARTS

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
)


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
    """A CGATS file's keywords, in upper case. Under "#" are any file's comments and footnotes."""
    cgats_kind: str | None = None
    """A CGATS file's first word, such as CTI3."""
    usual_mark: str | None = None
    """The decimal mark that the file's delimiter implies."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _keys(self) -> list[str]:
        return [name_key(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        return next((columns[0] for name in names if (columns := self.find_all(name))), None)

    def find_all(self, name: str) -> list[int]:
        wanted = name_key(name)
        return [column for column, key in enumerate(self._keys) if key == wanted]

    def text(self, column: int) -> tuple[str, ...]:
        cells = [row[column] for row in self.rows]
        for row, cell in enumerate(cells):
            if "\ufffd" in cell:
                raise self.error(f"'{cell}' is not UTF-8 text. Save the table as CSV UTF-8 or .xlsx.", row)
        # Undo the apostrophe with which `write_csv` keeps text from becoming a formula.
        return tuple(cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell for cell in cells)

    def ids(self, value_columns: Sequence[int] = ()) -> tuple[str, ...]:
        """The id column, else the first column unless it is among `value_columns`, else row numbers."""
        image, leaf = self.find("image"), self.find("leaf")
        if self.find("id") is None and image is not None and leaf is not None:
            return tuple(map(":".join, zip(self.text(image), self.text(leaf), strict=True)))
        column = self.find(*ID_NAMES)
        if column is None and 0 in value_columns:
            return tuple(str(row + 1) for row in range(len(self)))
        ids = self.text(column or 0)
        if "" in ids:
            raise self.error("the row has no id. Give it one, or delete the row.", ids.index(""))
        return ids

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
        # The first column is judged last, since it may hold ids such as 1.10.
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
