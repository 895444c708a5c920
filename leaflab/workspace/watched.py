"""The files already seen in a watched folder, so that each is imported once."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leaflab.workspace.store import Workspace

Stamp = tuple[int, int]
"""A file's size and the time of its last change."""


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class WatchedFiles:
    workspace: Workspace

    def stamps(self) -> dict[Path, Stamp]:
        """The size and time of each file when it was last imported or refused."""
        rows = self.workspace.database.execute("SELECT path, size, modified_ns FROM watched")
        return {Path(os.fsdecode(path)): (size, modified) for path, size, modified in rows}

    def problems(self) -> dict[Path, str]:
        rows = self.workspace.database.execute("SELECT path, problem FROM watched WHERE problem NOT NULL")
        return {Path(os.fsdecode(path)): problem for path, problem in rows}

    def pages(self, path: Path) -> list[str]:
        """A digest of the pixels of each page that has been taken from this path."""
        query = "SELECT pages FROM watched WHERE path = ?"
        row = self.workspace.database.execute(query, (os.fsencode(path),)).fetchone()
        return json.loads(row[0]) if row else []

    def note(self, path: Path, stamp: Stamp, new_pages: list[str], problem: str | None = None) -> None:
        with self.workspace.transaction() as database:
            pages = json.dumps([*self.pages(path), *new_pages])
            database.execute(
                "REPLACE INTO watched VALUES (?, ?, ?, ?, ?)", (os.fsencode(path), *stamp, pages, problem)
            )

    @property
    def request(self) -> dict[str, Any]:
        """The options that watched files are measured with."""
        return json.loads(self.workspace.database.execute("SELECT watch_request FROM station").fetchone()[0])

    def set_request(self, request: dict[str, Any]) -> None:
        with self.workspace.transaction() as database:
            database.execute("UPDATE station SET watch_request = ?", (json.dumps(request),))
