"""Finding the illuminant and observer that a table of colours names."""

import re
from collections.abc import Sequence

from imaging.tables.table import Table
from imaging.viewing import Viewing

_ILLUMINANT_FIELDS = ("illumination name", "illuminant", "illuminant name", "light source", "illum obs")
_OBSERVER_FIELDS = ("observer", "observer angle", "illum obs")
_DAYLIGHT = re.compile(r"(?<![a-z0-9])(d ?(?:50|55|60|65|75))(?![0-9a-z])", re.IGNORECASE)
# A letter by itself names an illuminant only after that word, or in brackets.
_OTHER_LIGHT = re.compile(r"(?i:illumin\w+|^\()[\s:=,\"]*(A|C|FL?0?(?:[1-9]|1[0-2]))(?![\w.])", re.MULTILINE)
_WIDE_OBSERVER = re.compile(
    r"(?<![\d./:])10\s?(°|deg)(?!\s?C\b)|(d\d\d|\b[AC]|\bF\d+)\s?[/,_]\s?10(?!\d)|(observer|angle)\W{0,4}10\b|cie\s?1964",
    re.IGNORECASE,
)


def stated_viewings(table: Table, colour_columns: Sequence[int]) -> set[Viewing]:
    """Search the column names, then keywords and fields, then remarks, then the file name. The first wins."""
    in_brackets = [re.sub(r"^[^(\[]*[(\[]", "(", table.header[column]) for column in colour_columns]
    fields = [f"illuminant {value}" for value in _values(table, _ILLUMINANT_FIELDS)]
    fields += [f"observer {value}" for value in _values(table, _OBSERVER_FIELDS)]
    remarks = [table.preamble, *table.keywords.values()]
    places = ["\n".join(lines) for lines in (in_brackets, fields, remarks, [table.path.stem])]
    observer = 10 if any(map(_WIDE_OBSERVER.search, places)) else 2
    for text in places:
        if names := _DAYLIGHT.findall(text) + _OTHER_LIGHT.findall(text):
            plain = (re.sub(r" |(?<=[FL])0", "", name) for name in names)
            return {Viewing.parse(f"{name}/{observer}") for name in plain}
    return {Viewing(observer=10)} if observer == 10 else set()


def _values(table: Table, names: Sequence[str]) -> set[str]:
    keywords = {table.keywords.get(name.upper().replace(" ", "_"), "") for name in names}
    columns = [column for name in names for column in table.find_all(name)]
    return keywords | {row[column] for column in columns for row in table.rows}
