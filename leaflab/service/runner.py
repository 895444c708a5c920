"""Starting each queued job when its devices and its lane are free."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from imaging import LeaflabError
from leaflab.service.batch import BATCH_KINDS, BatchRun
from leaflab.service.failures import WorkerLostError, explain, fields_of
from leaflab.service.lanes import FILES, LANES
from leaflab.service.workers import MAX_ATTEMPTS, Pool
from leaflab.workspace import DiskFullError, Job, JobQueue, Workspace

_log = logging.getLogger(__name__)
_POLL_S = 0.25
_CANCEL_GRACE_S = 3.0
_FULL_DISK_RETRY_S = 5.0
_MAX_CAPTURE_DELAY = timedelta(minutes=5)


@dataclass
class _Running:
    job: Job
    ended: bool = False
    error: LeaflabError | None = None
    kill_at: float | None = None


class Runner:
    """One thread makes all changes to a job's state, except submitting and cancelling."""

    def __init__(self, workspace: Workspace, pool: Pool, cores: int) -> None:
        self._workspace, self._pool, self._cores = workspace, pool, cores
        self._queue = JobQueue(workspace)
        self._running: list[_Running] = []
        self._changed = threading.Event()
        self._stopping = False
        self._paused_until = 0.0

    def wake(self) -> None:
        self._changed.set()

    def needs_in_use(self) -> set[str]:
        return {need for running in list(self._running) for need in running.job.needs}

    @contextmanager
    def running(self, on_change: Callable[[], object]) -> Iterator[None]:
        """`on_change` is called as soon as a job has ended, and otherwise a few times a second."""
        thread = threading.Thread(target=self._loop, args=[on_change], name="jobs")
        thread.start()
        try:
            yield
        finally:
            self._stopping = True
            self.wake()
            thread.join()
            # Unfinished jobs stay "running". The next start resumes them, as it does after a power cut.
            self._pool.close()

    def _loop(self, on_change: Callable[[], object]) -> None:
        recovered = has_warned = False
        while not self._stopping:
            self._changed.clear()
            try:
                if not recovered:
                    self._recover()
                    recovered = True
                self._check_running()
                if time.monotonic() >= self._paused_until:
                    self._start_ready()
                has_warned = False
            except sqlite3.Error as error:
                if not has_warned:
                    _log.warning("Jobs wait until the database can be written: %s", error)
                has_warned = True
            on_change()
            self._changed.wait(_POLL_S)

    def _recover(self) -> None:
        with self._workspace.transaction():
            for job in self._queue.active():
                age = datetime.now(UTC) - datetime.fromisoformat(job.created_at)
                if job.state == "cancelling" or job.kind == "devices.preview":
                    self._queue.update(job.id, state="cancelled")
                elif (
                    job.kind == "devices.capture" and "capture" not in job.result and age > _MAX_CAPTURE_DELAY
                ):
                    # Another sheet may be on the scanner by now, and would get this one's sample ID.
                    message = "The service stopped before this sheet was captured. Capture it again."
                    self._queue.update(job.id, state="failed", message=message)
                elif job.state == "running":
                    self._requeue(job)

    def _requeue(self, job: Job) -> None:
        result = self._queue.get(job.id).result
        result.pop("question", None)
        self._queue.update(job.id, state="queued", result=result, answer=None)

    def _check_running(self) -> None:
        for running in list(self._running):
            if running.ended:
                self._close(running)
                self._running.remove(running)
            elif self._queue.state(running.job.id) == "cancelling":
                running.kill_at = running.kill_at or time.monotonic() + _CANCEL_GRACE_S
                if time.monotonic() > running.kill_at:
                    self._pool.kill_job(running.job.id)

    def _close(self, running: _Running) -> None:
        with self._workspace.transaction(durable=False):
            job = self._queue.get(running.job.id)
            if running.error is None:
                self._queue.update(job.id, state="done")
            elif job.state == "cancelling":
                self._queue.update(job.id, state="cancelled", message="")
            elif isinstance(running.error, WorkerLostError) and job.attempts + 1 < MAX_ATTEMPTS:
                self._queue.update(job.id, attempts=job.attempts + 1)
                self._requeue(job)
            elif isinstance(running.error, DiskFullError) and job.kind in BATCH_KINDS:
                self._queue.update(job.id, message=str(running.error))
                self._requeue(job)
                self._paused_until = time.monotonic() + _FULL_DISK_RETRY_S
            else:
                self._queue.update(
                    job.id, state="failed", message=str(running.error), fields=fields_of(running.error)
                )

    def _start_ready(self) -> None:
        taken = self.needs_in_use()
        for job in self._queue.next_in_each_queue():
            is_ready = taken.isdisjoint(job.needs) or self._may_join_its_lane(job)
            if is_ready and self._queue.update(job.id, only_if=["queued"], state="running"):
                running = _Running(job)
                self._running.append(running)
                threading.Thread(target=self._run, args=(running,), daemon=True).start()
                self.wake()  # the next in its lane may start too
            taken.update(job.needs)  # a waiting job too, so that later jobs cannot overtake it

    def _may_join_its_lane(self, job: Job) -> bool:
        """New files are measured in parallel on the free cores. Jobs for the same sheet stay in order."""
        if job.needs != [FILES] or self._free_cores() <= 0:
            return False
        others = [running.job for running in self._running if running.job.needs == job.needs]
        return all(set(other.request["captures"]).isdisjoint(job.request["captures"]) for other in others)

    def _free_cores(self) -> int:
        """A job in a lane uses one core. A job on a device mostly waits, so it is not counted."""
        return self._cores - sum(
            need in LANES for running in list(self._running) for need in running.job.needs
        )

    def _run(self, running: _Running) -> None:
        job = running.job
        try:
            if job.kind in BATCH_KINDS:
                BatchRun(self._workspace, self._pool, job, self._cores, self._free_cores).run()
            else:
                with self._pool.borrow(job.kind, job.request.get("capture"), job.id) as worker:
                    worker.call("context.run_job", job)
        except Exception as error:
            running.error = explain(error)
        running.ended = True
        self.wake()
