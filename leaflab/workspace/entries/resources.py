"""Records of calibrations, libraries, lesion models, sample tables and species names."""

from typing import Literal

from pydantic import Field

from leaflab.workspace.entries.base import Entry, NamesSpecies, Revised
from leaflab.workspace.fields import (
    Count,
    FileName,
    Label,
    Name,
    RecordId,
    Value,
)


class Resource(Entry):
    """A calibration, library, lesion model or sample table."""

    name: Name
    file: FileName | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file,) if self.file else ()


class CalibrationEntry(Resource):
    kind: Literal["calibration"] = "calibration"
    file: FileName
    source: Literal["session", "chart", "file"]
    device: str | None = None
    settings: dict[str, Value] = Field(default_factory=dict)
    chips: Count
    mean_de00: float | None = None
    spectral: bool
    picture: FileName | None = None
    """Where a chart was sampled."""
    notes: tuple[str, ...] = ()
    """Notes for the report, such as the chart's batch and the patches that were left out."""

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file, self.picture) if self.picture else (self.file,)


class Verification(Entry):
    kind: Literal["verification"] = "verification"
    calibration: RecordId
    holds: bool
    summary: str

    @property
    def subject(self) -> str:
        return self.calibration

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [("calibration", self.calibration)]


class LibraryEntry(Resource, NamesSpecies):
    """A species library: an optional library file, to which `Reference` records add leaves."""

    kind: Literal["library"] = "library"


class Reference(Revised, NamesSpecies):
    """Adds a leaf to a library, or updates its name or picture. A `species` of None removes it."""

    kind: Literal["reference"] = "reference"
    library: RecordId
    leaf: Label
    species: Name | None
    picture: FileName | None = None
    mask: FileName | None = None
    absent: bool = False
    """The leaf or its sheet has been removed. The library gets it back when it is restored."""

    @property
    def subject(self) -> str:
        return self.library

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(name for name in (self.picture, self.mask) if name)

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [("library", self.library)]


class TaughtEntry(Resource):
    """A lesion model, as from `leaflab teach`."""

    kind: Literal["taught"] = "taught"
    file: FileName
    summary: tuple[str, ...] = ()


class SampleTableEntry(Resource):
    """The user's own table of samples."""

    kind: Literal["sample_table"] = "sample_table"
    file: FileName
    columns: tuple[str, ...] = ()


class NameChange(Revised):
    """Renames the species `old` to `new`. If `new` exists already, the two are merged."""

    kind: Literal["name_change"] = "name_change"
    old: Name
    new: Name | None
    """None removes the name and gives no other."""
    leaf: Label | None = None
    """If given, the change applies only to this leaf."""
    library: RecordId | None = None
    """The library that the leaf was taken out of."""

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [("library", self.library)]


class Amendment(Revised):
    """Renames, withdraws or restores a resource or a name change. A field that is None stays as it was."""

    kind: Literal["amendment"] = "amendment"
    target: RecordId
    target_kind: Literal["calibration", "library", "taught", "sample_table", "name_change"]
    name: Name | None = None
    withdrawn: bool | None = None

    @property
    def subject(self) -> str:
        return self.target

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [(self.target_kind, self.target)]
