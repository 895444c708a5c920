"""Files named by the SHA-256 of their content, so that each is stored once and damage can be detected."""

import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from imaging import InputError, file_digest, sync_to_disk
from leaflab.workspace.fields import FILE_NAME_PATTERN

_NAME = re.compile(FILE_NAME_PATTERN)
_SUFFIX = re.compile(r"\.[a-z0-9]{1,6}\Z")


@dataclass(frozen=True)
class FileStore:
    folder: Path
    incoming: Path
    """The folder for drafts. It is on the same disk, so that storing a file is only a rename."""

    def path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise InputError("That is not the name of a stored file.")
        return self.folder / name[:2] / name

    def __contains__(self, name: str) -> bool:
        return self.path(name).is_file()

    def __iter__(self) -> Iterator[str]:
        return (path.name for path in self.folder.glob("??/*") if _NAME.fullmatch(path.name))

    @contextmanager
    def draft(self, like: str = "") -> Iterator[Path]:
        """A temporary path with the extension of `like`. The file is deleted unless `store` takes it."""
        suffix = _SUFFIX.search(like.lower())
        self.incoming.mkdir(exist_ok=True)
        path = self.incoming / f"draft-{secrets.token_hex(8)}{suffix[0] if suffix else ''}"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    @contextmanager
    def draft_folder(self) -> Iterator[Path]:
        self.incoming.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix="draft-", dir=self.incoming, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    @contextmanager
    def storing(self, draft: Path) -> Iterator[Callable[[], str]]:
        """Yield a function that stores the draft. Hashing and flushing run while the caller reads it."""
        with ThreadPoolExecutor(1) as background:
            prepared = background.submit(self._prepare, draft)
            yield lambda: self._move_in(draft, *prepared.result())

    def store(self, draft: Path, expected: str | None = None) -> str:
        """Move a file into the store, flush it to the disk and return its name."""
        name, is_stored = self._prepare(draft)
        if expected not in (None, name):
            draft.unlink()
            raise InputError(f"The file {expected} is damaged: its content does not match its name.")
        return self._move_in(draft, name, is_stored)

    def _prepare(self, draft: Path) -> tuple[str, bool]:
        """Flush a draft to the disk. Return its name in the store, and whether an intact copy is there."""
        name = file_digest(draft) + draft.suffix
        sync_to_disk(draft)
        return name, self._has_intact(name)

    def _has_intact(self, name: str) -> bool:
        return name in self and self.is_intact(name)

    def _move_in(self, draft: Path, name: str, is_stored: bool) -> str:
        target = self.path(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if is_stored or self._has_intact(name):  # another process may have stored it just now
            draft.unlink()  # Windows cannot replace a file that someone is reading
        else:
            draft.replace(target)
        sync_to_disk(target.parent)
        sync_to_disk(self.folder)
        return name

    def store_copy(self, original: Path, suffix: str) -> str:
        with self.draft(suffix) as draft:
            return self.store(shutil.copyfile(original, draft))

    def is_intact(self, name: str) -> bool:
        return name.startswith(file_digest(self.path(name)))
