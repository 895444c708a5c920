"""Where tasks run: in this process, in worker processes, or on a Dask cluster."""

import logging
import pickle
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, Protocol

from imaging import LeaflabError, MissingExtraError
from leaflab.batch.pool import ProcessPool, take_early_pool
from leaflab.option_names import with_options

_CONNECT_SECONDS = 15
_SECONDS_BETWEEN_COUNTS = 5.0

CLUSTER_GONE = "The connection to the cluster was lost. Run the command again to continue."

_log = logging.getLogger("leaflab")


@dataclass(frozen=True)
class Job:
    """A function, and the settings that all its inputs share. It is sent to each worker once."""

    task: Callable[[Any, Any], Any]
    shared: Any

    def attempt(self, item: object) -> tuple[Any, str | None]:
        """The value, or why there is none."""
        try:
            return self.task(item, self.shared), None
        except LeaflabError as error:
            return None, with_options(str(error), error.options)
        except OSError as error:
            return None, str(error)
        except MemoryError:
            return None, "There is not enough memory for this file. Use fewer jobs."
        except Exception as error:  # A bug that one image reveals must not stop the batch.
            return None, f"leaflab failed on this file ({type(error).__name__}: {error}). Please report this."


class Workers(Protocol):
    crash: tuple[type[BaseException], ...]
    """What a future raises when its worker died."""

    def capacity(self) -> int:
        """How many tasks to keep in flight."""

    def submit(self, item: object) -> Future: ...

    def wait(self, future: Future) -> None:
        """Called before each result is taken. A cluster uses it to warn when it has no workers."""

    def close(self) -> None: ...


class ThisProcess:
    crash: tuple[type[BaseException], ...] = ()

    def __init__(self, job: Job) -> None:
        self._job = job

    def capacity(self) -> int:
        return 1

    def submit(self, item: object) -> Future:
        future: Future = Future()
        future.set_result(self._job.attempt(item))
        return future

    def wait(self, future: Future) -> None:
        pass

    def close(self) -> None:
        pass


class LocalProcesses:
    def __init__(self, job: Job, count: int) -> None:
        from loky import BrokenProcessPool

        self.crash: tuple[type[BaseException], ...] = (BrokenProcessPool,)
        self._job = job
        self._pool = take_early_pool() or ProcessPool(count)
        self._pool.assign(job.attempt)

    def capacity(self) -> int:
        return 8 * self._pool.size

    def submit(self, item: object) -> Future:
        try:
            return self._pool.submit(item)
        except self.crash:
            self._pool.close()
            self._pool = ProcessPool(self._pool.size)
            self._pool.assign(self._job.attempt)
            return self._pool.submit(item)

    def wait(self, future: Future) -> None:
        pass

    def close(self) -> None:
        self._pool.close()


class Cluster:
    def __init__(self, job: Job, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise MissingExtraError("A cluster", "cluster") from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LeaflabError(
                f"No Dask scheduler answers at {address} ({error}). Check the address."
            ) from None
        self.crash: tuple[type[BaseException], ...] = (KilledWorker,)
        # As a task's result, the job can be made again if every worker that holds it dies.
        self._job = self._client.submit(pickle.loads, pickle.dumps(job), pure=False)
        self._executor = self._client.get_executor(pure=False)
        self._address, self._threads, self._counted_at, self._has_warned = address, 0, 0.0, False

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            self._count_threads()
        return 8 * max(1, self._threads)

    def submit(self, item: object) -> Future:
        return self._executor.submit(_attempt_on_cluster, self._job, item)

    def wait(self, future: Future) -> None:
        while not future.done() and not wait([future], _SECONDS_BETWEEN_COUNTS).done:
            self._count_threads()

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()

    def _count_threads(self) -> None:
        if self._client.status != "running":
            raise LeaflabError(CLUSTER_GONE)
        try:
            self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        except OSError:
            raise LeaflabError(CLUSTER_GONE) from None
        if not self._threads and not self._has_warned:
            _log.warning(
                "The cluster at %s has no worker. Waiting for one: start it with `dask worker %s`. "
                "If you stop now, the next run continues from here.",
                self._address,
                self._address,
            )
        elif self._threads and self._has_warned:
            _log.warning("The cluster has a worker again.")
        self._has_warned = not self._threads


def _attempt_on_cluster(job: Job, item: object) -> tuple[Any, str | None]:
    import cv2

    cv2.setNumThreads(1)  # Dask already runs a task on every core
    return job.attempt(item)
