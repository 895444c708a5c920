"""A record is an entry with its station, time and software. Its id is the SHA-256 of its text."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Generic, Self, TypeVar

from pydantic import Field, ValidationError

from imaging import InputError
from leaflab.version import VERSION
from leaflab.workspace.entries.base import Entry
from leaflab.workspace.entries.measurements import Measurement
from leaflab.workspace.entries.resources import (
    Amendment,
    CalibrationEntry,
    LibraryEntry,
    NameChange,
    Reference,
    SampleTableEntry,
    TaughtEntry,
    Verification,
)
from leaflab.workspace.entries.sheets import Annotation, Capture, Check, Determination
from leaflab.workspace.fields import Frozen, Label

FORMAT = 2
SOFTWARE = f"leaflab {VERSION}"
MAX_RECORD_BYTES = 32 << 20

AnyEntry = (
    Capture
    | Annotation
    | Check
    | Determination
    | Measurement
    | CalibrationEntry
    | Verification
    | LibraryEntry
    | Reference
    | TaughtEntry
    | SampleTableEntry
    | NameChange
    | Amendment
)
SHARED_KINDS = (
    "calibration", "verification", "library", "reference", "taught", "sample_table", "name_change",
    "amendment",
)  # fmt: skip
"""The kinds of record that a lab sends to its stations."""

EntryT = TypeVar("EntryT", bound=Entry, covariant=True)


class _Versioned(Frozen):
    format: int


class _Envelope(_Versioned):
    station: Label
    created_at: Label
    software: Label
    entry: Annotated[AnyEntry, Field(discriminator="kind")]


@dataclass(frozen=True)
class Record(Generic[EntryT]):
    id: str
    text: str
    station: str
    created_at: str
    software: str
    entry: EntryT

    @classmethod
    def create(cls, entry: AnyEntry, station: str) -> Self:
        envelope = _Envelope(format=FORMAT, station=station, created_at=now(), software=SOFTWARE, entry=entry)
        return cls.parse(envelope.model_dump_json())

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > MAX_RECORD_BYTES:
            raise InputError(
                f"A sheet's results may take at most {MAX_RECORD_BYTES >> 20} MB. Use fewer leaves."
            )
        try:
            if _Versioned.model_validate_json(text).format > FORMAT:
                raise InputError("A record comes from a newer leaflab. Upgrade this one.")
            envelope = _Envelope.model_validate_json(text)
        except ValidationError as error:
            raise InputError(f"A record is damaged: {error.errors()[0]['msg']}.") from None
        entry: EntryT = envelope.entry  # type: ignore[assignment]
        return cls(record_id(text), text, envelope.station, envelope.created_at, envelope.software, entry)


def record_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
