"""The main job: measure many images into one folder of results."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import calibration as calibrations
import leafid
from imaging import InputError, Progress, file_digest
from leaflab.batch import (
    FilePath,
    ImageInput,
    ImagePaths,
    Journal,
    collect_images,
    run_batch,
)
from leaflab.version import VERSION
from leaflab.workflows.given_calibration import open_calibration
from leaflab.workflows.locate import LocateOptions
from leaflab.workflows.measure.collector import Collector
from leaflab.workflows.measure.ends import read_ends
from leaflab.workflows.measure.label_files import labelled_inputs
from leaflab.workflows.measure.measurements import Measurements
from leaflab.workflows.measure.sampling import Sampling
from leaflab.workflows.measure.sheet import MeasureSettings, Traits
from leaflab.workflows.measure.task import SheetJob, measure_file
from leaflab.workflows.samples import Petiole, RunRecord

if TYPE_CHECKING:
    from calibration import Backing, Calibration
    from imaging.tables import Samples


_FEW_SHEETS = 30
_LARGE_PREVIEW_PX, _SMALL_PREVIEW_PX = 1100, 520


def measure(
    images: ImagePaths,
    out: FilePath,
    *,
    calibration: FilePath | None = None,
    library: FilePath | None = None,
    dpi: float | None = None,
    square_mm: float | None = None,
    dots_mm: float | None = None,
    card_mm: float | None = None,
    card_reference: FilePath | None = None,
    all_objects: bool = False,
    method: str | None = None,
    masks: FilePath | None = None,
    labels: FilePath | None = None,
    taught: FilePath | None = None,
    assay: FilePath | None = None,
    ends: FilePath | None = None,
    backing: "Backing" = "white",
    traits: Traits = "basic",
    lesion_method: str | None = None,
    sample_from: str | None = None,
    samples: Any = None,
    petiole: Petiole = "include",
    report: bool = True,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Measurements:
    """Do what `leaflab measure` does. Images that fail are listed in the result, and in errors.csv."""
    folder = Path(out).absolute()
    card = None if card_reference is None else _read_card(card_reference)
    locate = LocateOptions(
        dpi=dpi, square_mm=square_mm, dots_mm=dots_mm, card_mm=card_mm, card_reference=card,
        all_objects=all_objects, method=method,
    )  # fmt: skip
    settings = MeasureSettings(
        calibration=open_calibration(calibration),
        library=None if library is None else leafid.Library.open(Path(library)),
        locate=locate,
        backing=backing,
        traits=traits,
        lesion_method=lesion_method,
        taught=None if taught is None else leafid.Taught.open(taught),
        lesions=labels is not None,
        assay=None if assay is None else calibrations.DeviceAssay.open(assay),
    )
    corrected = None if masks is None else Path(masks).absolute()
    label_folder = None if labels is None else Path(labels).absolute()
    found = collect_images(images, skip=[folder, label_folder])
    if label_folder:
        _check_labels(label_folder, folder, found)
    inputs = found if corrected is None else _check_masks(corrected, folder, found)
    sampling = Sampling(inputs, sample_from, samples, petiole)
    preview_side = _LARGE_PREVIEW_PX if len(inputs) <= _FEW_SHEETS else _SMALL_PREVIEW_PX
    ends_table = None if ends is None else Path(ends).absolute()
    if ends_table and ends_table.resolve() == (folder / "leaves.csv").resolve():
        raise InputError(f"{ends_table} is about to be replaced. Correct a copy of it.", options=["ends"])
    job = SheetJob(
        settings=settings,
        folder=folder,
        corrected_masks=corrected,
        preview_side=preview_side if report else None,
        reads_barcodes=sampling.rule.reads_barcodes,
        corrected_labels=label_folder,
        ends_table=ends_table,
        ends=read_ends(ends_table, {item.name for item in inputs}) if ends_table else {},
    )
    stored = [path and file_digest(Path(path)) for path in (calibration, library, taught, assay)]
    stated = vars(locate) | {"card_reference": card_reference and str(card_reference)}
    if card_reference and Path(card_reference).is_file():
        stored.append(file_digest(Path(card_reference)))
    identity = [stored, stated, backing, traits, lesion_method, job.preview_side, job.reads_barcodes]
    identity.append(settings.measures_lesions)
    chosen = stated | {"lesion_method": lesion_method, "masks": masks, "ends": ends}
    chosen |= {"labels": labels, "taught": taught, "assay": assay}
    run = RunRecord(
        leaflab=VERSION,
        calibration=_describe_calibration(settings.calibration, calibration),
        calibration_greens=calibrations.greens_of(settings.calibration, backing)
        if settings.calibration
        else None,
        library=None if library is None else Path(library).name,
        resolutions=[dpi] if dpi else [],
        settings={
            name: Path(value).name if isinstance(value, FilePath) else value
            for name, value in chosen.items()
            if value and name != "dpi"
        },
    )
    with Journal(
        folder, "measure", identity, lambda item: job.outputs(item) + job.corrections(item)
    ) as journal:
        collector = Collector(job, journal, sampling)
        collector.check_outputs()
        outcomes = run_batch(
            measure_file, inputs, job, jobs=jobs, cluster=cluster, progress=progress, journal=journal
        )
        result = collector.collect(outcomes, run)
    result.notes[:0] = found.notes
    return result


def _read_card(reference: FilePath) -> "Samples":
    from calibration.charts import card_reference, layout_of

    card = card_reference(str(reference))
    layout_of(card)  # refuses once, not for every image
    return card


def _describe_calibration(calibration: "Calibration | None", given: object) -> str | None:
    if calibration is None:
        return None
    name = Path(given).name if isinstance(given, FilePath) else "one"
    device = f" of {calibration.device}" if calibration.device else ""
    fit = f"{len(calibration.used)} colours, mean cross-validated ΔE00 {calibration.validation.mean:.2f}"
    return f"{name}{device} ({fit})"


def _check_labels(corrected: Path, folder: Path, inputs: list[ImageInput]) -> None:
    if corrected.resolve() == (folder / "labels").resolve():
        raise InputError(
            f"New label images are written to {corrected}. Move the corrected ones to a folder of their own.",
            options=["labels"],
        )
    labelled_inputs(inputs, corrected)


def _check_masks(corrected: Path, folder: Path, inputs: list[ImageInput]) -> list[ImageInput]:
    """The inputs, without the masks themselves where those lie inside an input folder."""
    if corrected.resolve() == (folder / "masks").resolve():
        raise InputError(
            f"New masks are written to {corrected}. Move the corrected ones to a folder of their own."
        )
    inputs = [item for item in inputs if item.path.parent != corrected]
    if not any((corrected / f"{item.stem}.png").is_file() for item in inputs):
        raise InputError(f"{corrected} holds no mask for these images. Name each one <image stem>.png.")
    return inputs
