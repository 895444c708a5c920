"""Opening a workspace, and adding records to it."""

import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from imaging import InputError
from leaflab.workspace import catalogue
from leaflab.workspace.entries.base import Entry, kind_of
from leaflab.workspace.entries.resources import NameChange
from leaflab.workspace.errors import database_errors
from leaflab.workspace.files import FileStore
from leaflab.workspace.log import RecordLog
from leaflab.workspace.records import AnyEntry, Record
from leaflab.workspace.schema import migrate

DATABASE = "workspace.sqlite"
_CACHE_LIFE_S = 30 * 24 * 3600


class Workspace(RecordLog):
    """One folder that any number of threads and processes may use at once."""

    def __init__(self, folder: Path, *, create: bool = True) -> None:
        self.folder = folder.resolve()
        self.files = FileStore(self.folder / "files", self.folder / "incoming")
        self.cache = self.folder / "cache"
        self.inputs = FileStore(self.cache / "inputs", self.files.incoming)
        """Uploads that are only inputs of jobs. No record refers to them."""
        self.sessions = self.folder / "sessions"
        path = self.folder / DATABASE
        super().__init__(path)
        if not path.exists():
            self._make_folder(create)
        with database_errors(path):
            migrate(self.database, path, after=lambda: catalogue.rebuild(self))
            self.station: str = self.database.execute("SELECT id FROM station").fetchone()[0]

    def _make_folder(self, create: bool) -> None:
        if not create:
            raise InputError(
                f"{self.folder} is not a workspace. Give the folder of one.", options=["workspace"]
            )
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        if any(not path.name.startswith((".", "lost+found", DATABASE)) for path in self.folder.iterdir()):
            raise InputError(
                f"{self.folder} holds other files. Give a new or empty folder for the workspace."
            )

    def tidy(self) -> None:
        """Delete drafts left by a crash, and old cached files. Call this only as the service starts."""
        self.files.incoming.mkdir(exist_ok=True)
        for draft in self.files.incoming.glob("draft-*"):
            if draft.is_dir():
                shutil.rmtree(draft)
            else:
                draft.unlink()
        for pattern in ("jobs/*/*", "inputs/*/*", "pictures/*"):
            for path in self.cache.glob(pattern):
                if path.is_file() and time.time() - path.stat().st_mtime > _CACHE_LIFE_S:
                    path.unlink()

    @property
    def name_changes(self) -> int:
        """The value of `name_changes` for a new record."""
        return self.next_revision(NameChange)

    def add(self, entry: AnyEntry) -> str:
        """Record something that happened at this station, and return the record's id."""
        record: Record[Entry] = Record.create(entry, self.station)
        self.accept([record])
        return record.id

    def accept(self, records: Iterable[Record[Entry]]) -> None:
        """Store those records that are new. Their files and parents must be here already."""
        with self.transaction():
            catalogue.update(self, [record for record in records if self._insert(record)])

    def _insert(self, record: Record[Entry]) -> bool:
        entry = record.entry
        if missing := self.missing_dependency(entry):
            raise InputError(f"The record {record.id[:12]} needs {missing}, which is not here.")
        row = (record.id, kind_of(type(entry)), entry.subject, entry.rank, record.created_at, record.text)
        query = "INSERT OR IGNORE INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        return self.database.execute(query, row).rowcount > 0

    def missing_dependency(self, entry: Entry) -> str | None:
        """The first file or record that this entry refers to and the workspace lacks."""
        for name in entry.files:
            if name not in self.files:
                return f"the file {name}"
        for kind, parent in entry.parents:
            query = "SELECT 1 FROM records WHERE id = ? AND kind = ?"
            if parent and not self.database.execute(query, (parent, kind)).fetchone():
                return f"the {kind} {parent[:12]}"
        return None
