"""What a workspace remembers: the content of each kind of record.

A later entry supersedes an earlier one by counting, not by the clock, which a field computer may have wrong.
"""

from typing import Annotated, Literal

from pydantic import Field

from leaflab.workspace.fields import (
    Count,
    FileName,
    Frozen,
    Label,
    LeafKey,
    Name,
    Notes,
    Point,
    RecordId,
    Value,
)
from leaflab.workspace.options import MeasureOptions


class Entry(Frozen):
    """The content of a record."""

    @property
    def subject(self) -> str | None:
        """The id of the record that this one is about."""
        return None

    @property
    def rank(self) -> int:
        """Among records of one kind about one subject, the highest is the current one."""
        return 0

    @property
    def files(self) -> tuple[str, ...]:
        return ()

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        """The kind and id of each record that must be stored before this one."""
        return []


class Revised(Entry):
    revision: Count = 0

    @property
    def rank(self) -> int:
        return self.revision


class NamesSpecies(Entry):
    name_changes: Count = 0
    """Name changes from this revision on came after this record, so they apply to its species."""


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


class AboutCapture(Revised):
    capture: RecordId

    @property
    def subject(self) -> str:
        return self.capture

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [("capture", self.capture)]


class Annotation(AboutCapture):
    """A change to how a sheet is labelled. A field that is None stays as it was."""

    kind: Literal["annotation"] = "annotation"
    name: Name | None = None
    sample: Label | None = None
    notes: Notes | None = None
    withdrawn: bool | None = None


class Check(AboutCapture):
    """A person has looked at this measurement and accepts it. No measurement takes the mark back."""

    kind: Literal["check"] = "check"
    measurement: RecordId | None

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [*super().parents, ("measurement", self.measurement)]


class Determination(AboutCapture, NamesSpecies):
    """A person confirms the species of a leaf. No species withdraws the confirmation."""

    kind: Literal["determination"] = "determination"
    leaf: LeafKey
    species: Name | None


class Candidate(Frozen):
    species: str
    probability: float
    examples: tuple[str, ...] = ()
    """The library's most similar leaves of this species."""


class LeafResult(Frozen):
    key: LeafKey
    """Follows the physical leaf from one measurement of a capture to the next."""
    number: Count
    row: dict[str, Value]
    """Its columns of leaves.csv."""
    spectrum: Annotated[tuple[float, ...], Field(min_length=31, max_length=31)] | None = None
    """Reflectance from 400 to 700 nm, in steps of 10."""
    fourier: tuple[float, ...] | None = None
    """Its columns of fourier.csv."""
    candidates: tuple[Candidate, ...] = ()
    outline_flags: tuple[str, ...] = ()
    """Those of its flags that hold for as long as its outline is left alone."""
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
    """Where a measurement stands among the corrections of its sheet."""

    edits: Count = 0
    undo: RecordId | None = None
    """The measurement that Undo goes back to."""
    undo_options: bool = False
    """Undo also goes back to that measurement's options, because the last step changed them."""
    redo: RecordId | None = None
    """The measurement that was last undone."""
    last_number: Count = 0
    """The highest number that a leaf of this sheet has had. A new leaf never takes a removed leaf's."""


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
    """How many automatic leaves the outlines lack."""
    measured_by: Label | None = None
    """The software that gave these figures, where this record only brings an earlier one back."""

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


class Resource(Entry):
    """Something with a name, which sheets are measured or summarised with."""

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
    """What the report says of the chart, such as its batch and the patches that were left out."""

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
    """A leaf given to a library, or given again with another name or picture. No species takes it out."""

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
    """What was called `old` until now is called `new`. If that species exists already, the two are merged."""

    kind: Literal["name_change"] = "name_change"
    old: Name
    new: Name | None
    """None says that the name was wrong, and gives no other."""
    leaf: Label | None = None
    """The only leaf that this is about."""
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
"""The kinds that a lab hands out to its stations."""


def kind_of(entry_type: type[Entry]) -> str:
    return entry_type.model_fields["kind"].default
