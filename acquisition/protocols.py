"""What each kind of device can do, whichever driver is behind it."""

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
    """A scanner that cannot do this well uses its nearest resolution. The image has the true one."""
    area: Area | None = None
    """None is the whole glass."""
    depth: int | None = None
    """Bits a channel. None is 16 where the scanner offers it, else 8."""
    options: Mapping[str, Setting] = field(default_factory=dict)
    """Further options of the SANE backend, by name."""

    def __post_init__(self) -> None:
        if not self.dpi > 0:
            raise InputError(f"A resolution must be positive, not {self.dpi} dpi.", options=["dpi"])
        if self.depth not in (None, 8, 16):
            raise InputError(f"The depth is 8 or 16 bits, not {self.depth}.", options=["depth"])


@dataclass(frozen=True)
class ScannerOptions:
    """What a scanner's backend offers."""

    backend: str | None
    defaults: Mapping[str, Setting]
    constraints: Mapping[str, Constraint]


@dataclass(frozen=True)
class Reading:
    spectra: Spectra
    """One row of reflectance on 400-700 nm."""
    origin: Origin
    noise: float
    """The standard error of the reflectance at its noisiest wavelength."""


class Scanner(Protocol):
    @property
    def identity(self) -> str:
        """Make and model, the same after replugging."""

    def scan(
        self, settings: ScanSettings = ..., *, progress: Progress | None = None, cancel: Event | None = None
    ) -> Image:
        """Return the whole image or raise DeviceError; never a partial one."""

    def describe(self) -> ScannerOptions: ...


class Camera(Protocol):
    @property
    def identity(self) -> str: ...

    def capture(self, *, frames: int | None = None) -> Image:
        """The mean of frames exposed after this call: by default four, or one from a recording."""

    def take_flat_field(self, image: Image | None = None) -> None:
        """Even out later captures by a picture of a blank sheet, taken now unless it is given."""


class Spectrometer(Protocol):
    @property
    def identity(self) -> str: ...

    @property
    def needs(self) -> Literal["white", "dark"] | None:
        """The reference to take before `read` will work."""

    @property
    def white_age_s(self) -> float: ...

    @property
    def corrects_nonlinearity(self) -> bool:
        """False if the device stores no correction. Then mid-greys may read a few per cent off."""

    def describe(self) -> Detector: ...

    def take_white(self, tile: Spectra | None = None) -> float:
        """Read the white tile, and return the largest relative change since it was last read.

        `tile` is its own reflectance, which is remembered, and is 1 until given.
        """

    def take_dark(self) -> None:
        """Read with no light. It follows the first white, which chooses the integration time."""

    def read(self, id: str = "sample") -> Reading: ...


def timestamp() -> str:
    """The local time of a capture, in ISO 8601."""
    return datetime.now().astimezone().isoformat(timespec="seconds")
