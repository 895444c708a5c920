from fastapi import APIRouter

from leaflab.service.requests import TRIALS, CompareRequest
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
    return await station.ask("segment.methods")


@router.post("", status_code=202)
def compare_methods(station: CurrentStation, request: CompareRequest) -> Job:
    """The job's result has `tiles`, one a method, which name a `picture` and `labels`.

    They are kept, and `/api/jobs?kind=segment.compare` lists the comparisons.
    """
    if isinstance(request.picture, str):
        station.workspace.get(Capture, request.picture)
    return station.submit("segment.compare", request, TRIALS)
