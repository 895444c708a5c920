"""What a batch has finished, kept in its output folder so that a rerun does only what changed."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from imaging import LeaflabError, check_output
from leaflab.batch.inputs import ImageInput
from leaflab.version import VERSION


class Journal:
    """The JSON value of each finished input. It is only a cache: deleting it loses nothing but time.

    An entry is valid until the `settings`, the version of leaflab, the input or a related file changes.
    `related` gives those files for an input: its outputs, and anything else that is read for it.
    """

    def __init__(
        self, folder: Path, job: str, settings: object, related: Callable[[ImageInput], Iterable[Path]]
    ) -> None:
        path = folder / f".leaflab-{job}.sqlite"
        check_output(folder / ".leaflab-probe")
        folder.mkdir(parents=True, exist_ok=True)
        self._settings = json.dumps([VERSION, settings], sort_keys=True, default=str)
        self._related = related
        self._database = sqlite3.connect(path, isolation_level=None, timeout=1, check_same_thread=False)
        try:
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS done (stem BLOB PRIMARY KEY, state BLOB, value TEXT);"
                "BEGIN EXCLUSIVE; COMMIT;"
            )
        except sqlite3.DatabaseError as error:
            self._database.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise LeaflabError(
                    f"Another run is writing to {folder}. Wait, or use another folder."
                ) from None
            raise LeaflabError(f"{path} cannot be used ({error}). Delete it and run again.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def is_done(self, item: ImageInput) -> bool:
        query = "SELECT 1 FROM done WHERE stem = ? AND state = ?"
        return self._database.execute(query, (_key(item), self._state(item))).fetchone() is not None

    def value(self, item: ImageInput) -> Any:
        (text,) = self._database.execute("SELECT value FROM done WHERE stem = ?", (_key(item),)).fetchone()
        return json.loads(text)

    def record(self, item: ImageInput, value: object) -> None:
        try:
            row = (_key(item), self._state(item), json.dumps(value))
            self._database.execute("INSERT OR REPLACE INTO done VALUES (?, ?, ?)", row)
        except sqlite3.OperationalError as error:
            raise LeaflabError(
                f"Results cannot be saved: {error}. Free some disk space and run again."
            ) from None

    def _state(self, item: ImageInput) -> bytes:
        stamps = [_stamp(path) for path in (item.path, *self._related(item))]
        return hashlib.sha256(ascii((self._settings, str(item.path), item.name, stamps)).encode()).digest()


def _key(item: ImageInput) -> bytes:
    return item.stem.encode(errors="surrogateescape")


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
