"""The bench's camera as a Motion JPEG stream, such as a network camera sends."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle

import cv2

from simulators.bench import Bench
from simulators.wire.faults import SENSOR_FAULTS, Fault, Faults
from simulators.wire.loopback import LOOPBACK, receive, serve, stop_answering

_HEADER = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
_BUSY = b"HTTP/1.0 503 Service Unavailable\r\n\r\n"
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 97, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
_FRAME_S = 1 / 60
# A connection loops over a fixed number of exposures. If the number depended on when the client left, the
# bench's seeded noise would differ from run to run.
_EXPOSURES = 4


@contextmanager
def serve_camera(bench: Bench, faults: Faults) -> Iterator[str]:
    """Run the stream, and yield its URL."""
    with serve(_Stream(bench, faults).handle) as port:
        yield f"http://{LOOPBACK}:{port}/camera.mjpg"


class _Stream:
    def __init__(self, bench: Bench, faults: Faults) -> None:
        self._bench = bench
        self._faults = faults
        self._cached: bytes | None = None

    def handle(self, connection: socket.socket) -> None:
        request = b""
        while not request.endswith(b"\r\n\r\n"):
            request += receive(connection, 1)
        # No fault on the first connection, which only opens the camera.
        fault = self._faults.take(SENSOR_FAULTS) if self._cached else None
        if fault is Fault.BUSY:
            connection.sendall(_BUSY)
            return
        frames = [self._expose() for _ in range(_EXPOSURES)]
        old, self._cached = self._cached or frames[-1], frames[-1]
        connection.sendall(_HEADER + _part(old))  # a real one also begins with the last frame that it made
        if fault is Fault.HANG:
            stop_answering(connection)
        if fault in (Fault.HANG, Fault.UNPLUG):
            return
        if fault is Fault.SHORT_READ:
            frames[0] = frames[0][: len(frames[0]) // 2]
        for frame in cycle([old] if fault is Fault.STALE else frames):
            connection.sendall(_part(frame))
            time.sleep(_FRAME_S)

    def _expose(self) -> bytes:
        return cv2.imencode(".jpg", cv2.cvtColor(self._bench.photo(), cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()


def _part(jpeg: bytes) -> bytes:
    return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
