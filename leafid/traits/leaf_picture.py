"""The small picture of a leaf in which the network looks for its base and apex."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, area_moments, runs, to_points

SIDE = 128
RIM = 0.97
"""In radii of the frame. What lies beyond is out of sight."""

_OVERSAMPLING = 3
_REACH = 3.6
"""How much is shown, in standard deviations of the leaf's area. It holds any blade, but not a long stalk."""
_MARGIN = 1.06
_SHADING_SIGMA_PX = 2.5
_FAINTEST = 0.006
"""The contrast, over the leaf's brightness, below which a line is noise."""


@dataclass(frozen=True)
class Frame:
    """The circle that the picture shows. In the picture's coordinates it is the unit circle."""

    centre: complex
    radius: float

    @classmethod
    def around(cls, outline: Curve) -> Self:
        middle, _, spread, _ = area_moments(outline)
        offsets = outline - middle
        near = offsets / np.maximum(np.abs(offsets) / (_REACH * spread), 1)
        centre, radius = cv2.minEnclosingCircle(to_points(near))
        return cls(middle + complex(*centre), _MARGIN * radius)

    def place(self, point: complex) -> complex:
        """A point in pixels, in the picture's coordinates."""
        return (point - self.centre) / self.radius

    def visible(self, outline: Curve) -> Curve:
        """An outline in the picture's coordinates. A part beyond the frame shrinks to where it leaves."""
        seen = (outline - self.centre) / self.radius
        for run in runs(np.abs(seen) > RIM):
            seen[run] = seen[run[[0, -1]]].mean()
        return seen


def leaf_picture(
    frame: Frame, shape: NDArray[np.bool_], tissue: NDArray[np.bool_], pixels: NDArray | None
) -> NDArray[np.float32]:
    """(2, SIDE, SIDE): the silhouette of `shape`, and the veins on `tissue` from -1 (dark) to 1 (pale).

    The veins do not depend on the leaf's colour, the background or the bit depth.
    """
    picture = np.zeros((2, SIDE, SIDE), np.float32)
    picture[0] = _coverage(frame, shape)
    if pixels is not None:
        inner = cv2.erode(picture[0] if tissue is shape else _coverage(frame, tissue), None)
        inner = np.square(np.square(inner))
        picture[1] = _veins(_reduced(frame, pixels).astype(np.float32) @ np.ones(3, np.float32), inner)
    return picture


def _coverage(frame: Frame, mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    return _reduced(frame, mask.view(np.uint8) * np.uint8(255)) / np.float32(255)


def _reduced(frame: Frame, pixels: NDArray) -> NDArray:
    """The frame's part of an image, SIDE pixels across. The cost does not grow with the size of the leaf."""
    side = SIDE * _OVERSAMPLING
    step = 2 * frame.radius / side
    corner = frame.centre - (frame.radius - step / 2) * (1 + 1j)
    to_source = np.array([[step, 0, corner.real], [0, step, corner.imag]])
    sampled = cv2.warpAffine(pixels, to_source, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    # This gives the same means as resizing by area, four times faster.
    middles = slice(_OVERSAMPLING // 2, None, _OVERSAMPLING)
    return cv2.blur(sampled, (_OVERSAMPLING, _OVERSAMPLING))[middles, middles]


def _veins(brightness: NDArray[np.float32], inner: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each pixel against its surroundings on the leaf. `inner` is 1 clear of any edge, and 0 off the leaf."""
    surroundings, weights = (
        cv2.GaussianBlur(each, (0, 0), _SHADING_SIGMA_PX) for each in (brightness * inner, inner)
    )
    detail = (brightness - surroundings / (weights + 1e-6)) * inner
    typical = (np.abs(detail).sum() + _FAINTEST * np.abs(brightness * inner).sum()) / (inner.sum() + 1e-6)
    return np.tanh(detail / (3 * typical + 1e-9))
