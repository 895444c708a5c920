from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, UploadFile
from fastapi.responses import FileResponse

from leaflab.service.api.responses import FILE, download
from leaflab.service.requests import Upload
from leaflab.service.station import CurrentStation
from leaflab.service.uploads import UploadRoute
from leaflab.workspace import Job, JobQuery, Label, Notes, NotFoundError, Page, Strict

router = APIRouter(tags=["jobs"], route_class=UploadRoute)

JobId = Annotated[int, Path(ge=1, le=2_000_000_000)]


class Answer(Strict):
    question: int
    """The `number` of the question in the job's result."""
    answer: Label
    text: Notes = ""
    """The names of a page's chips, in reading order."""
    mishap: Literal["wrong_chip", "lifted_probe", "lamp_drift", "unplugged"] | None = None
    """A fault to simulate at this step. It applies only to simulated devices."""


@router.post("/inputs/upload", status_code=201)
def upload_input(station: CurrentStation, file: UploadFile) -> Upload:
    """Store a file for a job to read, such as a picture of a chart. It does not become a capture."""
    return station.store_input(file)


@router.get("/jobs")
def list_jobs(station: CurrentStation, query: Annotated[JobQuery, Query()]) -> Page[Job]:
    return station.jobs.page(query)


@router.get("/jobs/{job_id}")
async def get_job(
    station: CurrentStation, job_id: JobId, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> Job:
    """With `wait`, the answer comes as soon as the job has ended, or else after that many seconds."""
    return await station.wait_for_job(job_id, wait)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(station: CurrentStation, job_id: JobId) -> Job:
    """Cancel a job. The results that it has already recorded are kept."""
    job = station.jobs.cancel(job_id)
    station.runner.wake()
    return job


@router.post("/jobs/{job_id}/answer", status_code=204)
def answer_job(station: CurrentStation, job_id: JobId, answer: Answer) -> None:
    """Reply to the question of a calibration session."""
    station.jobs.answer(job_id, answer.question, answer.answer, text=answer.text, mishap=answer.mishap)


@router.get("/jobs/{job_id}/files/{name}", **FILE)
def get_job_file(
    station: CurrentStation, job_id: JobId, name: Annotated[str, Path(pattern=r"^[\w-]{1,40}\.\w{3,4}$")]
) -> FileResponse:
    """A file that the job's result names."""
    kept = station.jobs.get(job_id).result.get("files", {}).get(name)
    path = station.workspace.files.path(kept) if kept else station.jobs.folder(job_id) / name
    if not path.is_file():
        raise NotFoundError(f"Job {job_id} has no file {name}.")
    return download(path, name) if name.endswith(".html") else FileResponse(path)
