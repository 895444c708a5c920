"""Workarounds for what pyseabreeze lacks on particular models."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import usb.core
from numpy.typing import NDArray
from seabreeze.pyseabreeze import SeaBreezeError
from seabreeze.pyseabreeze.features import nonlinearity
from seabreeze.pyseabreeze.features.spectrometer import (
    SeaBreezeSpectrometerFeatureOBP,
    SeaBreezeSpectrometerFeatureOOIFPGA,
)
from seabreeze.pyseabreeze.protocol import OBP2Protocol, OBPProtocol

from acquisition.errors import DeviceLostError

_SYNC_BYTE = 0x69
_FIRST_NONLINEARITY_SLOT, _NONLINEARITY_ORDER_SLOT, _MAX_NONLINEARITY_ORDER = 6, 14, 7
_CLEAR_BUFFER = 0x00100830
_BUFFERED_MODELS = ("QEPRO",)
_TRUE_FULL_SCALE = {"QEPRO": 200_000.0}  # it has 18 bits, but saturates here
_SAME_USB_ID = {"usb2000plus", "flames", "flame"}  # they can be told apart only once open
_OTHER_NAMES = {"flamet": "usb4000"}


def matches_model(model: str, name: str) -> bool:
    """Whether a name as users write it, such as "QE Pro" or "Flame-S", fits seabreeze's name for a model."""
    known, given = (
        re.sub(r"[\W_]|ocean( optics)?", "", text.lower().replace("+", "plus")) for text in (model, name)
    )
    return known == _OTHER_NAMES.get(given, given) or {known, given} <= _SAME_USB_ID


def full_scale(device: Any) -> float:
    return _TRUE_FULL_SCALE.get(device.model, device.f.spectrometer.get_maximum_intensity())


def stored_nonlinearity(device: Any) -> tuple[float, ...]:
    """Return the nonlinearity polynomial, lowest power first, or () if the device stores none."""
    protocol = device._transport.protocol
    # After a refusal pyseabreeze waits for more, which times out.
    with suppress(SeaBreezeError, ValueError, AssertionError, usb.core.USBTimeoutError):
        if isinstance(protocol, OBP2Protocol):
            return tuple(
                nonlinearity.NonlinearityCoefficientsFeatureOBP2(protocol, 0).get_nonlinearity_coefficients()
            )
        if isinstance(protocol, OBPProtocol):
            return tuple(
                nonlinearity.NonlinearityCoefficientsFeatureOBP(protocol, 0).get_nonlinearity_coefficients()
            )
        read = device.f.eeprom.eeprom_read_slot
        order = min(int(float(read(_NONLINEARITY_ORDER_SLOT))), _MAX_NONLINEARITY_ORDER)
        return tuple(float(read(_FIRST_NONLINEARITY_SLOT + power)) for power in range(order + 1))
    return ()


def clear_buffer(model: str, feature: Any) -> None:
    """Discard the spectra that the device has stored, which it would otherwise send first."""
    if model in _BUFFERED_MODELS:
        feature.protocol.msgs = feature.protocol.msgs | {_CLEAR_BUFFER: bytes}
        if not feature.protocol.send(_CLEAR_BUFFER):
            raise DeviceLostError("The spectrometer did not clear its old spectra. Plug it in again.")


def read_counts(feature: Any) -> NDArray[np.float64]:
    if type(feature).get_intensities is SeaBreezeSpectrometerFeatureOBP.get_intensities:
        # In seabreeze 2.10, the one for ARM Linux, that method fails under numpy 2.
        return feature._get_spectrum_raw().view("<u2").astype(np.float64)
    return feature.get_intensities()


def check_sync_bytes(feature: Any) -> None:
    """Make this feature refuse a spectrum with a wrong sync byte, which pyseabreeze would accept."""
    if not isinstance(feature, SeaBreezeSpectrometerFeatureOOIFPGA):
        return
    read_unchecked = feature._get_spectrum_raw

    def read_checked() -> NDArray[np.uint8]:
        raw = read_unchecked()
        if raw[-1] != _SYNC_BYTE:
            raise DeviceLostError("The spectrometer's data is out of step. Try again.")
        return raw

    feature._get_spectrum_raw = read_checked  # type: ignore[method-assign]
