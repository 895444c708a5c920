"""The Ocean Binary Protocol of the STS, HDX and QE Pro, and its second version on the SR and HR models."""

import struct
from collections.abc import Callable, Sequence

from simulators.bench import Bench
from simulators.usb_models import USB_MODELS
from simulators.wire.exposures import Exposures
from simulators.wire.usb_backend import REPLY_IN, Transfers

_HEADER = struct.Struct("<HHHHII6xBB16sI")
"""Start, version, flags, error, message type, regarding, checksum type, immediate length and data, rest."""
_START, _FOOTER = 0xC0C1, bytes(16) + struct.pack("<I", 0xC2C3C4C5)
_RESPONSE, _ACK, _WANTS_ACK, _NACK = 1, 2, 4, 8
_UNKNOWN_MESSAGE, _NO_SUCH_INFORMATION = 2, 12
_IMMEDIATE_BYTES, _METADATA_BYTES = 16, 32
_SPECTRUM_MESSAGES = {"STS": 0x00101100, "HDX": 0x00101000, "QEPRO": 0x00100928}
_OBP2_SPECTRUM = 0x00001C00

Handler = Callable[[bytes], bytes | None]


class ObpCommands:
    def __init__(self, bench: Bench, exposures: Exposures) -> None:
        self._bench = bench
        self._exposures = exposures
        self._model = bench.spectrometer.model
        self._is_second_version = USB_MODELS[self._model].protocol == "OBP2"
        self._spectrum_message = _SPECTRUM_MESSAGES.get(self._model, _OBP2_SPECTRUM)

    def asks_for_spectrum(self, command: bytes) -> bool:
        return _HEADER.unpack_from(command)[4] == self._spectrum_message

    def answer(self, command: bytes, *, repeats: bool) -> Transfers:
        _, version, flags, _, message, regarding, _, length, immediate, _ = _HEADER.unpack_from(command)
        handlers = self._handlers() | {self._spectrum_message: lambda _: self._spectrum(repeats)}
        data, error = b"", _UNKNOWN_MESSAGE
        if message in handlers:
            try:
                data, error = handlers[message](immediate[:length]) or b"", 0
            except IndexError:
                error = _NO_SUCH_INFORMATION
        if not (data or error or flags & _WANTS_ACK):
            return []
        flags = _RESPONSE | (_NACK if error else _ACK if flags & _WANTS_ACK else 0)
        short, payload = (data, b"") if len(data) <= _IMMEDIATE_BYTES else (b"", data)
        rest = len(payload) + len(_FOOTER)
        header = _HEADER.pack(_START, version, flags, error, message, regarding, 0, len(short), short, rest)
        return [(REPLY_IN, header + payload + _FOOTER)]

    def _handlers(self) -> dict[int, Handler]:
        model = self._bench.spectrometer
        wavelength, nonlinearity = model.wavelength_coefficients, model.nonlinearity_coefficients
        common: dict[int, Handler] = {
            0x00000100: lambda _: model.serial.encode(),
            0x00000101: lambda _: bytes([len(model.serial)]),
        }
        if self._is_second_version:
            return common | {
                0x00000C01: self._set_integration,
                0x00000D01: lambda _: None,  # the trigger mode
                0x00001100: lambda _: _order_and_terms(wavelength),
                0x00001200: lambda _: _order_and_terms(nonlinearity),
            }
        buffer: dict[int, Handler] = {0x00100830: lambda _: self._exposures.clear_buffer()}
        return {
            **common,
            **(buffer if self._model == "QEPRO" else {}),
            0x00110010: self._set_integration,
            0x00110110: lambda _: None,  # the trigger mode
            0x00180100: lambda _: bytes([len(wavelength)]),
            0x00180101: lambda index: struct.pack("<f", wavelength[index[0]]),
            0x00181100: lambda _: bytes([len(nonlinearity)]),
            0x00181101: lambda index: struct.pack("<f", nonlinearity[index[0]]),
        }

    def _set_integration(self, argument: bytes) -> None:
        self._exposures.integration_us = int.from_bytes(argument, "little")

    def _spectrum(self, repeats: bool) -> bytes:
        counts = self._exposures.next(repeats=repeats)
        has_metadata = self._is_second_version or self._model == "QEPRO"
        samples = counts.astype("<u4" if self._model == "QEPRO" else "<u2").tobytes()
        return bytes(_METADATA_BYTES if has_metadata else 0) + samples


def _order_and_terms(terms: Sequence[float]) -> bytes:
    if not terms:
        raise IndexError
    return struct.pack(f"<{len(terms) + 1}f", len(terms) - 1, *terms)
