"""The scanner driver's port (see `acquisition.process`)."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from acquisition.errors import (
    DeviceBusyError,
    DeviceError,
    DeviceLostError,
    DeviceNotFoundError,
    DeviceStateError,
)
from acquisition.process.lock import device_lock
from acquisition.protocols import ScannerOptions, ScanSettings
from acquisition.scanner.driverless import BACKENDS as DRIVERLESS_BACKENDS
from acquisition.scanner.library import Parameters, SaneLibrary
from acquisition.scanner.names import backend_of, driving_backend
from acquisition.scanner.options import area_mm, configure
from acquisition.scanner.search import ScannerDescription, choose_scanner, list_scanners
from imaging import InputError, Setting
from imaging.sane_status import SaneError, SaneStatus

_BATCH_BYTES = 1 << 21
_BATCH_S = 0.2
_IDLE_S = 0.005

_STATUS_ERRORS: dict[SaneStatus, tuple[type[DeviceError], str]] = {
    SaneStatus.JAMMED: (DeviceStateError, "The scanner has jammed. Clear it, and check its transport lock."),
    SaneStatus.COVER_OPEN: (DeviceStateError, "The scanner's cover is open. Close it."),
    SaneStatus.NO_DOCS: (DeviceStateError, "The scanner's feeder is empty. Load it, or scan from the glass."),
    SaneStatus.DEVICE_BUSY: (
        DeviceBusyError,
        "The scanner is busy. Close any other scanning program, or wait for it.",
    ),
    SaneStatus.ACCESS_DENIED: (
        DeviceNotFoundError,
        "This user may not use the scanner. `leaflab devices` says how to allow it.",
    ),
}


class ScannerPort:
    def __init__(
        self,
        cleanup: ExitStack,
        earlier: ScannerDescription | None,
        *,
        name: str,
        network: bool,
        library: Callable[[], SaneLibrary],
        driverless: Mapping[str, str],
    ) -> None:
        self._sane = library()
        with _device_errors(DeviceNotFoundError, f"The scanner '{name}' cannot be opened"):
            found = list_scanners(self._sane, name, network=network)
            address = choose_scanner(name, found, driverless, earlier)
            cleanup.enter_context(device_lock(address))
            cleanup.callback(self._sane.close)
            with _suggest_ipp_usb(driverless.keys() - {address}):
                self._sane.open(address)
            cleanup.callback(self._sane.cancel)
            if backend_of(name) == "net":  # a SANE server is listed only after it has been opened
                found = self._sane.devices(False)
        found = {**driverless, **found}
        self.description = ScannerDescription(address, found.get(address, name), frozenset(found) - {address})
        if earlier and earlier.identity != self.description.identity:
            raise DeviceNotFoundError(
                f"{address} is no longer the {earlier.identity}. Plug that scanner in again."
            )

    def configure(self, settings: ScanSettings) -> tuple[dict[str, Setting], tuple[float, float] | None]:
        with _device_errors(), _invalid_as_input_error("one of these options"):
            recorded = configure(self._sane, settings)
            if driving_backend(self.description.address) in DRIVERLESS_BACKENDS:
                # The scanner may send JPEG and always corrects colour. No option changes either.
                recorded["driverless"] = True
            return recorded, area_mm(self._sane)

    def describe(self) -> ScannerOptions:
        """Return the options' initial values, including those that appear only in colour mode."""
        with _device_errors():
            defaults = {name: self._sane.get(name) for name in self._sane.options()}
            constraints = dict(self._sane.options())
            configure(self._sane, ScanSettings())
            defaults = {name: self._sane.get(name) for name in self._sane.options()} | defaults
            constraints |= self._sane.options()
        return ScannerOptions(driving_backend(self.description.address), defaults, constraints)

    def start_frame(self) -> Parameters:
        with _device_errors(), _invalid_as_input_error("this area, resolution and depth together"):
            self._sane.start()
            return self._sane.parameters()  # only now are they exact

    def read(self) -> tuple[bytearray, bool]:
        """Return the bytes that arrive within a short time, and whether the frame has ended."""
        batch = bytearray()
        until = time.monotonic() + _BATCH_S
        with _device_errors():
            while len(batch) < _BATCH_BYTES and time.monotonic() < until:
                data = self._sane.read()
                if data is None:
                    return batch, True
                if not data:
                    time.sleep(_IDLE_S)
                batch += data
        return batch, False

    def finish(self) -> None:
        self._sane.cancel()  # the SANE standard requires this after a complete image too


@contextmanager
def _device_errors(
    kind: type[DeviceError] = DeviceLostError, lead: str = "The scanner failed"
) -> Iterator[None]:
    """Turn a SaneError into a DeviceError with advice. `kind` and `lead` are for statuses without any."""
    try:
        yield
    except SaneError as error:
        other = kind, f"{lead} ({error}). Check its cable and power, and try again."
        error_type, message = _STATUS_ERRORS.get(error.status, other)
        raise error_type(message) from None


@contextmanager
def _suggest_ipp_usb(driverless: Collection[str]) -> Iterator[None]:
    """ipp-usb takes over the USB scanners that it serves, and then their own backends cannot open them."""
    try:
        yield
    except SaneError as error:
        if on_usb := [address for address in driverless if "://localhost:" in address]:
            raise DeviceBusyError(
                f"The scanner cannot be opened ({error}). The ipp-usb service may be holding it. Stop that "
                f"service to scan at 16 bits, or scan at 8 bits through it with the name '{on_usb[0]}'."
            ) from None
        raise


@contextmanager
def _invalid_as_input_error(what: str) -> Iterator[None]:
    """SANE_STATUS_INVAL means that the request was wrong, not the device."""
    try:
        yield
    except SaneError as error:
        if error.status is SaneStatus.INVAL:
            raise InputError(f"The scanner refuses {what}. Try other values.") from None
        raise
