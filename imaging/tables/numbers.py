"""Parsing numbers with decimal points or commas, thousands separators and percent signs."""

import re
import unicodedata
from collections.abc import Iterable
from math import nan

_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]{0,60}(?<!,)|[.,]\d{1,60})(?:[eE][-+]?\d{1,3})?%?", re.ASCII)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}
_OTHER_MARK = {".": ",", ",": "."}
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d)|%)")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_tidy(cell)) is not None


def is_missing(cell: str) -> bool:
    return cell.casefold().strip("-") in _MISSING


def decimal_mark(cells: Iterable[str], usual: str | None) -> str | None:
    """Return the decimal mark that these cells use. If all are ambiguous, like `12,345`, return `usual`."""
    has_comma = False
    for cell in map(_tidy, cells):
        last = max(cell.rfind(","), cell.rfind("."))
        if last >= 0 and _NUMBER.fullmatch(cell):
            if not _GROUPED[cell[last]].fullmatch(cell):
                return cell[last]
            has_comma |= cell[last] == ","
    return usual if has_comma else "."


def parse_number(cell: str, mark: str | None = None) -> float:
    """The cell's value, or NaN. Without `mark`, a comma or a point is the decimal mark. 5% is 0.05."""
    cell = _tidy(cell)
    if not _NUMBER.fullmatch(cell):
        return nan
    if mark:
        whole, found, fraction = cell.partition(mark)
        if _GROUPED[_OTHER_MARK[mark]].fullmatch(whole):
            cell = whole.replace(_OTHER_MARK[mark], "") + found + fraction
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return nan


def _tidy(cell: str) -> str:
    return _SPACE_IN_NUMBER.sub("", unicodedata.normalize("NFKC", cell).strip().replace("−", "-"))
