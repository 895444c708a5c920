import asyncio
from typing import Annotated

from fastapi import APIRouter, File, Query, Response, UploadFile
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from leaflab import workspace as store
from leaflab.service.api.resources import ResourceItem, Resources
from leaflab.service.api.responses import FILE, download, page_of
from leaflab.service.lanes import OTHER_WORK
from leaflab.service.requests import LibraryRequest
from leaflab.service.station import CurrentStation, Station
from leaflab.service.uploads import UploadRoute
from leaflab.workspace import Frozen, Job, Label, LibraryEntry, Name, Page, Paging, RecordId, Strict

router = APIRouter(prefix="/libraries", tags=["libraries"], route_class=UploadRoute)


class NewLibrary(Strict):
    name: Name
    """If a library of this name exists, that one is returned."""
    use: bool = True
    """Use it for new sheets."""


class LibraryUpload(Strict):
    file: UploadFile
    use: bool = True


class SpeciesItem(Frozen):
    name: str
    common_name: str
    notes: str
    leaf_count: int


class ReferenceQuery(Paging):
    species: Name | None = None


class ReferenceItem(Frozen):
    id: str
    species: str


libraries = Resources(LibraryEntry, ResourceItem)
libraries.add_routes(router)


def _added(station: Station, library_id: str, use: bool) -> ResourceItem:
    if use:
        store.use(station.workspace, station.workspace.get(LibraryEntry, library_id))
    return libraries.describe(station.workspace, library_id)


@router.post("", status_code=201)
def create_library(station: CurrentStation, library: NewLibrary) -> ResourceItem:
    return _added(
        station, store.add_resource(station.workspace, LibraryEntry(name=library.name)), library.use
    )


@router.post("/upload", status_code=201)
async def upload_library(station: CurrentStation, form: Annotated[LibraryUpload, File()]) -> ResourceItem:
    """Import a file made by `leaflab library add`."""
    return await asyncio.to_thread(
        _added, station, await station.import_file("libraries.import_file", form.file), form.use
    )


@router.get("/{library_id}/file", **FILE)
async def get_library_file(station: CurrentStation, library_id: RecordId) -> FileResponse:
    """The library with its confirmed leaves, for the command line."""
    copy = await station.run_task("libraries.copy", library_id)
    response = download(copy, f"{libraries.describe(station.workspace, library_id).name}.lib")
    response.background = BackgroundTask(copy.unlink)
    return response


@router.get("/{library_id}/species")
async def list_library_species(
    station: CurrentStation, library_id: RecordId, paging: Annotated[Paging, Query()]
) -> Page[SpeciesItem]:
    return page_of(
        [SpeciesItem(**each) for each in await station.run_task("libraries.species", library_id)], paging
    )


@router.get("/{library_id}/leaves")
async def list_library_leaves(
    station: CurrentStation, library_id: RecordId, query: Annotated[ReferenceQuery, Query()]
) -> Page[ReferenceItem]:
    leaves = await station.run_task("libraries.leaves", library_id, query.species)
    return page_of([ReferenceItem(id=leaf, species=species) for leaf, species in leaves], query)


@router.get("/{library_id}/leaves/{leaf}/picture", **FILE)
async def get_reference_picture(station: CurrentStation, library_id: RecordId, leaf: Label) -> Response:
    return Response(await station.run_task("libraries.picture", library_id, leaf), media_type="image/jpeg")


@router.delete("/{library_id}/leaves/{leaf}", status_code=204)
async def remove_reference(station: CurrentStation, library_id: RecordId, leaf: Label) -> None:
    """Remove a wrongly named leaf, and its confirmation. /api/species/changes can undo this."""
    await station.run_task("libraries.remove", library_id, leaf)


@router.post("/{library_id}/evaluation", status_code=202)
def evaluate_library(station: CurrentStation, library_id: RecordId) -> Job:
    """Cross-validate. The job's result holds the `accuracy`, the `confusions` and the `suspects`."""
    libraries.describe(station.workspace, library_id)
    return station.submit("libraries.evaluate", LibraryRequest(library=library_id), OTHER_WORK)
