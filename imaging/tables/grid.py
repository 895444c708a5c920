"""Finding the table among the cells of a CSV file or worksheet, skipping titles, notes and empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from imaging.tables.numbers import is_missing, is_number
from imaging.tables.source import Source
from imaging.tables.summary_rows import count_summary_rows
from imaging.tables.table import Table
from imaging.tables.wavelengths import header_wavelengths

Row = tuple[int, list[str]]
"""A line number and its cells."""

_ROWS_SAMPLED = 40
_UNIT = re.compile(r"[(\[].*[)\]]|nm|%|")


def table_from_grid(source: Source, grid: Iterable[Row], usual_mark: str | None = None) -> Table:
    rows = without_margins(grid)
    numeric = _numeric_columns(rows)
    if not numeric:
        if not source.is_zip and re.search("[\0\ufffd]", source.text):
            raise source.error(
                "its encoding is not UTF-8 or UTF-16 text, and it is not an instrument format that leaflab "
                "reads. Save it as CSV UTF-8 or .xlsx, or export it as text."
            )
        raise source.error(
            "it holds no rows of numbers. Give a CSV, CGATS or .xlsx table, or an instrument's file."
        )
    header, start, above = _find_header(rows, numeric)
    remarks = [" ".join(cells) for _, cells in rows[start:] if _is_comment(cells) or _is_footnote(cells)]
    body = [row for row in rows[start:] if row[1] != header and not _is_comment(row[1])]
    while body and _is_footnote(body[-1][1]):
        body.pop()
    del body[len(body) - count_summary_rows([cells for _, cells in body], numeric) :]
    return replace(
        rectangular_table(source, header, body, usual_mark),
        preamble="\n".join(map(" ".join, above)),
        keywords={"#": "\n".join(remarks)},
        row_above=above[-1] if above else (),
    )


def rectangular_table(source: Source, header: list[str], body: list[Row], usual_mark: str | None) -> Table:
    """Make a table, padding short rows with empty cells. A row longer than the header is refused."""
    if not body:
        raise source.error("it has a header but no rows.")
    width = len(header)
    source.check_size(cells=width * len(body))
    for line, cells in body:
        if len(cells) > width:
            raise source.error(
                f"it has {len(cells)} cells where the table has {width} columns. Name every column, "
                "and separate cells with semicolons or tabs if numbers have decimal commas.",
                line,
            )
        cells += [""] * (width - len(cells))
    line_numbers, cell_rows = zip(*body, strict=True)
    return Table(source.path, tuple(header), cell_rows, line_numbers, usual_mark=usual_mark)


def without_margins(grid: Iterable[Row]) -> list[Row]:
    """Remove empty rows, empty columns on the left, empty cells at row ends, and spaces around cells."""
    rows = []
    for line, raw_cells in grid:
        cells = [cell.strip() for cell in raw_cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((line, cells))
    indents = (next(index for index, cell in enumerate(cells) if cell) for _, cells in rows)
    margin = min(indents, default=0)
    return [(line, cells[margin:]) for line, cells in rows] if margin else rows


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Return the columns that hold numbers in most of the table's last rows."""
    sampled = [
        [index for index, cell in enumerate(cells) if is_number(cell)] for _, cells in rows[-_ROWS_SAMPLED:]
    ]
    sampled = [columns for columns in sampled if columns]
    counts = Counter(column for columns in sampled for column in columns)
    return sorted(column for column, count in counts.items() if 2 * count >= len(sampled))


def _find_header(rows: Sequence[Row], numeric: Sequence[int]) -> tuple[list[str], int, list[list[str]]]:
    """The column names, the index of the first row of data, and the rows above them."""

    def spans_data(cells: list[str]) -> bool:
        # The cell above the ids may be blank, and so may a few names in a wide header.
        blanks = (column for column in numeric if column and not cells[column])
        return len(cells) > numeric[-1] and len(list(blanks)) <= len(numeric) // 10

    def is_words(cells: list[str]) -> bool:
        return not any(is_number(cells[column]) or is_missing(cells[column]) for column in numeric if column)

    spanning = (index for index, (_, cells) in enumerate(rows) if spans_data(cells))
    at = next(spanning, 0)
    # A title with enough commas spans the data too. The header is the last of such lines.
    for index in spanning:
        cells = rows[index][1]
        if not is_words(rows[at][1]) or not is_words(cells) or _is_units(cells):
            break
        at = index
    header = rows[at][1]
    above = [cells for _, cells in rows[:at]]
    if all(map(is_number, header)) and len(header_wavelengths(header)) < max(len(header), 5):
        return [""] * len(header), at, above
    if at + 1 < len(rows) and _is_units(units := rows[at + 1][1]) and len(units) <= len(header):
        pairs = zip_longest(header, units, fillvalue="")
        named = [f"{name} [{unit.strip('[]()')}]" if unit else name for name, unit in pairs]
        return named, at + 2, above
    return [header[0].lstrip("# ") or header[0], *header[1:]], at + 1, above


def _is_units(cells: Sequence[str]) -> bool:
    return _UNIT.fullmatch(cells[0]) is not None and not any(map(is_number, cells))


def _is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("#") and not any(map(is_number, cells))


def _is_footnote(cells: Sequence[str]) -> bool:
    return len(cells) == 1 and " " in cells[0] and not cells[0][0].isdigit()
