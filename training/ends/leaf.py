"""A leaf whose ends are known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve


@dataclass(frozen=True, eq=False)
class KnownLeaf:
    """Points are x + iy in pixels."""

    grey: NDArray[np.uint8]
    mask: NDArray[np.bool_]
    blade: NDArray[np.bool_]
    base: complex
    apex: complex
    stalk: Curve | None = None
    """The petiole's centre line, from its free end to the base."""

    def padded(self, margin: int) -> "KnownLeaf":
        shift = margin * (1 + 1j)
        mask, blade = (np.pad(each, margin) for each in (self.mask, self.blade))
        stalk = None if self.stalk is None else self.stalk + shift
        return KnownLeaf(
            np.pad(self.grey, margin, "edge"), mask, blade, self.base + shift, self.apex + shift, stalk
        )
