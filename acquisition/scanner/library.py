"""The SANE calls that the scanner driver needs, and their implementation with python-sane."""

import ctypes
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Protocol

from acquisition.advice import NO_SANE_ON_WINDOWS, how_to_install_sane
from acquisition.errors import DeviceNotFoundError
from acquisition.scanner.constraints import Constraint
from imaging import MissingExtraError, Setting
from imaging.sane_status import SaneError, SaneStatus

Parameters = tuple[str, bool, tuple[int, int], int, int]
"""Frame format, whether it is the last frame, (pixels per line, lines), depth, and bytes per line."""

GEOMETRY = ("tl_x", "tl_y", "br_x", "br_y")
_READ_BYTES = 1 << 18


class SaneLibrary(Protocol):
    """SANE with at most one device open. A failed call raises `SaneError`."""

    def devices(self, local_only: bool) -> dict[str, str]:
        """Make and model by address."""

    def open(self, address: str) -> None: ...

    def options(self) -> Mapping[str, Constraint]:
        """The options that hold one value and can be set now."""

    def get(self, name: str) -> Setting: ...

    def set(self, name: str, value: Setting) -> None: ...

    def parameters(self) -> Parameters: ...

    def start(self) -> None: ...

    def read(self) -> bytes | None:
        """Return the frame's next bytes, which may be empty, or None at its end."""

    def cancel(self) -> None: ...

    def close(self) -> None: ...


def sane_is_installed() -> bool:
    try:
        import_module("_sane")  # loads libsane, but no backend
    except ImportError:
        return False
    return True


class PythonSane:
    def __init__(self) -> None:
        try:
            import _sane
            import sane
        except ModuleNotFoundError:
            if sys.platform == "win32":
                raise DeviceNotFoundError(NO_SANE_ON_WINDOWS) from None
            purpose = f"Install SANE ({how_to_install_sane()}). A scanner then"
            raise MissingExtraError(purpose, "scanner") from None
        except ImportError as error:
            raise DeviceNotFoundError(
                f"SANE cannot be loaded ({error}). Install it: {how_to_install_sane()}."
            ) from None
        self._sane, self._native = sane, _sane
        self._libsane = ctypes.CDLL(_sane.__file__)  # resolves to the libsane that python-sane is linked to
        self._libsane.sane_strstatus.restype = ctypes.c_char_p
        self._buffer = ctypes.create_string_buffer(_READ_BYTES)
        self._device: Any = None
        with self._translating_errors():
            sane.init()

    def devices(self, local_only: bool) -> dict[str, str]:
        with self._translating_errors():
            found = self._sane.get_devices(local_only)
        return {address: f"{vendor} {model}".strip() for address, vendor, model, _ in found}

    def open(self, address: str) -> None:
        with self._translating_errors():
            self._device = self._sane.open(address)

    def options(self) -> dict[str, Constraint]:
        return {name: option.constraint for name, option in self._device.opt.items() if self._usable(option)}

    def get(self, name: str) -> Setting:
        with self._translating_errors():
            value = getattr(self._device, name)
        return bool(value) if self._device.opt[name].type == self._native.TYPE_BOOL else value

    def set(self, name: str, value: Setting) -> None:
        if self._device.opt[name].type in (self._native.TYPE_INT, self._native.TYPE_BOOL):
            value = round(float(value))
        with self._translating_errors():
            setattr(self._device, name, value)

    def parameters(self) -> Parameters:
        with self._translating_errors():
            return self._device.get_parameters()

    def start(self) -> None:
        with self._translating_errors():
            self._device.start()

    def read(self) -> bytes | None:
        # python-sane reads only whole images, and holds each twice. It also garbles padded lines and
        # three-pass scans, and crashes if a progress callback raises. So sane_read is called directly, on
        # the handle that follows the object header in python-sane's device.
        handle = ctypes.c_void_p.from_address(id(self._device.dev) + object.__basicsize__)
        length = ctypes.c_int()
        status = self._libsane.sane_read(handle, self._buffer, _READ_BYTES, ctypes.byref(length))
        if status == SaneStatus.EOF:
            return None
        if status:
            raise self._error(self._libsane.sane_strstatus(status).decode())
        return ctypes.string_at(self._buffer, length.value)

    def cancel(self) -> None:
        self._device.cancel()

    def close(self) -> None:
        if self._device:
            self._device.close()
        self._sane.exit()  # some backends turn the lamp off here

    def _usable(self, option: Any) -> bool:
        native = self._native
        if option.py_name in GEOMETRY and option.unit != native.UNIT_MM:
            return False
        # python-sane reads an array, such as a gamma table, as its first number, and cannot write one.
        single = option.type == native.TYPE_STRING or option.size == native.SANE_WORD_SIZE
        return bool(
            single and option.type != native.TYPE_BUTTON and option.is_active() and option.is_settable()
        )

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except self._native.error as error:
            raise self._error(str(error)) from None

    def _error(self, text: str) -> SaneError:
        """python-sane reports only libsane's text for a status, so ask libsane which code has that text."""
        codes = (status for status in SaneStatus if self._libsane.sane_strstatus(status).decode() == text)
        return SaneError(next(codes, SaneStatus.IO_ERROR), text)
