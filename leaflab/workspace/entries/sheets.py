"""Records of a sheet, and of what people say about it."""

from typing import Literal

from pydantic import Field

from leaflab.workspace.entries.base import AboutCapture, Entry, NamesSpecies
from leaflab.workspace.fields import (
    Count,
    FileName,
    Label,
    LeafKey,
    Name,
    Notes,
    RecordId,
    Value,
)


class Capture(Entry):
    kind: Literal["capture"] = "capture"
    file: FileName
    page: Count | None = None
    """From 1, in a file with several."""
    name: Label
    sample: Label = ""
    notes: Notes = ""
    device: str | None = None
    settings: dict[str, Value] = Field(default_factory=dict)
    captured_at: str | None = None
    latitude: float | None = None
    longitude: float | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file,)


class Annotation(AboutCapture):
    """A change to a sheet's name, sample ID, notes or removal. A field that is None stays as it was."""

    kind: Literal["annotation"] = "annotation"
    name: Name | None = None
    sample: Label | None = None
    notes: Notes | None = None
    withdrawn: bool | None = None


class Check(AboutCapture):
    """A user has checked this measurement. A `measurement` of None removes the mark."""

    kind: Literal["check"] = "check"
    measurement: RecordId | None

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [*super().parents, ("measurement", self.measurement)]


class Determination(AboutCapture, NamesSpecies):
    """A user confirms the species of a leaf. A `species` of None withdraws the confirmation."""

    kind: Literal["determination"] = "determination"
    leaf: LeafKey
    species: Name | None
