"""A running job's access to its queue entry: progress, results, questions and cancellation."""

import os
import secrets
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from inspect import signature
from typing import Any

from imaging import atomic_path
from leaflab.service.failures import JobCancelledError
from leaflab.service.workers import NETWORK_VARIABLE
from leaflab.workspace import Job, JobQueue, Workspace

_REPORT_EVERY_S = 0.2
_ANSWER_POLL_S = 0.05


class JobContext:
    def __init__(self, workspace: Workspace, job: Job) -> None:
        self.workspace = workspace
        self.queue = JobQueue(workspace)
        self.id = job.id
        self.needs = job.needs
        self.folder = self.queue.folder(job.id)
        self.result = job.result
        self.network = os.environ.get(NETWORK_VARIABLE) == "yes"
        self._reported_at = 0.0

    def check_cancelled(self) -> None:
        if self.queue.state(self.id) == "cancelling":
            raise JobCancelledError

    def progress(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._reported_at >= _REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            self.queue.update(self.id, done=done, total=total)
            self.check_cancelled()

    def set_message(self, message: str) -> None:
        self.queue.update(self.id, message=message, done=0, total=0)

    def save(self, **values: Any) -> None:
        """Add to the result. Call it in the same transaction as a new record, or a restart may add two."""
        self.result = self.result | values
        self.queue.update(self.id, result=self.result)

    def ask(self, text: str, answers: Mapping[str, str]) -> dict[str, Any]:
        """Wait for the operator to choose one of the labelled answers, and return the whole reply."""
        question = {"number": secrets.randbits(31), "text": text, "answers": answers}
        self.queue.update(self.id, result=self.result | {"question": question})
        while (answer := self.queue.take_answer(self.id)) is None:
            self.check_cancelled()
            time.sleep(_ANSWER_POLL_S)
        return answer

    def write(self, name: str, content: bytes) -> str:
        """Write a file that the job's caller can download, and return its name."""
        with atomic_path(self.folder / name, durable=False) as partial:
            partial.write_bytes(content)
        return name

    def is_blocking_another(self) -> bool:
        """Whether another job is waiting for this job's device or lane."""
        return any(set(self.needs) & set(job.needs) for job in self.queue.next_in_each_queue())


def find_task(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), function)


def run_job(workspace: Workspace, job: Job) -> None:
    """Call the function of this package that the job's kind names. Its second parameter is the request."""
    function = find_task(job.kind)
    request_type = signature(function).parameters["request"].annotation
    function(JobContext(workspace, job), request_type.model_validate(job.request))
