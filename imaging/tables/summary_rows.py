"""Recognising summary rows, such as "Mean", that a spreadsheet or ImageJ adds below the samples."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from imaging.tables.ids import name_key
from imaging.tables.numbers import is_number, parse_number

Statistic = Callable[..., Any]

_SPREADS: tuple[Statistic, ...] = (np.std, partial(np.std, ddof=1))
_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    **dict.fromkeys(("total", "sum"), (np.sum,)),
    **dict.fromkeys(("mean", "average", "avg"), (np.mean,)),
    **dict.fromkeys(("sd", "stdev", "stddev"), _SPREADS),
    "median": (np.median,),
    "min": (np.min,),
    "max": (np.max,),
}
_COLUMNS_COMPARED = 8


def count_summary_rows(rows: Sequence[Sequence[str]], numeric: Sequence[int]) -> int:
    """Count the summary rows at the end. A sample may be called "Average", so the values are checked too."""
    samples = len(rows)
    while samples > 1 and _statistics(rows[samples - 1]):
        samples -= 1
    columns = [column for column in numeric if column][:_COLUMNS_COMPARED]
    starts = range(samples, len(rows))
    for start in starts[-len(_STATISTICS) :]:
        if all(_summarises(row, rows[:start], columns) for row in rows[start:]):
            return len(rows) - start
    return 0


def _statistics(row: Sequence[str]) -> tuple[Statistic, ...]:
    """Return the statistics that the row is named after. ImageJ puts the name after a row number."""
    name = next((cell for cell in row[:2] if cell and not is_number(cell)), "")
    return _STATISTICS.get(name_key(name), ())


def _summarises(row: Sequence[str], samples: Sequence[Sequence[str]], columns: Sequence[int]) -> bool:
    if not all(column < len(row) and is_number(row[column]) for column in columns):
        return True  # a sample has numbers wherever the others do
    if not is_number(row[0]) and all(is_number(sample[0]) for sample in samples):
        return True
    agreeing = sum(any(_agrees(row, samples, column, mark) for mark in ".,") for column in columns)
    return 2 * agreeing > len(columns)


def _agrees(row: Sequence[str], samples: Sequence[Sequence[str]], column: int, mark: str) -> bool:
    values = np.array([parse_number(cells[column], mark) for cells in samples if column < len(cells)])
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    stated, rounding = parse_number(row[column], mark), 10.0 ** -len(row[column].partition(mark)[2])
    if np.sum in _statistics(row) and stated > values.max():
        return True  # the total may not have been updated
    return any(
        np.isclose(statistic(values), stated, rtol=1e-3, atol=rounding) for statistic in _statistics(row)
    )
