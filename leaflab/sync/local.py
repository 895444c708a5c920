"""A workspace as one side of an exchange."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from leaflab.sync.exchange import CHUNK_BYTES, IDS_PER_PAGE, Holding, Listing
from leaflab.workspace import SHARED_KINDS, ConflictError, Entry, NotFoundError, Record, Workspace


@dataclass(frozen=True)
class WorkspacePeer:
    workspace: Workspace

    def list_records(self, after: int, shared_only: bool) -> Listing:
        rows = self.workspace.database.execute(
            f"SELECT position, id FROM records WHERE position > ? AND (NOT ? OR kind IN {SHARED_KINDS}) "
            "ORDER BY position LIMIT ?",
            (after, shared_only, IDS_PER_PAGE),
        ).fetchall()
        return Listing(ids=[row[1] for row in rows], next=rows[-1][0] if len(rows) == IDS_PER_PAGE else None)

    def missing_records(self, ids: Sequence[str]) -> list[str]:
        query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM records) ORDER BY key"
        return [row[0] for row in self.workspace.database.execute(query, (json.dumps(ids),))]

    def record(self, record_id: str) -> Record[Entry]:
        query = "SELECT text FROM records WHERE id = ?"
        if row := self.workspace.database.execute(query, (record_id,)).fetchone():
            return Record.parse(row[0])
        raise NotFoundError(f"The workspace has no record {record_id[:12]}.")

    def accept(self, record: Record[Entry]) -> None:
        self.workspace.accept([record])

    def file_status(self, name: str) -> Holding:
        files = self.workspace.files
        with self._lock():
            path = files.path(name) if name in files else self._partial(name)
            return Holding(size=path.stat().st_size if path.exists() else 0, complete=name in files)

    def read(self, name: str, offset: int) -> bytes:
        if name not in self.workspace.files:
            raise NotFoundError(f"The workspace has no file {name}.")
        with self.workspace.files.path(name).open("rb") as file:
            file.seek(offset)
            return file.read(CHUNK_BYTES)

    def write(self, name: str, offset: int, chunk: bytes) -> None:
        with self._lock():
            if name in self.workspace.files:
                return
            partial = self._partial(name)
            if offset > (partial.stat().st_size if partial.exists() else 0):
                raise ConflictError(f"The start of the file {name} has not arrived. Sync again.")
            partial.touch()
            is_last = len(chunk) < CHUNK_BYTES
            with partial.open("r+b") as file:
                file.seek(offset)
                file.write(chunk)
                if is_last:
                    file.truncate()
            if is_last:
                self.workspace.files.store(partial, expected=name)

    def _partial(self, name: str) -> Path:
        return self.workspace.files.incoming / name

    def _lock(self) -> FileLock:
        """Two stations may be sending the same file."""
        return FileLock(self.workspace.files.incoming / ".lock", poll_interval=0.005)
