"""Chip sessions: starting, listing, resuming, renaming and removing them."""

from typing import Annotated

from fastapi import APIRouter, Query

from leaflab.service.api.resources import Change, ResourceQuery
from leaflab.service.api.responses import page_of
from leaflab.service.requests import Device, SessionRequest, SessionRun
from leaflab.service.station import CurrentStation, Station
from leaflab.workspace import ConflictError, Job, Label, Page, Sessions, StoredSession

router = APIRouter(prefix="/calibrations/sessions", tags=["calibrations"])

_IDENTITY = ("name", "imager", "spectrometer", "resolution")


class SessionItem(SessionRequest):
    id: str
    withdrawn: bool
    job: Job
    """The job that last ran it. Its result has the `step` that it reached."""


def _describe(station: Station, session: StoredSession) -> SessionItem:
    job = station.jobs.get(session.job)
    return SessionItem(**session.request, id=session.id, withdrawn=session.withdrawn, job=job)


def _run(station: Station, session: StoredSession) -> Job:
    request = SessionRequest.model_validate(session.request)
    needs = (
        station.queue_of(request.imager),
        station.queue_of(Device(kind="spectrometer", name=request.spectrometer)),
    )
    job = station.submit("sessions.run", SessionRun(session=session.id), *needs)
    Sessions(station.workspace).put(session, job=job.id)
    return job


@router.post("", status_code=202)
def start_session(station: CurrentStation, request: SessionRequest) -> Job:
    """Start a chip session. Cancelling its job pauses it.

    The job's result has the current `step` and the `question` to answer. At the end it has the `calibration`.
    """
    sessions, asked = Sessions(station.workspace), request.model_dump(mode="json")
    with station.workspace.transaction():
        for session in sessions.all():
            if not session.withdrawn and all(session.request[name] == asked[name] for name in _IDENTITY):
                given = {name: value for name, value in asked.items() if value is not None}
                job = _run(station, session.model_copy(update={"request": session.request | given}))
                break
        else:
            job = _run(station, sessions.new(asked))
    station.runner.wake()
    return job


@router.get("")
def list_sessions(station: CurrentStation, query: Annotated[ResourceQuery, Query()]) -> Page[SessionItem]:
    """The sessions that are running or paused."""
    sessions = [each for each in Sessions(station.workspace).all() if each.withdrawn == query.withdrawn]
    return page_of([_describe(station, session) for session in sessions], query)


@router.post("/{session_id}/resume", status_code=202)
def resume_session(station: CurrentStation, session_id: Label) -> Job:
    with station.workspace.transaction():
        session = Sessions(station.workspace).get(session_id)
        job = _run(station, session.model_copy(update={"withdrawn": False}))
    station.runner.wake()
    return job


@router.patch("/{session_id}")
def change_session(station: CurrentStation, session_id: Label, change: Change) -> SessionItem:
    """Rename, remove or restore a paused session."""
    sessions = Sessions(station.workspace)
    with station.workspace.transaction():
        session = sessions.get(session_id)
        if station.jobs.get(session.job).is_active:
            raise ConflictError("That session is running. Pause it first.")
        sessions.put(
            session,
            request=session.request | {"name": change.name or session.request["name"]},
            withdrawn=session.withdrawn if change.withdrawn is None else change.withdrawn,
        )
    return _describe(station, sessions.get(session_id))
