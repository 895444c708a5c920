from fastapi import APIRouter

from leaflab.service.lanes import OTHER_WORK
from leaflab.service.requests import CompareRequest
from leaflab.service.station import CurrentStation
from leaflab.workspace import Capture, Frozen, Job

router = APIRouter(prefix="/segmentations", tags=["segmentation"])


class Parameter(Frozen):
    name: str
    default: str | int | float
    choices: list[str]


class Method(Frozen):
    name: str
    family: str
    summary: str
    parameters: list[Parameter]


@router.get("/methods")
async def list_methods(station: CurrentStation) -> list[Method]:
    return await station.run_task("segment.methods")


@router.post("", status_code=202)
def compare_methods(station: CurrentStation, request: CompareRequest) -> Job:
    """Compare segmentation methods. The job's result has `tiles`: a `picture` and `labels` for each method.

    Comparisons are kept. `/api/jobs?kind=segment.compare` lists them.
    """
    if isinstance(request.picture, str):
        station.workspace.get(Capture, request.picture)
    return station.submit("segment.compare", request, OTHER_WORK)
