"""The processes that do the service's heavy work, so that none of it competes with requests for the GIL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from imaging import ChildDiedError, ChildProcess
from leaflab.service.failures import JobCancelledError, WorkerLostError
from leaflab.workspace import Workspace

MAX_ATTEMPTS = 3
"""A job or sheet fails once this many workers have died on it."""
TASKS = "leaflab.service.tasks"
NETWORK_VARIABLE = "LEAFLAB_WORKER_NETWORK"
"""Tells a worker whether SANE may search the network for scanners."""
_STOPPING = "The station is stopping."


class Worker:
    """Runs one function at a time."""

    def __init__(self, workspace: Workspace, network: bool) -> None:
        self._folder = workspace.folder
        self.process = ChildProcess(TASKS, environment={NETWORK_VARIABLE: "yes" if network else "no"})
        self.sheet: str | None = None
        """The capture whose picture it has in memory."""
        self.tasks: set[str] = set()
        """The tasks that it has run, and whose modules it has therefore imported."""

    def call(self, function: str, *arguments: Any) -> Any:
        """Run "module.function" of `leaflab.service.tasks` on the workspace and the arguments.

        The function is given by name, so that the service's own process need not import the numerical
        libraries.
        """
        try:
            return self.process.ask(self._folder, function, arguments)
        except ChildDiedError:
            raise WorkerLostError from None


class Pool:
    """Starts workers as they are needed, and keeps a few. Killing one is safe at any moment."""

    def __init__(self, workspace: Workspace, max_idle: int, *, network: bool = False) -> None:
        self._workspace, self._max_idle, self._network = workspace, max_idle, network
        self._idle: list[Worker] = []
        self._busy: dict[Worker, int | None] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    @contextmanager
    def borrow(self, task: str, sheet: str | None = None, job: int | None = None) -> Iterator[Worker]:
        """The idle worker that will be quickest at this task, or a new one if none is idle."""

        def cost(worker: Worker) -> tuple[bool, ...]:
            """Prefer a decoded sheet, then imported modules, then a worker that holds no other sheet."""
            return (not sheet or worker.sheet != sheet, task not in worker.tasks, worker.sheet is not None)

        with self._lock:
            if self._is_closed:
                raise JobCancelledError(_STOPPING)
            for dead in [worker for worker in self._idle if not worker.process.is_alive]:
                self._idle.remove(dead)
                dead.process.close()
            worker = min(self._idle, key=cost) if self._idle else Worker(self._workspace, self._network)
            self._idle = [other for other in self._idle if other is not worker]
            self._busy[worker] = job
            worker.sheet = sheet or worker.sheet
            worker.tasks.add(task)
        try:
            yield worker
        except WorkerLostError:
            if self._is_closed:
                raise JobCancelledError(_STOPPING) from None
            raise
        finally:
            with self._lock:
                del self._busy[worker]
                self._idle.append(worker)
                spare = self._idle.pop(0) if len(self._idle) > self._max_idle else None
            if spare:
                spare.process.close()

    def call(self, function: str, *arguments: Any, sheet: str | None = None, job: int | None = None) -> Any:
        with self.borrow(function, sheet, job) as worker:
            return worker.call(function, *arguments)

    def kill_job(self, job: int) -> None:
        with self._lock:
            workers = [worker for worker, its_job in self._busy.items() if its_job == job]
        for worker in workers:
            worker.process.close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            workers = [*self._idle, *self._busy]
        for worker in workers:
            worker.process.close()
