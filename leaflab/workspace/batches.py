"""The sheets of a batch job and the outcome for each, so that the job can be resumed or undone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from leaflab.workspace.jobs import JobQueue
from leaflab.workspace.sheet_search import get_capture
from leaflab.workspace.store import Workspace

_MAX_FAILURES_LISTED = 100


@dataclass(frozen=True)
class BatchSheet:
    id: int
    job: int
    capture: str


@dataclass(frozen=True)
class Batch:
    workspace: Workspace
    job: int

    @property
    def is_listed(self) -> bool:
        return "changed" in JobQueue(self.workspace).get(self.job).result

    def list_sheets(self, captures: Sequence[str]) -> None:
        with self.workspace.transaction(durable=False) as database:
            rows = ((self.job, capture) for capture in captures)
            database.executemany("INSERT INTO job_sheets (job, capture) VALUES (?, ?)", rows)
            queue = JobQueue(self.workspace)
            queue.save(self.job, sheets=len(captures), measured=0, changed=0, failed=0, failures=[])
            queue.update(self.job, message="Measuring", done=0, total=len(captures))

    def waiting(self) -> list[BatchSheet]:
        query = "SELECT id, job, capture FROM job_sheets WHERE job = ? AND NOT finished ORDER BY id"
        return [BatchSheet(*row) for row in self.workspace.database.execute(query, (self.job,))]

    def finish(self, sheet: BatchSheet, before: str | None, after: str | None) -> None:
        """Call this in the transaction that adds `after`, so that a restart does not add it twice."""
        with self.workspace.transaction(durable=False):
            if result := self._close(sheet, before, after, None):
                counts = {
                    "measured": result["measured"] + 1,
                    "changed": result["changed"] + (before != after),
                }
                JobQueue(self.workspace).save(self.job, measurement=after, **counts)

    def fail(self, sheet: BatchSheet, error: str, fields: Sequence[str] = ()) -> None:
        name = get_capture(self.workspace, sheet.capture).name
        failure = {"capture": sheet.capture, "name": name, "error": error, "fields": fields}
        with self.workspace.transaction(durable=False):
            if result := self._close(sheet, None, None, error):
                failures = [*result["failures"], failure][:_MAX_FAILURES_LISTED]
                JobQueue(self.workspace).save(self.job, failed=result["failed"] + 1, failures=failures)

    def is_finished(self, sheet: BatchSheet) -> bool:
        query = "SELECT finished FROM job_sheets WHERE id = ?"
        return bool(self.workspace.database.execute(query, (sheet.id,)).fetchone()[0])

    def changed(self) -> list[str]:
        """The sheets on which the job replaced an earlier measurement."""
        query = "SELECT DISTINCT capture FROM job_sheets WHERE job = ? AND before != after ORDER BY id"
        return [row[0] for row in self.workspace.database.execute(query, (self.job,))]

    def change_of(self, capture: str) -> tuple[str, str]:
        """The sheet's measurement before the job, and after it."""
        rows = self.workspace.database.execute(
            "SELECT before, after FROM job_sheets INDEXED BY job_sheets_capture "
            "WHERE job = ? AND capture = ? AND before != after ORDER BY id",
            (self.job, capture),
        ).fetchall()
        return rows[0]["before"], rows[-1]["after"]

    def _close(self, sheet: BatchSheet, *outcome: str | None) -> dict | None:
        """Mark a sheet as finished and return the job's result. Return None if it was finished already."""
        if self.is_finished(sheet):
            return None
        database = self.workspace.database
        query = "UPDATE job_sheets SET finished = 1, before = ?, after = ?, error = ? WHERE id = ?"
        database.execute(query, (*outcome, sheet.id))
        database.execute("UPDATE jobs SET done = done + 1 WHERE id = ?", (self.job,))
        return JobQueue(self.workspace).get(self.job).result


def earlier_requests(workspace: Workspace, sheet: BatchSheet) -> list[dict[str, Any]]:
    """The requests of the other jobs that have listed this sheet, oldest first."""
    rows = workspace.database.execute(
        "SELECT request FROM jobs WHERE id IN (SELECT job FROM job_sheets WHERE capture = ? AND job != ?) "
        "ORDER BY id",
        (sheet.capture, sheet.job),
    )
    return [json.loads(row[0]) for row in rows]


def last_failure(workspace: Workspace, capture: str) -> str | None:
    """The error from the last attempt to measure a sheet, if that failed."""
    query = "SELECT error FROM job_sheets WHERE capture = ? AND finished ORDER BY id DESC LIMIT 1"
    row = workspace.database.execute(query, (capture,)).fetchone()
    return row and row[0]
