"""Starting the service."""

import ipaddress
import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from imaging import InputError
from leaflab.service.app import create_app
from leaflab.service.guard import workspace_token
from leaflab.service.station import Devices, Station
from leaflab.service.watch import check_watched_folder
from leaflab.workspace import Workspace, database_errors

_SHUTDOWN_WAIT_S = 3


def serve(
    folder: Path,
    devices: Devices,
    *,
    host: str = "127.0.0.1",
    port: int = 8420,
    names: Sequence[str] = (),
    watch: Path | None = None,
    network: bool = False,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve a workspace until interrupted. `announce` gets the link once requests are accepted.

    Pictures that appear in the folder `watch` are imported and measured. SANE searches the network for
    scanners only if `network` is true.
    """
    if watch:
        check_watched_folder(watch, folder)
    workspace = Workspace(folder)
    try:
        lock = FileLock(workspace.folder / ".serving").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another `leaflab serve` is using {workspace.folder}.") from None
    with lock, closing(_listen(host, port)) as listener, database_errors(workspace.folder):
        workspace.tidy()
        token = workspace_token(workspace)
        address, port = listener.getsockname()[:2]
        listens_everywhere = ipaddress.ip_address(address).is_unspecified
        shown = (names[0] if names else "localhost") if listens_everywhere else host
        station = Station(workspace, devices, watch, network=network)
        app = create_app(station, token, {name.lower() for name in (*names, shown)})
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        config = uvicorn.Config(
            app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=_SHUTDOWN_WAIT_S
        )
        server = uvicorn.Server(config)
        station.is_stopping = lambda: server.should_exit
        announce(f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/?token={token}")
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Try another port.", options=["port"]
        ) from None
    # Connections inherit this. Without it each small response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
