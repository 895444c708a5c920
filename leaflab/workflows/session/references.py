"""When to read the white tile again, and whether the lamp has drifted since the last time."""

from collections.abc import Callable
from math import inf
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from acquisition import ReadingError, SaturatedError, Spectrometer
from imaging import Spectra

_AIMED_DRIFT = 0.004
_MAX_DRIFT = 0.02
"""About ΔE00 0.5 on a light chip."""
_INTERVALS_S = (60.0, 900.0)


class References:
    """Asks for white often while the lamp is changing, and seldom once it has settled."""

    def __init__(self, spectrometer: Spectrometer, tile: Spectra | None, clock: Callable[[], float]) -> None:
        self._spectrometer, self._tile, self._clock = spectrometer, tile, clock
        self._taken_at = -inf
        self._interval_s = 0.0
        self._doubted: NDArray | None = None

    @property
    def needs(self) -> Literal["white", "dark"] | None:
        is_due = self._clock() - self._taken_at >= self._interval_s
        return self._spectrometer.needs or ("white" if is_due else None)

    def ask_for_white(self) -> None:
        self._taken_at = -inf

    def take_white(self) -> bool:
        """Take a new white reference.

        Return whether the last one was still valid, and so its readings too.
        """
        drift = 0.0 if self._spectrometer.needs else self._drift()
        is_first = self._spectrometer.needs is not None
        self._spectrometer.take_white(self._tile)
        held = drift <= _MAX_DRIFT
        elapsed, self._taken_at = self._clock() - self._taken_at, self._clock()
        # A new white is checked straight away, since nothing else would show that it was badly taken.
        if is_first or not held:
            self._interval_s = 0.0
        else:
            steady_for = min(elapsed * _AIMED_DRIFT / max(drift, 1e-6), 2 * self._interval_s)
            self._interval_s = float(np.clip(steady_for, *_INTERVALS_S))
        return held

    def _drift(self) -> float:
        """Read the tile as a sample. A large change may be a misplaced probe, so it must be seen twice."""
        try:
            tile = self._spectrometer.read().spectra.values
        except SaturatedError:
            return inf
        ratio = tile / (self._tile.values if self._tile else 1.0)
        drift = _rms(ratio - 1)
        doubted, self._doubted = self._doubted, None
        if drift > _MAX_DRIFT and (doubted is None or _rms(ratio - doubted) > _MAX_DRIFT / 2):
            self._doubted = ratio
            raise ReadingError(
                f"The tile differs by {drift:.0%} from the last white reading. Check that the probe lies "
                "flat on it."
            )
        return drift


def _rms(change: NDArray) -> float:
    return float(np.sqrt(np.mean(change**2)))
