"""Device locks and private folders in the temporary folder, which are cleaned up even after a kill.

The system releases a lock when its process dies. So any lock that can be acquired has been abandoned.
"""

import hashlib
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from acquisition.errors import DeviceBusyError

_PREFIX = "leaflab-device-"
_HANDOVER_S = 0.5  # the previous user may be in the middle of closing


@contextmanager
def device_lock(address: str) -> Iterator[None]:
    """Allow one user of a device at a time, across processes."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_claim(hashlib.sha256(address.encode()).hexdigest()[:16], _HANDOVER_S))
        except Timeout:
            raise DeviceBusyError(
                f"{address} is in use by another leaflab command or station. Close that one, or wait for it."
            ) from None
        yield


@contextmanager
def private_folder() -> Iterator[Path]:
    with _claim(secrets.token_hex(8), wait_s=-1) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned() -> None:
    for lock_file in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*.lock"):
        with suppress(OSError), _claim(lock_file.stem.removeprefix(_PREFIX), wait_s=0):
            pass  # releasing deletes it; a lock that is in use or is another user's cannot be claimed


@contextmanager
def _claim(name: str, wait_s: float) -> Iterator[Path]:
    """Hold a lock, and yield the path of the folder that it guards. Both are deleted at the end."""
    folder = Path(tempfile.gettempdir(), _PREFIX + name)
    lock_file = folder.with_suffix(".lock")
    with FileLock(lock_file, timeout=wait_s, mode=0o666, thread_local=False):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            # Only the holder may delete the file. A waiting filelock notices, and tries again.
            with suppress(OSError):
                lock_file.unlink()
