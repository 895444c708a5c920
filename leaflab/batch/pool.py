"""Worker processes on this machine, which can start before their task is known."""

import gc
import os
import pickle
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from leaflab.allocator import keep_freed_memory

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
# loky replaces a worker that has grown by this much since its first task, which here does nothing.
_GROWTH = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
_FILES_A_WORKER = 4
"""With fewer, some workers that started early might get nothing to do."""

_early_pools: list["ProcessPool"] = []


class ProcessPool:
    """loky, unlike multiprocessing, starts workers without running the caller's script again."""

    def __init__(self, size: int, module: str | None = None) -> None:
        from loky import ProcessPoolExecutor

        self.size = size
        # A file, because loky may replace a worker at any time, and the new one needs the task too.
        self._folder = TemporaryDirectory(prefix="leaflab-")
        self._task_file = Path(self._folder.name, "task")
        arguments = (module, self._folder.name, os.getpid())
        self._executor = ProcessPoolExecutor(
            size, initializer=_start_worker, initargs=arguments, env=_ONE_THREAD | _GROWTH
        )
        self._executor.submit(int)  # the first task starts the processes

    def assign(self, task: Callable[[Any], Any]) -> None:
        """Send each worker the function to call, with all that it holds, once."""
        self._task_file.write_bytes(pickle.dumps(task))

    def submit(self, item: object) -> Future:
        return self._executor.submit(_run_task, self._task_file, item)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._folder.cleanup()


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_workers_early(module: str, paths: Sequence[Path], jobs: int | None) -> None:
    """For a command: let the next batch's workers import `module` while this process does its own imports."""
    size = jobs or core_count()
    files = chain.from_iterable(path.rglob("*.*") if path.is_dir() else [path] for path in paths)
    if size > 1 and next(islice(files, _FILES_A_WORKER * size, None), None):
        _early_pools.append(ProcessPool(size, module))


def take_early_pool() -> ProcessPool | None:
    return _early_pools.pop() if _early_pools else None


def _start_worker(module: str | None, task_folder: str, coordinator: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the coordinator decides what Ctrl-C does

    def leave_with_coordinator() -> None:
        while os.getppid() == coordinator or sys.platform == "win32":
            time.sleep(0.5)
        shutil.rmtree(task_folder, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=leave_with_coordinator, daemon=True).start()
    keep_freed_memory()
    if module:
        import_module(module)


def _run_task(task_file: Path, item: object) -> Any:
    return _load_task(task_file)(item)


@cache
def _load_task(task_file: Path) -> Callable[[Any], Any]:
    task = pickle.loads(task_file.read_bytes())
    gc.freeze()  # loky collects garbage every second, and would search all the libraries each time
    return task
