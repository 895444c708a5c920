"""A server that only this computer can reach."""

import os
import socket
import socketserver
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

LOOPBACK = "127.0.0.1"
_POLL_S = 0.05


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = os.name == "posix"  # on Windows it would let two servers share a port
    daemon_threads = True


@contextmanager
def serve(
    handle_connection: Callable[[socket.socket], None], host: str = LOOPBACK, port: int = 0
) -> Iterator[int]:
    """Call `handle_connection` in a thread for each connection, and yield the port."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            with suppress(ConnectionError):  # clients are killed on purpose
                handle_connection(self.request)

    with _Server((host, port), Handler) as server:
        Thread(target=server.serve_forever, args=[_POLL_S], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def receive(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        more = connection.recv(size - len(data))
        if not more:
            raise ConnectionResetError("The other end has gone.")
        data += more
    return data


def stop_answering(connection: socket.socket) -> None:
    """Read and ignore everything until the client disconnects."""
    while connection.recv(4096):
        pass
