"""Receiving uploads straight into the workspace, so that storing one is a rename.

The framework's own parser spools them to a file with no name, which would then have to be copied.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import Any

from fastapi import Request, Response, UploadFile
from fastapi.routing import APIRoute
from python_multipart.multipart import Field, File, FormParser, parse_options_header
from starlette.datastructures import FormData

_BYTES_PER_WRITE = 4 << 20
_MAX_PARTS, _MAX_FIELD_BYTES = 100, 1 << 20
_MAX_NAME_LENGTH = 200


class UploadRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def with_cleanup(request: Request) -> Response:
            with ExitStack() as cleanup:
                return await handle(_UploadRequest(request, cleanup))

        return with_cleanup


def name_of(upload: UploadFile) -> str:
    return PureWindowsPath(upload.filename or "").name[-_MAX_NAME_LENGTH:].strip() or "upload"


def move_upload(upload: UploadFile, draft: Path) -> None:
    upload.file.close()
    Path(os.fsdecode(upload.file.name)).replace(draft)


def _write_all(parser: FormParser, chunks: list[bytes]) -> None:
    for chunk in chunks:
        parser.write(chunk)


class _UploadRequest(Request):
    def __init__(self, request: Request, cleanup: ExitStack) -> None:
        super().__init__(request.scope, request.receive)
        self._cleanup = cleanup
        self._parts: list[tuple[str, Any]] = []

    def form(self, **limits: Any) -> Awaitable[FormData]:  # type: ignore[override]
        media_type, parameters = parse_options_header(self.headers.get("content-type"))
        if media_type != b"multipart/form-data":
            return super().form(**limits)
        return self._parse(parameters.get(b"boundary"))

    async def _parse(self, boundary: bytes | None) -> FormData:
        folder = self._cleanup.enter_context(self.app.state.station.workspace.files.draft_folder())
        to_disk = {"UPLOAD_DIR": str(folder), "UPLOAD_DELETE_TMP": False, "MAX_MEMORY_FILE_SIZE": 0}
        parser = FormParser(
            "multipart/form-data", self._add_field, self._add_file, boundary=boundary, config=to_disk
        )
        chunks: list[bytes] = []
        received = written = 0
        async for chunk in self.stream():  # the last is empty
            chunks.append(chunk)
            received += len(chunk)
            if received - written >= _BYTES_PER_WRITE or not chunk:
                await asyncio.to_thread(_write_all, parser, chunks)
                chunks, written = [], received
                if written - sum(file.stat().st_size for file in folder.iterdir()) > _MAX_FIELD_BYTES:
                    raise ValueError("the fields, which are held in memory, are too large")
        parser.finalize()
        return FormData(self._parts)

    def _add_field(self, field: Field) -> None:
        # Browsers send each line break of a form as CR LF.
        self._add(field.field_name, (field.value or b"").decode(errors="replace").replace("\r\n", "\n"))

    def _add_file(self, file: File) -> None:
        if file.in_memory:  # it is empty
            file.flush_to_disk()
        self._cleanup.callback(file.close)
        filename = (file.file_name or b"").decode(errors="replace")
        self._add(file.field_name, UploadFile(file.file_object, filename=filename))

    def _add(self, name: bytes | None, value: Any) -> None:
        if len(self._parts) >= _MAX_PARTS:
            raise ValueError("the form has too many parts")
        self._parts.append(((name or b"").decode(errors="replace"), value))
