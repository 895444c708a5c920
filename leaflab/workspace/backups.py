"""Backing a workspace up, which may run while the service does, and restoring it."""

import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path, PurePosixPath

from imaging import InputError, Progress, check_output, ignore_progress, output_path
from leaflab.workspace.errors import DiskFullError, database_errors
from leaflab.workspace.integrity import Inspection, check
from leaflab.workspace.schema import copy_database
from leaflab.workspace.store import DATABASE, Workspace

_MAX_PROBLEMS_NAMED = 3


def backup(workspace: Workspace, archive: Path, progress: Progress = ignore_progress) -> None:
    """Write the database, files and unfinished sessions to one ZIP file. The token is not included."""
    if archive.resolve().is_relative_to(workspace.folder):
        raise InputError("A backup inside the workspace would be lost with it. Choose a path outside.")
    check_output(archive)
    if archive.exists() and archive.stat().st_size and not _is_safe_to_replace(archive, workspace):
        raise InputError(f"{archive} has data that this workspace lacks. Choose another name for the backup.")
    with (
        output_path(archive, durable=True) as partial,
        zipfile.ZipFile(partial, "w", strict_timestamps=False) as bundle,
        tempfile.TemporaryDirectory(dir=partial.parent) as scratch,
    ):
        # Copy the database first. A file is stored before any record that refers to it, so none is missed.
        with database_errors(workspace.folder / DATABASE):
            copy_database(workspace.folder / DATABASE, Path(scratch, DATABASE))
        bundle.write(Path(scratch, DATABASE), DATABASE)
        paths = [workspace.files.path(name) for name in workspace.files]
        paths += [path for path in workspace.sessions.rglob("[!.]*") if path.is_file()]
        for done, path in enumerate(paths, start=1):
            bundle.write(path, path.relative_to(workspace.folder))
            progress(done, len(paths))


def restore(archive: Path, folder: Path, progress: Progress = ignore_progress) -> Inspection:
    """Unpack a backup into a new folder, which appears only if it passes the integrity check."""
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Restore into a new folder.", options=["workspace"])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".restoring-") as scratch:
        unpacked = Path(scratch, "workspace")
        unpacked.mkdir(mode=0o700)
        _unpack(archive, unpacked, progress)
        workspace = Workspace(unpacked, create=False)
        inspection = check(workspace)
        workspace.database.execute("PRAGMA journal_mode = WAL")
        workspace.database.close()
        if inspection.problems:
            raise InputError(f"{archive} is damaged. {' '.join(inspection.problems[:_MAX_PROBLEMS_NAMED])}")
        if folder.exists():
            folder.rmdir()
        unpacked.rename(folder)
    return inspection


def _is_safe_to_replace(archive: Path, workspace: Workspace) -> bool:
    """True if the workspace has every record in this backup. If not, it may be the last copy of them."""
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        try:
            with (
                zipfile.ZipFile(archive) as bundle,
                closing(sqlite3.connect(bundle.extract(DATABASE, scratch))) as database,
            ):
                stored = {row[0] for row in database.execute("SELECT id FROM records")}
        except (zipfile.BadZipFile, KeyError, sqlite3.Error):
            return False
    return stored <= {row[0] for row in workspace.database.execute("SELECT id FROM records")}


def _unpack(archive: Path, folder: Path, progress: Progress) -> None:
    refusal = f"{archive} is not a leaflab backup, or is damaged."
    try:
        with zipfile.ZipFile(archive) as bundle:
            members = bundle.infolist()
            tops = {PurePosixPath(member.filename).parts[:1] for member in members}
            size = sum(member.file_size for member in members)
            # Backups are not compressed, so their contents cannot be larger than the archive.
            if (DATABASE,) not in tops or tops - {(DATABASE,), ("files",), ("sessions",)}:
                raise InputError(refusal)
            if size > archive.stat().st_size:
                raise InputError(refusal)
            if size > shutil.disk_usage(folder).free:
                raise DiskFullError
            for done, member in enumerate(members, start=1):
                bundle.extract(member, folder)
                progress(done, len(members))
    except (zipfile.BadZipFile, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise InputError(refusal) from error
