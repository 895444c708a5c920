"""Watching a folder in which a scanning program saves its pictures. The files there are only read.

It polls, because change notifications do not work on network shares and do not show when a file is complete.
"""

import logging
import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import imaging
from imaging import InputError, LeaflabError
from leaflab.service.failures import JobCancelledError
from leaflab.workspace import DiskFullError, Frozen, Stamp, WatchedFiles, Workspace, stamp_of

_log = logging.getLogger(__name__)
_POLL_S = 0.5
_QUIET_S = 2.0
_QUIET_IF_UNFILLED_S = 120.0
_UNFILLED_BYTES = 4096
_MAX_DUTY_CYCLE = 0.05
_UNFINISHED_SUFFIXES = {".tmp", ".temp", ".part", ".partial", ".crdownload"}


class WatchState(Frozen):
    folder: str
    """Its name, without the path."""
    reachable: bool
    waiting: int
    """Files that are still being written, or have not been imported yet."""
    passed_over: int
    """Files that are not pictures."""
    problems: list[str]
    """Why pictures could not be read. Each is tried again if it changes."""


def check_watched_folder(folder: Path, workspace: Path) -> None:
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. Name the one where the scans are saved.", options=["watch"]
        )
    if folder.resolve().is_relative_to(workspace.resolve()):
        raise InputError("The watched folder cannot be inside the workspace.", options=["watch"])


class FolderWatch:
    """A file is imported when it has stopped changing, no program is writing it, and it decodes."""

    def __init__(self, workspace: Workspace, folder: Path, import_picture: Callable[..., Any]) -> None:
        self._workspace, self._folder, self._import_picture = workspace, folder.resolve(), import_picture
        self._files = WatchedFiles(workspace)
        self._waiting: dict[Path, tuple[Stamp, float]] = {}
        self._not_pictures: dict[Path, Stamp] = {}
        self._stop = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._loop, name="watch")
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            thread.join()

    def state(self) -> WatchState:
        problems = self._files.problems()
        return WatchState(
            folder=self._folder.name,
            reachable=self._folder.is_dir(),
            waiting=len(self._waiting),
            passed_over=len(self._not_pictures),
            problems=[
                text for path, text in problems.items() if path.is_relative_to(self._folder) and path.exists()
            ],
        )

    def _loop(self) -> None:
        known, pause_s = self._files.stamps(), 0.0
        while not self._stop.wait(pause_s):
            started = time.monotonic()
            quiet = self._settled_files(known)
            pause_s = max(_POLL_S, (time.monotonic() - started) / _MAX_DUTY_CYCLE)
            for path, stamp in quiet:
                # A file that cannot be reached or stored now is tried again.
                with suppress(OSError, sqlite3.Error, DiskFullError, JobCancelledError):
                    if not self._stop.is_set() and self._import(path, stamp):
                        known[path] = stamp
                        del self._waiting[path]

    def _settled_files(self, known: dict[Path, Stamp]) -> list[tuple[Path, Stamp]]:
        """The new and changed files that have stayed the same for long enough, oldest first."""
        now, waiting, present = time.monotonic(), {}, dict(self._list_files())
        self._not_pictures = {
            path: stamp for path, stamp in self._not_pictures.items() if present.get(path) == stamp
        }
        for path, stamp in present.items():
            if stamp[0] and known.get(path) != stamp:
                last = self._waiting.get(path)
                waiting[path] = last if last and last[0] == stamp else (stamp, now)
        self._waiting = waiting
        quiet = [(path, stamp) for path, (stamp, since) in waiting.items() if now - since >= _QUIET_S]
        return sorted(quiet, key=lambda file: (file[1][1], file[0]))

    def _list_files(self) -> Iterator[tuple[Path, Stamp]]:
        for folder, subfolders, names in os.walk(self._folder):
            subfolders[:] = [
                name
                for name in subfolders
                if not name.startswith(".") and Path(folder, name) != self._workspace.folder
            ]
            for path in (Path(folder, name) for name in names if not name.startswith((".", "~"))):
                with suppress(OSError):  # it has just been renamed
                    if path.suffix.lower() not in _UNFINISHED_SUFFIXES and path.is_file():
                        yield path, stamp_of(path)

    def _import(self, path: Path, stamp: Stamp) -> bool:
        """Return False if the file must be tried again later."""
        if _is_open_for_writing(path):
            return False
        if _ends_in_zeros(path) and time.monotonic() - self._waiting[path][1] < _QUIET_IF_UNFILLED_S:
            return False
        if not imaging.looks_like_image(path):
            self._not_pictures[path] = stamp
            return True
        try:
            self._import_picture("intake.import_watched", path, stamp)
        except (DiskFullError, JobCancelledError):
            raise
        except LeaflabError as error:
            if stamp_of(path) != stamp:
                return False
            problem = str(error.naming(path.name))
            _log.warning("%s", problem)
            self._files.note(path, stamp, [], problem.encode(errors="replace").decode())
        return stamp_of(path) == stamp


def _ends_in_zeros(path: Path) -> bool:
    """Some programs make a file at its full size and then fill it in. It decodes, with a black end.

    This raises OSError while another program has the file locked.
    """
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _UNFILLED_BYTES))
        return not any(file.read())


def _is_open_for_writing(path: Path) -> bool:
    """Only Windows and Linux can tell. A file may be unfinished even though its size no longer changes."""
    if sys.platform == "win32":
        import _winapi

        share_reading_only, sharing_violation = 1, 32
        try:
            handle = _winapi.CreateFile(
                str(path), _winapi.GENERIC_READ, share_reading_only, 0, _winapi.OPEN_EXISTING, 0, 0
            )
        except OSError as error:
            return error.winerror == sharing_violation
        _winapi.CloseHandle(handle)
    elif sys.platform == "linux":
        import fcntl

        try:
            with path.open("rb") as file:
                # Opening the file for writing during the lease signals this process, and the default signal
                # would kill it.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
