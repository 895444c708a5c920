"""Chip sessions that are not finished. They belong to this station's devices, and do not sync."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leaflab.workspace.errors import NotFoundError
from leaflab.workspace.fields import Frozen
from leaflab.workspace.store import Workspace


class StoredSession(Frozen):
    id: str
    request: dict[str, Any]
    """The request that started it."""
    job: int
    """The job that last ran it."""
    withdrawn: bool


@dataclass(frozen=True)
class Sessions:
    workspace: Workspace

    def all(self) -> list[StoredSession]:
        """The one that ran last comes first."""
        rows = self.workspace.database.execute("SELECT * FROM sessions ORDER BY job DESC")
        return [StoredSession(**{**row, "request": json.loads(row["request"])}) for row in rows.fetchall()]

    def get(self, session_id: str) -> StoredSession:
        for session in self.all():
            if session.id == session_id:
                return session
        raise NotFoundError("There is no such session. It may have been finished.")

    def new(self, request: dict[str, Any]) -> StoredSession:
        return StoredSession(id=secrets.token_hex(8), request=request, job=0, withdrawn=False)

    def put(self, session: StoredSession, **changes: Any) -> None:
        session = session.model_copy(update=changes)
        with self.workspace.transaction() as database:
            row = (session.id, json.dumps(session.request), session.job, session.withdrawn)
            database.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?)", row)

    def finish(self, session_id: str) -> None:
        with self.workspace.transaction() as database:
            database.execute("DELETE FROM sessions WHERE id = ?", (session_id,))

    def folder(self, session_id: str) -> Path:
        return self.workspace.sessions / session_id
