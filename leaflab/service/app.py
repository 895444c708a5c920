"""The FastAPI application: its routes, its pages and the HTTP status of each kind of error."""

import mimetypes
import sqlite3
from collections.abc import Collection
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from imaging import InputError, LeaflabError
from leaflab.service import pages
from leaflab.service.api import (
    calibrations,
    captures,
    devices,
    jobs,
    lesions,
    libraries,
    measuring,
    results,
    review,
    samples,
    segment,
    sessions,
    species,
    sync,
)
from leaflab.service.failures import JobCancelledError, explain, fields_of, invalid_request
from leaflab.service.guard import Guard
from leaflab.service.station import Station
from leaflab.version import VERSION
from leaflab.workspace import ConflictError, DiskFullError, Frozen, NotFoundError, is_disk_full

_DESCRIPTION = """\
Send the token from the printed link as `Authorization: Bearer TOKEN`.

Long work returns a job. Get `/api/jobs/{job_id}?wait=30` until its `state` is `done`, `failed` (see
`message`) or `cancelled`. Fetch any file that its `result` names from `/api/jobs/{job_id}/files/{name}`.

To measure a picture, post it to `/api/captures/upload`, wait for the job, and get
`/api/captures/{capture_id}`. Read each leaf's `flags` before using its figures.

A *capture* is one sheet: a picture, or one page of a file. A *measurement* is one set of results for it.
`withdrawn` means removed, and `automatic` means in use for new sheets.
"""
_ROUTES = (
    captures, measuring, review, results, species, samples, jobs, devices, sessions, calibrations, libraries,
    lesions, segment, sync,
)  # fmt: skip
# Windows takes these from its registry, where they may be wrong, and a browser then refuses the file.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}
_STATUSES = (
    (NotFoundError, 404),
    (ConflictError, 409),
    (InputError, 422),
    (DiskFullError, 507),
    (JobCancelledError, 503),
    (Exception, 500),
)
_FAILURES = {
    400: "The body cannot be parsed",
    401: "The token is missing or wrong",
    403: "The request comes from another site, or uses an unknown host name",
    404: "Nothing has that id",
    409: "The request conflicts with a more recent change",
    413: "The body is too large",
    422: "A value or file cannot be used",
    503: "The station is stopping",
    507: "The disk is full",
}


class Failure(Frozen):
    detail: str
    fields: tuple[str, ...] = ()
    """The fields of the request that caused the error."""


def create_app(station: Station, token: str, names: Collection[str]) -> FastAPI:
    app = FastAPI(
        title="leaflab station",
        description=_DESCRIPTION,
        version=VERSION,
        lifespan=lambda _: station.running(),
        docs_url=None,  # these two pages load their scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.station = station
    api = APIRouter(
        prefix="/api",
        dependencies=[Security(HTTPBearer(auto_error=False))],  # only documents it; Guard checks it
        responses={status: {"model": Failure, "description": text} for status, text in _FAILURES.items()},
    )
    for module in _ROUTES:
        api.include_router(module.router)
    app.include_router(api)
    app.include_router(pages.router)
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for failure in (
        LeaflabError,
        OSError,
        sqlite3.Error,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
    ):
        app.add_exception_handler(failure, _failure_response)
    workspace = station.workspace
    app.add_middleware(Guard, token, f"leaflab-{workspace.station}", names, workspace.folder)
    return app


async def _failure_response(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=400)
    if isinstance(error, RequestValidationError):
        error = invalid_request(error.errors())
    elif error.__cause__ and is_disk_full(error.__cause__):
        error = DiskFullError()  # FastAPI reports a full disk as a malformed body
    elif isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    failure = explain(error)
    status = next(code for kind, code in _STATUSES if isinstance(failure, kind))
    return JSONResponse(Failure(detail=str(failure), fields=tuple(fields_of(failure))).model_dump(), status)
