"""The bench's scanner as a SANE backend: its options, its states and its faults.

`sane_server` serves it over SANE's network protocol. Without libsane, the driver calls it directly.
"""

import re
import secrets
from collections.abc import Iterator
from typing import Any

from imaging import Setting
from imaging.sane_status import SaneError, SaneStatus
from simulators.backend import Backend, Option, glass_options, holds
from simulators.bench import Bench
from simulators.scene import Area, scan_shape
from simulators.wire.faults import SCANNER_FAULTS, Fault, Faults
from simulators.wire.scan_quirks import brightened, scan_with_quirks

_AT_START = {Fault.BUSY: SaneStatus.DEVICE_BUSY, Fault.COVER_OPEN: SaneStatus.COVER_OPEN}
_MIDWAY = {Fault.JAM: SaneStatus.JAMMED, Fault.UNPLUG: SaneStatus.IO_ERROR}
_CORNERS = ("tl_x", "tl_y", "br_x", "br_y")


# As on a real scanner, the defaults suit documents and would spoil a measurement.
_PLAIN_BACKEND = Backend(
    name="sim",
    options={
        "mode": Option("Gray", ["Gray", "Color"]),
        "depth": Option(8, [8, 16], "bit"),
        "resolution": Option(75, (25, 1200, 1), "dpi"),
        "brightness": Option(10, (-100, 100, 1), "percent"),
        **glass_options(*Bench.bed_mm),
    },
)


class SimulatedSane:
    def __init__(self, bench: Bench, faults: Faults) -> None:
        self._bench = bench
        self._faults = faults
        self.backend = bench.scanner.backend or _PLAIN_BACKEND
        self.descriptors = dict(self.backend.options)
        self._plug_in()
        self._values: dict[str, Any] = {}
        self._data: Iterator[bytes] | None = None

    def devices(self, local_only: bool) -> dict[str, str]:
        return {self._address: self._bench.scanner.name}

    def open(self, address: str) -> None:
        self._values = {name: option.default for name, option in self.descriptors.items()}

    def options(self) -> dict[str, Any]:
        return {name: option.constraint for name, option in self.descriptors.items() if self.is_active(name)}

    def is_active(self, name: str) -> bool:
        return holds(self.descriptors[name].active_when, self._values)

    def get(self, name: str) -> Setting:
        return self._values[name]

    def set(self, name: str, value: Any) -> None:
        option = self.descriptors[name]
        if self._data:
            raise SaneError(SaneStatus.DEVICE_BUSY)
        if isinstance(value, str) != isinstance(option.default, str) or not self.is_active(name):
            raise SaneError(SaneStatus.INVAL)
        if isinstance(option.constraint, tuple):
            least, most, step = option.constraint
            value = min(max(value, least), most)
            if step:
                value = least + step * min(round((value - least) / step), (most - least) // step)
        elif option.constraint and value not in option.constraint:
            raise SaneError(SaneStatus.INVAL)
        self._values |= dict.fromkeys((name, *option.also_sets), type(option.default)(value))
        self._values |= {other: self.descriptors[other].default for other in option.resets}

    def parameters(self) -> tuple[str, bool, tuple[int, int], int, int]:
        quirks = self.backend.quirks
        lines, width = scan_shape(self._area(), self._dpi())
        if not quirks.announces_true_length:
            lines, _ = scan_shape(self._area_asked_for(), self._dpi())
        width -= width % quirks.width_step_px
        format, channels = ("color", 3) if self._is_colour() else ("gray", 1)
        depth = self._depth()
        return format, True, (width, lines), depth, width * channels * depth // 8

    def start(self) -> None:
        left, top, right, bottom = self._area()
        is_square = self._values.get("y_resolution", self._dpi()) == self._dpi()
        if not is_square or right <= left or bottom <= top or min(self.parameters()[2]) < 1:
            raise SaneError(SaneStatus.INVAL)
        fault = self._faults.take(SCANNER_FAULTS)
        if fault in _AT_START:
            raise SaneError(_AT_START[fault])
        self._data = self._faulty_strips(fault) if fault else self._strips()

    def read(self) -> bytes | None:
        data = self._data
        if data is None:
            raise SaneError(SaneStatus.CANCELLED)
        return next(data, None)

    def cancel(self) -> None:
        self._data = None

    def close(self) -> None:
        self.cancel()

    def _plug_in(self) -> None:
        self._address = f"{self.backend.name}:libusb:{secrets.token_hex(4)}"  # a USB address is new each time

    def _area_asked_for(self) -> Area:
        left, top, right, bottom = (self._values[name] for name in _CORNERS)
        return left, top, right, bottom

    def _area(self) -> Area:
        left, top, right, bottom = self._area_asked_for()
        width, height = self.backend.quirks.true_glass_mm or (right, bottom)
        return left, top, min(right, width), min(bottom, height)

    def _dpi(self) -> float:
        return self._values.get("x_resolution", self._values["resolution"])

    def _is_colour(self) -> bool:
        return bool(re.search("colou?r|rgb", self._values.get("mode", "color"), re.IGNORECASE))

    def _depth(self) -> int:
        is_deep = self._values.get("depth", 8) > 8 or re.match("48|16", self._values.get("mode", ""))
        return 16 if is_deep else 8

    def _strips(self) -> Iterator[bytes]:
        values, width = self._values | {"depth": self._depth()}, self.parameters()[2][0]
        for strip in scan_with_quirks(self._bench, self.backend.quirks, values, self._dpi(), self._area()):
            if "brightness" in self.options():
                strip = brightened(strip, self.descriptors["brightness"], values["brightness"])
            yield (strip[:, :width] if self._is_colour() else strip[:, :width, 1]).tobytes()

    def _faulty_strips(self, fault: Fault) -> Iterator[bytes]:
        strip = next(self._strips())
        line_bytes = self.parameters()[4]
        yield strip[: len(strip) // line_bytes // 2 * line_bytes]  # whole lines, the hardest loss to notice
        while fault is Fault.HANG:
            yield b""
        if fault is Fault.UNPLUG:
            self._plug_in()
        if fault in _MIDWAY:
            raise SaneError(_MIDWAY[fault])
