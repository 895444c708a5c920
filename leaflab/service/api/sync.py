"""The lab's side of `leaflab sync`."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Query, Response

from imaging import InputError
from leaflab.service.api.responses import FILE
from leaflab.service.station import CurrentStation
from leaflab.sync import IDS_PER_PAGE, PROTOCOL, Holding, Listing, WorkspacePeer
from leaflab.workspace import Entry, FileName, Record, RecordId

router = APIRouter(prefix="/sync", tags=["sync"])

_BINARY = "application/octet-stream"
Content = Annotated[bytes, Body(media_type=_BINARY)]
Offset = Annotated[int, Path(ge=0, le=1 << 40)]


@router.get("/protocol")
def sync_protocol() -> int:
    return PROTOCOL


@router.get("/records")
def list_records(
    station: CurrentStation, after: Annotated[int, Query(ge=0, le=1 << 40)] = 0, shared_only: bool = True
) -> Listing:
    return WorkspacePeer(station.workspace).list_records(after, shared_only)


@router.post("/lacking")
def find_lacking(
    station: CurrentStation, ids: Annotated[list[RecordId], Body(max_length=IDS_PER_PAGE)]
) -> list[str]:
    return WorkspacePeer(station.workspace).missing_records(ids)


@router.get("/records/{record_id}", **FILE)
def get_record(station: CurrentStation, record_id: RecordId) -> Response:
    """The JSON text whose SHA-256 is the id."""
    return Response(WorkspacePeer(station.workspace).record(record_id).text, media_type=_BINARY)


@router.put("/records/{record_id}", status_code=204)
def put_record(station: CurrentStation, record_id: RecordId, content: Content) -> None:
    record: Record[Entry] = Record.parse(content.decode(errors="replace"))
    if record.id != record_id:
        raise InputError("The record was damaged in transfer. Sync again.")
    WorkspacePeer(station.workspace).accept(record)


@router.get("/files/{name}")
def get_holding(station: CurrentStation, name: FileName) -> Holding:
    return WorkspacePeer(station.workspace).file_status(name)


@router.get("/files/{name}/{offset}", **FILE)
def get_chunk(station: CurrentStation, name: FileName, offset: Offset) -> Response:
    return Response(WorkspacePeer(station.workspace).read(name, offset), media_type=_BINARY)


@router.put("/files/{name}/{offset}", status_code=204)
def put_chunk(station: CurrentStation, name: FileName, offset: Offset, content: Content = b"") -> None:
    """A chunk is 1 MiB. A shorter one, even an empty one, completes the file."""
    WorkspacePeer(station.workspace).write(name, offset, content)
