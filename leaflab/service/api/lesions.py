"""Lesion models, taught from strokes on the Review page or imported."""

from fastapi import APIRouter, UploadFile
from fastapi.responses import FileResponse

from leaflab.service.api.resources import ResourceItem, Resources
from leaflab.service.api.responses import FILE, download
from leaflab.service.lanes import OTHER_WORK
from leaflab.service.requests import TeachRequest
from leaflab.service.station import CurrentStation
from leaflab.service.uploads import UploadRoute
from leaflab.workspace import Job, RecordId, TaughtEntry

router = APIRouter(prefix="/lesion-models", tags=["lesions"], route_class=UploadRoute)


class TaughtItem(ResourceItem, TaughtEntry):
    pass


models = Resources(TaughtEntry, TaughtItem)
models.add_routes(router)


@router.post("", status_code=202)
def teach_lesions(station: CurrentStation, request: TeachRequest) -> Job:
    """Fit a lesion model. The job's result has its id in `taught`, and a `summary`. It is not yet in use."""
    return station.submit("lesions.teach", request, OTHER_WORK)


@router.post("/upload", status_code=201)
async def upload_lesion_model(station: CurrentStation, file: UploadFile) -> TaughtItem:
    """Import a file made by `leaflab teach`."""
    return models.describe(station.workspace, await station.import_file("lesions.import_file", file))


@router.get("/{taught_id}/file", **FILE)
def get_lesion_model_file(station: CurrentStation, taught_id: RecordId) -> FileResponse:
    model = models.describe(station.workspace, taught_id)
    return download(station.workspace.files.path(model.file), f"{model.name}.taught")
