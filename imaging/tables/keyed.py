"""Tables that are found by the name of a key column and may hold no numbers, such as a list of samples."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from imaging.tables.delimited import csv_errors, usual_decimal_mark
from imaging.tables.grid import Row, rectangular_table, without_margins
from imaging.tables.ids import name_key
from imaging.tables.numbers import is_number
from imaging.tables.source import Source
from imaging.tables.table import Table
from imaging.tables.workbook import sheet_grids

_DELIMITERS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_keyed_table(path: Path | str, key_names: Sequence[str]) -> Table:
    """The table in a CSV or .xlsx file whose header has a column with one of these names.

    Titles and notes above the header, empty rows and empty columns are left out.
    """
    source = Source.read(Path(path))
    if source.content.startswith(_OLD_EXCEL):
        raise source.error("it is an .xls workbook, or one with a password. Save it as .xlsx or CSV UTF-8.")
    keys = {name_key(name) for name in key_names}
    tables = _in_workbook(source, keys) if source.is_zip else _in_text(source, keys)
    if not tables:
        raise source.error(
            f"it has no column called {key_names[0]}. Rename a column, and save the table as CSV UTF-8 or "
            ".xlsx."
        )
    if len(tables) > 1:
        raise source.error(
            f"several sheets have a column called {key_names[0]} ({', '.join(tables)}). "
            "Hide the others, or save one by itself."
        )
    return next(iter(tables.values()))


def _in_workbook(source: Source, keys: set[str]) -> dict[str, Table]:
    grids = {title: without_margins(grid) for title, grid in sheet_grids(source).items()}
    return {title: _table(source, rows, keys) for title, rows in grids.items() if _header(rows, keys)}


def _in_text(source: Source, keys: set[str]) -> dict[str, Table]:
    def named_columns(delimiter: str) -> int:
        # Split line by line, because a title may hold an unmatched quote.
        lines = islice(filter(str.strip, source.lines), _MAX_ROWS_ABOVE_HEADER)
        rows = [(0, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))) for line in lines]
        header = _header(rows, keys)
        return len(list(filter(None, header[1]))) if header else 0

    with csv_errors(source):
        delimiter = max(_DELIMITERS, key=named_columns)
        if not named_columns(delimiter):
            return {}
        source.check_size(cells=source.text.count(delimiter))
        rows = without_margins(_split(source, delimiter))
    return {"": _table(source, rows, keys, usual_decimal_mark(delimiter))} if _header(rows, keys) else {}


def _split(source: Source, delimiter: str) -> Iterator[Row]:
    # Add an empty line. It ends up in a cell only if a quote is never closed.
    lines = [*(line + "\n" for line in source.lines), "\n"]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    first_line = 1
    for cells in reader:
        if reader.line_num == len(lines) and cells:
            raise source.error("a quote opens here and never closes. Close it, or delete it.", first_line)
        yield first_line, cells
        first_line = reader.line_num + 1


def _header(rows: Iterable[Row], keys: set[str]) -> Row | None:
    """Return the row that has a key's name and the most text cells. A title may contain that name too."""
    top = islice(rows, _MAX_ROWS_ABOVE_HEADER)
    named = (row for row in top if not keys.isdisjoint(map(name_key, row[1])))
    return max(
        named, key=lambda row: sum(bool(cell) and not is_number(cell) for cell in row[1]), default=None
    )


def _table(source: Source, rows: list[Row], keys: set[str], usual_mark: str | None = None) -> Table:
    found = _header(rows, keys)
    assert found is not None
    header_line, header = found
    body = [(line, cells) for line, cells in rows if line > header_line and cells != header]
    if source.is_zip:  # in a workbook, a cell beyond the header cannot be a number split at its comma
        header = header + [""] * (max(len(cells) for _, cells in (found, *body)) - len(header))
    return rectangular_table(source, header, body, usual_mark)
