"""The errors of a workspace."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from imaging import InputError, LeaflabError


class NotFoundError(InputError):
    """Nothing in the workspace has that id."""


class ConflictError(InputError):
    """The request conflicts with a change made since the caller last looked."""


class DiskFullError(LeaflabError):
    def __str__(self) -> str:
        return "The disk is full. What was stored before is safe. Free some space and try again."


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    full = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
    return isinstance(error, DiskFullError) or getattr(error, "sqlite_errorname", "") in full


@contextmanager
def database_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's failures into messages that name the file."""
    try:
        yield
    except sqlite3.Error as error:
        if is_disk_full(error):
            raise DiskFullError from error
        raise InputError(f"{path} cannot be used: {error}.") from error
