"""The child's side: answering requests, which are pickles on the pipes to its parent."""

import faulthandler
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import Any, NoReturn

from imaging.errors import LeaflabError

_PARENT_MARGIN_S = 5.0


def serve_parent(
    answer: Callable[..., Any], close: Callable[[], None] | None = None, close_s: float = 20.0
) -> NoReturn:
    """Call `answer` with each request of a `ChildProcess`. At the end call `close`, for at most `close_s`."""
    if sys.argv[1:]:
        _die_with_parent(int(sys.argv[1]))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Libraries and their own children may read and print, which must not touch the requests and replies.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    while True:
        try:
            request, deadline_s = pickle.load(requests)
        except EOFError:
            break
        if deadline_s is not None:  # ends an orphan that has hung, whatever Python is doing
            faulthandler.dump_traceback_later(deadline_s + _PARENT_MARGIN_S, exit=True)
        reply = _attempt(answer, request)
        faulthandler.cancel_dump_traceback_later()
        with suppress(OSError):  # the parent has gone, as the next read will show
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
        del request, reply  # they may be large, and the next request may be long in coming
    if close:
        faulthandler.dump_traceback_later(close_s, exit=True)
        close()
    os._exit(0)  # libraries' own exit handlers can hang, or reset a device again


def _attempt(answer: Callable[..., Any], request: tuple[Any, ...]) -> tuple[Any, LeaflabError | None]:
    try:
        return answer(*request), None
    except LeaflabError as error:
        return None, error


def _die_with_parent(lifeline: int) -> None:
    """`lifeline` is a pipe that closes when the parent ends, or on Windows the parent's process id."""
    if sys.platform == "linux":
        import fcntl

        # The kernel does the killing. A thread could not, while a library hangs with the interpreter's lock.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    Thread(target=_end_after_parent, args=[lifeline], daemon=True).start()


def _end_after_parent(lifeline: int) -> None:
    if sys.platform == "win32":
        import _winapi

        with suppress(OSError):  # it has gone already
            parent = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, lifeline)
            _winapi.WaitForSingleObject(parent, _winapi.INFINITE)
        os._exit(1)
    else:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)
