"""Running a job on many sheets, with one worker for each free core."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from imaging import InputError, LeaflabError
from leaflab.service.failures import JobCancelledError, WorkerLostError, fields_of
from leaflab.service.workers import MAX_ATTEMPTS, Pool
from leaflab.workspace import Batch, BatchSheet, DiskFullError, Job, JobQueue, Workspace

BATCH_KINDS = {
    "sheets.measure": ("bulk.sheets_to_measure", "sheets.measure"),
    "sheets.undo": ("bulk.sheets_to_undo", "sheets.undo"),
}
"""For each kind of job, the task that lists its sheets and the task that processes one sheet."""

_WAIT_FOR_CORE_S = 0.25


@dataclass
class BatchRun:
    """One run of a batch job. A sheet that fails is listed, and the others are still processed."""

    workspace: Workspace
    pool: Pool
    job: Job
    cores: int = 1
    free_cores: Callable[[], int] = lambda: 0
    """How many cores are free now. The job always has one more."""
    _waiting: deque[BatchSheet] = field(default_factory=deque, init=False)
    _lost: list[BatchSheet] = field(default_factory=list, init=False)
    """Sheets whose worker died. Lack of memory is the likely cause, so the batch then uses one worker."""
    _stop: threading.Event = field(default_factory=threading.Event, init=False)

    def run(self) -> None:
        batch = Batch(self.workspace, self.job.id)
        if not batch.is_listed:
            choose = BATCH_KINDS[self.job.kind][0]
            batch.list_sheets(
                self.job.request.get("captures") or self.pool.call(choose, self.job, job=self.job.id)
            )
        self._waiting.extend(batch.waiting())
        if (slots := min(self.cores, len(self._waiting))) > 1:
            with ThreadPoolExecutor(slots) as threads:
                for finished in [threads.submit(self._work, batch, slot) for slot in range(slots)]:
                    finished.result()
        else:
            self._work(batch, 0)
        for sheet in self._lost:
            if not any(self._try(batch, sheet) for _ in range(MAX_ATTEMPTS - 1)):
                batch.fail(sheet, str(WorkerLostError()))
        result = JobQueue(self.workspace).get(self.job.id).result
        if result["failed"] and not result["measured"]:
            raise InputError(result["failures"][0]["error"], options=result["failures"][0]["fields"])

    def _work(self, batch: Batch, slot: int) -> None:
        try:
            while not self._stop.is_set():
                if slot and (self._lost or slot > self.free_cores()):
                    self._stop.wait(_WAIT_FOR_CORE_S)
                    continue
                try:
                    sheet = self._waiting.popleft()
                except IndexError:
                    return
                if not self._try(batch, sheet):
                    self._lost.append(sheet)
        finally:
            self._stop.set()

    def _try(self, batch: Batch, sheet: BatchSheet) -> bool:
        """Process one sheet. Return False if the worker died."""
        if JobQueue(self.workspace).state(self.job.id) == "cancelling":
            raise JobCancelledError
        task, request = BATCH_KINDS[self.job.kind][1], self.job.request | {"captures": None}
        try:
            self.pool.call(task, sheet, request, sheet=sheet.capture, job=self.job.id)
        except WorkerLostError:
            return False
        except (DiskFullError, JobCancelledError):
            raise
        except LeaflabError as error:
            batch.fail(sheet, str(error), fields_of(error))
        return True
