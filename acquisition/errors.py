"""Device errors. After any of them, calling the same method again reconnects."""

from imaging import LeaflabError


class DeviceError(LeaflabError):
    """A device could not do what was asked."""


class DeviceNotFoundError(DeviceError):
    """The device is not attached, or cannot be reached with this user's rights."""


class DeviceBusyError(DeviceError):
    """Another program is using the device."""


class DeviceLostError(DeviceError):
    """The device hung, crashed, was unplugged, or sent incomplete or repeated data."""


class DeviceStateError(DeviceError):
    """The device needs its operator: it has jammed, or its cover is open."""


class ReadingError(DeviceError):
    """The device works, but this reading cannot be used."""


class SaturatedError(ReadingError):
    """The detector received more light than it can count."""


class CancelledError(DeviceError):
    """The caller stopped the capture."""
