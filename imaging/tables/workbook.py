"""Tables in .xlsx workbooks."""

import io
import warnings
from collections.abc import Iterable, Iterator

from imaging.errors import InputError
from imaging.tables.grid import Row, table_from_grid
from imaging.tables.source import Source
from imaging.tables.table import Table


def sheet_grids(source: Source) -> dict[str, list[Row]]:
    """The cells of each visible sheet, by its title."""
    import openpyxl

    source.archive()
    with source.parsing(".xlsx workbook"), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(io.BytesIO(source.content), read_only=True, data_only=True)
        grids = {}
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a wrong extent
                grids[sheet.title] = list(_rows(source, sheet.iter_rows(values_only=True)))
    return grids


def read_workbook(source: Source) -> Table:
    """Read the workbook's table. Exactly one visible sheet must hold one."""
    tables, errors = {}, []
    for title, grid in sorted(sheet_grids(source).items(), key=lambda item: -len(item[1])):
        try:
            table = table_from_grid(source, grid)
        except InputError as error:
            errors.append(error)
        else:
            tables[title] = table
    if not tables:
        raise errors[0] if errors else source.error("it has no visible sheet.")
    if len(tables) > 1:
        raise source.error(
            f"it has tables on several sheets ({', '.join(tables)}). Hide the others, or save one by itself."
        )
    return next(iter(tables.values()))


def _rows(source: Source, values: Iterable[tuple[object, ...]]) -> Iterator[Row]:
    cell_count = 0
    for line, row in enumerate(values, 1):
        cell_count += len(row)
        source.check_size(rows=line, cells=cell_count)
        yield line, ["" if value is None else str(value) for value in row]
