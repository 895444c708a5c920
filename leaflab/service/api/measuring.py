"""Measuring sheets again, one or many, and undoing that."""

from fastapi import APIRouter

from leaflab.service.api.jobs import JobId
from leaflab.service.batch import BATCH_KINDS
from leaflab.service.lanes import BATCH, REVIEW
from leaflab.service.requests import MeasureRequest, UndoRequest
from leaflab.service.station import CurrentStation
from leaflab.workspace import Capture, ConflictError, Frozen, Job

router = APIRouter(tags=["measurements"])


class SheetGroup(Frozen):
    device: str
    """Empty for sheets that name none."""
    sheets: int
    examples: list[str]
    left_alone: str | None
    """Why these sheets will not be changed."""
    can_be_included: bool
    """They can be included by naming their device in `also_devices`."""


class Preview(Frozen):
    sheets: int
    """How many will be measured."""
    groups: list[SheetGroup]


@router.post("/measurements", status_code=202)
def measure_again(station: CurrentStation, request: MeasureRequest) -> Job:
    """Measure sheets again. Earlier results, confirmed species and corrections are kept.

    Outlines are found again only if nobody has corrected them and an option that affects them has changed.
    The job's result counts the sheets `measured` and `failed`. It lists the first 100 `failures`, and the
    skipped sheets in `left_alone`.
    """
    station.check_models(request)
    for capture in request.captures or ():
        station.workspace.get(Capture, capture)
    is_one = len(request.captures or ()) == 1
    # A repeated request for one sheet gets its own job, because corrections may be queued between the two.
    return station.submit("sheets.measure", request, REVIEW if is_one else BATCH, repeatable=is_one)


@router.post("/measurements/preview")
async def preview_measuring(station: CurrentStation, request: MeasureRequest) -> Preview:
    """List the sheets that this request would measure or skip. Nothing is changed."""
    station.check_models(request)
    return await station.run_task("bulk.preview", request)


@router.post("/jobs/{job_id}/undo", status_code=202)
def undo_measuring(station: CurrentStation, job_id: JobId) -> Job:
    """Restore the earlier figures of the sheets that a job measured. To redo, undo the new job."""
    with station.workspace.transaction():
        job = station.jobs.get(job_id)
        if job.kind not in BATCH_KINDS or job.is_active:
            raise ConflictError("Only a finished job that measured sheets can be undone.")
        earlier = station.jobs.get(job.result["undone_by"]) if "undone_by" in job.result else None
        if earlier and earlier.state not in ("failed", "cancelled"):
            return earlier
        undoing = station.submit("sheets.undo", UndoRequest(job=job_id), BATCH)
        station.jobs.save(job_id, undone_by=undoing.id)
    station.runner.wake()
    return undoing
