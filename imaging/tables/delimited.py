"""Text tables whose cells are separated by tabs, semicolons, commas, bars or spaces."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imaging.tables.grid import Row, table_from_grid
from imaging.tables.numbers import is_number
from imaging.tables.source import Source
from imaging.tables.table import Table

_DELIMITERS = "\t;,| "
_LINES_SAMPLED = 20
_CHARACTERS_SAMPLED = 2000


def read_delimited(source: Source, start: int = 0, stop: int | None = None) -> Table:
    """Read the table on lines `start` to `stop` of the file, guessing its delimiter."""
    lines = source.lines[start:stop]
    last_lines = [line[:_CHARACTERS_SAMPLED] for line in lines if line.strip(_DELIMITERS)][-_LINES_SAMPLED:]
    with csv_errors(source):
        delimiter = max(_DELIMITERS, key=lambda candidate: _numeric_share(last_lines, candidate))
        source.check_size(cells=source.text.count(delimiter))
        rows = [(start + line, cells) for line, cells in _split(lines, delimiter)]
    return table_from_grid(source, rows, usual_decimal_mark(delimiter))


def usual_decimal_mark(delimiter: str) -> str | None:
    """Spreadsheets separate cells with semicolons where the comma is the decimal mark."""
    return "," if delimiter == ";" else None


@contextmanager
def csv_errors(source: Source) -> Iterator[None]:
    """Turn an error of the csv module into an InputError that names the file."""
    try:
        yield
    except csv.Error as error:
        raise source.error(f"it is not a readable table ({error}). Look for an unclosed quote.") from error


def _split(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _numeric_share(lines: Sequence[str], delimiter: str) -> float:
    """Score a delimiter. The right one splits the most lines, and leaves the most cells as valid numbers."""
    rows = (cells for line in lines for _, cells in _split([line], delimiter) if len(cells) > 1)
    return sum(sum(map(is_number, cells)) / max(sum(map(bool, cells)), 1) for cells in rows)
