"""A pyusb backend whose bus holds one spectrometer, with its transfers carried to a server on loopback.

So the driver's process can be killed while the device, and any unread data in its endpoints, survives.
"""

import errno
import os
import socket
import struct
from array import array
from enum import IntEnum
from types import SimpleNamespace

import usb.backend
import usb.core

from simulators.usb_models import USB_MODELS
from simulators.wire.loopback import LOOPBACK, receive

COMMAND_OUT, REPLY_IN, SPECTRUM_IN, SPECTRUM_START_IN = 0x01, 0x81, 0x82, 0x86
REQUEST = struct.Struct("<BI")
"""The endpoint and a length. The bytes of a write follow."""
REPLY = struct.Struct("<BI")
"""An `Outcome` and a length. The bytes of a read follow."""

Transfers = list[tuple[int, bytes]]
"""The data that a device queues, each with its endpoint."""

_PACKET_BYTES = {COMMAND_OUT: 64, SPECTRUM_IN: 512, SPECTRUM_START_IN: 512, REPLY_IN: 64}
_BULK = 2


class Outcome(IntEnum):
    DONE = 0
    TIMED_OUT = 1
    BUSY = 2


class _Descriptor(SimpleNamespace):
    def __getattr__(self, field: str) -> int:
        return 0  # pyusb copies every field, and seabreeze looks at few


class RemoteUsbBackend(usb.backend.IBackend):
    def __init__(self, port: int, patience_s: float | None = None, model: str = "USB4000") -> None:
        """`patience_s` is a timeout. Without one, a hung device blocks for ever, like a stuck C library."""
        self._port = port
        self._patience_s = patience_s
        self._model = USB_MODELS[model]
        self._claimed = False

    def enumerate_devices(self) -> list[int]:
        return [self._port]

    def get_device_descriptor(self, device: int) -> _Descriptor:
        return _Descriptor(
            idVendor=self._model.vendor_id,
            idProduct=self._model.product_id,
            bNumConfigurations=1,
            address=device,
            port_numbers=(),
        )

    def get_configuration_descriptor(self, device: int, configuration: int) -> _Descriptor:
        return _Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, device: int, interface: int, alternate: int, _: int) -> _Descriptor:
        if interface or alternate:
            raise IndexError("There is one interface.")
        return _Descriptor(bNumEndpoints=len(_PACKET_BYTES))

    def get_endpoint_descriptor(self, device: int, index: int, *_: int) -> _Descriptor:
        address, packet_bytes = list(_PACKET_BYTES.items())[index]
        return _Descriptor(bEndpointAddress=address, bmAttributes=_BULK, wMaxPacketSize=packet_bytes)

    def open_device(self, device: int) -> socket.socket:
        connection = socket.create_connection((LOOPBACK, device), self._patience_s)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return connection

    def close_device(self, handle: socket.socket) -> None:
        handle.close()

    def get_configuration(self, handle: socket.socket) -> int:
        return 1

    def set_configuration(self, handle: socket.socket, value: int) -> None:
        if self._claimed:  # as libusb does
            raise _usb_error(errno.EBUSY)

    def claim_interface(self, handle: socket.socket, interface: int) -> None:
        self._claimed = True

    def release_interface(self, handle: socket.socket, interface: int) -> None:
        self._claimed = False

    def reset_device(self, handle: socket.socket) -> None:
        """Does nothing: old replies stay in the endpoints, which is the harder case for a driver."""

    def bulk_write(
        self, handle: socket.socket, endpoint: int, interface: int, data: array, timeout: int
    ) -> int:
        _transfer(handle, REQUEST.pack(endpoint, len(data)) + data.tobytes())
        return len(data)

    def bulk_read(
        self, handle: socket.socket, endpoint: int, interface: int, buffer: array, timeout: int
    ) -> int:
        data = _transfer(handle, REQUEST.pack(endpoint, len(buffer)))
        buffer[: len(data)] = array("B", data)
        return len(data)


def _transfer(connection: socket.socket, request: bytes) -> bytes:
    try:
        connection.sendall(request)
        outcome, length = REPLY.unpack(receive(connection, REPLY.size))
        if outcome == Outcome.DONE:
            return receive(connection, length)
        code = errno.EBUSY if outcome == Outcome.BUSY else errno.ETIMEDOUT
    except OSError as error:
        code = errno.ETIMEDOUT if isinstance(error, TimeoutError) else errno.ENODEV
    raise _usb_error(code)


def _usb_error(code: int) -> usb.core.USBError:
    kind = usb.core.USBTimeoutError if code == errno.ETIMEDOUT else usb.core.USBError
    return kind(os.strerror(code), errno=code)
