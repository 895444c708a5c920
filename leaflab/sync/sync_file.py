"""Syncing through a file that is carried between stations and their lab.

The file is an SQLite database, so an interrupted write leaves only whole records. Several stations may add to
it. The lab replaces their records with receipts, so that they are not sent again.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imaging import InputError, LeaflabError, Progress, ignore_progress
from leaflab.sync.exchange import CHUNK_BYTES, IDS_PER_PAGE, PROTOCOL, Exchanged, Holding, Listing, transfer
from leaflab.sync.local import WorkspacePeer
from leaflab.workspace import SHARED_KINDS, Entry, Record, Workspace, is_disk_full, kind_of

_APPLICATION_ID = int.from_bytes(b"lfsy")
_TABLES = (
    "CREATE TABLE records (position INTEGER PRIMARY KEY, id TEXT UNIQUE, shared INTEGER, text TEXT) STRICT",
    "CREATE TABLE chunks (name TEXT, start INTEGER, content BLOB, UNIQUE (name, start)) STRICT",
    "CREATE TABLE receipts (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID",
)


def sync_with_file(
    workspace: Workspace,
    path: Path,
    *,
    is_lab: bool = False,
    progress: Progress = ignore_progress,
) -> Exchanged:
    """Read the file's records for this side, and write this side's records for the other."""
    here = WorkspacePeer(workspace)
    with _opened(path) as sync_file:
        received = transfer(sync_file, here, shared_only=not is_lab, progress=progress)
        if is_lab:
            sync_file.replace_with_receipts(here)
        return Exchanged(transfer(here, sync_file, shared_only=is_lab, progress=progress), received)


@dataclass(frozen=True)
class SyncFilePeer:
    database: sqlite3.Connection

    def list_records(self, after: int, shared_only: bool) -> Listing:
        rows = self.database.execute(
            "SELECT position, id || '' FROM records WHERE position > ? AND shared >= ? AND id NOT NULL "
            "ORDER BY position LIMIT ?",
            (after, shared_only, IDS_PER_PAGE),
        ).fetchall()
        more = len(rows) == IDS_PER_PAGE and rows[-1][0] > after
        return Listing(ids=[row[1] for row in rows], next=rows[-1][0] if more else None)

    def missing_records(self, ids: Sequence[str]) -> list[str]:
        rows = self.database.execute(
            """SELECT value FROM json_each(?)
            WHERE NOT EXISTS (SELECT 1 FROM records WHERE records.id = value)
            AND NOT EXISTS (SELECT 1 FROM receipts WHERE receipts.id = value) ORDER BY key""",
            (json.dumps(ids),),
        )
        return [row[0] for row in rows]

    def record(self, record_id: str) -> Record[Entry]:
        return Record.parse(self._one(str, "SELECT text FROM records WHERE id = ?", record_id))

    def accept(self, record: Record[Entry]) -> None:
        shared = kind_of(type(record.entry)) in SHARED_KINDS
        with self.database:
            self.database.execute(
                "INSERT INTO records VALUES (NULL, ?, ?, ?)", (record.id, shared, record.text)
            )
            # Version 1 has the same tables, so only the version number needs updating.
            self.database.execute(f"PRAGMA user_version = {PROTOCOL}")

    def file_status(self, name: str) -> Holding:
        # Chunks are committed with their record, so a file is here whole or not at all.
        found = self.database.execute("SELECT 1 FROM chunks WHERE name = ?", (name,)).fetchone()
        return Holding(size=0, complete=bool(found))

    def read(self, name: str, offset: int) -> bytes:
        query = "SELECT content FROM chunks WHERE name = ? AND start = ?"
        return self._one(bytes, query, name, offset)[:CHUNK_BYTES]

    def write(self, name: str, offset: int, chunk: bytes) -> None:
        self.database.execute("INSERT INTO chunks VALUES (?, ?, ?)", (name, offset, chunk))

    def replace_with_receipts(self, lab: WorkspacePeer) -> None:
        """Empty the file, leaving a receipt for each capture and result that the lab holds."""
        held = lab.workspace.database.execute(f"SELECT id FROM records WHERE kind NOT IN {SHARED_KINDS}")
        with self.database:
            for table in ("records", "chunks", "receipts"):
                self.database.execute(f"DELETE FROM {table}")
            self.database.executemany("INSERT INTO receipts VALUES (?)", held)

    def _one(self, expected: type, query: str, *values: object) -> Any:
        row = self.database.execute(query, values).fetchone()
        if row is None or not isinstance(row[0], expected):
            raise sqlite3.DatabaseError("a part is missing")
        return row[0]


@contextmanager
def _opened(path: Path) -> Iterator[SyncFilePeer]:
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(
            f"{path} must name a file in a folder that exists, such as /media/stick/field.leafsync."
        )
    try:
        with closing(sqlite3.connect(path)) as database:
            _prepare(database, path)
            yield SyncFilePeer(database)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if is_disk_full(error):
            raise LeaflabError(
                f"The disk is full. {path} is incomplete. Sync it at the other end, and then here again."
            ) from error
        raise InputError(
            f"{path} cannot be used as a sync file ({error}). Sync to a new file: records are never "
            "removed from a workspace, so nothing is lost."
        ) from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    if not path.stat().st_size:
        stamp = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {PROTOCOL}"
        database.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN; {stamp}; {'; '.join(_TABLES)}; COMMIT")
    application, version = database.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application == _APPLICATION_ID and version > PROTOCOL:
        raise InputError(f"{path} was written by a newer leaflab. Upgrade to read it.")
    # The file is untrusted: a view or trigger in it would run here.
    tables = {row[0] for row in database.execute("SELECT sql FROM sqlite_schema WHERE sql NOT NULL")}
    if application != _APPLICATION_ID or tables != set(_TABLES):
        raise sqlite3.DatabaseError("it is another kind of file")
