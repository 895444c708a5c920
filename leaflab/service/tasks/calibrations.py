"""Making, importing, verifying and exporting calibrations."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from calibration import load_calibration, refit_calibration, save_calibration
from calibration.charts import built_in_references
from imaging import InputError, atomic_path
from leaflab.service.requests import ChartRequest, RefitRequest, VerifyRequest
from leaflab.service.tasks.context import JobContext
from leaflab.service.tasks.file_names import errors_naming, input_paths, with_user_names
from leaflab.service.tasks.stored import built_in_card, calibration_of
from leaflab.version import VERSION
from leaflab.workflows.calibrate.chart import calibrate_chart, parse_corners
from leaflab.workflows.calibrate.export import export_calibration
from leaflab.workflows.calibrate.report import calibration_report
from leaflab.workflows.session.verify import capture_page, verify_calibration
from leaflab.workspace import (
    CalibrationEntry,
    State,
    Verification,
    Workspace,
    add_resource,
    last_verification,
    use,
)


def import_file(workspace: Workspace, draft: Path, name: str) -> str:
    with errors_naming({draft: name}):
        return add_calibration(workspace, describe_file(workspace, draft, Path(name).stem, "file"))


def describe_file(
    workspace: Workspace,
    path: Path,
    name: str,
    source: Literal["session", "chart", "file"],
    picture: Path | None = None,
    notes: Sequence[str] = (),
) -> CalibrationEntry:
    """Store a copy of the file, and return the entry for it."""
    calibration = load_calibration(path)
    return CalibrationEntry(
        name=name.strip() or "Calibration",
        file=workspace.files.store_copy(path, ".cal"),
        source=source,
        device=calibration.device,
        settings=dict(calibration.settings),
        chips=len(calibration.used),
        mean_de00=float(calibration.validation.mean),
        spectral=calibration.has_spectra,
        picture=workspace.files.store_copy(picture, ".png") if picture else None,
        notes=tuple(notes),
    )


def add_calibration(workspace: Workspace, entry: CalibrationEntry) -> str:
    """A device's first calibration is marked as in use. The user must choose any later one."""
    with workspace.transaction():
        added = add_resource(workspace, entry)
        # Only drivers record settings. Without them, light and exposure may differ in the next picture.
        if entry.device and entry.settings:
            use(workspace, workspace.get(CalibrationEntry, added), unless_chosen=True)
    return added


def from_chart(job: JobContext, request: ChartRequest) -> None:
    if "calibration" in job.result:
        return
    job.set_message("Reading the chart")
    out, picture = job.folder / "chart.cal", job.folder / "chart.cal.png"
    if request.card and request.reference:
        raise InputError("Give a reference file or choose a card, not both.", options=["reference", "card"])
    uploads = input_paths(job.workspace, request.image, request.reference, request.glare)
    try:
        with errors_naming({picture: "The picture"}), uploads as (image, reference, glare):
            made = calibrate_chart(
                image,
                built_in_card(request.card, "card") if request.card else reference,
                out,
                corners=parse_corners(request.corners) if request.corners else None,
                glare_path=glare,
                dpi=request.dpi,
                illuminant=request.illuminant,
            )
    finally:
        if picture.exists():
            job.save(picture=job.write("sampling.png", picture.read_bytes()))
    names = {reference: request.reference.name} if request.reference else {}
    notes = [with_user_names(note, names) for note in made.notes]
    entry = describe_file(job.workspace, out, Path(request.image.name).stem, "chart", picture, notes)
    with job.workspace.transaction():
        job.save(calibration=add_calibration(job.workspace, entry), notes=notes)


def cards(workspace: Workspace) -> list[str]:
    return list(built_in_references())


def refit(job: JobContext, request: RefitRequest) -> None:
    if "calibration" in job.result:
        return
    workspace, out = job.workspace, job.folder / "refitted.cal"
    job.set_message("Fitting the calibration again")
    record = workspace.get(CalibrationEntry, request.calibration)
    refitted, notes = refit_calibration(calibration_of(workspace, record.id))
    with atomic_path(out) as partial:
        save_calibration(refitted, partial)
    first, name = record.entry, f"{State(workspace).name_of(record)[:240]}, refitted"
    entry = describe_file(workspace, out, name, first.source, notes=[*first.notes, *notes])
    with workspace.transaction():
        added = add_resource(workspace, entry.model_copy(update={"picture": first.picture}))
        # A failed verification also applies to the refit, which uses the same readings.
        last = last_verification(workspace, record.id, workspace.station)
        if last and not last.entry.holds and added != record.id:
            workspace.add(last.entry.model_copy(update={"calibration": added}))
        job.save(calibration=added)


def verify(job: JobContext, request: VerifyRequest) -> None:
    if "holds" in job.result:
        return
    job.set_message("Capturing the chips")
    calibration = calibration_of(job.workspace, request.calibration)
    image = capture_page(calibration, scanner=request.scanner, camera=request.camera, progress=job.progress)
    verdict = verify_calibration(calibration, image)
    with job.workspace.transaction():
        job.workspace.add(
            Verification(calibration=request.calibration, holds=verdict.holds, summary=verdict.summary)
        )
        job.save(holds=verdict.holds, summary=verdict.summary)


def report(workspace: Workspace, calibration_id: str) -> Path:
    record = workspace.get(CalibrationEntry, calibration_id)
    name = State(workspace).name_of(record)
    edition = hashlib.sha256(f"{name} {VERSION}".encode()).hexdigest()[:8]
    path = workspace.cache / "pictures" / f"{calibration_id}-{edition}.html"
    if not path.exists():
        page = calibration_report(calibration_of(workspace, calibration_id), name, record.entry.notes)
        with atomic_path(path) as partial:
            partial.write_text(page, encoding="utf-8")
    return path


def export(workspace: Workspace, calibration_id: str, suffix: str) -> bytes:
    with workspace.files.draft_folder() as folder:
        out = folder / f"leaflab calibration{suffix}"
        export_calibration(calibration_of(workspace, calibration_id), out)
        return out.read_bytes()
