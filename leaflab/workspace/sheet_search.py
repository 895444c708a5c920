"""Finding sheets in the catalogue, and the order in which they are reviewed."""

import json
import math
from sqlite3 import Row
from typing import Any, Literal

from leaflab.workspace.errors import NotFoundError
from leaflab.workspace.fields import Frozen, Strict, Trimmed
from leaflab.workspace.paging import Page, Paging
from leaflab.workspace.store import Workspace

_SHORTEST_INDEXED_SEARCH = 3
_SHOWN = {
    "all": "withdrawn = 0",
    "unchecked": "withdrawn = 0 AND checked = 0",
    "flagged": "withdrawn = 0 AND checked = 0 AND urgency > 0",
    "checked": "withdrawn = 0 AND checked = 1",
    "painted": "withdrawn = 0 AND painted = 1",
    "unmeasured": "withdrawn = 0 AND measurement IS NULL",
    "removed": "withdrawn = 1",
}
_ORDERS = {"newest": "position DESC", "queue": "urgency DESC, position"}


class CaptureFilter(Strict):
    search: Trimmed = ""
    """Part of a file name, sample ID or note."""
    sample: Trimmed | None = None
    """Exactly this sample ID."""
    flag: Trimmed | None = None
    """Only the sheets that have this flag, on themselves or on a leaf."""
    show: Literal["all", "unchecked", "flagged", "checked", "painted", "unmeasured", "removed"] = "all"
    """`flagged` means flagged and not yet checked. `painted` means with lesion strokes."""


class CaptureQuery(CaptureFilter, Paging):
    sort: Literal["newest", "queue"] = "newest"
    """`queue` gives doubtful outlines first, then other flags, then the rest, each with the oldest first."""


class CaptureItem(Frozen):
    id: str
    station: str
    file: str
    name: str
    sample: str
    notes: str
    device: str | None
    captured_at: str
    """The picture's date, or else when it was stored."""
    measurement: str | None
    calibration: str | None
    library: str | None
    taught: str | None
    leaves: int | None
    removed_leaves: int
    flags: list[str]
    """The flags of the sheet and of its leaves."""
    flagged: bool
    """It has a flag, or has not been measured."""
    checked: bool
    withdrawn: bool


class QueuePlace(Frozen):
    unchecked: int
    flagged: int
    """How many of the unchecked sheets are flagged."""
    checked: int
    flags: dict[str, int]
    """How many of the sheets have each flag."""
    previous: str | None
    next: str | None


def get_capture(workspace: Workspace, capture: str) -> CaptureItem:
    if row := workspace.database.execute("SELECT * FROM captures WHERE id = ?", (capture,)).fetchone():
        return _item(row)
    raise NotFoundError(f"The workspace has no sheet {capture[:12]}.")


def captures_of_file(workspace: Workspace, file: str) -> list[CaptureItem]:
    query = "SELECT * FROM captures WHERE file = ? ORDER BY position"
    return [_item(row) for row in workspace.database.execute(query, (file,))]


def all_captures(workspace: Workspace, chosen: CaptureFilter | None = None) -> list[CaptureItem]:
    """Oldest first."""
    where, values = _where(chosen or CaptureFilter())
    query = f"SELECT * FROM captures WHERE {where} ORDER BY position"
    return [_item(row) for row in workspace.database.execute(query, values)]


def count_measured_with(workspace: Workspace, resource: str) -> int:
    query = "SELECT count(*) FROM captures WHERE withdrawn = 0 AND ? IN (calibration, library, taught)"
    return workspace.database.execute(query, (resource,)).fetchone()[0]


def sample_ids(workspace: Workspace) -> list[str]:
    query = "SELECT DISTINCT sample FROM captures WHERE withdrawn = 0 AND sample != '' ORDER BY sample"
    return [row[0] for row in workspace.database.execute(query)]


def list_captures(workspace: Workspace, query: CaptureQuery) -> Page[CaptureItem]:
    (where, values), order = _where(query), _ORDERS[query.sort]
    with workspace.transaction(write=False) as database:
        total = database.execute(f"SELECT count(*) FROM captures WHERE {where}", values).fetchone()[0]
        rows = database.execute(
            f"SELECT * FROM captures WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?",
            (*values, query.limit, query.offset),
        ).fetchall()
    return Page[CaptureItem](items=[_item(row) for row in rows], total=total)


def queue_place(workspace: Workspace, chosen: CaptureFilter, capture: str | None = None) -> QueuePlace:
    """What remains to be checked, and a sheet's neighbours. After the last sheet comes the first."""
    where, values = _where(chosen)
    among, among_values = _where(chosen.model_copy(update={"show": "all"}))
    with workspace.transaction(write=False) as database:
        unchecked, flagged, checked = database.execute(
            "SELECT total(NOT checked), total(urgency AND NOT checked), total(checked) "
            f"FROM captures WHERE {among}",
            among_values,
        ).fetchone()
        place = database.execute(
            "SELECT -urgency, position FROM captures WHERE id = ?", (capture,)
        ).fetchone()
        place = tuple(place or (-math.inf, 0))
        others, key = f"FROM captures WHERE {where} AND position != ?", "(-urgency, position)"
        before = database.execute(
            f"SELECT id {others} AND {key} < (?, ?) ORDER BY urgency, position DESC LIMIT 1",
            (*values, place[1], *place),
        ).fetchone()
        after = database.execute(
            f"SELECT id {others} ORDER BY {key} < (?, ?), {_ORDERS['queue']} LIMIT 1",
            (*values, place[1], *place),
        ).fetchone()
        any_flag, any_values = _where(chosen.model_copy(update={"flag": None}))
        flags = database.execute(
            f"SELECT value, count(*) FROM (SELECT flags FROM captures WHERE {any_flag}), json_each(flags) "
            "GROUP BY 1",
            any_values,
        ).fetchall()
    return QueuePlace(
        flags=dict(map(tuple, flags)),
        unchecked=unchecked,
        flagged=flagged,
        checked=checked,
        previous=before and before[0],
        next=after and after[0],
    )


def matching_words(search: str) -> tuple[str, list[Any]]:
    """A query for the positions of the captures whose name, sample ID or notes hold this text."""
    words = search.casefold().replace("\0", " ")
    if len(words) < _SHORTEST_INDEXED_SEARCH:
        return "SELECT rowid FROM capture_words WHERE instr(words, ?)", [words]
    return "SELECT rowid FROM capture_words WHERE words MATCH ?", ['"' + words.replace('"', '""') + '"']


def _item(row: Row) -> CaptureItem:
    return CaptureItem(**{**row, "flags": json.loads(row["flags"]), "flagged": row["urgency"] > 0})


def _where(chosen: CaptureFilter) -> tuple[str, list[Any]]:
    terms, values = [_SHOWN[chosen.show]], []
    if chosen.sample is not None:
        terms.append("sample = ?")
        values.append(chosen.sample)
    if chosen.flag:
        terms.append("? IN (SELECT value FROM json_each(flags))")
        values.append(chosen.flag)
    if chosen.search:
        positions, words = matching_words(chosen.search)
        terms.append(f"position IN ({positions})")
        values += words
    return " AND ".join(terms), values
