"""The API's request bodies. A route validates one, and a job stores it for its worker."""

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

Choice = Literal["auto", "keep", "none"] | RecordId
CHOICE_WORDS = ("auto", "keep", "none")
Resolution = Annotated[int, Field(ge=50, le=2400, description="A scanner's dpi.")]
MODEL_TYPES: dict[str, type[Resource]] = {
    "calibration": CalibrationEntry,
    "library": LibraryEntry,
    "taught": TaughtEntry,
}


class Models(Strict):
    """Each field is an id, `none`, `keep` or `auto`.

    `keep` means what the sheet was last measured with. `auto` means the same, or the one in use if the sheet
    has none.
    """

    calibration: Choice = "auto"
    library: Choice = "auto"
    taught: Choice = "auto"
    """A lesion model."""


class SheetRequest(Models, MeasureOptions):
    sample: Trimmed = ""
    sample_from: Trimmed = ""
    """Where to find the ID if no `sample` is given: `name`, `folder`, `barcode` or a regular expression."""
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
    """Change only the options that are not at their defaults. Skip sheets on which nothing would change."""
    among: CaptureFilter = CaptureFilter()
    """Where no `captures` are given, only the sheets that pass this filter."""
    measured_with: RecordId | None = None
    """Where no `captures` are given, only the sheets that have this calibration, library or lesion model."""
    also_devices: list[Label] = Field(default_factory=list)
    """Other devices that the calibration suits. An empty name means sheets with no recorded device."""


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
    """The reference spectrum of the white tile."""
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
    """The chart's reference file. Without one, or a `card`, leaflab tries all its built-in cards."""
    card: Label | None = None
    """One of the built-in references that /api/calibrations/cards lists."""
    illuminant: Label | None = None
    """The illuminant of the reference values, if their file does not give it."""
    glare: Upload | None = None
    """A scan of the glare sheet."""
    dpi: Resolution | None = None
    """The resolution of both scans, if their files do not give it. It is needed only to remove glare."""
    corners: Label | None = None
    """The outer corners of the patches in pixels, "X,Y,X,Y,X,Y,X,Y", if the chart cannot be found."""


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
    """Part of a sample ID. A matching sample includes all its sheets."""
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
    """The default `x` and labels are those of a reflectance spectrum."""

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
    """A sheet's id, or an uploaded picture."""
    trials: Annotated[list[Trial], Field(min_length=1, max_length=12)]
