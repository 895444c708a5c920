"""Where tasks run: in this process, in worker processes, or on a Dask cluster."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol

from imaging import LeaflabError, MissingExtraError
from leaflab.option_names import with_options

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Job:
    """A task with what all its inputs share. It travels to each worker once."""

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
            return None, "There is not enough memory for it. Use fewer jobs."
        except Exception as error:  # One image that trips a fault must not cost the rest of the batch.
            return None, f"leaflab failed on it ({type(error).__name__}: {error}). Please report this."


class Workers(Protocol):
    crash: tuple[type[BaseException], ...]
    """What a future raises when its worker died."""

    def capacity(self) -> int:
        """How many tasks to keep in flight."""

    def submit(self, item: object) -> Future: ...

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

    def close(self) -> None:
        pass


class LocalProcesses:
    """loky, unlike multiprocessing, starts workers without running the caller's script again."""

    def __init__(self, job: Job, count: int) -> None:
        from loky import BrokenProcessPool

        self.crash: tuple[type[BaseException], ...] = (BrokenProcessPool,)
        self._job, self._count = job, count
        self._pool = self._start()

    def capacity(self) -> int:
        return 8 * self._count

    def submit(self, item: object) -> Future:
        try:
            return self._pool.submit(_attempt_in_worker, item)
        except self.crash:
            self._pool = self._start()
            return self._pool.submit(_attempt_in_worker, item)

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _start(self) -> Any:
        from loky import ProcessPoolExecutor

        arguments = (self._job, os.getpid())
        return ProcessPoolExecutor(
            self._count, initializer=_start_worker, initargs=arguments, env=_ONE_THREAD
        )


class Cluster:
    def __init__(self, job: Job, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise MissingExtraError("--cluster", "cluster") from None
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
        self._threads, self._counted_at = 0, 0.0

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at > 5:
            self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return 8 * max(1, self._threads)

    def submit(self, item: object) -> Future:
        return self._executor.submit(_attempt_on_cluster, self._job, item)

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


_worker_job: Job


def _start_worker(job: Job, coordinator: int) -> None:
    global _worker_job
    _worker_job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the coordinator decides what Ctrl-C does

    def leave_with_coordinator() -> None:
        while os.getppid() == coordinator or sys.platform == "win32":
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_with_coordinator, daemon=True).start()


def _attempt_in_worker(item: object) -> tuple[Any, str | None]:
    return _worker_job.attempt(item)


def _attempt_on_cluster(job: Job, item: object) -> tuple[Any, str | None]:
    import cv2

    cv2.setNumThreads(1)  # Dask already runs a task on every core
    return job.attempt(item)
