"""Decoding SANE's frames of bytes into pixels, and refusing incomplete ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from acquisition.errors import DeviceError, DeviceLostError
from acquisition.scanner.library import Parameters

_PASSES = ("red", "green", "blue")


@dataclass(frozen=True)
class Frame:
    format: str
    is_last: bool
    width: int
    lines: int | None
    """None if the scanner does not know until the end."""
    depth: int
    line_bytes: int

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        format, is_last, (width, lines), depth, line_bytes = parameters
        frame = cls(format, bool(is_last), width, lines if lines >= 0 else None, depth, line_bytes)
        if format not in ("color", *_PASSES) or depth not in (8, 16):
            raise DeviceError(f"The scanner sends {depth}-bit {format} frames, but colour is needed.")
        if not 0 < frame.pixel_bytes <= line_bytes:
            raise DeviceLostError(f"The scanner announced {width} pixels in lines of {line_bytes} bytes.")
        return frame

    @property
    def channels(self) -> int:
        return 3 if self.format == "color" else 1

    @property
    def pixel_bytes(self) -> int:
        """The bytes in a line, without its padding."""
        return self.width * self.channels * self.depth // 8

    def decode(self, data: bytearray) -> NDArray:
        """Return a (lines, width, channels) view of the data. 16-bit samples are in native byte order."""
        lines, partial = divmod(len(data), self.line_bytes)
        if partial or not lines or self.lines not in (None, lines):
            raise DeviceLostError(
                f"The scan ended early, after {lines} lines, and was discarded. "
                "Check the cable and scan again."
            )
        rows = np.frombuffer(data, np.uint8).reshape(lines, self.line_bytes)[:, : self.pixel_bytes]
        return rows.view(f"uint{self.depth}").reshape(lines, self.width, self.channels)


def join_frames(planes: Mapping[str, NDArray]) -> NDArray:
    """Return (H, W, 3) RGB from a single colour frame, or from three passes in any order."""
    if set(planes) == {"color"}:
        return np.ascontiguousarray(planes["color"])
    if set(planes) != set(_PASSES) or len({(plane.shape, plane.dtype) for plane in planes.values()}) > 1:
        raise DeviceLostError("The scanner's red, green and blue passes do not match. Scan again.")
    return np.concatenate([planes[name] for name in _PASSES], axis=2)
