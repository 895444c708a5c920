"""How much of a pixel a leaf covers, from the pixel's values and those to either side of the edge.

A lens mixes light at an edge, and drawing or resizing mixes encoded values. The two put the edge a fifth of
a pixel apart, which is several per cent of a needle. In both cases a mixed pixel is a weighted mean of
the values raised to some power. That power is estimated from the colours of the mixed pixels.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imaging import Encoding, Image, to_unit

Values = NDArray[np.float32]

# Lab is an affine function of the cube roots of X, Y and Z.
_LAB_TO_ROOTS = np.array([[1 / 116] * 3, [1 / 500, 0, 0], [0, 0, -1 / 200]], np.float32)
_ROOT_OF_BLACK = 16 / 116
_TOE = 0.055  # as in sRGB, whose curve is a power of the value plus this
# JPEG keeps colour at half the resolution of luma, so luma says more about where an edge is.
_LUMA_AND_CHROMA = np.array([(0.3, 0.59, 0.11), (-0.17, -0.33, 0.5), (0.5, -0.42, -0.08)])
_METRIC = (_LUMA_AND_CHROMA.T @ np.diag([1, 0.4, 0.4]) @ _LUMA_AND_CHROMA).astype(np.float32)
_POWERS = np.linspace(1, 3, 6, dtype=np.float32)
_FINE_POWERS = np.linspace(1, 3, 81)
_POWER_OF_A_LENS = 2.2
_FAINTEST_CURVE = 0.1 / 255
_PIXELS_SAMPLED = 300


def mixable(image: Image, pixels: NDArray) -> Values:
    """Positive values of which some power is proportional to light."""
    if image.encoding is Encoding.LAB:
        return np.maximum(pixels @ _LAB_TO_ROOTS, 0) + _ROOT_OF_BLACK
    return np.add(np.maximum(to_unit(pixels), 0), _TOE)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """The (n, 3) mixable values of pixels at an edge, and of what lies to either side of each."""

    pixels: Values
    inside: Values
    outside: Values

    def __getitem__(self, some: NDArray) -> Self:
        return type(self)(self.pixels[some], self.inside[some], self.outside[some])

    def cover(self, power: float | Values) -> Values:
        """The share of each pixel that is inside, if this power of the values was mixed."""
        pixels, inside, outside = self.pixels**power, self.inside**power, self.outside**power
        span = inside - outside
        # Noise is about even in the encoded values, so errors are weighted on that scale.
        slope = ((inside + outside) / 2) ** (1 / power - 1)
        gauge = (span * slope) @ _METRIC * slope
        return _dot(pixels - outside, gauge) / _dot(span, gauge)

    def likeliest_power(self) -> float:
        mixed = np.flatnonzero(np.abs(self.cover(1.5) - 0.5) < 0.3)
        if not len(mixed):
            return _POWER_OF_A_LENS
        some, powers = self[mixed[:: 1 + len(mixed) // _PIXELS_SAMPLED]], _POWERS[:, None, None]
        cover = np.clip(some.cover(powers), 0, 1)[..., None]
        miss = (cover * some.inside**powers + (1 - cover) * some.outside**powers) ** (
            1 / powers
        ) - some.pixels
        # In grey every power fits, and a lens is the likelier cause.
        costs = np.sqrt(_dot(miss, miss)).mean(axis=1) + _FAINTEST_CURVE * (_POWERS - _POWER_OF_A_LENS) ** 2
        return float(_FINE_POWERS[np.polyval(np.polyfit(_POWERS, costs, 4), _FINE_POWERS).argmin()])


def _dot(first: Values, second: Values) -> Values:
    return np.einsum("...c,...c", first, second)
