"""Telling a shaded background from an object of another colour."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_BLACK = 16  # Shade multiplies L* + 16, a* and b* by one factor.

Lab = Sequence[NDArray] | NDArray
"""L*, a* and b*, each a number or an array."""


def shade_and_tint(colour: Lab, ground: Lab, most_shade: float = 1) -> tuple[NDArray, NDArray]:
    """A colour's brightness over the background's, and its distance in a* and b* from that in shade.

    `most_shade` limits how much brighter the background may be made.
    """
    shade = (colour[0] + _BLACK) / np.maximum(ground[0] + _BLACK, _BLACK)
    dimming = np.minimum(shade, most_shade)
    a, b = colour[1] - ground[1] * dimming, colour[2] - ground[2] * dimming
    return shade, np.sqrt(a * a + b * b)
