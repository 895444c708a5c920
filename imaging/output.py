"""Writing files atomically, without replacing an input or a file that leaflab did not write."""

import errno
import hashlib
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Literal

from imaging.errors import InputError

Kind = Literal["result", "capture"]
"""A result can be computed again. A capture cannot, so a result never replaces one."""

LEDGER = ".leaflab-outputs"
_CHUNK_BYTES = 1 << 20


@contextmanager
def atomic_path(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds.

    `durable` also waits for the disk, so that the file survives a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        yield temporary
        if durable:
            sync_to_disk(temporary)
        temporary.replace(path)
        if durable:
            sync_to_disk(path.parent)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def output_path(
    path: Path,
    *,
    inputs: Iterable[Path] = (),
    root: Path | None = None,
    kind: Kind = "result",
    durable: bool = False,
) -> Iterator[Path]:
    """Like `atomic_path`, for a path that the user chose.

    A hidden file in `root` (by default the file's own folder), the ledger, lists the checksums of the files
    that leaflab wrote. An existing file is replaced only if it is listed there, unchanged, with the same
    `kind`.
    """
    root = root or path.parent
    check_output(path, inputs=inputs, root=root, kind=kind)
    with atomic_path(path, durable=durable or kind == "capture") as temporary:
        yield temporary
        with (root / LEDGER).open("ab") as ledger:
            ledger.write(_ledger_line(path, root, kind, temporary))


def check_output(
    path: Path, *, inputs: Iterable[Path] = (), root: Path | None = None, kind: Kind = "result"
) -> None:
    """Raise InputError if `output_path` would refuse this path. Call it before long work."""
    blocker = next((folder for folder in path.parents if folder.exists()), None)
    if blocker and not blocker.is_dir():
        raise InputError(f"{blocker} is a file, so results cannot go inside it. Choose another output path.")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give the name of a file to write.")
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is also an input. Choose another output path.")
    if path.stat().st_size and not is_own_output(path, root, kind):
        raise InputError(
            f"{path} exists, and leaflab did not write it as a {kind}, or it has been edited since. "
            "Move it away or choose another output path."
        )


def is_own_output(path: Path, root: Path | None = None, kind: Kind = "result") -> bool:
    """Whether leaflab wrote this file, and it is unchanged."""
    root = root or path.parent
    ledger = root / LEDGER
    if not (path.is_file() and ledger.is_file()):
        return False
    line = _ledger_line(path, root, kind, path)
    # Rereading the ledger for every file would make a large rerun quadratic.
    if line not in _ledger_lines(ledger.absolute()):
        _ledger_lines.cache_clear()
    return line in _ledger_lines(ledger.absolute())


def remove_output(path: Path, root: Path | None = None) -> None:
    """Delete an earlier run's result, so that it is not mistaken for a new one. Other files are kept."""
    if is_own_output(path, root):
        path.unlink()


def back_up(path: Path) -> Path | None:
    """Copy a file to the first free NAME.N.bak, and return that path. None if it is missing or empty."""
    if not path.exists() or not path.stat().st_size:
        return None
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    backup = next(name for name in names if not name.exists())
    with atomic_path(backup) as copy:
        shutil.copyfile(path, copy)
    with suppress(OSError):  # done last, since a read-only copy could not be synced
        shutil.copystat(path, backup)
    return backup


def sync_to_disk(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, would survive a power cut."""
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # on macOS, fsync leaves the data in the disk's cache
            import fcntl

            with suppress(OSError):  # network disks do not offer it
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network and FUSE disks cannot sync
            raise
    finally:
        os.close(descriptor)


def file_digest(path: Path) -> str:
    """Return the file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1)
def _ledger_lines(ledger: Path) -> frozenset[bytes]:
    return frozenset(ledger.read_bytes().splitlines(keepends=True))


def _ledger_line(path: Path, root: Path, kind: Kind, content: Path) -> bytes:
    from isal.isal_zlib import crc32  # many times as fast as zlib's

    checksum = 0
    with content.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = crc32(chunk, checksum)
    return os.fsencode(
        f"{kind} {checksum:08x} {content.stat().st_size} {path.relative_to(root).as_posix()}\n"
    )
