"""Exporting what the Results page shows, and saying what an export leaves out."""

from pathlib import Path
from typing import Any

from imaging import InputError, atomic_path
from leaflab import workspace as store
from leaflab.service.requests import ExportRequest, SamplesRequest
from leaflab.service.tasks import samples
from leaflab.service.tasks.collection_events import collection_events
from leaflab.service.tasks.context import JobContext
from leaflab.workflows.summary import StudySummary
from leaflab.workspace import CaptureFilter, Selection, Workspace

_FILES = {
    "leaves": "leaves.csv",
    "spectra": "spectra.csv",
    "darwin-core": "darwin-core.zip",
    "samples": "samples.csv",
    "summary": "summary.csv",
    "report": "summary.html",
}


def export(job: JobContext, request: ExportRequest) -> None:
    job.set_message("Exporting")
    name = _FILES[request.format]
    # Progress is written on the job's connection, so a second one is needed for a consistent snapshot.
    snapshot = Workspace(job.workspace.folder)
    with snapshot.transaction(write=False), atomic_path(job.folder / name) as partial:
        if request.format in ("samples", "summary", "report"):
            outcome = _export_samples(snapshot, request, partial)
        else:
            outcome = _export_leaves(Selection(snapshot, request, job.progress), request, partial)
    job.save(file=name, **outcome)


def _export_leaves(leaves: Selection, request: ExportRequest, path: Path) -> dict[str, Any]:
    workspace, left_out, notes = leaves.workspace, 0, list[str]()
    total = store.count_leaves(workspace, request)
    if request.format == "leaves":
        store.write_leaves(path, leaves)
    elif request.format == "spectra":
        if left_out := store.write_spectra(path, leaves):
            notes.append(
                f"{left_out} of the {total} leaves were left out, because they have no spectrum. "
                "That needs a calibration made from spectra."
            )
    else:
        collecting, notes = collection_events(workspace, request.table)
        store.write_darwin_core(path, leaves, request, collecting)
        if not request.licence:
            notes.append("The archive has no licence, so GBIF will not index it.")
    sheets = CaptureFilter(search=request.search, sample=request.sample, show="unmeasured")
    if unmeasured := len(store.all_captures(workspace, sheets)):
        notes.append(f"Unmeasured sheets left out of the export: {unmeasured}.")
    return {"leaves": total - left_out, "left_out": left_out, "notes": notes}


def _export_samples(workspace: Workspace, request: ExportRequest, path: Path) -> dict[str, Any]:
    if request.species is not None or request.status != "any":
        raise InputError(
            "A sample includes all its leaves. To leave some out, exclude their flags.", options=["exclude"]
        )
    chosen = SamplesRequest.model_validate(request.model_dump(include=set(SamplesRequest.model_fields)))
    made = (
        samples.total(workspace, chosen)
        if request.format == "samples"
        else samples.summarise(workspace, chosen)
    )
    if isinstance(made, StudySummary) and request.format == "report":
        path.write_text(made.html(), encoding="utf-8")
    else:
        made.write(path)
    return {"notes": list(made.notes)}
