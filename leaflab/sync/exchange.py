"""Copying the records that one side has and the other lacks.

No state is kept between runs: each run asks the other side what it lacks. That also handles an interrupted
run, a repeated run and a lab that was restored from a backup.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from imaging import InputError, Progress
from leaflab.workspace import Entry, Frozen, Record

PROTOCOL = 2
CHUNK_BYTES = 1 << 20
IDS_PER_PAGE = 1000


class Listing(Frozen):
    ids: list[str]
    next: int | None
    """The `after` of the following page."""


class Holding(Frozen):
    """How much of a file one side has."""

    size: int
    complete: bool


class Peer(Protocol):
    """One side of an exchange. Every method may be repeated safely."""

    def list_records(self, after: int, shared_only: bool) -> Listing:
        """A page of record ids. Each record comes after those that it depends on."""

    def missing_records(self, ids: Sequence[str]) -> list[str]: ...

    def record(self, record_id: str) -> Record[Entry]: ...

    def accept(self, record: Record[Entry]) -> None: ...

    def file_status(self, name: str) -> Holding: ...

    def read(self, name: str, offset: int) -> bytes:
        """`CHUNK_BYTES` of a file, or fewer at its end."""

    def write(self, name: str, offset: int, chunk: bytes) -> None:
        """Store what `read` gave. A short chunk completes the file."""


@dataclass(frozen=True)
class Exchanged:
    sent: int
    received: int


def transfer(source: Peer, target: Peer, *, shared_only: bool, progress: Progress) -> int:
    """Copy records, each after its files, and return how many."""
    wanted: list[str] = []
    after: int | None = 0
    while after is not None:
        listing = source.list_records(after, shared_only)
        wanted += target.missing_records(listing.ids)
        after = listing.next
    for done, record_id in enumerate(wanted, start=1):
        record = source.record(record_id)
        if record.id != record_id:
            raise InputError(f"The record {record_id[:12]} is damaged: its content does not match its id.")
        for name in record.entry.files:
            _copy_file(source, target, name)
        target.accept(record)
        progress(done, len(wanted))
    return len(wanted)


def _copy_file(source: Peer, target: Peer, name: str) -> None:
    status = target.file_status(name)
    offset, complete = status.size - status.size % CHUNK_BYTES, status.complete
    while not complete:
        chunk = source.read(name, offset)
        target.write(name, offset, chunk)
        offset, complete = offset + len(chunk), len(chunk) < CHUNK_BYTES
