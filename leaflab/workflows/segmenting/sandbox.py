"""An object that lives in a process of its own, so that a call into compiled code can be given up on."""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from imaging import LeaflabError
from leaflab.batch import Job


class Sandbox:
    """After a time-out or a crash, the next call starts a new process and builds the object again."""

    def __init__(self) -> None:
        self._process: subprocess.Popen | None = None
        self._recipe: tuple[Callable, tuple] = (object, ())

    def host(self, factory: Callable, *arguments: object) -> None:
        """Replace the object with `factory(*arguments)`."""
        self._recipe = factory, arguments
        self._request(factory, arguments, None)

    def call(self, method: str, *arguments: object, seconds: float | None = None) -> Any:
        if self._process is None:
            self._request(*self._recipe, None)
        return self._request(method, arguments, seconds)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(OSError):
                self._process.communicate()
            self._process = None

    def _request(self, action: Callable | str, arguments: tuple, seconds: float | None) -> Any:
        if self._process is None:
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            command = [sys.executable, "-P", "-m", __name__]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
        assert self._process.stdin and self._process.stdout
        start = time.monotonic()
        try:
            pickle.dump((action, arguments, seconds), self._process.stdin)
            self._process.stdin.flush()
            value, error = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            is_late = seconds is not None and time.monotonic() - start >= seconds
            self.close()
            raise LeaflabError(
                f"ran out of time ({seconds:g} s)"
                if is_late
                else "its process died, perhaps for lack of memory"
            ) from None
        if error is not None:
            raise LeaflabError(error)
        return value


def _serve() -> None:
    """Answer requests until the parent closes the pipe or dies."""
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)  # methods are timed on equal terms
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    silence = os.open(os.devnull, os.O_WRONLY)
    hosted = None

    def perform(action: Callable | str, arguments: tuple) -> object:
        nonlocal hosted
        if isinstance(action, str):
            return getattr(hosted, action)(*arguments)
        hosted = action(*arguments)
        return None

    with suppress(EOFError, BrokenPipeError):
        while True:
            action, arguments, seconds = pickle.load(sys.stdin.buffer)
            if seconds is not None:
                # This watchdog is a C thread, which ends the process whatever Python is doing.
                faulthandler.dump_traceback_later(seconds, exit=True, file=silence)
            reply = Job(perform, arguments).attempt(action)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
