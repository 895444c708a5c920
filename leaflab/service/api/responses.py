"""Sending files, and pages of lists that are already in memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import FileResponse

from leaflab.workspace import Page, Paging

FILE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}},
}
"""The options of a route that returns a file."""

_IMMUTABLE = {"Cache-Control": "private, max-age=31536000, immutable"}

ItemT = TypeVar("ItemT")


def download(path: Path, name: str) -> FileResponse:
    """Send a file as a download. It is never displayed, because an upload could be a page with scripts."""
    return FileResponse(path, filename=name, media_type="application/octet-stream")


def download_content(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=utf-8''{quote(name, safe='')}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )


def immutable_file(path: Path) -> FileResponse:
    return FileResponse(path, headers=_IMMUTABLE)


def page_of(items: Sequence[ItemT], paging: Paging) -> Page[ItemT]:
    return Page(items=list(items[paging.offset : paging.offset + paging.limit]), total=len(items))
