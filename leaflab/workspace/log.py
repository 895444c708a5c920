"""The database connection, and reading records from it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from leaflab.workspace.entries.base import Entry, kind_of
from leaflab.workspace.errors import NotFoundError
from leaflab.workspace.records import Record

_LOCK_WAIT_S = 60.0
_NEWEST_FIRST = "ORDER BY rank DESC, created_at DESC, id DESC"
_NOUNS = {"capture": "sheet", "taught": "lesion model"}

EntryT = TypeVar("EntryT", bound=Entry)


class RecordLog:
    """Any number of threads and processes may use one database at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = threading.local()

    @property
    def database(self) -> sqlite3.Connection:
        """This thread's connection."""
        if not hasattr(self._thread, "database"):
            database = sqlite3.connect(self._path, timeout=_LOCK_WAIT_S, isolation_level=None)
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync does not flush the disk
            self._thread.database = database
        return self._thread.database

    @contextmanager
    def transaction(self, *, write: bool = True, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction. A nested one becomes part of the outer one.

        If `durable`, it is flushed to the disk when the block ends. Otherwise a power cut may undo it.
        """
        database = self.database
        if database.in_transaction:
            yield database
            return
        if write:
            database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database

    def get(self, entry_type: type[EntryT], record_id: str) -> Record[EntryT]:
        kind = kind_of(entry_type)
        query = "SELECT text FROM records WHERE id = ? AND kind = ?"
        if row := self.database.execute(query, (record_id, kind)).fetchone():
            return Record.parse(row[0])
        noun = _NOUNS.get(kind, kind.replace("_", " "))
        raise NotFoundError(f"The workspace has no {noun} {record_id[:12]}.")

    def find(
        self, entry_type: type[EntryT], subject: str | None = None, *, limit: int = -1, offset: int = 0
    ) -> list[Record[EntryT]]:
        """The records of a kind about one subject, the current one first."""
        rows = self.database.execute(
            f"SELECT text FROM records WHERE kind = ? AND subject IS ? {_NEWEST_FIRST} LIMIT ? OFFSET ?",
            (kind_of(entry_type), subject, limit, offset),
        )
        return [Record.parse(row[0]) for row in rows.fetchall()]

    def find_by_leaf(self, entry_type: type[EntryT], leaf: str) -> list[Record[EntryT]]:
        """The confirmations or library references of one leaf, the current one first."""
        kind = kind_of(entry_type)
        rows = self.database.execute(
            f"SELECT text FROM records INDEXED BY {kind}s_by_leaf "
            f"WHERE kind = '{kind}' AND json_extract(text, '$.entry.leaf') = ? {_NEWEST_FIRST}",
            (leaf,),
        )
        return [Record.parse(row[0]) for row in rows.fetchall()]

    def current(self, entry_type: type[EntryT], subject: str | None = None) -> Record[EntryT] | None:
        return next(iter(self.find(entry_type, subject, limit=1)), None)

    def count(self, entry_type: type[Entry], subject: str | None = None) -> int:
        query = "SELECT count(*) FROM records WHERE kind = ? AND subject IS ?"
        return self.database.execute(query, (kind_of(entry_type), subject)).fetchone()[0]

    def next_revision(self, entry_type: type[Entry], subject: str | None = None) -> int:
        """The next revision number for this kind of record and subject."""
        query = "SELECT coalesce(max(rank) + 1, 0) FROM records WHERE kind = ? AND subject IS ?"
        return self.database.execute(query, (kind_of(entry_type), subject)).fetchone()[0]
