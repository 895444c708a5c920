"""The library file: an SQLite database, in which each change is one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from imaging import InputError, LeaflabError
from leafid.recognition.description import DESCRIPTION_VERSION, Features
from leafid.recognition.examples import Example
from leafid.recognition.packing import PackedSpecimen, unpack, unpack_specimen
from leafid.recognition.specimen import Specimen

FORMAT_VERSION = 2

_APPLICATION_ID = int.from_bytes(b"LfLb")
_BUSY_SECONDS = 120
# Pictures have a table of their own, so that reading every leaf's features does not page through them.
_DESCRIPTIONS = """CREATE TABLE descriptions (
    leaf INTEGER PRIMARY KEY REFERENCES leaves ON DELETE CASCADE, features BLOB NOT NULL)"""
_SCHEMA = (
    "CREATE TABLE library (features TEXT NOT NULL, description_version INTEGER NOT NULL)",
    "CREATE TABLE species (name TEXT PRIMARY KEY, common_name TEXT NOT NULL, notes TEXT NOT NULL)",
    # `removal` is NULL while a leaf is in use. Leaves that were removed together share a number.
    """CREATE TABLE leaves (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        species TEXT NOT NULL REFERENCES species ON UPDATE CASCADE ON DELETE CASCADE,
        individual TEXT NOT NULL, source TEXT NOT NULL, digest TEXT NOT NULL UNIQUE, removal INTEGER)""",
    "CREATE INDEX leaves_by_species ON leaves (species)",
    """CREATE TABLE pictures (
        leaf INTEGER PRIMARY KEY REFERENCES leaves ON DELETE CASCADE,
        kind TEXT NOT NULL, picture BLOB NOT NULL, coverage BLOB, scene BLOB)""",
    _DESCRIPTIONS,
    "CREATE TABLE models (method TEXT PRIMARY KEY, model BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
# The statements that lead from each earlier format to the next.
_MIGRATIONS = {
    1: (
        "ALTER TABLE leaves ADD COLUMN removal INTEGER",
        "DROP TABLE descriptions",
        _DESCRIPTIONS,
        "UPDATE library SET description_version = 0",  # so that the features are computed again
    ),
}


@contextmanager
def transaction(
    path: Path, *, write: bool = False, create: Features | None = None
) -> Iterator[sqlite3.Connection]:
    """Open a library to read or to change it. A change first upgrades it to the current format.

    `create` makes it if it does not exist.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the library's file first, such as flora.lib.")
    is_new = not path.exists()
    if is_new and not create:
        raise InputError(f"There is no library at {path}. Check the name, or add leaves to make one.")
    if is_new:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("PRAGMA foreign_keys = ON")
            is_empty = not path.stat().st_size
            if create and is_empty:
                database.execute("PRAGMA auto_vacuum = FULL")  # the file shrinks when leaves or models go
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if create and is_empty and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    database.execute(statement)
                database.execute("INSERT INTO library VALUES (?, ?)", (create, DESCRIPTION_VERSION))
            _check_format(database, path)
            if write:
                _migrate(database)
            yield database
            database.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        raise _explained(error, path) from error
    except UnicodeDecodeError as error:  # SQLite's own message may quote damaged bytes
        raise _damaged(path) from error
    finally:
        with suppress(OSError):
            if is_new and not path.stat().st_size:
                path.unlink()


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Report stored values that cannot be decoded as a damaged library."""
    try:
        yield
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise _damaged(path) from error


def read_settings(database: sqlite3.Connection) -> tuple[Features, bool]:
    """The library's features, and whether it is stored as this version of leaflab would store it."""
    features, version = database.execute("SELECT features, description_version FROM library").fetchone()
    return Features(features), (version, _format(database)) == (DESCRIPTION_VERSION, FORMAT_VERSION)


def read_examples(database: sqlite3.Connection) -> list[Example]:
    rows = database.execute(
        "SELECT id, species, individual, features FROM leaves "
        "JOIN descriptions ON leaf = id WHERE removal IS NULL ORDER BY id"
    )
    return [
        Example(leaf, species, individual, unpack(features)) for leaf, species, individual, features in rows
    ]


def read_specimen(database: sqlite3.Connection, leaf: int) -> Specimen:
    row = database.execute("SELECT kind, picture, coverage, scene FROM pictures WHERE leaf = ?", (leaf,))
    return unpack_specimen(PackedSpecimen(*row.fetchone()))


def _format(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _migrate(database: sqlite3.Connection) -> None:
    for version in range(_format(database), FORMAT_VERSION):
        for statement in _MIGRATIONS[version]:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {version + 1}")


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID or _format(database) < 1:
        raise _damaged(path)
    if _format(database) > FORMAT_VERSION:
        raise InputError(f"{path} was made by a newer leaflab. Upgrade leaflab to open it.")
    # Views and triggers could run harmful queries from a file that somebody else made.
    if database.execute("SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')").fetchone():
        raise _damaged(path)


def _explained(error: sqlite3.DatabaseError, path: Path) -> LeaflabError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return LeaflabError(f"Another program is changing {path}. Try again when it has finished.")
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR")):
        return LeaflabError(f"{path} is unchanged: {error}. Check its permissions and the free disk space.")
    return _damaged(path)


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is not a leaflab library, or is damaged. Check the name, or restore a copy.")
