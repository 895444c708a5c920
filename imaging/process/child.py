"""The child process: it reads pickled requests from its parent and writes pickled replies."""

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
    """Call `answer` for each request from a `ChildProcess`.

    At the end, allow `close` to run for `close_s`.
    """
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
        if deadline_s is not None:  # exits even if the parent is gone and a C library hangs
            faulthandler.dump_traceback_later(deadline_s + _PARENT_MARGIN_S, exit=True)
        reply = _reply_to(answer, request)
        faulthandler.cancel_dump_traceback_later()
        with suppress(OSError):  # the parent has gone, as the next read will show
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
        del request, reply  # free them while waiting, since they may be large
    if close:
        faulthandler.dump_traceback_later(close_s, exit=True)
        close()
    os._exit(0)  # libraries' own exit handlers can hang, or reset a device again


def _reply_to(answer: Callable[..., Any], request: tuple[Any, ...]) -> tuple[Any, LeaflabError | None]:
    try:
        return answer(*request), None
    except LeaflabError as error:
        return None, error


def _die_with_parent(parent_link: int) -> None:
    """`parent_link` is a pipe that closes when the parent ends, or on Windows the parent's process id."""
    if sys.platform == "linux":
        import fcntl

        # Let the kernel send SIGKILL. A thread cannot run while a hung library holds the GIL.
        fcntl.fcntl(parent_link, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(parent_link, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent_link, fcntl.F_SETFL, os.O_ASYNC)
    Thread(target=_end_after_parent, args=[parent_link], daemon=True).start()


def _end_after_parent(parent_link: int) -> None:
    if sys.platform == "win32":
        import _winapi

        with suppress(OSError):  # it has gone already
            parent = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent_link)
            _winapi.WaitForSingleObject(parent, _winapi.INFINITE)
        os._exit(1)
    else:
        os.read(parent_link, 1)
        os.killpg(0, signal.SIGKILL)
