"""The scanner driver."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import prod
from threading import Event

from numpy.typing import NDArray

from acquisition.errors import DeviceLostError
from acquisition.process.link import Link
from acquisition.protocols import Scanner, ScannerOptions, ScanSettings, timestamp
from acquisition.scanner.config import environment_for
from acquisition.scanner.driverless import known_scanners
from acquisition.scanner.frames import Frame, join_frames
from acquisition.scanner.library import PythonSane, SaneLibrary
from acquisition.scanner.names import backend_of, fits
from acquisition.scanner.port import ScannerPort
from acquisition.scanner.search import resolve_name
from acquisition.scanner.size import ExpectedSize
from imaging import (
    MAX_PIXELS,
    Image,
    InputError,
    Origin,
    Progress,
    Scale,
    ignore_progress,
    with_tone_curve,
)

_DEADLINE_S = 120.0  # a cold lamp can take over a minute before the first line
_DEFAULTS = ScanSettings()


@contextmanager
def connect_scanner(
    name: str,
    *,
    network: bool = False,
    deadline_s: float | None = None,
    library: SaneLibrary | None = None,
    icc_profile: bytes | None = None,
) -> Iterator[Scanner]:
    """Open a scanner by its SANE address, its URL, words from its make and model, or `auto`.

    Only with `network` may SANE search the network. `library` replaces libsane, and runs in this process.
    `icc_profile` is attached to the scans, for a scanner whose tone curve the caller knows.
    """
    load: Callable[[], SaneLibrary] = (lambda: library) if library else PythonSane
    name = resolve_name(name, network=network)
    known = {} if network or library or backend_of(name) else known_scanners()
    open_port = partial(ScannerPort, name=name, network=network, library=load, driverless=known)
    deadline_s = deadline_s or _DEADLINE_S
    with (
        environment_for(name, network=network) as environment,
        Link(
            "scanner", open_port, deadline_s=deadline_s, environment=environment, isolated=not library
        ) as link,
    ):
        yield SaneScanner(link, icc_profile)


class SaneScanner:
    def __init__(self, link: Link, icc_profile: bytes | None) -> None:
        self._link = link
        self._icc_profile = icc_profile
        self._last = _DEFAULTS
        self._has_asked_for_linear = False

    @property
    def identity(self) -> str:
        return self._link.description.identity

    def scan(
        self,
        settings: ScanSettings = _DEFAULTS,
        *,
        progress: Progress | None = None,
        cancel: Event | None = None,
    ) -> Image:
        last, self._last = self._last, settings
        # The last scan's options would stay in force, and so would the linear gamma of a 16-bit scan.
        if last.options.keys() - settings.options.keys() or (
            self._has_asked_for_linear and settings.depth == 8
        ):
            self._link.disconnect()
        with self._link.operation(cancel):
            recorded, size_mm = self._link.call("configure", settings, cancel=cancel)
            self._has_asked_for_linear = settings.depth != 8
            scale = Scale.from_dpi(recorded["resolution"], "scanner")
            size = ExpectedSize(size_mm=size_mm, mm_per_px=scale.mm_per_px, is_whole_glass=not settings.area)
            if prod(size.size_px) > MAX_PIXELS:
                raise InputError(
                    f"That scan would have over {MAX_PIXELS // 10**6} megapixels. "
                    "Choose a lower resolution or a smaller area.",
                    options=["dpi", "area"],
                )
            captured_at = timestamp()
            pixels = self._read_image(size, progress or ignore_progress, cancel)
            try:
                self._link.call("finish")
            except DeviceLostError:  # a backend can hang while stopping, but the image is complete
                self._link.disconnect(healthy=False)
        depth = 8 * pixels.itemsize
        if settings.depth not in (None, depth):  # before a scan starts, SANE only estimates the depth
            raise InputError(
                f"The scanner sent {depth} bits per channel. Leave the depth unset.", options=["depth"]
            )
        origin = Origin(device=self.identity, settings=recorded | {"depth": depth}, captured_at=captured_at)
        return with_tone_curve(Image(pixels, scale=scale, origin=origin, icc_profile=self._icc_profile))

    def describe(self) -> ScannerOptions:
        self._link.disconnect()  # the options return to their defaults
        with self._link.operation():
            return self._link.call("describe")

    def _read_image(self, size: ExpectedSize, progress: Progress, cancel: Event | None) -> NDArray:
        planes: dict[str, NDArray] = {}
        while True:
            frame = Frame.from_parameters(self._link.call("start_frame", cancel=cancel))
            if frame.format in planes:
                raise DeviceLostError(f"The scanner sent its {frame.format} frame twice. Scan again.")
            size.check(frame)
            height = frame.lines or 0
            data = bytearray()
            for batch in self._read_frame(frame, cancel):
                data += batch
                progress(len(planes) * height + len(data) // frame.line_bytes, height * 3 // frame.channels)
            lines = len(data) // frame.line_bytes
            if fits("Brother", self.identity) and size.is_a4_glass(frame.width, lines):
                frame = replace(frame, lines=lines)  # Brother's backend announces a longer glass than it has
            planes[frame.format] = frame.decode(data)
            if frame.is_last:
                return join_frames(planes)

    def _read_frame(self, frame: Frame, cancel: Event | None) -> Iterator[bytearray]:
        bytes_left = (frame.lines or MAX_PIXELS // frame.width) * frame.line_bytes
        last_data, ended = time.monotonic(), False
        while not ended:
            batch, ended = self._link.call("read", cancel=cancel)
            bytes_left -= len(batch)
            if bytes_left < 0:
                raise DeviceLostError(
                    "The scanner sent more data than it announced, so the scan was discarded. Scan again."
                )
            if batch:
                yield batch
                last_data = time.monotonic()
            elif not ended and time.monotonic() - last_data > self._link.deadline_s:
                # SANE's net backend reports a closed connection as endless empty reads.
                raise DeviceLostError("The scanner stopped sending. Check its cable and scan again.")
