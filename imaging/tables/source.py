"""Reading the bytes and text of a table or instrument file, with size limits."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from imaging.errors import InputError

MAX_BYTES = 100_000_000
"""For a file, and for the unpacked contents of a workbook or other archive."""
MAX_ROWS = 500_000
MAX_CELLS = 10_000_000
MAX_LINE_LENGTH = 1_000_000


@dataclass(frozen=True)
class Source:
    path: Path
    content: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                source = cls(path, file.read(MAX_BYTES + 1))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        if len(source.content) > MAX_BYTES:
            raise source.error(f"it is over the limit of {MAX_BYTES // 10**6} MB for a table. Split it.")
        if not source.content.strip():
            raise source.error("it is empty.")
        return source

    @cached_property
    def text(self) -> str:
        """Decoded as UTF-8, or as the UTF-16 that Excel calls "Unicode text"."""
        # Instruments write comments in any encoding. `Table.text` refuses a damaged cell that matters.
        return self.content.decode(json.detect_encoding(self.content), errors="replace")

    @cached_property
    def lines(self) -> list[str]:
        self.check_size(rows=max(self.content.count(b"\n"), self.content.count(b"\r")))
        lines = re.split(r"\r\n|\r|\n", self.text)
        if max(map(len, lines)) > MAX_LINE_LENGTH:
            raise self.error(
                f"it has a line over the limit of {MAX_LINE_LENGTH:,} characters. Is it a table?"
            )
        return lines

    @property
    def is_zip(self) -> bool:
        return self.content.startswith(b"PK\x03\x04")

    def archive(self) -> zipfile.ZipFile:
        with self.parsing("zip archive"):
            archive = zipfile.ZipFile(io.BytesIO(self.content))
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise self.error(f"it unpacks to more than the limit of {MAX_BYTES // 10**6} MB. Split it.")
        return archive

    def check_size(self, *, rows: int = 0, cells: int = 0) -> None:
        if rows > MAX_ROWS or cells > MAX_CELLS:
            raise self.error(f"it is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it.")

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Report whatever a third-party parser raises as a damaged file."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise self.error(f"it is not a readable {kind} ({error}). Export it again.") from error

    def error(self, cause: str, line: int | None = None) -> InputError:
        return file_error(self.path, cause, line)


def file_error(path: Path, cause: str, line: int | None = None, options: Sequence[str] = ()) -> InputError:
    return InputError(cause, options=options).about(f"{path}, line {line}" if line else path)
