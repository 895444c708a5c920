"""The interfaces of scanners, cameras and spectrometers, independent of their drivers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from math import isfinite
from threading import Event
from typing import Literal, Protocol

from acquisition.scanner.constraints import Constraint
from acquisition.spectrometer.detector import Detector
from imaging import Image, InputError, Origin, Progress, Setting, Spectra


@dataclass(frozen=True)
class Area:
    """A rectangle on a scanner's glass, in mm."""

    left: float
    top: float
    width: float
    height: float

    def __post_init__(self) -> None:
        finite = isfinite(self.left + self.top + self.width + self.height)
        if not (finite and min(self.left, self.top) >= 0 and min(self.width, self.height) > 0):
            raise InputError("An area needs a left and top of 0 or more, and a positive width and height.")


@dataclass(frozen=True, kw_only=True)
class ScanSettings:
    dpi: int = 300
    """If the scanner does not offer this, it uses the nearest resolution. The image records the real one."""
    area: Area | None = None
    """None means the whole glass."""
    depth: int | None = None
    """Bits per channel. None means 16 if the scanner offers it, or else 8."""
    options: Mapping[str, Setting] = field(default_factory=dict)
    """Further options of the SANE backend, by name."""

    def __post_init__(self) -> None:
        if not self.dpi > 0:
            raise InputError(f"A resolution must be positive, not {self.dpi} dpi.", options=["dpi"])
        if self.depth not in (None, 8, 16):
            raise InputError(f"The depth is 8 or 16 bits, not {self.depth}.", options=["depth"])


@dataclass(frozen=True)
class ScannerOptions:
    """The options of a scanner's SANE backend, with their defaults and allowed values."""

    backend: str | None
    defaults: Mapping[str, Setting]
    constraints: Mapping[str, Constraint]


@dataclass(frozen=True)
class Reading:
    spectra: Spectra
    """One reflectance spectrum, from 400 to 700 nm in steps of 10."""
    origin: Origin
    noise: float
    """The standard error of the reflectance at its noisiest wavelength."""


class Scanner(Protocol):
    @property
    def identity(self) -> str:
        """Make and model."""

    def scan(
        self, settings: ScanSettings = ..., *, progress: Progress | None = None, cancel: Event | None = None
    ) -> Image:
        """Return the whole image or raise DeviceError; never a partial one."""

    def describe(self) -> ScannerOptions: ...


class Camera(Protocol):
    @property
    def identity(self) -> str: ...

    def capture(self, *, frames: int | None = None) -> Image:
        """Return the mean of frames exposed after this call: by default four, or one from a recording."""

    def take_flat_field(self, image: Image | None = None) -> None:
        """Correct later captures for uneven light, using this image of a blank sheet or one taken now."""


class Spectrometer(Protocol):
    @property
    def identity(self) -> str: ...

    @property
    def needs(self) -> Literal["white", "dark"] | None:
        """The reference that must be taken before `read` works, if any."""

    @property
    def white_age_s(self) -> float: ...

    @property
    def corrects_nonlinearity(self) -> bool:
        """False if the device stores no correction. Then mid-greys may read a few per cent off."""

    def describe(self) -> Detector: ...

    def take_white(self, tile: Spectra | None = None) -> float:
        """Read the white tile, and return the largest relative change since it was last read.

        `tile` is the tile's certified reflectance. It is remembered, and taken as 1 until it is given.
        """

    def take_dark(self) -> None:
        """Read with no light. Call it after `take_white`, which chooses the integration time."""

    def read(self, id: str = "sample") -> Reading: ...


def timestamp() -> str:
    """The local time of a capture, in ISO 8601."""
    return datetime.now().astimezone().isoformat(timespec="seconds")
