"""What callers may ask for. A route checks one of these, and a job stores it for its worker."""

from typing import Annotated, Any, Literal

from pydantic import Field

from leaflab.workspace import (
    CalibrationEntry,
    CaptureFilter,
    FileName,
    Frozen,
    Job,
    Label,
    LeafFilter,
    LeafKey,
    LibraryEntry,
    MeasureOptions,
    Name,
    Notes,
    Paging,
    Publishing,
    RecordId,
    Resource,
    SortedLeaves,
    Strict,
    TaughtEntry,
    Trimmed,
)

# Each lane has its own queue, so that a pile of work never holds up the sheet that someone is waiting for.
LANES = SCANS, FILES, REVIEW, BATCH, TRIALS = (
    "lane:scans",
    "lane:sheets",
    "lane:review",
    "lane:batch",
    "lane:trials",
)

Choice = Literal["auto", "keep", "none"] | RecordId
CHOICE_WORDS = ("auto", "keep", "none")
Resolution = Annotated[int, Field(ge=50, le=2400, description="A scanner's dpi.")]
MODEL_TYPES: dict[str, type[Resource]] = {
    "calibration": CalibrationEntry,
    "library": LibraryEntry,
    "taught": TaughtEntry,
}


class Models(Strict):
    """`keep` is what the sheet was last measured with. `auto` is the same, or failing that the one in use."""

    calibration: Choice = "auto"
    library: Choice = "auto"
    taught: Choice = "auto"
    """A lesion model."""


class SheetRequest(Models, MeasureOptions):
    sample: Trimmed = ""
    sample_from: Trimmed = ""
    """Where no `sample` is given: `name`, `folder`, `barcode`, or a regular expression for the name."""
    notes: Notes = ""

    def measuring(self, captures: list[str]) -> "MeasureRequest":
        options = MeasureOptions.model_validate(self.model_dump(include=set(MeasureOptions.model_fields)))
        chosen: dict[str, Any] = {
            kind: "keep" if (choice := getattr(self, kind)) == "auto" else choice for kind in MODEL_TYPES
        }
        return MeasureRequest(captures=captures, options=options, changes_only=True, **chosen)


class MeasureRequest(Models):
    captures: Annotated[list[RecordId], Field(min_length=1, max_length=10_000)] | None = None
    """By default, all. A named calibration then applies only to sheets known to be from its device."""
    options: MeasureOptions | None = None
    """By default, those that each sheet was last measured with."""
    changes_only: bool = False
    """Options at their defaults stay as they were, and a sheet on which nothing changes is left alone."""
    among: CaptureFilter = CaptureFilter()
    """Where no `captures` are given, only the sheets that pass this filter."""
    measured_with: RecordId | None = None
    """Where no `captures` are given, only the sheets that have this calibration, library or lesion model."""
    also_devices: list[Label] = Field(default_factory=list)
    """Other devices that a named calibration is right for. An empty name means sheets that name none."""


class Uploaded(Frozen):
    captures: list[str]
    """One for each page of the file."""
    known: list[str]
    """Those of them that the workspace had already."""
    notes: list[str]
    job: Job


class UndoRequest(Strict):
    job: int


class Device(Strict):
    kind: Literal["scanner", "camera", "spectrometer"]
    name: Label

    @property
    def need(self) -> str:
        return f"{self.kind}:{self.name}"


class Imager(Device):
    kind: Literal["scanner", "camera"]

    @property
    def scanner(self) -> str | None:
        return self.name if self.kind == "scanner" else None

    @property
    def camera(self) -> str | None:
        return self.name if self.kind == "camera" else None


class CaptureRequest(Imager, SheetRequest):
    resolution: Resolution = 300


class Upload(Strict):
    """What /api/inputs/upload returned."""

    file: FileName
    name: Label


class SessionRequest(Strict):
    name: Name
    """Starting again with the same name, devices and resolution resumes a paused session."""
    imager: Imager
    spectrometer: Label
    resolution: Resolution = 300
    chips: Annotated[int, Field(ge=12, le=3000)] = 126
    tile: Upload | None = None
    """The white tile's own spectrum."""
    glare: Upload | None = None
    """A scan of the glare sheet."""


class SessionRun(Strict):
    session: Label


class RefitRequest(Strict):
    calibration: RecordId


class VerifyRequest(Imager):
    calibration: RecordId


class ChartRequest(Strict):
    image: Upload
    reference: Upload | None = None
    """The chart's reference file. Without one, or a `card`, the chart is any of the built-in cards."""
    card: Label | None = None
    """One of the built-in references that /api/calibrations/cards lists."""
    illuminant: Label | None = None
    """The white that the reference's values are for, where its file does not say."""
    glare: Upload | None = None
    """A scan of the glare sheet."""
    dpi: Resolution | None = None
    """That of both scans, where their files do not give it. Only removing glare needs it."""
    corners: Label | None = None
    """Where the chart is not found: "X,Y,X,Y,X,Y,X,Y", the outer corners of its patches in pixels."""


class ReferenceRequest(Strict):
    measurement: RecordId
    leaf: LeafKey
    libraries: list[RecordId]


class LibraryRequest(Strict):
    library: RecordId


class TeachRequest(Strict):
    name: Name
    captures: Annotated[list[RecordId], Field(min_length=1, max_length=1000)] | None = None
    """By default, every sheet on which lesions or healthy tissue have been painted."""


class SampleChoices(Strict):
    table: Literal["auto", "none"] | RecordId = "auto"
    """The sample table to join. `auto` is the one in use."""
    petiole: Literal["include", "exclude"] = "include"
    """Whether the leaves were weighed with their petioles."""
    exclude: list[Label] = Field(default_factory=list)
    """Leaves with one of these flags do not count."""
    by: list[Label] = Field(default_factory=list)
    """The columns whose values make a summary's groups."""
    replicate: Literal["sample", "leaf"] = "sample"


class SamplesRequest(SampleChoices):
    search: Trimmed = ""
    """Part of a sample ID. A sample always counts with all its sheets."""
    sample: Trimmed | None = None
    """Exactly this sample ID."""


class SamplesQuery(SamplesRequest, Paging):
    pass


class GroupsRequest(SamplesRequest):
    traits: list[Label] = Field(default_factory=list)
    """The traits to plot. By default, the main ones."""


class ExportRequest(SortedLeaves, SampleChoices, Publishing):
    format: Literal["leaves", "spectra", "darwin-core", "samples", "summary", "report"] = "leaves"


class SummaryRequest(LeafFilter):
    trait: Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,60}$")] = "area_mm2"
    by: Literal["species", "sample"] = "species"


class LinePlot(Strict):
    """By default, a spectrum."""

    y: Annotated[list[Annotated[float, Field(ge=-1e6, le=1e6)]], Field(min_length=1, max_length=3000)]
    x: list[Annotated[float, Field(ge=-1e6, le=1e6)]] = Field(default_factory=list)
    title: Label = ""
    x_label: Label = "Wavelength, nm"
    y_label: Label = "Reflectance"


class Trial(Strict):
    method: Label
    parameters: dict[Label, Label | int | float] = Field(default_factory=dict)


class CompareRequest(Strict):
    picture: RecordId | Upload
    """A capture, or a picture that is not one."""
    trials: Annotated[list[Trial], Field(min_length=1, max_length=12)]
