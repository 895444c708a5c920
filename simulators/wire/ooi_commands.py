"""The command set of the USB4000 and the Flame."""

import struct

import numpy as np
from numpy.typing import NDArray

from simulators.bench import Bench
from simulators.wire.exposures import Exposures
from simulators.wire.usb_backend import REPLY_IN, SPECTRUM_IN, SPECTRUM_START_IN, Transfers

_INITIALISE, _SET_INTEGRATION, _READ_SLOT, _REQUEST_SPECTRUM = 0x01, 0x02, 0x05, 0x09
_READ_REGISTER, _QUERY_STATUS = 0x6B, 0xFE
_USB4000_SENT_PIXELS, _USB4000_START_BYTES = 3840, 2048
_SYNC = b"\x69"
_HIGH_SPEED = 0x80
_FLAME_FIRMWARE = 0x3000
_SLOT_BYTES = 15
_WAVELENGTH_SLOT, _NONLINEARITY_SLOT, _ORDER_SLOT, _SATURATION_SLOT = 1, 6, 14, 17


class OoiCommands:
    def __init__(self, bench: Bench, exposures: Exposures) -> None:
        self._bench = bench
        self._exposures = exposures

    def asks_for_spectrum(self, command: bytes) -> bool:
        return command[0] == _REQUEST_SPECTRUM

    def answer(self, command: bytes, *, repeats: bool) -> Transfers:
        code, argument = command[0], command[1:]
        if code == _INITIALISE:
            self._exposures.restart()
        elif code == _SET_INTEGRATION:
            self._exposures.integration_us = int.from_bytes(argument, "little")
        elif code == _READ_SLOT:
            return [(REPLY_IN, command[:2] + self._eeprom().get(argument[0], b"").ljust(_SLOT_BYTES, b"\0"))]
        elif code == _READ_REGISTER:
            return [(REPLY_IN, struct.pack("<BH", argument[0], _FLAME_FIRMWARE))]
        elif code == _QUERY_STATUS:
            pixels, integration_us = self._bench.spectrometer.pixels, self._exposures.integration_us
            return [(REPLY_IN, struct.pack("<HI8xBx", pixels, integration_us, _HIGH_SPEED))]
        elif code == _REQUEST_SPECTRUM:
            return self._spectrum(self._exposures.next(repeats=repeats))
        return []

    def _spectrum(self, counts: NDArray) -> Transfers:
        if self._bench.spectrometer.model != "USB4000":
            return [(SPECTRUM_IN, counts.astype("<u2").tobytes() + _SYNC)]
        # What follows the last real pixel is not light, and a driver must not judge saturation by it.
        padded = np.pad(counts, (0, _USB4000_SENT_PIXELS - len(counts)), constant_values=0xFFFF)
        data = padded.astype("<u2").tobytes() + _SYNC
        return [(SPECTRUM_START_IN, data[:_USB4000_START_BYTES]), (SPECTRUM_IN, data[_USB4000_START_BYTES:])]

    def _eeprom(self) -> dict[int, bytes]:
        model = self._bench.spectrometer
        nonlinearity = model.nonlinearity_coefficients or (0.0,)
        numbers = [
            *enumerate(model.wavelength_coefficients, _WAVELENGTH_SLOT),
            *enumerate(nonlinearity, _NONLINEARITY_SLOT),
        ]
        return {slot: b"%.7e" % number for slot, number in numbers} | {
            0: model.serial.encode(),
            _ORDER_SLOT: b"%d" % (len(nonlinearity) - 1),
            _SATURATION_SLOT: struct.pack("<4xH", model.saturation),
        }
