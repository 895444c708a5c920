"""The integrity check. It may run while the service does."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from imaging import InputError, Progress, ignore_progress
from leaflab.workspace import catalogue
from leaflab.workspace.entries.base import Entry
from leaflab.workspace.entries.sheets import Capture
from leaflab.workspace.records import Record
from leaflab.workspace.state import State
from leaflab.workspace.store import Workspace


@dataclass(frozen=True)
class Inspection:
    records: int
    files: int
    problems: tuple[str, ...]


def check(workspace: Workspace, progress: Progress = ignore_progress) -> Inspection:
    """Check the database's structure, every record against its id, and every file against its name."""
    records, problems = 0, []
    try:
        with workspace.transaction(write=False) as database:
            verdicts = [row[0] for row in database.execute("PRAGMA integrity_check")]
            problems += [f"The database is damaged: {verdict}" for verdict in verdicts if verdict != "ok"]
            state = State(workspace)
            for stored_id, text in database.execute("SELECT id, text FROM records ORDER BY position"):
                records += 1
                problems += [
                    f"The record {stored_id[:12]} {fault}."
                    for fault in _record_problems(workspace, state, stored_id, text)
                ]
    except sqlite3.DatabaseError as error:
        problems.append(f"The database is damaged: {error}.")
    names = list(workspace.files)
    for done, name in enumerate(names, start=1):
        if not workspace.files.is_intact(name):
            problems.append(
                f"The file {workspace.files.path(name).relative_to(workspace.folder)} has changed."
            )
        progress(done, len(names))
    return Inspection(records, len(names), tuple(problems))


def _record_problems(workspace: Workspace, state: State, stored_id: str, text: str) -> Iterator[str]:
    try:
        record: Record[Entry] = Record.parse(text)
        if record.id != stored_id:
            yield "has changed"
        elif missing := workspace.missing_dependency(record.entry):
            yield f"needs {missing}, which is missing"
        elif isinstance(record.entry, Capture) and not catalogue.is_current(state, record.id):
            yield "does not match its entry in the catalogue"
    except InputError:
        yield "cannot be read"
