"""SANE's status codes, which the scanner driver and the simulated scanner share."""

from enum import IntEnum


class SaneStatus(IntEnum):
    GOOD = 0
    UNSUPPORTED = 1
    CANCELLED = 2
    DEVICE_BUSY = 3
    INVAL = 4
    EOF = 5
    JAMMED = 6
    NO_DOCS = 7
    COVER_OPEN = 8
    IO_ERROR = 9
    NO_MEM = 10
    ACCESS_DENIED = 11


class SaneError(Exception):
    """A SANE call failed."""

    def __init__(self, status: SaneStatus, text: str = "") -> None:
        super().__init__(text or f"SANE status {status.name}")
        self.status = status
