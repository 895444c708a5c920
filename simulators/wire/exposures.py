"""A simulated spectrometer's buffer of exposures, which makes its first replies stale."""

from collections import deque

from numpy.typing import NDArray

from simulators.bench import Bench

POWER_ON_US = 6000
_STALE_REPEATS = 6
_BUFFERED_SPECTRA = {"QEPRO": 24}
"""The real buffer holds thousands. It is enough to hold more than one reading takes."""


class Exposures:
    """The detector runs freely, so a request gets the oldest exposure that was made before it."""

    def __init__(self, bench: Bench) -> None:
        self.integration_us = POWER_ON_US
        self._bench = bench
        self._capacity = _BUFFERED_SPECTRA.get(bench.spectrometer.model, 1)
        self._buffer: deque[NDArray] = deque()
        self._repeats = 0

    def restart(self) -> None:
        self.integration_us, self._repeats = POWER_ON_US, 0

    def clear_buffer(self) -> None:
        self._buffer.clear()

    def next(self, *, repeats: bool) -> NDArray:
        """Return the next spectrum. With `repeats`, the same one is returned several times."""
        if not self._buffer:
            self._expose()
        self._repeats = _STALE_REPEATS if repeats else max(self._repeats - 1, 0)
        counts = self._buffer[0] if self._repeats else self._buffer.popleft()
        # Two exposures are added for each one taken, so the buffer fills over a few readings.
        for _ in range(min(2, self._capacity - len(self._buffer))):
            self._expose()
        return counts

    def _expose(self) -> None:
        self._buffer.append(self._bench.counts(self.integration_us))
