"""Tables of the current sheets and leaves, derived from the records so that lists are quick."""

import json
from array import array
from collections.abc import Iterable
from typing import Any

from leaflab.workspace.entries.base import AboutCapture, Entry
from leaflab.workspace.entries.measurements import Measurement
from leaflab.workspace.entries.resources import Amendment, NameChange
from leaflab.workspace.entries.sheets import Capture, Determination
from leaflab.workspace.log import RecordLog
from leaflab.workspace.records import Record
from leaflab.workspace.state import State

_SORTABLE_TRAITS = ("area_mm2", "length_mm", "width_mm")
_LEAF_BITS = 16

Rows = dict[str, list[tuple[Any, ...]]]


def update(log: RecordLog, added: Iterable[Record[Entry]]) -> None:
    """Update the tables for records that have just been stored."""
    state = State(log)
    for capture in dict.fromkeys(capture for record in added for capture in _affected(log, record)):
        _refresh(state, capture)


def rebuild(log: RecordLog) -> None:
    state = State(log)
    for capture in _column(log, "SELECT id FROM records WHERE kind = 'capture'"):
        _refresh(state, capture)


def is_current(state: State, capture: str) -> bool:
    """Whether a sheet's rows in the catalogue match its records."""
    position = _position(state.log, capture)
    for table, rows in _derive(state, capture, position).items():
        columns = "rowid, words" if table == "capture_words" else "*"
        query = f"SELECT {columns} FROM {table} WHERE rowid BETWEEN ? AND ? ORDER BY rowid"
        if [tuple(row) for row in state.log.database.execute(query, _span(table, position))] != rows:
            return False
    return True


def _affected(log: RecordLog, record: Record[Entry]) -> list[str]:
    match record.entry:
        case Capture():
            return [record.id]
        case AboutCapture(capture=capture):
            return [capture]
        case NameChange() as change:
            return _captures_affected_by(log, change)
        case Amendment(withdrawn=bool(), target_kind="name_change", target=target):
            return _captures_affected_by(log, log.get(NameChange, target).entry)
        case Amendment(withdrawn=bool(), target=target):
            return _column(log, "SELECT id FROM captures WHERE ? IN (calibration, library, taught)", target)
    return []


def _captures_affected_by(log: RecordLog, change: NameChange) -> list[str]:
    """The captures on which a name change may alter a leaf."""
    if change.leaf:
        return [record.entry.capture for record in log.find_by_leaf(Determination, change.leaf)]
    names = {change.old}
    for earlier in log.find(NameChange):  # newest first, so that this follows a chain of changes backwards
        if earlier.entry.new in names:
            names.add(earlier.entry.old)
    return _column(
        log,
        "SELECT id FROM captures WHERE position IN "
        "(SELECT capture FROM recorded_names WHERE name IN (SELECT value FROM json_each(?)))",
        json.dumps(sorted(names)),
    )


def _column(log: RecordLog, query: str, *values: object) -> list[Any]:
    return [row[0] for row in log.database.execute(query, values)]


def _refresh(state: State, capture: str) -> None:
    database, position = state.log.database, _position(state.log, capture)
    for table, rows in _derive(state, capture, position).items():
        database.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", _span(table, position))
        if rows:
            columns = "(rowid, words)" if table == "capture_words" else ""
            database.executemany(
                f"INSERT INTO {table} {columns} VALUES ({','.join('?' * len(rows[0]))})", rows
            )


def _position(log: RecordLog, capture: str) -> int:
    return _column(log, "SELECT position FROM records WHERE id = ?", capture)[0]


def _span(table: str, position: int) -> tuple[int, int]:
    """The first and last row id that a capture may have in a table."""
    if table in ("captures", "capture_words"):
        return position, position
    return position << _LEAF_BITS, ((position + 1) << _LEAF_BITS) - 1


def _derive(state: State, capture_id: str, position: int) -> Rows:
    capture, record = state.log.get(Capture, capture_id), state.log.current(Measurement, capture_id)
    label, confirmed = state.labelling(capture), state.confirmed_species(capture_id)
    measurement = state.up_to_date(record.entry, confirmed) if record else None
    is_checked = bool(record and state.is_checked(record))
    first_id = position << _LEAF_BITS

    leaves, values = [], []
    results = measurement.leaves if measurement and not label.withdrawn else ()
    # A sheet's last leaf gets the lowest id. Descending ids then give the newest sheet first, with its leaves
    # in order.
    for leaf_id, leaf in enumerate(reversed(results), start=first_id):
        species = confirmed.get(leaf.key) or str(leaf.row.get("species") or "")
        sizes = [size if isinstance(size := leaf.row.get(name), float) else None for name in _SORTABLE_TRAITS]
        marks = (leaf.key in confirmed, bool(leaf.flags), is_checked)
        leaves.append((leaf_id, position, leaf.number, species, label.sample, *marks, *sizes))
        vectors = (
            array("d", vector).tobytes() if vector else None for vector in (leaf.spectrum, leaf.fourier)
        )
        values.append((leaf_id, leaf.key, *vectors, json.dumps(leaf.row, separators=(",", ":"))))

    names = {each.entry.species for each in state.log.find(Determination, capture_id)}
    names |= {str(leaf.row.get("species") or "") for leaf in (record.entry.leaves if record else ())}
    sheet = (
        position,
        capture_id,
        capture.station,
        capture.entry.file,
        label.name,
        label.sample,
        label.notes,
        capture.entry.device,
        capture.entry.captured_at or capture.created_at,
        record and record.id,
        *(getattr(measurement, kind, None) for kind in ("calibration", "library", "taught")),
        measurement and len(measurement.leaves),
        measurement.removed_leaves if measurement else 0,
        bool(measurement and measurement.strokes),
        json.dumps(sorted(measurement.all_flags) if measurement else []),
        _urgency(measurement),
        is_checked,
        label.withdrawn,
    )
    return {
        "captures": [sheet],
        "capture_words": [(position, "\n".join((label.name, label.sample, label.notes)).casefold())],
        "leaves": leaves,
        "leaf_values": values,
        "recorded_names": [
            (row, position, name) for row, name in enumerate(sorted(filter(None, names)), start=first_id)
        ],
    }


def _urgency(measurement: Measurement | None) -> int:
    """A sheet's priority for review: 2 for doubtful outlines, 1 for other flags, and otherwise 0.

    Flags such as `no_scale` often apply to all sheets, so they rank lower.
    """
    if not (measurement and measurement.leaves) or "leaf_missed" in measurement.flags:
        return 2
    return 2 if any(leaf.outline_flags for leaf in measurement.leaves) else bool(measurement.all_flags)
