"""Fault injection for the simulated devices."""

from collections.abc import Container
from enum import StrEnum, auto
from threading import Lock


class Fault(StrEnum):
    JAM = auto()
    COVER_OPEN = auto()
    BUSY = auto()
    UNPLUG = auto()
    HANG = auto()
    SHORT_READ = auto()
    STALE = auto()


SCANNER_FAULTS = tuple(fault for fault in Fault if fault is not Fault.STALE)
SENSOR_FAULTS = tuple(fault for fault in Fault if fault not in (Fault.JAM, Fault.COVER_OPEN))
"""The faults that a spectrometer or a camera can have."""


class Faults:
    """A queue of faults. Each spoils one capture, on the next device that can have it."""

    def __init__(self) -> None:
        self._waiting: list[Fault] = []
        self._lock = Lock()

    def inject(self, fault: Fault) -> None:
        with self._lock:
            self._waiting.append(Fault(fault))

    def take(self, possible: Container[Fault]) -> Fault | None:
        with self._lock:
            fault = next((fault for fault in self._waiting if fault in possible), None)
            if fault:
                self._waiting.remove(fault)
            return fault
