"""Samples, the user's tables of them, and summaries by group."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.responses import FileResponse

from leaflab.service.api.resources import ResourceItem, Resources
from leaflab.service.api.responses import FILE, download, download_content, page_of
from leaflab.service.requests import GroupsRequest, SamplesQuery
from leaflab.service.station import CurrentStation
from leaflab.service.uploads import UploadRoute
from leaflab.workspace import Frozen, Page, Paging, RecordId, SampleTableEntry, Trimmed, sample_ids

router = APIRouter(tags=["samples"])
_tables = APIRouter(prefix="/sample-tables", route_class=UploadRoute)

_SAMPLES_CACHE = "samples"


class SampleTableItem(ResourceItem, SampleTableEntry):
    pass


class SamplePage(Page[dict[str, Any]]):
    """Its items are rows of samples.csv."""

    user_columns: list[str]
    groupings: list[str]
    """What a summary can be grouped `by`."""
    notes: list[str]
    """Warnings, such as sample IDs that are in the table but on no sheet, or the reverse."""
    named_after_files: list[str]
    """The samples on this page whose sheets have no sample ID."""
    flags: dict[str, str]
    """What each of the samples' flags means."""


class GroupSummary(Frozen):
    means: list[dict[str, Any]]
    """The rows of summary.csv."""
    methods: str
    notes: list[str]
    traits: dict[str, str]
    """The title of each trait that can be plotted."""
    plots: dict[str, str]
    """SVG, by name."""


class IdQuery(Paging):
    search: Trimmed = ""


@router.get("/samples")
async def list_samples(station: CurrentStation, query: Annotated[SamplesQuery, Query()]) -> SamplePage:
    """A sheet that has no sample ID is a sample of its own, named after its file."""
    return await station.run_task("samples.page", query, sheet=_SAMPLES_CACHE)


@router.get("/samples/ids")
def list_sample_ids(station: CurrentStation, query: Annotated[IdQuery, Query()]) -> Page[str]:
    return page_of(
        [id for id in sample_ids(station.workspace) if query.search.casefold() in id.casefold()], query
    )


@router.get("/samples/summary")
async def summarise_samples(
    station: CurrentStation, request: Annotated[GroupsRequest, Query()]
) -> GroupSummary:
    return await station.run_task("samples.summary", request, sheet=_SAMPLES_CACHE)


tables = Resources(SampleTableEntry, SampleTableItem)
tables.add_routes(_tables)


@_tables.post("/upload", status_code=201)
async def upload_sample_table(station: CurrentStation, file: UploadFile) -> SampleTableItem:
    """Import a CSV or .xlsx file that has a `sample` column, and use it from now on."""
    return tables.describe(station.workspace, await station.import_file("samples.import_table", file))


@_tables.get("/{table_id}/file", **FILE)
def get_sample_table_file(station: CurrentStation, table_id: RecordId) -> FileResponse:
    table = station.workspace.get(SampleTableEntry, table_id).entry
    return download(station.workspace.files.path(table.file), table.name)


@_tables.get("/{table_id}/labels", **FILE)
async def get_labels(station: CurrentStation, table_id: RecordId) -> Response:
    """A PDF with a QR label for each sample."""
    return download_content(await station.run_task("samples.print_labels", table_id), "labels.pdf")


router.include_router(_tables)
