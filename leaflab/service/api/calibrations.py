from typing import Any, Literal

from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import FileResponse

from imaging import InputError
from leaflab.service.api.resources import ResourceItem, Resources
from leaflab.service.api.responses import FILE, download, download_content
from leaflab.service.lanes import OTHER_WORK
from leaflab.service.requests import ChartRequest, Imager, RefitRequest, VerifyRequest
from leaflab.service.station import CurrentStation
from leaflab.service.uploads import UploadRoute
from leaflab.workspace import (
    CalibrationEntry,
    Frozen,
    Job,
    NotFoundError,
    Record,
    RecordId,
    Workspace,
    last_verification,
)

router = APIRouter(prefix="/calibrations", tags=["calibrations"], route_class=UploadRoute)

_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


class Verified(Frozen):
    at: str
    holds: bool
    summary: str


class CalibrationItem(ResourceItem, CalibrationEntry):
    verified: Verified | None
    device_kind: Literal["scanner", "camera"] | None
    """Null unless one of leaflab's drivers captured the calibration's picture."""


def _extra_fields(workspace: Workspace, record: Record[CalibrationEntry]) -> dict[str, Any]:
    last, settings = last_verification(workspace, record.id, workspace.station), record.entry.settings
    return {
        "verified": last and Verified(at=last.created_at, holds=last.entry.holds, summary=last.entry.summary),
        "device_kind": ("scanner" if "resolution" in settings else "camera") if settings else None,
    }


@router.get("/cards")
async def list_cards(station: CurrentStation) -> list[str]:
    """The names of the built-in references of colour cards."""
    return await station.run_task("calibrations.cards")


calibrations = Resources(CalibrationEntry, CalibrationItem, _extra_fields)
calibrations.add_routes(router)


@router.post("/upload", status_code=201)
async def upload_calibration(station: CurrentStation, file: UploadFile) -> CalibrationItem:
    """Import a .cal file. It is marked as in use only if it is its device's first calibration here."""
    return calibrations.describe(
        station.workspace, await station.import_file("calibrations.import_file", file)
    )


@router.post("/charts", status_code=202)
def calibrate_from_chart(station: CurrentStation, request: ChartRequest) -> Job:
    """The job's result has the new `calibration`, `notes`, and a `picture` of the sampled patches."""
    return station.submit("calibrations.from_chart", request, OTHER_WORK)


@router.post("/{calibration_id}/refit", status_code=202)
def refit_calibration(station: CurrentStation, calibration_id: RecordId) -> Job:
    """Fit the calibration again with this version's models. The job's result has the new `calibration`."""
    station.workspace.get(CalibrationEntry, calibration_id)
    return station.submit("calibrations.refit", RefitRequest(calibration=calibration_id), OTHER_WORK)


@router.post("/{calibration_id}/verify", status_code=202)
def verify_calibration(station: CurrentStation, calibration_id: RecordId, imager: Imager) -> Job:
    """Capture a page of the session's chips again, and record whether the calibration is still accurate."""
    calibration = calibrations.describe(station.workspace, calibration_id)
    if calibration.device_kind not in (None, imager.kind):
        raise InputError(
            f"{calibration.name} is for a {calibration.device_kind}, so a {imager.kind} cannot verify it.",
            options=["imager"],
        )
    request = VerifyRequest(**dict(imager), calibration=calibration_id)
    return station.submit("calibrations.verify", request, station.queue_of(imager))


@router.get("/{calibration_id}/file", **FILE)
async def get_calibration_file(
    station: CurrentStation, calibration_id: RecordId, format: Literal["cal", "icc", "ti3"] = "cal"
) -> Response:
    """The calibration, its ICC input profile, or its measurements for ArgyllCMS."""
    calibration = calibrations.describe(station.workspace, calibration_id)
    name = f"{calibration.name}.{format}"
    if format == "cal":
        return download(station.workspace.files.path(calibration.file), name)
    return download_content(await station.run_task("calibrations.export", calibration_id, f".{format}"), name)


@router.get("/{calibration_id}/picture", **FILE)
def get_chart_picture(station: CurrentStation, calibration_id: RecordId) -> FileResponse:
    """Where the chart was sampled."""
    if picture := station.workspace.get(CalibrationEntry, calibration_id).entry.picture:
        return FileResponse(station.workspace.files.path(picture), media_type="image/png")
    raise NotFoundError("This calibration did not come from a chart.")


@router.get("/{calibration_id}/report", **FILE)
async def get_report(station: CurrentStation, calibration_id: RecordId) -> FileResponse:
    path = await station.run_task("calibrations.report", calibration_id)
    return FileResponse(path, headers={"Content-Security-Policy": _REPORT_POLICY})
