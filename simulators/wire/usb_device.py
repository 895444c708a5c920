"""The bench's spectrometer as a USB device: its endpoints and its faults."""

import socket
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from simulators.bench import Bench
from simulators.usb_models import USB_MODELS
from simulators.wire.exposures import Exposures
from simulators.wire.faults import SENSOR_FAULTS, Fault, Faults
from simulators.wire.loopback import receive, serve, stop_answering
from simulators.wire.obp_commands import ObpCommands
from simulators.wire.ooi_commands import OoiCommands
from simulators.wire.usb_backend import COMMAND_OUT, REPLY, REQUEST, Outcome


@contextmanager
def serve_spectrometer(bench: Bench, faults: Faults) -> Iterator[int]:
    """Run the device, and yield the port at which a `RemoteUsbBackend` finds it."""
    with serve(_UsbDevice(bench, faults).handle) as port:
        yield port


class _UsbDevice:
    def __init__(self, bench: Bench, faults: Faults) -> None:
        self._faults = faults
        self._lock = Lock()
        self._waiting: defaultdict[int, deque[bytes]] = defaultdict(deque)
        is_older = USB_MODELS[bench.spectrometer.model].protocol == "OOI"
        self._commands = (OoiCommands if is_older else ObpCommands)(bench, Exposures(bench))

    def handle(self, connection: socket.socket) -> None:
        while True:
            endpoint, length = REQUEST.unpack(receive(connection, REQUEST.size))
            if endpoint != COMMAND_OUT:
                data = self._read(endpoint, length)
                connection.sendall(REPLY.pack(Outcome.DONE if data else Outcome.TIMED_OUT, len(data)) + data)
                continue
            command = receive(connection, length)
            fault = self._faults.take(SENSOR_FAULTS) if self._commands.asks_for_spectrum(command) else None
            if fault is not Fault.BUSY:
                with self._lock:
                    self._execute(command, fault)
            if fault is Fault.HANG:
                stop_answering(connection)
            if fault in (Fault.HANG, Fault.UNPLUG):
                return  # the unread spectrum stays in the endpoints, as on a real device
            connection.sendall(REPLY.pack(Outcome.BUSY if fault is Fault.BUSY else Outcome.DONE, 0))

    def _execute(self, command: bytes, fault: Fault | None) -> None:
        for endpoint, data in self._commands.answer(command, repeats=fault is Fault.STALE):
            cut = len(data) // 2 if fault is Fault.SHORT_READ else len(data)
            self._waiting[endpoint].extend(filter(None, (data[:cut], data[cut:])))

    def _read(self, endpoint: int, length: int) -> bytes:
        with self._lock:
            waiting = self._waiting[endpoint]
            data = waiting.popleft() if waiting else b""
            if len(data) > length:
                waiting.appendleft(data[length:])
            return data[:length]
