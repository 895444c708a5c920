"""Middleware that checks each request's host name, origin, token and size."""

import ipaddress
import secrets
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from starlette.datastructures import URL, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from imaging import atomic_path
from leaflab.workspace import MAX_RECORD_BYTES, DiskFullError, Workspace

MAX_UPLOAD_BYTES = 2 << 30
MAX_JSON_BYTES = 1 << 20

_SPARE_DISK_BYTES = 1 << 20
_COOKIE_LIFE_S = 365 * 24 * 3600
_SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def workspace_token(workspace: Workspace) -> str:
    """The token, made on first use. Deleting its file revokes every link at the next start."""
    path = workspace.folder / "token"
    if not (path.exists() and path.read_text().strip()):
        with atomic_path(path) as partial:
            partial.touch(mode=0o600)
            partial.write_text(secrets.token_urlsafe(32))
    return path.read_text().strip()


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: str
    cookie: str
    """The cookie's name. Browsers share cookies between ports, so each station needs its own."""
    names: Collection[str]
    folder: Path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SAFETY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        answer = self._check_source(request) or self._check_token(request) or self._check_size(request)
        return await (answer or self.app)(scope, _limited(receive, _size_limit(request)), send_safely)

    def _check_source(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_own_host(host):
            return _refusal(
                request,
                403,
                "This station does not accept that host name. Use the link that it printed.",
            )
        is_foreign = request.headers.get("origin", f"http://{host}") not in (
            f"http://{host}",
            f"https://{host}",
        )
        follows_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
        if is_foreign or (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link
        ):
            return _refusal(request, 403, "Requests from other sites are refused.")
        return None

    def _is_own_host(self, host: str) -> bool:
        name = host.removeprefix("[").partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return name == "localhost" or name in self.names
        return address.is_loopback or name in self.names

    def _check_token(self, request: Request) -> Response | None:
        if request.method == "GET" and self._matches(request.query_params.get("token", "")):
            if request.scope["path"].startswith(("/api/", "/openapi.json")):
                # Routes refuse parameters that they do not know.
                request.scope["query_string"] = request.url.remove_query_params("token").query.encode()
                return None
            # Exchange the link's token for a cookie, to keep it out of the browser's history and screenshots.
            page = URL(path="/" + request.scope["path"].lstrip("/\\"), query=request.url.query)
            response = RedirectResponse(page.remove_query_params("token"), 303)
            is_secure = request.scope["scheme"] == "https"
            response.set_cookie(self.cookie, self.token, _COOKIE_LIFE_S, httponly=True, secure=is_secure)
            return response
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._matches(bearer if scheme.lower() == "bearer" else request.cookies.get(self.cookie, "")):
            return None
        refusal = _refusal(
            request,
            401,
            "The token is missing or wrong. Use the link that the station printed when it started.",
        )
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _matches(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(errors="replace"), self.token.encode())

    def _check_size(self, request: Request) -> Response | None:
        size = int(request.headers.get("content-length", 0))
        if size > _size_limit(request):
            return _refusal(request, 413, _too_large(_size_limit(request)))
        if size > MAX_JSON_BYTES and size + _SPARE_DISK_BYTES > shutil.disk_usage(self.folder).free:
            return _refusal(request, 507, str(DiskFullError()))
        return None


def _size_limit(request: Request) -> int:
    """Uploads go to disk as they come. Other bodies are held in memory, so they must be small."""
    if request.headers.get("content-type", "").startswith("multipart/") and request.scope["path"].endswith(
        "/upload"
    ):
        return MAX_UPLOAD_BYTES
    return MAX_RECORD_BYTES if request.scope["path"].startswith("/api/sync/records/") else MAX_JSON_BYTES


def _limited(receive: Receive, limit: int) -> Receive:
    """Enforce the limit while the body arrives, because a request need not declare its length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counting


def _too_large(limit: int) -> str:
    return f"This request is too large. The limit is {limit >> 20} MB."


def _refusal(request: Request, status: int, reason: str) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(reason, status)
    return JSONResponse({"detail": reason}, status)
