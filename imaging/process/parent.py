"""The parent process: starting a child, waiting for its replies with a timeout, and stopping it."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, Any

from imaging.errors import LeaflabError

_POLL_S = 0.05
_KILL_WAIT_S = 3.0
_DIED = object()


class ChildStoppedError(Exception):
    """The child gave no reply and can take no more requests. Callers turn this into a message for users."""


class ChildDiedError(ChildStoppedError):
    """The child crashed or was killed."""


class ChildTimeoutError(ChildStoppedError):
    """The child did not reply in time, and has been killed."""


class ChildCancelledError(ChildStoppedError):
    """The caller stopped waiting. The child is still working, so close it."""


class ChildProcess:
    """Runs `python -m module`, which must call `serve_parent`. It takes one request at a time.

    `quiet` discards what the child prints. If `dies_with_parent` is False and the parent dies, the child
    finishes its request and shuts down cleanly.
    """

    def __init__(
        self,
        module: str,
        *,
        environment: Mapping[str, str] | None = None,
        quiet: bool = False,
        dies_with_parent: bool = True,
    ) -> None:
        self._requests: SimpleQueue[bytes | None] = SimpleQueue()
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._closing = Lock()
        child_end, parent_end = os.pipe()
        self._alive_pipe = os.fdopen(parent_end, "wb")
        is_posix = os.name == "posix"
        parent_link = [str(child_end if is_posix else os.getpid())] if dies_with_parent else []
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *parent_link],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **(environment or {})},
            pass_fds=[child_end] if is_posix else [],
            # Only the parent should get Ctrl-C. It then shuts the child down cleanly.
            process_group=0 if is_posix else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        os.close(child_end)
        Thread(target=self._relay, args=[self._process.stdin, self._process.stdout], daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, *request: Any, deadline_s: float | None = None, cancel: Event | None = None) -> Any:
        """Call the child's function with these arguments. Return its result or raise its `LeaflabError`."""
        self._requests.put(pickle.dumps((request, deadline_s), pickle.HIGHEST_PROTOCOL))
        reply = self._wait(inf if deadline_s is None else deadline_s, cancel)
        if reply is _DIED:
            self.close()
            raise ChildDiedError
        value, error = reply
        if isinstance(error, LeaflabError):
            raise error
        return value

    def close(self, grace_s: float = 0.0) -> None:
        """Give the child `grace_s` seconds to exit, then kill it.

        Safe to call from any thread at any time.
        """
        self._requests.put(None)
        with self._closing:
            try:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(grace_s)
            finally:
                self._kill()
                self._alive_pipe.close()

    def _wait(self, deadline_s: float, cancel: Event | None) -> Any:
        give_up = time.monotonic() + deadline_s
        while (left_s := give_up - time.monotonic()) > 0:
            if cancel and cancel.is_set():
                raise ChildCancelledError
            with suppress(Empty):
                return self._replies.get(timeout=min(left_s, _POLL_S))
            if self._alive_pipe.closed:
                return _DIED
        self.close()
        raise ChildTimeoutError

    def _relay(self, to_child: IO[bytes], from_child: IO[bytes]) -> None:
        """Use the pipes from a thread, since writing to a frozen process blocks just as reading does."""
        try:
            with suppress(OSError, EOFError, pickle.UnpicklingError), from_child, to_child:
                while request := self._requests.get():
                    to_child.write(request)
                    to_child.flush()
                    self._replies.put(pickle.load(from_child))
        finally:
            self._replies.put(_DIED)

    def _kill(self) -> None:
        if self.is_alive:
            if sys.platform == "win32":
                self._process.kill()
            else:
                with suppress(ProcessLookupError, PermissionError):  # it ended just now
                    os.killpg(self._process.pid, signal.SIGKILL)  # with any processes that it has started
        # A process that is stuck in a kernel driver may never die, so do not wait for ever.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_KILL_WAIT_S)
