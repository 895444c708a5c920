"""The exchange with a lab's service."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from imaging import InputError, LeaflabError, Progress, ignore_progress
from leaflab.sync.exchange import PROTOCOL, Exchanged, Holding, Listing, transfer
from leaflab.sync.local import WorkspacePeer
from leaflab.workspace import Entry, Record, Workspace

_TIMEOUT_S = 60.0
_FIRST_WAIT_S = 0.05
_LONGEST_WAIT_S = 5.0
_GATEWAY_ERRORS = (502, 503, 504)


def sync_with_service(
    workspace: Workspace,
    url: str,
    *,
    token: str | None = None,
    patience_s: float = 60.0,
    progress: Progress = ignore_progress,
) -> Exchanged:
    """Send every record that the lab lacks, and fetch its calibrations and libraries.

    `url` may include the token, as the service's printed link does. After a network error, a request is
    retried for `patience_s`.
    """
    try:
        link = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError(f"That is not a web address: {error}.") from None
    token = link.params.get("token") or token
    if not (link.host and token and token.isascii() and token.isprintable()):
        raise InputError("Give the whole link that the lab's `leaflab serve` printed, or set LEAFLAB_TOKEN.")
    address = link.copy_with(query=None, fragment=None, path="/api/sync/")
    with httpx.Client(
        base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=_TIMEOUT_S
    ) as client:
        here, lab = WorkspacePeer(workspace), ServicePeer(client, patience_s)
        lab.check_protocol()
        received = transfer(lab, here, shared_only=True, progress=progress)
        return Exchanged(transfer(here, lab, shared_only=False, progress=progress), received)


@dataclass(frozen=True)
class ServicePeer:
    client: httpx.Client
    patience_s: float

    def check_protocol(self) -> None:
        answer = self._request("GET", "protocol").text
        if not answer.isdecimal():
            raise InputError(f"{self.client.base_url.netloc.decode()} is not a leaflab service.")
        if int(answer) != PROTOCOL:
            older = "this station" if int(answer) > PROTOCOL else "the lab"
            raise InputError(f"The two versions of leaflab cannot sync. Upgrade {older}.")

    def list_records(self, after: int, shared_only: bool) -> Listing:
        answer = self._request("GET", "records", params={"after": after, "shared_only": shared_only})
        return Listing.model_validate_json(answer.content)

    def missing_records(self, ids: Sequence[str]) -> list[str]:
        return self._request("POST", "lacking", json=ids).json()

    def record(self, record_id: str) -> Record[Entry]:
        return Record.parse(self._request("GET", f"records/{record_id}").text)

    def accept(self, record: Record[Entry]) -> None:
        self._put(f"records/{record.id}", record.text.encode())

    def file_status(self, name: str) -> Holding:
        return Holding.model_validate_json(self._request("GET", f"files/{name}").content)

    def read(self, name: str, offset: int) -> bytes:
        return self._request("GET", f"files/{name}/{offset}").content

    def write(self, name: str, offset: int, chunk: bytes) -> None:
        self._put(f"files/{name}/{offset}", chunk)

    def _put(self, path: str, content: bytes) -> None:
        self._request("PUT", path, content=content, headers={"Content-Type": "application/octet-stream"})

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        wait_s, deadline = _FIRST_WAIT_S, None
        while True:
            try:
                response = self.client.request(method, path, **options)
                if response.status_code not in _GATEWAY_ERRORS:
                    return _checked(response)
                cause = response.reason_phrase
            except httpx.RequestError as error:
                cause = str(error) or type(error).__name__
            deadline = deadline or time.monotonic() + self.patience_s
            if time.monotonic() + wait_s > deadline:
                raise LeaflabError(
                    f"The lab at {self.client.base_url.netloc.decode()} cannot be reached ({cause}). "
                    "Sync again later to continue."
                )
            time.sleep(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    try:
        reason = response.json()["detail"]
    except (ValueError, KeyError, TypeError):
        reason = f"{response.status_code} {response.reason_phrase}. Check the address."
    raise (LeaflabError if response.is_server_error else InputError)(f"The lab answered: {reason}")
