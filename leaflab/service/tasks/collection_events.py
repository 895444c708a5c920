"""When and where each sheet's leaves were collected, from the sample table, in Darwin Core's terms."""

import re
from datetime import datetime

from imaging.tables.ids import name_key
from leaflab.service.tasks import samples
from leaflab.workflows.samples.matching import match_ids
from leaflab.workspace import Workspace, all_captures

_COLUMNS = {
    "eventDate": ("event date", "collection date", "date collected", "date"),
    "decimalLatitude": ("decimal latitude", "latitude", "lat"),
    "decimalLongitude": ("decimal longitude", "longitude", "lon"),
    "locality": ("locality",),
    "recordedBy": ("recorded by", "collector"),
}
_DEGREES = {"decimalLatitude": 90, "decimalLongitude": 180}
_ISO_DATE = re.compile(r"\d{4}(-\d\d(-\d\d(T[\d:.+Z-]+)?)?)?")
_DECIMAL = re.compile(r"[+-]?\d+(\.\d+)?")
_MAX_NAMED = 5


def collection_events(workspace: Workspace, choice: str) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Return each sheet's Darwin Core terms, and warnings about unusable cells in the table."""
    if not (table := samples.table_of(workspace, choice)):
        return {}, []
    headings = {name_key(name): name for name in table.columns}
    columns = {
        term: table.columns[found[0]]
        for term, names in _COLUMNS.items()
        if (found := [headings[key] for key in map(name_key, names) if key in headings])
    }
    sheets = samples.sheet_samples(all_captures(workspace))
    matches, _ = match_ids((sample for _, sample in sheets.values()), table.ids)
    by_sample: dict[str, dict[str, str]] = {}
    unusable: list[str] = []
    for match in matches:
        if len(match.table_rows) == 1:
            row = match.table_rows[0]
            cells = {term: str(column[row]) for term, column in columns.items() if column[row] is not None}
            terms = _usable(dict(cells))
            if len(terms) < len(cells):
                unusable.append(match.spellings[0])
            by_sample |= dict.fromkeys(match.spellings, terms)
    collecting = {sheet: by_sample.get(sample, {}) for sheet, (_, sample) in sheets.items()}
    if not unusable:
        return collecting, []
    named = ", ".join(unusable[:_MAX_NAMED]) + (" and others" if len(unusable) > _MAX_NAMED else "")
    return collecting, [
        f"A date or position was left out for {named}. In {table.name}, write dates as 2024-04-30, "
        "and both latitude and longitude in decimal degrees."
    ]


def _usable(terms: dict[str, str]) -> dict[str, str]:
    """A date such as 03/04/2024 could be either of two days, so only ISO 8601 passes."""
    date = terms.pop("eventDate", "").removesuffix(" 00:00:00").replace(" ", "T")
    position = {term: terms.pop(term, "") for term in _DEGREES}
    if _ISO_DATE.fullmatch(date) and _is_in_calendar(date):
        terms["eventDate"] = date
    if all(
        _DECIMAL.fullmatch(text) and abs(float(text)) <= _DEGREES[term] for term, text in position.items()
    ):
        terms |= position
    return terms


def _is_in_calendar(date: str) -> bool:
    """2024-30-04 has the right form, but there is no such day."""
    try:
        datetime.fromisoformat(f"{date}-01-01"[:10])
    except ValueError:
        return False
    return True
