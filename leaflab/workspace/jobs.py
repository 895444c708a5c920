"""The job queue. It is in the database, so it survives a restart."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row
from typing import Any, Literal

from leaflab.workspace.errors import ConflictError, NotFoundError
from leaflab.workspace.fields import Frozen, Label
from leaflab.workspace.paging import Page, Paging
from leaflab.workspace.records import now
from leaflab.workspace.store import Workspace

State = Literal["queued", "running", "cancelling", "done", "failed", "cancelled"]

_ACTIVE_STATES = ("queued", "running", "cancelling")
_ACTIVE = f"state IN {_ACTIVE_STATES}"
_JSON_COLUMNS = ("needs", "request", "result", "fields")


class Job(Frozen):
    id: int
    kind: str
    needs: list[str]
    """The devices and lanes that the job holds while it runs. Each serves one job at a time."""
    request: dict[str, Any]
    state: State
    created_at: str
    attempts: int
    """How many times its worker has died."""
    done: int
    total: int
    message: str
    fields: list[str]
    """If it failed, the fields of its request that caused the failure."""
    result: dict[str, Any]
    """Its results so far. After a restart, the job continues from them."""

    @property
    def is_active(self) -> bool:
        return self.state in _ACTIVE_STATES


class JobQuery(Paging):
    active: bool = False
    kind: Label | None = None
    need: Label | None = None
    """Only the jobs that need just this device or lane."""


@dataclass(frozen=True)
class JobQueue:
    workspace: Workspace

    def submit(self, kind: str, needs: Sequence[str], request: dict[str, Any]) -> Job:
        with self.workspace.transaction() as database:
            added = database.execute(
                "INSERT INTO jobs (kind, needs, request, created_at) VALUES (?, ?, ?, ?) RETURNING *",
                (kind, json.dumps(needs), json.dumps(request), now()),
            )
            return _job(added.fetchall()[0])

    def submit_once(self, kind: str, needs: Sequence[str], request: dict[str, Any]) -> Job:
        """Return an identical job that is waiting or running, if there is one, as after a double click."""
        with self.workspace.transaction() as database:
            same = database.execute(
                "SELECT * FROM jobs INDEXED BY jobs_state "
                "WHERE state IN ('queued', 'running') AND kind = ? AND request = ?",
                (kind, json.dumps(request)),
            ).fetchone()
            return _job(same) if same else self.submit(kind, needs, request)

    def get(self, job_id: int) -> Job:
        if row := self.workspace.database.execute("SELECT * FROM jobs WHERE id = ?", (job_id,)).fetchone():
            return _job(row)
        raise NotFoundError(f"The workspace has no job {job_id}.")

    def state(self, job_id: int) -> State:
        return self.workspace.database.execute("SELECT state FROM jobs WHERE id = ?", (job_id,)).fetchone()[0]

    def folder(self, job_id: int) -> Path:
        """Where a job leaves files, such as an export."""
        return self.workspace.cache / "jobs" / str(job_id)

    def page(self, query: JobQuery) -> Page[Job]:
        """Newest first."""
        terms = {_ACTIVE: query.active, "kind = :kind": query.kind, "needs = :needs": query.need}
        source = f"FROM jobs WHERE {' AND '.join(term for term, applies in terms.items() if applies) or 1}"
        values = query.model_dump() | {"needs": json.dumps([query.need])}
        with self.workspace.transaction(write=False) as database:
            total = database.execute(f"SELECT count(*) {source}", values).fetchone()[0]
            rows = database.execute(f"SELECT * {source} ORDER BY id DESC LIMIT :limit OFFSET :offset", values)
            return Page[Job](items=[_job(row) for row in rows], total=total)

    def active(self) -> list[Job]:
        """Oldest first."""
        return [
            _job(row)
            for row in self.workspace.database.execute(f"SELECT * FROM jobs WHERE {_ACTIVE} ORDER BY id")
        ]

    def next_in_each_queue(self) -> list[Job]:
        """The oldest waiting job for each set of needs, oldest first."""
        rows = self.workspace.database.execute(
            "SELECT *, min(id) FROM jobs WHERE state = 'queued' GROUP BY needs ORDER BY id"
        )
        return [_job(row) for row in rows.fetchall()]

    def update(self, job_id: int, *, only_if: Sequence[State] = (), **values: Any) -> bool:
        """Set columns, if the job is in one of the states `only_if`. Return whether they were set."""
        columns = ", ".join(f"{name} = :{name}" for name in values)
        stored = {
            name: json.dumps(value) if name in _JSON_COLUMNS else value for name, value in values.items()
        }
        condition = "AND state IN (SELECT value FROM json_each(:states))" if only_if else ""
        query = f"UPDATE jobs SET {columns} WHERE id = :id {condition}"
        # No flush is needed: if a power cut undoes this, the job is simply resumed from its earlier state.
        with self.workspace.transaction(durable=False) as database:
            return (
                database.execute(query, stored | {"id": job_id, "states": json.dumps(only_if)}).rowcount > 0
            )

    def save(self, job_id: int, **values: Any) -> dict[str, Any]:
        """Add to a job's result, and return the whole."""
        with self.workspace.transaction(durable=False):
            result = self.get(job_id).result | values
            self.update(job_id, result=result)
        return result

    def cancel(self, job_id: int) -> Job:
        with self.workspace.transaction():
            self.update(job_id, only_if=["queued"], state="cancelled")
            self.update(job_id, only_if=["running"], state="cancelling")
            return self.get(job_id)

    def answer(self, job_id: int, question: int, answer: str, **details: Any) -> None:
        """Reply to a job's question. The question's number keeps a double click from answering the next."""
        with self.workspace.transaction():
            job = self.get(job_id)
            asked = job.result.get("question")
            if job.state != "running" or not asked or asked["number"] != question:
                raise ConflictError("The job is not waiting for that answer.")
            if answer not in asked["answers"]:
                raise ConflictError(f"The answer must be one of: {', '.join(asked['answers'])}.")
            reply = json.dumps({"answer": answer, **details})
            self.update(job_id, answer=reply, result=job.result | {"question": None})

    def take_answer(self, job_id: int) -> dict[str, Any] | None:
        answer = self.workspace.database.execute(
            "SELECT answer FROM jobs WHERE id = ?", (job_id,)
        ).fetchone()[0]
        if answer is not None:
            self.update(job_id, answer=None)
        return answer and json.loads(answer)


def _job(row: Row) -> Job:
    return Job(**{**row, **{name: json.loads(row[name]) for name in _JSON_COLUMNS}})
