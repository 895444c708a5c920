"""Measurements: looking at them and correcting them."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse

from leaflab.service.api.responses import FILE, download, immutable_file
from leaflab.service.edits import Edit, EditRequest
from leaflab.service.flags import flag_meaning
from leaflab.service.lanes import REVIEW
from leaflab.service.pictures import PICTURE_SIDE, THUMBNAIL_SIDE, is_drawn, picture_path
from leaflab.service.station import CurrentStation, Station
from leaflab.workspace import (
    ConflictError,
    Frozen,
    Job,
    Measurement,
    NotFoundError,
    Record,
    RecordId,
    State,
    get_capture,
)

router = APIRouter(prefix="/measurements", tags=["measurements"])

Pixel = Annotated[int, Query(ge=0, le=1_000_000)]


class MeasurementDetail(Measurement):
    id: str
    created_at: str
    station: str
    software: str


class Outline(Frozen):
    number: int
    path: str
    """SVG path data, in pixels of the mask."""
    x: int
    y: int


class PointColour(Frozen):
    L: float
    a: float
    b: float
    spectrum: list[float] | None = None
    """Reflectance from 400 to 700 nm, in steps of 10."""
    de00_p90: float | None = None
    outside: bool = False


class Marks(Frozen):
    """SVG path data, in pixels of the mask."""

    lesions: str
    painted_lesion: str
    painted_healthy: str


def describe_measurement(record: Record[Measurement], entry: Measurement) -> MeasurementDetail:
    stamp = {name: getattr(record, name) for name in ("id", "created_at", "station")}
    return MeasurementDetail(**dict(entry), **stamp, software=entry.measured_by or record.software)


@router.get("/{measurement_id}")
def get_measurement(station: CurrentStation, measurement_id: RecordId) -> MeasurementDetail:
    """As it was recorded. /api/captures/{capture_id} applies later changes to species names."""
    record = station.workspace.get(Measurement, measurement_id)
    return describe_measurement(record, record.entry)


@router.post("/{measurement_id}/edits", status_code=202)
def edit_outlines(station: CurrentStation, measurement_id: RecordId, edit: Edit) -> Job:
    """Correct a capture's current measurement, which gives it a new one."""
    capture = station.workspace.get(Measurement, measurement_id).entry.capture
    if get_capture(station.workspace, capture).measurement != measurement_id:
        raise ConflictError("This sheet has changed since it was opened. Reload it and try again.")
    return station.submit("corrections.correct", EditRequest(measurement=measurement_id, edit=edit), REVIEW)


@router.get("/{measurement_id}/mask", **FILE)
def get_mask(station: CurrentStation, measurement_id: RecordId) -> FileResponse:
    labels = station.workspace.get(Measurement, measurement_id).entry.labels
    return download(station.workspace.files.path(labels), "mask.png")


@router.get("/{measurement_id}/tissue", **FILE)
def get_tissue(station: CurrentStation, measurement_id: RecordId) -> FileResponse:
    """The label image: 1 is background, 2 healthy tissue and 3 lesion."""
    if tissue := station.workspace.get(Measurement, measurement_id).entry.tissue:
        return download(station.workspace.files.path(tissue), "labels.png")
    raise NotFoundError("Lesions were not measured on this sheet. Measure it with all traits.")


@router.get("/{measurement_id}/marks")
async def get_marks(station: CurrentStation, measurement_id: RecordId) -> Marks:
    return await _ask(station, "views.marks", measurement_id)


@router.get("/{measurement_id}/outlines")
async def get_outlines(station: CurrentStation, measurement_id: RecordId) -> list[Outline]:
    return await _ask(station, "views.outlines", measurement_id)


@router.get("/{measurement_id}/flags")
def explain_flags(station: CurrentStation, measurement_id: RecordId) -> dict[str, str]:
    """What the flags of the sheet and its leaves mean."""
    measurement = station.workspace.get(Measurement, measurement_id).entry
    flags = State(station.workspace).up_to_date(measurement, {}).all_flags
    return {flag: flag_meaning(flag) for flag in sorted(flags)}


@router.get("/{measurement_id}/point")
async def get_point(station: CurrentStation, measurement_id: RecordId, x: Pixel, y: Pixel) -> PointColour:
    """The mean colour of the 5 × 5 pixels around a point."""
    return await _ask(station, "views.point_colour", measurement_id, x, y)


@router.get("/{measurement_id}/picture", **FILE)
async def get_picture(station: CurrentStation, measurement_id: RecordId) -> FileResponse:
    """The sheet as it was measured, as an sRGB JPEG."""
    return await _picture(station, measurement_id, PICTURE_SIDE)


@router.get("/{measurement_id}/thumbnail", **FILE)
async def get_thumbnail(station: CurrentStation, measurement_id: RecordId) -> FileResponse:
    return await _picture(station, measurement_id, THUMBNAIL_SIDE)


async def _picture(station: Station, measurement_id: str, side: int) -> FileResponse:
    path = picture_path(station.workspace, station.workspace.get(Measurement, measurement_id).entry, side)
    if not is_drawn(path):
        await _ask(station, "views.draw_picture", measurement_id, side)
    return immutable_file(path)


async def _ask(station: Station, task: str, measurement_id: str, *arguments: int) -> Any:
    capture = station.workspace.get(Measurement, measurement_id).entry.capture
    return await station.run_task(task, measurement_id, *arguments, sheet=capture)
