from typing import Annotated

from fastapi import APIRouter, File, Query, UploadFile
from fastapi.responses import FileResponse

from imaging import InputError
from leaflab import workspace as store
from leaflab.service.api.responses import FILE, download
from leaflab.service.api.review import MeasurementDetail, describe_measurement
from leaflab.service.edits import EditRequest, QueuedEdit
from leaflab.service.lanes import REVIEW
from leaflab.service.requests import CaptureRequest, SheetRequest, Uploaded
from leaflab.service.station import CurrentStation
from leaflab.service.uploads import UploadRoute
from leaflab.service.watch import WatchState
from leaflab.workspace import (
    Capture,
    CaptureFilter,
    CaptureItem,
    CaptureQuery,
    ConflictError,
    Frozen,
    Job,
    Measurement,
    Name,
    Notes,
    Page,
    Paging,
    QueuePlace,
    RecordId,
    State,
    Strict,
    Trimmed,
    WatchedFiles,
)

router = APIRouter(prefix="/captures", tags=["captures"], route_class=UploadRoute)


class SheetUpload(SheetRequest):
    file: UploadFile
    folder: Trimmed = ""
    """The name of the file's folder, for use by `sample_from`."""


class Labelling(Strict):
    """A field that is left out stays as it is."""

    name: Name | None = None
    sample: Trimmed | None = None
    notes: Notes | None = None
    withdrawn: bool | None = None
    """True removes the sheet, and false restores it. Nothing is deleted."""
    notes_seen: Notes | None = None
    """The notes as the caller last saw them. If they have changed since, the new notes are refused."""


class CheckMark(Strict):
    measurement: RecordId | None
    """The measurement that the user checked. Null removes the mark."""


class QueueQuery(CaptureFilter):
    capture: RecordId | None = None
    """The sheet whose neighbours to give. Without it, `next` is the first sheet in the queue."""


class Watching(Frozen):
    state: WatchState | None
    """Null unless the station was started with a folder to watch."""
    request: SheetRequest


class CaptureDetail(Frozen):
    capture: CaptureItem
    original: Capture
    measurement: MeasurementDetail | None
    confirmed: dict[str, str]
    """Species by leaf key."""
    problem: str | None
    """The error from the last attempt to measure it, if that failed."""


class MeasurementItem(Frozen):
    id: str
    created_at: str
    calibration: str | None
    library: str | None
    taught: str | None
    corrected: bool
    leaves: int


@router.post("", status_code=202)
def capture_sheet(station: CurrentStation, request: CaptureRequest) -> Job:
    """Scan or photograph. The job's result names the `capture`, and the job that is `measuring` it."""
    station.check_models(request)
    return station.submit("devices.capture", request, station.queue_of(request))


@router.post("/upload", status_code=201)
async def upload_sheet(station: CurrentStation, form: Annotated[SheetUpload, File()]) -> Uploaded:
    """Store a picture and queue its measurement.

    The same file again is the same sheet, unless it comes with another sample ID. It keeps its notes and
    options, and gains any that are given.
    """
    station.check_models(form)
    return await station.import_sheet(
        form.file, SheetRequest(**form.model_dump(exclude={"file", "folder"})), form.folder
    )


@router.get("/queue")
def get_queue(station: CurrentStation, query: Annotated[QueueQuery, Query()]) -> QueuePlace:
    """How many sheets remain to be checked, and which come before and after one of them."""
    return store.queue_place(station.workspace, query, query.capture)


@router.get("/watch")
def get_watch(station: CurrentStation) -> Watching:
    request = SheetRequest.model_validate(WatchedFiles(station.workspace).request)
    return Watching(state=station.watch.state() if station.watch else None, request=request)


@router.put("/watch")
async def set_watch(station: CurrentStation, request: SheetRequest) -> Watching:
    """Set the options for the pictures that appear in the watched folder from now on."""
    station.check_models(request)
    await station.run_task("intake.set_watch_request", request)
    return get_watch(station)


@router.get("")
def list_captures(station: CurrentStation, query: Annotated[CaptureQuery, Query()]) -> Page[CaptureItem]:
    return store.list_captures(station.workspace, query)


@router.get("/{capture_id}")
def get_capture(station: CurrentStation, capture_id: RecordId) -> CaptureDetail:
    workspace, state = station.workspace, State(station.workspace)
    with workspace.transaction(write=False):
        capture, confirmed = store.get_capture(workspace, capture_id), state.confirmed_species(capture_id)
        record = workspace.current(Measurement, capture_id)
        return CaptureDetail(
            capture=capture,
            original=workspace.get(Capture, capture_id).entry,
            measurement=describe_measurement(record, state.up_to_date(record.entry, confirmed))
            if record
            else None,
            confirmed=confirmed,
            problem=store.last_failure(workspace, capture_id),
        )


@router.get("/{capture_id}/original", **FILE)
def get_original(station: CurrentStation, capture_id: RecordId) -> FileResponse:
    capture = station.workspace.get(Capture, capture_id).entry
    return download(station.workspace.files.path(capture.file), capture.name.removesuffix(f"#{capture.page}"))


@router.put("/{capture_id}/annotation")
def annotate_capture(station: CurrentStation, capture_id: RecordId, labelling: Labelling) -> CaptureItem:
    """Rename, remove or restore a sheet, or change its sample ID or notes."""
    workspace = station.workspace
    with workspace.transaction():
        notes = store.get_capture(workspace, capture_id).notes
        if labelling.notes not in (None, notes) and labelling.notes_seen not in (None, notes):
            raise ConflictError(f"Someone else has just changed the notes to: {notes}", options=["notes"])
        store.annotate(workspace, capture_id, **labelling.model_dump(exclude={"notes_seen"}))
    return store.get_capture(workspace, capture_id)


@router.put("/{capture_id}/check")
def check_capture(station: CurrentStation, capture_id: RecordId, mark: CheckMark) -> CaptureItem:
    """Mark a sheet as checked. The mark is lost if its outlines change or it gets a new flag."""
    store.mark_checked(station.workspace, capture_id, mark.measurement)
    return store.get_capture(station.workspace, capture_id)


@router.post("/{capture_id}/edits", status_code=202)
def queue_edit(station: CurrentStation, capture_id: RecordId, queued: QueuedEdit) -> Job:
    """Queue a correction. It applies after any earlier corrections of the sheet."""
    if station.workspace.get(Measurement, queued.measurement).entry.capture != capture_id:
        raise InputError("That measurement is of another sheet.", options=["measurement"])
    request = EditRequest(**dict(queued), capture=capture_id)
    return station.submit("corrections.correct", request, REVIEW, repeatable=True)


@router.get("/{capture_id}/measurements")
def list_measurements(
    station: CurrentStation, capture_id: RecordId, paging: Annotated[Paging, Query()]
) -> Page[MeasurementItem]:
    """All the sheet's measurements, the current one first."""
    station.workspace.get(Capture, capture_id)
    records = station.workspace.find(Measurement, capture_id, **paging.model_dump())
    items = [
        MeasurementItem.model_validate(
            dict(record.entry)
            | {"id": record.id, "created_at": record.created_at, "leaves": len(record.entry.leaves)}
        )
        for record in records
    ]
    return Page(items=items, total=station.workspace.count(Measurement, capture_id))
