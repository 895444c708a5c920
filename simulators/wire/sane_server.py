"""A SANE network server for the bench's scanner, which libsane reaches as it would `saned`."""

import secrets
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import IntEnum
from threading import Thread

from imaging import LeaflabError
from imaging.sane_status import SaneError, SaneStatus
from simulators.bench import Bench
from simulators.wire import sane_codec as codec
from simulators.wire.faults import Faults
from simulators.wire.loopback import LOOPBACK, serve
from simulators.wire.sane_codec import NULL_POINTER, NULL_STRING, PRESENT, array, string, words
from simulators.wire.sane_device import SimulatedSane

# libsane always uses this port, so servers that run at once each take their own loopback address.
_PORT = 6566
_HOSTS = (*(f"127.65.66.{number}" for number in range(1, 255)), LOOPBACK)
_VERSION = 1 << 24 | 3  # SANE 1.0, network protocol 3
_BUILD_BITS = 0xFFFF  # the part of a version that holds the protocol's
_BYTE_ORDER = 0x1234 if sys.byteorder == "little" else 0x4321
_GET, _SET, _SET_AUTO = range(3)
_INEXACT, _RELOAD_OPTIONS, _RELOAD_PARAMETERS = 1, 2, 4
_END_OF_DATA = -1
_FORMATS = ("gray", "color")
_DATA_CONNECT_S, _IDLE_S = 30.0, 0.02


class _Call(IntEnum):
    INIT = 0
    GET_DEVICES = 1
    OPEN = 2
    CLOSE = 3
    GET_OPTION_DESCRIPTORS = 4
    CONTROL_OPTION = 5
    GET_PARAMETERS = 6
    START = 7
    CANCEL = 8


@contextmanager
def serve_scanner(bench: Bench, faults: Faults) -> Iterator[str]:
    """Run the server, and yield the scanner's SANE address."""
    # Like saned's names, it includes the backend. The random part gives each server its own device lock.
    name = f"{SimulatedSane(bench, faults).backend.name}:{secrets.token_hex(4)}"

    def handle_connection(connection: socket.socket) -> None:
        _Client(connection, name, SimulatedSane(bench, faults)).handle()

    with ExitStack() as stack:
        for host in _HOSTS:
            with suppress(OSError):
                stack.enter_context(serve(handle_connection, host, _PORT))
                break
        else:
            raise LeaflabError(f"The simulated scanner needs port {_PORT}, which another SANE server holds.")
        yield f"net:{host}:{name}"


class _Client:
    def __init__(self, connection: socket.socket, name: str, scanner: SimulatedSane) -> None:
        self._name = name
        self._connection = connection
        self._request = codec.Reader(connection)
        self._scanner = scanner
        scanner.open(name)

    def handle(self) -> None:
        """Answer calls until the client exits, or makes one that this server does not have."""
        try:
            while 0 <= (call := self._request.word()) < len(_Call):
                if call > _Call.OPEN:
                    self._request.word()  # the handle, of which there is only one
                self._connection.sendall(getattr(self, f"_{_Call(call).name.lower()}")())
        finally:
            self._scanner.close()

    def _init(self) -> bytes:
        protocol = self._request.word() & _BUILD_BITS
        self._request.string()  # the client's user
        return words(
            SaneStatus.GOOD if protocol == _VERSION & _BUILD_BITS else SaneStatus.UNSUPPORTED, _VERSION
        )

    def _get_devices(self) -> bytes:
        (identity,) = self._scanner.devices(True).values()
        vendor, _, model = identity.partition(" ")
        device = b"".join(map(string, (self._name, vendor, model, "flatbed scanner")))
        return words(SaneStatus.GOOD) + array([PRESENT + device, NULL_POINTER])

    def _open(self) -> bytes:
        known = self._request.string() in (self._name, "")
        self._scanner.open(self._name)
        return words(SaneStatus.GOOD if known else SaneStatus.INVAL, 0) + NULL_STRING

    def _close(self) -> bytes:
        self._scanner.close()
        return words(0)

    def _get_option_descriptors(self) -> bytes:
        options = (
            codec.descriptor(name, option, is_active=self._scanner.is_active(name))
            for name, option in self._scanner.descriptors.items()
        )
        return array([PRESENT + option for option in (codec.count_descriptor(), *options)])

    def _control_option(self) -> bytes:
        number, action = self._request.word(), self._request.word()
        value, size = (0, 0) if action == _SET_AUTO else self._request.value()
        names = list(self._scanner.descriptors)
        status, info = SaneStatus.GOOD, 0
        try:
            if (number, action) == (0, _GET):
                value = len(names) + 1
            elif 1 <= number <= len(names) and action in (_GET, _SET):
                name = names[number - 1]
                if action == _SET:
                    active = self._scanner.options().keys()
                    self._scanner.set(name, value)
                    info = _RELOAD_PARAMETERS | (_INEXACT if self._scanner.get(name) != value else 0)
                    info |= _RELOAD_OPTIONS if self._scanner.options().keys() != active else 0
                value = self._scanner.get(name)
            else:
                status = SaneStatus.INVAL
        except SaneError as error:
            status = error.status
        return words(status, info) + codec.value(value, size) + NULL_STRING

    def _get_parameters(self) -> bytes:
        format, is_last, (width, lines), depth, line_bytes = self._scanner.parameters()
        return words(SaneStatus.GOOD, _FORMATS.index(format), is_last, line_bytes, width, lines, depth)

    def _start(self) -> bytes:
        try:
            self._scanner.start()
        except SaneError as error:
            return words(error.status, 0, _BYTE_ORDER) + NULL_STRING
        listener = socket.create_server((self._connection.getsockname()[0], 0))
        reply = words(SaneStatus.GOOD, listener.getsockname()[1], _BYTE_ORDER) + NULL_STRING
        Thread(target=self._send_image, args=[listener], daemon=True).start()
        return reply

    def _cancel(self) -> bytes:
        self._scanner.cancel()
        return words(0)

    def _send_image(self, listener: socket.socket) -> None:
        """Records of a length and its bytes, then the end marker and one byte of status."""
        listener.settimeout(_DATA_CONNECT_S)
        with suppress(ConnectionError, TimeoutError), listener, listener.accept()[0] as channel:
            status = SaneStatus.EOF
            try:
                while (data := self._scanner.read()) is not None:
                    if data:
                        channel.sendall(words(len(data)) + data)
                    else:
                        time.sleep(_IDLE_S)
            except SaneError as error:
                status = error.status
            channel.sendall(words(_END_OF_DATA) + bytes([status]))
