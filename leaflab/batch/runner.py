"""The loop that feeds workers and hands back their results in order."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from imaging import InputError, LeaflabError, Progress
from leaflab.batch.journal import Journal
from leaflab.batch.pool import core_count
from leaflab.batch.workers import CLUSTER_GONE, Cluster, Job, LocalProcesses, ThisProcess, Workers

Item = TypeVar("Item")

_CRASHED = "The worker process died on this file, perhaps for lack of memory. Try the file alone."


@dataclass(frozen=True)
class Outcome(Generic[Item]):
    input: Item
    value: Any = None
    error: str | None = None
    reused: bool = False
    """Whether the value comes from an earlier run."""


def run_batch(
    task: Callable[[Item, Any], Any],
    inputs: Sequence[Item],
    shared: object = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    journal: Journal | None = None,
) -> Iterator[Outcome[Item]]:
    """Yield the outcome of `task(input, shared)` for each input, in order, holding only a few at a time.

    The task is a module-level function. With a journal, inputs are images and values are JSON.
    """
    if jobs is not None and (jobs < 1 or cluster):
        raise InputError("Give either a number of jobs, from 1, or a cluster.", options=["jobs", "cluster"])
    items: Sequence[Any] = inputs
    done = [bool(journal and journal.is_done(item)) for item in items]
    remaining = [item for item, is_done in zip(items, done, strict=True) if not is_done]
    with closing(_start_workers(Job(task, shared), len(remaining), jobs, cluster)) as workers:
        attempts = _attempts(workers, remaining)
        for count, (item, is_done) in enumerate(zip(items, done, strict=True), start=1):
            value, error = (journal.value(item), None) if journal and is_done else next(attempts)
            if journal and not is_done and error is None:
                journal.record(item, value)
            if progress:
                progress(count, len(items))
            yield Outcome(item, value, error, reused=is_done)


def _start_workers(job: Job, tasks: int, jobs: int | None, cluster: str | None) -> Workers:
    if cluster and tasks:
        return Cluster(job, cluster)
    count = min(jobs or core_count(), tasks)
    return LocalProcesses(job, count) if count > 1 else ThisProcess(job)


def _attempts(workers: Workers, items: Sequence[object]) -> Iterator[tuple[Any, str | None]]:
    waiting = iter(items)
    in_flight: deque[tuple[object, Future]] = deque()
    for _ in items:
        while len(in_flight) < workers.capacity() and (item := next(waiting, None)) is not None:
            in_flight.append((item, workers.submit(item)))
        item, future = in_flight.popleft()
        try:
            yield _result(workers, future)
        except workers.crash:
            # When a worker dies, other tasks fail too. Only a task that also fails alone is reported.
            wait([future for _, future in in_flight])
            try:
                yield _result(workers, workers.submit(item))
            except workers.crash:
                yield None, _CRASHED


def _result(workers: Workers, future: Future) -> tuple[Any, str | None]:
    workers.wait(future)
    try:
        return future.result()
    except CancelledError:
        raise LeaflabError(CLUSTER_GONE) from None
