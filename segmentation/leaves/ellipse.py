"""The ellipse that has the same second moments as a shape."""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray


class Ellipse(NamedTuple):
    """Points and directions are x + iy."""

    area: float
    """The shape's own."""
    centre: complex
    long_axis: complex
    half_length: float
    half_width: float

    @classmethod
    def of(cls, cover: NDArray) -> Self:
        """`cover` is a boolean mask, or the share of each pixel that the shape covers."""
        moments = cv2.moments(cover.view(np.uint8) if cover.dtype == bool else cover)
        area = moments["m00"] or 1
        stretch = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / area
        variance = (moments["mu20"] + moments["mu02"]) / area + 1 / 6  # A pixel has a spread of its own.
        half_length, half_width = ((2 * (variance + sign * abs(stretch))) ** 0.5 for sign in (1, -1))
        centre = complex(moments["m10"], moments["m01"]) / area
        return cls(area, centre, (stretch / abs(stretch)) ** 0.5 if stretch else 1, half_length, half_width)

    @property
    def slenderness(self) -> float:
        return self.half_length / self.half_width

    @property
    def sprawl(self) -> float:
        """The ellipse's area over the shape's: 1 for an ellipse, and more for any other shape."""
        return np.pi * self.half_length * self.half_width / self.area
