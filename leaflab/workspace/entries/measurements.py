"""The record of a sheet's outlines and figures."""

from typing import Annotated, Literal

from pydantic import Field

from leaflab.workspace.entries.base import AboutCapture, NamesSpecies
from leaflab.workspace.fields import (
    Count,
    FileName,
    Frozen,
    Label,
    LeafKey,
    Point,
    RecordId,
    Value,
)
from leaflab.workspace.options import MeasureOptions


class Candidate(Frozen):
    species: str
    probability: float
    examples: tuple[str, ...] = ()
    """The library's most similar leaves of this species."""


class LeafResult(Frozen):
    key: LeafKey
    """Identifies the same physical leaf in all measurements of its sheet."""
    number: Count
    row: dict[str, Value]
    """Its columns of leaves.csv."""
    spectrum: Annotated[tuple[float, ...], Field(min_length=31, max_length=31)] | None = None
    """Reflectance from 400 to 700 nm, in steps of 10."""
    fourier: tuple[float, ...] | None = None
    """Its columns of fourier.csv."""
    candidates: tuple[Candidate, ...] = ()
    outline_flags: tuple[str, ...] = ()
    """The flags about its outline, which stay until that outline changes."""
    base: Point | None = None
    """Where a person put the base, in pixels of the mask."""
    apex: Point | None = None

    @property
    def flags(self) -> list[str]:
        return list(filter(None, str(self.row.get("flags") or "").split(";")))


class SetAside(Frozen):
    """Something on the sheet that was not measured."""

    reason: str
    path: str
    """SVG path data, in pixels of the mask."""


class History(Frozen):
    """A measurement's place in its sheet's undo history."""

    edits: Count = 0
    undo: RecordId | None = None
    """The measurement that Undo goes back to."""
    undo_options: bool = False
    """Undo also goes back to that measurement's options, because the last step changed them."""
    redo: RecordId | None = None
    """The measurement that was last undone."""
    last_number: Count = 0
    """The highest leaf number used on this sheet so far. The numbers of removed leaves are never reused."""


class Measurement(AboutCapture, NamesSpecies, History):
    kind: Literal["measurement"] = "measurement"
    calibration: RecordId | None = None
    library: RecordId | None = None
    library_version: str | None = None
    taught: RecordId | None = None
    options: MeasureOptions = MeasureOptions()
    labels: FileName
    """The mask, in which each leaf has its number."""
    width: Count
    height: Count
    to_original: Annotated[tuple[float, ...], Field(min_length=9, max_length=9)] | None = None
    """The homography from pixels of the mask to those of the file. Records of format 1 lack it."""
    strokes: FileName | None = None
    """A label image of where a person painted lesions and healthy tissue."""
    tissue: FileName | None = None
    """The label image of healthy tissue and lesions, if lesions were measured."""
    flags: tuple[str, ...] = ()
    leaves: Annotated[tuple[LeafResult, ...], Field(max_length=65_535)]
    set_aside: tuple[SetAside, ...] = ()
    corrected: bool = False
    """A person has changed the outlines, so measuring again keeps them."""
    removed_leaves: Count = 0
    """How many automatically found leaves the user has removed."""
    measured_by: Label | None = None
    """If this record restores an earlier measurement, the software that made that one."""

    @property
    def rank(self) -> int:
        # A correction made in the field outranks the lab's later measurement of the uncorrected sheet.
        return self.edits << 31 | self.revision

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(name for name in (self.labels, self.strokes, self.tissue) if name)

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        models = [(kind, getattr(self, kind)) for kind in ("calibration", "library", "taught")]
        return [*super().parents, *models, ("measurement", self.undo), ("measurement", self.redo)]

    @property
    def all_flags(self) -> set[str]:
        return {*self.flags, *(flag for leaf in self.leaves for flag in leaf.flags)}
