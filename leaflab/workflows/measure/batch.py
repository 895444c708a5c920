"""The main job: measure many images into one folder of results."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import calibration as calibrations
import leafid
from imaging import InputError, Progress, as_path, file_digest, looks_like_image
from leaflab.batch import (
    FilePath,
    ImageInput,
    ImagePaths,
    Journal,
    collect_images,
    run_batch,
)
from leaflab.version import VERSION
from leaflab.workflows.arguments import (
    as_assay,
    as_library,
    as_taught,
    check_numbers,
    fingerprint,
    open_calibration,
    short_name,
)
from leaflab.workflows.locate import LocateOptions, as_box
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


_FEW_SHEETS, _MAX_NAMED = 30, 5
_LARGE_PREVIEW_PX, _SMALL_PREVIEW_PX = 1100, 520


def measure(
    images: ImagePaths,
    out: FilePath,
    *,
    calibration: "Calibration | FilePath | None" = None,
    library: "leafid.Library | FilePath | None" = None,
    dpi: float | None = None,
    square_mm: float | None = None,
    dots_mm: float | None = None,
    card_mm: float | None = None,
    card_reference: FilePath | None = None,
    ruler: Literal["mm", "inch"] | None = None,
    crop: tuple[int, int, int, int] | str | None = None,
    whole_frame: bool = False,
    min_area: float | None = None,
    min_pixels: float | None = None,
    threshold: int | None = None,
    all_objects: bool = False,
    method: str | None = None,
    masks: FilePath | None = None,
    labels: FilePath | None = None,
    taught: "leafid.Taught | FilePath | None" = None,
    assay: "calibrations.DeviceAssay | FilePath | None" = None,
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
    """Measure every leaf in some pictures, and write the tables, masks and report into a folder.

    An image that fails is listed in the result and in errors.csv. A rerun measures only what changed.

    Args:
        images: A file or folder, or a list of them. For an array, use `measure_sheet`.
        out: The folder for the results.
        calibration: A `Calibration` or its file, for true colour and spectra.
        library: A `Library` or its file, to name the species.
        dpi: The resolution, in place of the file's own.
        square_mm: The side of a reference square in the picture, in mm.
        dots_mm: The side of the square that four dots mark out, in mm.
        card_mm: The distance between the centres of a colour card's patches, in mm.
        card_reference: That card's own reference file, or the name of a built-in one.
        ruler: The unit of a ruler in the picture: "mm" or "inch".
        crop: The left, top, right and bottom of the part to measure, in pixels.
        whole_frame: Take the whole picture for one leaf, as in a close-up.
        min_area: The area of the smallest leaf to measure, in mm².
        min_pixels: The same in pixels, for pictures with no scale.
        threshold: The grey level for the "threshold" method, from 0 to 255. By default, ImageJ's.
        all_objects: Also measure what is not a leaf.
        method: Find leaves with "threshold", "thesis" or a method of `segment`.
        masks: A folder of corrected masks, named after the images.
        labels: A folder of label images that correct lesions and outlines.
        taught: A `Taught` or its file, from `teach`.
        assay: A `DeviceAssay` or its file, from `fit_chlorophyll`.
        ends: A table that corrects the base and apex of some leaves.
        backing: What lay behind the leaves: "white" or "black".
        traits: "basic", or "all" to add shape, herbivory, lesions and outlines.
        lesion_method: Find lesions with a method of `segment`.
        sample_from: Where a sample's ID is: "name", "folder", "barcode", or a regular expression's first
            group.
        samples: Your table, with a `sample` column: a CSV or .xlsx file, a DataFrame or a dictionary of
            columns.
        petiole: "include" or "exclude" the petiole from the area in SLA, as you weighed it.
        report: Whether to write report.html.
        jobs: How many processes to use. By default, one for each core.
        cluster: The address of a Dask scheduler to run on instead.
        progress: Called with (done, total).

    Example:
        >>> masses = {"sample": ["round"], "dry_mass_g": [0.5]}
        >>> done = leaflab.measure("demo/species/round", "sla", sample_from="folder", samples=masses, jobs=1)
        >>> (sample,) = done.samples.rows()
        >>> sample["leaves"], round(sample["area_mm2"] / sample["sla_mm2_mg"])
        (6, 500)
    """
    folder = as_path(out, "out").absolute()
    corrected, label_folder, ends_table = (
        None if path is None else as_path(path, name).absolute()
        for name, path in (("masks", masks), ("labels", labels), ("ends", ends))
    )
    check_numbers(dpi=dpi, square_mm=square_mm, dots_mm=dots_mm, card_mm=card_mm)
    card = None if card_reference is None else _read_card(card_reference)
    locate = LocateOptions(
        dpi=dpi, square_mm=square_mm, dots_mm=dots_mm, card_mm=card_mm, card_reference=card,
        ruler=ruler, crop=None if crop is None else as_box(crop), whole_frame=whole_frame, min_area=min_area,
        min_pixels=min_pixels, all_objects=all_objects, method=method, threshold=threshold,
    )  # fmt: skip
    settings = MeasureSettings(
        calibration=open_calibration(calibration),
        library=None if library is None else as_library(library),
        locate=locate,
        backing=backing,
        traits=traits,
        lesion_method=lesion_method,
        taught=None if taught is None else as_taught(taught),
        lesions=labels is not None,
        assay=None if assay is None else as_assay(assay),
    )
    found = collect_images(images, skip=[folder, label_folder])
    if label_folder:
        _check_labels(label_folder, folder, found)
    inputs = found if corrected is None else _check_masks(corrected, folder, found)
    sampling = Sampling(inputs, sample_from, samples, petiole)
    preview_side = _LARGE_PREVIEW_PX if len(inputs) <= _FEW_SHEETS else _SMALL_PREVIEW_PX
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
    stored = [fingerprint(given) for given in (calibration, library, taught, assay)]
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
        calibration_greens=calibrations.fingerprint(settings.calibration, backing)
        if settings.calibration
        else None,
        library=None if library is None else short_name(library),
        resolutions=[dpi] if dpi else [],
        settings={name: short_name(value) for name, value in chosen.items() if value and name != "dpi"},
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
    wanted = {corrected / f"{item.stem}.png" for item in inputs}
    pictures = (path for path in corrected.rglob("*") if path.is_file() and not path.name.startswith("."))
    if strays := sorted(path for path in pictures if path not in wanted and looks_like_image(path)):
        names = ", ".join(str(path.relative_to(corrected)) for path in strays[:_MAX_NAMED])
        raise InputError(
            f"{len(strays)} of the masks in {corrected} match no image: {names}. "
            "Name each mask <image stem>.png, or move it out of that folder.",
            options=["masks"],
        )
    if not any(map(Path.is_file, wanted)):
        raise InputError(f"{corrected} holds no mask for these images. Name each one <image stem>.png.")
    return inputs
