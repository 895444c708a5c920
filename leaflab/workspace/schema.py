"""The database's tables, as the migrations that build them. Add a migration; never edit a released one."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from imaging import InputError, atomic_path

APPLICATION_ID = int.from_bytes(b"leaf")

Step = str | Callable[[sqlite3.Connection], None]


def _list_sessions(database: sqlite3.Connection) -> None:
    """Version 1 knew a session only by its jobs, and named its folder after their request."""
    query = "SELECT id, request FROM jobs WHERE kind = 'sessions.run' ORDER BY id"
    for job, text in database.execute(query).fetchall():
        request = json.loads(text)
        identity = {name: request[name] for name in ("name", "imager", "spectrometer", "resolution")}
        encoded = json.dumps(identity, separators=(",", ":"), ensure_ascii=False).encode()
        session = hashlib.sha256(encoded).hexdigest()[:16]
        database.execute("REPLACE INTO sessions VALUES (?, ?, ?, 0)", (session, text, job))
        database.execute("UPDATE jobs SET request = json_object('session', ?) WHERE id = ?", (session, job))
    database.execute("DELETE FROM sessions WHERE job IN (SELECT id FROM jobs WHERE state = 'done')")


MIGRATIONS: tuple[tuple[Step, ...], ...] = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        "CREATE TABLE station (id TEXT NOT NULL, library TEXT)",
        "INSERT INTO station (id) VALUES (lower(hex(randomblob(8))))",
        """CREATE TABLE records (
            position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, subject TEXT,
            rank INTEGER NOT NULL, created_at TEXT NOT NULL, text TEXT NOT NULL)""",
        "CREATE INDEX records_about ON records (kind, subject, rank, created_at, id)",
        """CREATE TRIGGER records_stay BEFORE DELETE ON records
            BEGIN SELECT raise(ABORT, 'records are only ever added'); END""",
        """CREATE TRIGGER records_hold BEFORE UPDATE ON records
            BEGIN SELECT raise(ABORT, 'records are only ever added'); END""",
        # The next four tables are the catalogue: the current state, derived from the records.
        """CREATE TABLE captures (
            position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, file TEXT NOT NULL, name TEXT NOT NULL,
            sample TEXT NOT NULL, notes TEXT NOT NULL, device TEXT, captured_at TEXT NOT NULL,
            measurement TEXT, leaves INTEGER, flagged INTEGER NOT NULL)""",
        "CREATE INDEX captures_file ON captures (file)",
        "CREATE VIRTUAL TABLE capture_words USING fts5 (words, tokenize = 'trigram case_sensitive 1')",
        """CREATE TABLE leaves (
            id INTEGER PRIMARY KEY, capture INTEGER NOT NULL, number INTEGER NOT NULL, species TEXT NOT NULL,
            sample TEXT NOT NULL, confirmed INTEGER NOT NULL, flagged INTEGER NOT NULL,
            area_mm2 REAL, length_mm REAL, width_mm REAL)""",
        "CREATE INDEX leaves_species ON leaves (species, id, confirmed, flagged)",
        "CREATE INDEX leaves_sample ON leaves (sample, id, confirmed, flagged)",
        "CREATE INDEX leaves_confirmed ON leaves (confirmed) WHERE confirmed = 1",
        "CREATE INDEX leaves_flagged ON leaves (flagged) WHERE flagged = 1",
        "CREATE INDEX leaves_area ON leaves (area_mm2, id, confirmed, flagged)",
        "CREATE INDEX leaves_length ON leaves (length_mm, id, confirmed, flagged)",
        "CREATE INDEX leaves_width ON leaves (width_mm, id, confirmed, flagged)",
        "CREATE INDEX leaves_capture ON leaves (capture)",
        """CREATE TABLE leaf_values (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL, spectrum BLOB, row TEXT NOT NULL)""",
        """CREATE TABLE jobs (
            id INTEGER PRIMARY KEY, kind TEXT NOT NULL, needs TEXT NOT NULL, request TEXT NOT NULL,
            state TEXT NOT NULL DEFAULT 'queued', created_at TEXT NOT NULL,
            attempts INTEGER NOT NULL DEFAULT 0, done INTEGER NOT NULL DEFAULT 0,
            total INTEGER NOT NULL DEFAULT 0, message TEXT NOT NULL DEFAULT '',
            result TEXT NOT NULL DEFAULT '{}', answer TEXT)""",
        "CREATE INDEX jobs_state ON jobs (state)",
    ),
    (
        """CREATE INDEX determinations_by_leaf ON records (json_extract(text, '$.entry.leaf'))
            WHERE kind = 'determination'""",
        """CREATE INDEX references_by_leaf ON records (json_extract(text, '$.entry.leaf'))
            WHERE kind = 'reference'""",
        # The catalogue is made anew, and filled from the records after the last migration.
        "DROP TABLE captures",
        "DROP TABLE leaves",
        "DROP TABLE leaf_values",
        """CREATE TABLE captures (
            position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, station TEXT NOT NULL, file TEXT NOT NULL,
            name TEXT NOT NULL, sample TEXT NOT NULL, notes TEXT NOT NULL, device TEXT,
            captured_at TEXT NOT NULL, measurement TEXT, calibration TEXT, library TEXT, taught TEXT,
            leaves INTEGER, removed_leaves INTEGER NOT NULL, painted INTEGER NOT NULL,
            flags TEXT NOT NULL, urgency INTEGER NOT NULL, checked INTEGER NOT NULL,
            withdrawn INTEGER NOT NULL)""",
        "CREATE INDEX captures_file ON captures (file)",
        "CREATE INDEX captures_sample ON captures (sample, withdrawn)",
        "CREATE INDEX captures_newest ON captures (withdrawn, position)",
        "CREATE INDEX captures_queue ON captures (withdrawn, urgency DESC, position, checked)",
        """CREATE TABLE leaves (
            id INTEGER PRIMARY KEY, capture INTEGER NOT NULL, number INTEGER NOT NULL, species TEXT NOT NULL,
            sample TEXT NOT NULL, confirmed INTEGER NOT NULL, flagged INTEGER NOT NULL,
            checked INTEGER NOT NULL, area_mm2 REAL, length_mm REAL, width_mm REAL)""",
        "CREATE INDEX leaves_species ON leaves (species, id, confirmed, flagged, checked)",
        "CREATE INDEX leaves_sample ON leaves (sample, id, confirmed, flagged, checked)",
        "CREATE INDEX leaves_confirmed ON leaves (confirmed) WHERE confirmed = 1",
        "CREATE INDEX leaves_flagged ON leaves (flagged) WHERE flagged = 1",
        "CREATE INDEX leaves_area ON leaves (area_mm2, id, confirmed, flagged, checked)",
        "CREATE INDEX leaves_length ON leaves (length_mm, id, confirmed, flagged, checked)",
        "CREATE INDEX leaves_width ON leaves (width_mm, id, confirmed, flagged, checked)",
        "CREATE INDEX leaves_capture ON leaves (capture)",
        """CREATE TABLE leaf_values (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL, spectrum BLOB, fourier BLOB, row TEXT NOT NULL)""",
        # Each species as a capture's records spell it, to find the captures that a name change affects.
        "CREATE TABLE recorded_names (id INTEGER PRIMARY KEY, capture INTEGER NOT NULL, name TEXT NOT NULL)",
        "CREATE INDEX recorded_names_name ON recorded_names (name)",
        # The rest is this station's own, and does not sync.
        """CREATE TABLE in_use (
            kind TEXT NOT NULL, device TEXT NOT NULL, record TEXT, PRIMARY KEY (kind, device))""",
        "INSERT INTO in_use SELECT 'library', '', library FROM station WHERE library NOT NULL",
        # Version 1 used a driver's newest calibration that was made, imported or verified at this station.
        """REPLACE INTO in_use
            SELECT 'calibration', json_extract(text, '$.entry.device'), made.id FROM records AS made, station
            WHERE kind = 'calibration' AND json_extract(text, '$.entry.device') != ''
            AND json_extract(text, '$.entry.settings') != '{}'
            AND (json_extract(text, '$.station') = station.id OR EXISTS (
                SELECT 1 FROM records WHERE kind = 'verification' AND subject = made.id
                AND json_extract(text, '$.station') = station.id AND json_extract(text, '$.entry.holds')))
            ORDER BY created_at, made.id""",
        "ALTER TABLE station DROP COLUMN library",
        "ALTER TABLE station ADD COLUMN watch_request TEXT NOT NULL DEFAULT '{}'",
        """CREATE TABLE watched (
            path BLOB PRIMARY KEY, size INTEGER NOT NULL, modified_ns INTEGER NOT NULL, pages TEXT NOT NULL,
            problem TEXT)""",
        "ALTER TABLE jobs ADD COLUMN fields TEXT NOT NULL DEFAULT '[]'",
        "UPDATE jobs SET kind = 'corrections.correct' WHERE kind = 'sheets.correct'",
        "UPDATE jobs SET kind = 'sessions.run' WHERE kind = 'calibrations.session'",
        "UPDATE jobs SET kind = 'exports.export' WHERE kind = 'results.export'",
        "CREATE INDEX jobs_kind ON jobs (kind, needs)",
        """CREATE TABLE job_sheets (
            id INTEGER PRIMARY KEY, job INTEGER NOT NULL, capture TEXT NOT NULL,
            finished INTEGER NOT NULL DEFAULT 0, before TEXT, after TEXT, error TEXT)""",
        "CREATE INDEX job_sheets_job ON job_sheets (job)",
        "CREATE INDEX job_sheets_capture ON job_sheets (capture)",
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY, request TEXT NOT NULL, job INTEGER NOT NULL, withdrawn INTEGER NOT NULL)""",
        _list_sessions,
    ),
)


def migrate(
    database: sqlite3.Connection,
    path: Path,
    migrations: Sequence[Sequence[Step]] = MIGRATIONS,
    after: Callable[[], None] = lambda: None,
) -> None:
    """Bring a database up to date in one transaction, keeping a copy of an older one beside it."""
    if _version(database, path, len(migrations)) == len(migrations):
        return
    database.execute("PRAGMA journal_mode = WAL")
    with database:
        database.execute("BEGIN IMMEDIATE")
        version = _version(database, path, len(migrations))  # another process may have got here first
        if 0 < version < len(migrations):
            with atomic_path(path.with_suffix(f".v{version}.sqlite")) as copy:
                copy_database(path, copy)
        for migration in migrations[version:]:
            for step in migration:
                if isinstance(step, str):
                    database.execute(step)
                else:
                    step(database)
        after()
        database.execute(f"PRAGMA user_version = {len(migrations)}")


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy, even while the service writes."""
    with closing(sqlite3.connect(source)) as database:
        database.execute("VACUUM INTO ?", (str(target),))


def _version(database: sqlite3.Connection, path: Path, newest: int) -> int:
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InputError(f"{path} is another program's database. Choose another workspace folder.")
    if version > newest:
        raise InputError(f"{path.parent} was written by a newer leaflab. Upgrade to open it.")
    return version
