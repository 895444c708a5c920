"""Measuring sheets again, one or many, and undoing that."""

from fastapi import APIRouter

from leaflab.service.api.jobs import JobId
from leaflab.service.batch import BATCH_KINDS
from leaflab.service.requests import BATCH, REVIEW, MeasureRequest, UndoRequest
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
    """By naming the device in `also_devices`."""


class Preview(Frozen):
    sheets: int
    """How many will be measured."""
    groups: list[SheetGroup]


@router.post("/measurements", status_code=202)
def measure_again(station: CurrentStation, request: MeasureRequest) -> Job:
    """Earlier results stay, and confirmed species and corrections carry over.

    Outlines stay too, unless they are automatic and an option changes that they depend on. The job's result
    counts the sheets `measured` and `failed`, and lists the first 100 `failures` and those `left_alone`.
    """
    station.check_models(request)
    for capture in request.captures or ():
        station.workspace.get(Capture, capture)
    is_one = len(request.captures or ()) == 1
    # Between two requests for one sheet there may be others, which the second must follow.
    return station.submit("sheets.measure", request, REVIEW if is_one else BATCH, repeatable=is_one)


@router.post("/measurements/preview")
async def preview_measuring(station: CurrentStation, request: MeasureRequest) -> Preview:
    """Which sheets that request would measure, and which it would leave alone. It changes nothing."""
    station.check_models(request)
    return await station.ask("bulk.preview", request)


@router.post("/jobs/{job_id}/undo", status_code=202)
def undo_measuring(station: CurrentStation, job_id: JobId) -> Job:
    """Give the sheets that a job measured their earlier figures. Undoing the undoing job redoes it."""
    with station.workspace.transaction():
        job = station.jobs.get(job_id)
        if job.kind not in BATCH_KINDS or job.is_active:
            raise ConflictError("Only a job that has measured sheets, and has ended, can be undone.")
        earlier = station.jobs.get(job.result["undone_by"]) if "undone_by" in job.result else None
        if earlier and earlier.state not in ("failed", "cancelled"):
            return earlier
        undoing = station.submit("sheets.undo", UndoRequest(job=job_id), BATCH)
        station.jobs.save(job_id, undone_by=undoing.id)
    station.runner.wake()
    return undoing
