"""Calibrations, libraries, lesion models and sample tables: adding, renaming, withdrawing and using them.

Which one is in use is this station's own choice. A sync never changes it.
"""

from typing import Any, TypeVar

from leaflab.workspace.entries.base import kind_of
from leaflab.workspace.entries.resources import (
    Amendment,
    CalibrationEntry,
    LibraryEntry,
    NameChange,
    Resource,
    SampleTableEntry,
    TaughtEntry,
    Verification,
)
from leaflab.workspace.errors import ConflictError
from leaflab.workspace.records import Record
from leaflab.workspace.state import State
from leaflab.workspace.store import Workspace

AnyResource = CalibrationEntry | LibraryEntry | TaughtEntry | SampleTableEntry
ResourceT = TypeVar("ResourceT", bound=Resource)


def add_resource(workspace: Workspace, entry: AnyResource) -> str:
    """Record a resource and return its id. The same file, or an empty library's name, gives the old id.

    If that resource had been removed, it is restored with its history.
    """
    with workspace.transaction():
        state = State(workspace)
        same = [record for record in workspace.find(type(entry)) if record.entry.file == entry.file]
        active = [record for record in same if not state.is_withdrawn(record.id)]
        if entry.file is None:
            active = same = [record for record in active if state.name_of(record) == entry.name]
        if not same:
            return workspace.add(entry)
        record = (active or same)[0]
        amend(workspace, record, withdrawn=False)
        return record.id


def amend(
    workspace: Workspace,
    record: Record[Resource] | Record[NameChange],
    *,
    name: str | None = None,
    withdrawn: bool | None = None,
) -> None:
    """Rename, remove or restore a resource or name change. If nothing changes, no record is added."""
    with workspace.transaction():
        state = State(workspace)
        changes: dict[str, Any] = {}
        if name is not None and name != state.name_of(record):
            changes["name"] = name
        if withdrawn is not None and withdrawn != state.is_withdrawn(record.id):
            changes["withdrawn"] = withdrawn
        if changes:
            about: dict[str, Any] = {"target": record.id, "target_kind": kind_of(type(record.entry))}
            workspace.add(
                Amendment(**about, **changes, revision=workspace.next_revision(Amendment, record.id))
            )


def usable(workspace: Workspace, entry_type: type[ResourceT], record_id: str) -> Record[ResourceT]:
    record, state = workspace.get(entry_type, record_id), State(workspace)
    if state.is_withdrawn(record_id):
        raise ConflictError(f"{state.name_of(record)} has been removed. Restore it, or choose another.")
    return record


def in_use(workspace: Workspace, entry_type: type[Resource], device: str | None = None) -> str | None:
    """The id of the default resource of this kind. Each device has its own default calibration."""
    query = "SELECT record FROM in_use WHERE kind = ? AND device = ?"
    row = workspace.database.execute(query, (kind_of(entry_type), device or "")).fetchone()
    return row[0] if row and not State(workspace).is_withdrawn(row[0]) else None


def is_in_use(workspace: Workspace, record: Record[Resource]) -> bool:
    return in_use(workspace, type(record.entry), _device(record.entry)) == record.id


def use(workspace: Workspace, record: Record[Resource], *, unless_chosen: bool = False) -> None:
    """Make it the default. With `unless_chosen`, keep any earlier choice, even the choice of none."""
    with workspace.transaction() as database:
        usable(workspace, type(record.entry), record.id)
        database.execute(
            f"INSERT OR {'IGNORE' if unless_chosen else 'REPLACE'} INTO in_use VALUES (?, ?, ?)",
            (kind_of(type(record.entry)), _device(record.entry), record.id),
        )


def stop_using(workspace: Workspace, record_id: str) -> None:
    with workspace.transaction() as database:
        database.execute("UPDATE in_use SET record = NULL WHERE record = ?", (record_id,))


def _device(entry: Resource) -> str:
    return getattr(entry, "device", None) or ""


def last_verification(
    workspace: Workspace, calibration: str, station: str, before: str | None = None
) -> Record[Verification] | None:
    """The last verification of this calibration, or of any copy of it.

    This station's own is preferred, because another station may have verified another scanner.
    """
    file = workspace.get(CalibrationEntry, calibration).entry.file
    checks = [
        check
        for copy in workspace.find(CalibrationEntry)
        if copy.entry.file == file
        for check in workspace.find(Verification, copy.id)
        if before is None or check.created_at < before
    ]
    return max(checks, key=lambda check: (check.station == station, check.created_at), default=None)
