"""Leaves: finding, plotting and exporting them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from leaflab import workspace as store
from leaflab.service.api.responses import FILE
from leaflab.service.lanes import OTHER_WORK
from leaflab.service.requests import ExportRequest, LinePlot, SummaryRequest
from leaflab.service.station import CurrentStation
from leaflab.workspace import Frozen, Job, LeafItem, LeafQuery, Page

router = APIRouter(tags=["leaves"])


class Group(Frozen):
    name: str
    leaves: int
    measured: int
    """How many of them have the trait."""
    quantiles: list[float] | None
    """The minimum, the three quartiles and the maximum."""
    spectrum: list[float] | None


class Summary(Frozen):
    groups: list[Group]
    groups_left_out: int
    traits: list[str]
    plots: dict[str, str]
    """The plots `trait` and `spectra`, as SVG. A plot with no values is left out."""


@router.get("/leaves")
def list_leaves(station: CurrentStation, query: Annotated[LeafQuery, Query()]) -> Page[LeafItem]:
    """The leaves of each capture's current measurement."""
    return store.list_leaves(station.workspace, query)


@router.get("/leaves/summary")
async def summarise_leaves(station: CurrentStation, request: Annotated[SummaryRequest, Query()]) -> Summary:
    """The distribution of a trait, and the mean spectrum, for each of the eight largest groups."""
    return await station.run_task("results.summarise", request)


@router.post("/plots/line", **FILE)
async def draw_line(station: CurrentStation, request: LinePlot) -> Response:
    """A small plot, as SVG."""
    return Response(await station.run_task("results.line_plot", request), media_type="image/svg+xml")


@router.post("/exports", status_code=202)
def export_leaves(station: CurrentStation, request: ExportRequest) -> Job:
    """The job's result names its `file`, and has `notes` on anything that is left out of it."""
    return station.submit("exports.export", request, OTHER_WORK)
