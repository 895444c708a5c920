"""The spectrometer driver's port (see `acquisition.process`).

seabreeze's own ways to find a device send multicast packets and reset every spectrometer, in use or not.
So pyusb finds the device here, and seabreeze is handed that one.
"""

import errno
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import libusb_package
import numpy as np
import usb.core
import usb.util
from numpy.typing import NDArray
from seabreeze.pyseabreeze import SeaBreezeDevice, SeaBreezeError
from seabreeze.pyseabreeze.transport import (
    USBTransport,
    USBTransportDeviceInUse,
    USBTransportError,
    USBTransportHandle,
)

from acquisition.advice import how_to_allow_usb
from acquisition.errors import DeviceBusyError, DeviceError, DeviceLostError, DeviceNotFoundError
from acquisition.process.lock import device_lock
from acquisition.spectrometer import quirks
from acquisition.spectrometer.detector import Detector
from imaging import InputError

_OCEAN_OPTICS = 0x2457
_FREE_RUNNING = 0
_USB_TIMEOUT_MS = 3000  # after a change of integration time, the longer old exposure must first end
_DRAIN_BYTES, _DRAIN_TIMEOUT_MS, _MAX_DRAIN_READS = 16384, 20, 16


_USB_ERRORS = (
    SeaBreezeError,
    usb.core.USBError,
    USBTransportError,
    USBTransportDeviceInUse,
    NotImplementedError,
)


def _error_code(error: Exception) -> int | None:
    if isinstance(error, NotImplementedError):  # on Windows, a device without the WinUSB driver
        return errno.EACCES
    return errno.EBUSY if isinstance(error, USBTransportDeviceInUse) else getattr(error, "errno", None)


class _Handle(USBTransportHandle):
    def __del__(self) -> None:
        """seabreeze would reset the device here, when it may already have another user."""


@dataclass(frozen=True)
class UsbSpectrometer:
    """A spectrometer that is plugged in, but has not been opened."""

    usb_device: Any

    @property
    def address(self) -> str:
        return f"usb:{self.usb_device.bus:03d}:{self.usb_device.address:03d}"

    @property
    def model(self) -> str:
        """Empty if seabreeze does not know it."""
        return USBTransport.vendor_product_ids.get((self.usb_device.idVendor, self.usb_device.idProduct), "")

    def open(self, cleanup: ExitStack) -> Any:
        if not self.model:
            raise DeviceNotFoundError(
                f"The Ocean Optics device at {self.address} is one that leaflab cannot drive over USB, "
                "such as the Ocean FX. Save its spectra with OceanView, and read them with `leaflab convert`."
            )
        cleanup.enter_context(device_lock(self.address))
        cleanup.callback(usb.util.dispose_resources, self.usb_device)
        self.usb_device.default_timeout = _USB_TIMEOUT_MS
        with self.device_errors():
            self._drain()
            device = SeaBreezeDevice(_Handle(self.usb_device))
            cleanup.callback(device.close)
            device.open()
        return device

    @contextmanager
    def device_errors(self) -> Iterator[None]:
        try:
            yield
        except _USB_ERRORS as error:
            code = _error_code(error)
            if code == errno.EBUSY:
                raise DeviceBusyError(f"The {self.model} is in use by another program. Close it.") from None
            if code == errno.EACCES:
                advice = how_to_allow_usb(self.usb_device.idVendor, self.usb_device.idProduct)
                raise DeviceNotFoundError(f"This user may not use the {self.model}. {advice}") from None
            raise DeviceLostError(
                f"The {self.model} failed ({error}). Check its cable and try again."
            ) from None

    def _drain(self) -> None:
        """Discard replies left by an interrupted program, which would be mistaken for replies to this one."""
        self.usb_device.set_configuration()
        for endpoint in self.usb_device.get_active_configuration()[0, 0]:
            if usb.util.endpoint_direction(endpoint.bEndpointAddress) == usb.util.ENDPOINT_IN:
                with suppress(usb.core.USBTimeoutError):
                    for _ in range(_MAX_DRAIN_READS):
                        endpoint.read(_DRAIN_BYTES, _DRAIN_TIMEOUT_MS)
        # seabreeze sets the configuration too, which libusb refuses while an interface is claimed.
        usb.util.release_interface(self.usb_device, 0)


def find_spectrometers(usb_backend: Any = None) -> list[UsbSpectrometer]:
    """Every Ocean Optics device, including those that seabreeze cannot drive."""
    try:
        devices = usb.core.find(find_all=True, backend=usb_backend or libusb_package.get_libusb1_backend())
    except usb.core.NoBackendError:
        raise DeviceNotFoundError("USB cannot be used on this computer: libusb did not start.") from None
    return [
        UsbSpectrometer(device)
        for device in devices
        if device.idVendor == _OCEAN_OPTICS
        or (device.idVendor, device.idProduct) in USBTransport.vendor_product_ids
    ]


class SpectrometerPort:
    def __init__(
        self,
        cleanup: ExitStack,
        earlier: Detector | None,
        *,
        name: str,
        usb_backend: Callable[[], Any] | None,
    ) -> None:
        attached = find_spectrometers(usb_backend() if usb_backend else None)
        self._usb, device = _open_named(cleanup, attached, earlier.serial if earlier else name)
        self._feature = feature = device.f.spectrometer
        self._model = device.model
        quirks.check_sync_bytes(feature)
        with self._usb.device_errors():
            feature.set_trigger_mode(_FREE_RUNNING)
            self.description = Detector(
                model=device.model,
                serial=device.serial_number,
                wavelengths=feature.get_wavelengths(),
                # For some models seabreeze nests these in a tuple.
                dark_pixels=np.ravel(feature.get_electric_dark_pixel_indices()).astype(int),
                full_scale=quirks.full_scale(device),
                shortest_us=feature.get_integration_time_micros_limits()[0],
                step_us=feature._integration_time_base,
                nonlinearity=quirks.stored_nonlinearity(device),
            )

    def acquire(self, integration_us: int, count: int) -> NDArray[np.float64]:
        """Return (count, pixels) raw counts. The first rows may have been exposed before this call."""
        with self._usb.device_errors():
            # Set every time: a reconnected device has forgotten it, and seabreeze would wait 66 s.
            self._feature.set_integration_time_micros(integration_us)
            quirks.clear_buffer(self._model, self._feature)
            try:
                return np.array([quirks.read_counts(self._feature) for _ in range(count)])
            except ValueError:
                raise DeviceLostError("The spectrometer sent part of a spectrum. Check its cable.") from None


def _open_named(
    cleanup: ExitStack, attached: list[UsbSpectrometer], name: str
) -> tuple[UsbSpectrometer, Any]:
    """Open the spectrometer with this serial number or model. The serial number is known only once open."""
    by_model = [
        found
        for found in attached
        if found.model and (name == "auto" or quirks.matches_model(found.model, name))
    ]
    if len(by_model) > 1:
        raise InputError(f"More than one spectrometer fits '{name}'. `leaflab devices` lists their names.")
    problem: DeviceError = DeviceNotFoundError(
        f"No spectrometer{'' if name == 'auto' else f' named {name!r}'} is attached. "
        "Run `leaflab devices` to list the spectrometers, or use the name sim."
    )
    for candidate in by_model or attached:
        with ExitStack() as trial:
            try:
                device = candidate.open(trial)
            except DeviceError as error:
                problem = error
                continue
            if by_model or device.serial_number == name:
                cleanup.push(trial.pop_all())
                return candidate, device
    raise problem
