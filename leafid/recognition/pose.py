"""Which way a blade lies: where on its outline the tip is, and the direction from base to tip."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.traits.ends import end_maps, rough_ends
from leafid.traits.leaf_picture import Frame, leaf_picture

# As a share of the outline's length.
_TIP_WIDTH = 0.01


@dataclass(frozen=True, eq=False)
class Pose:
    tip: NDArray[np.float64]
    """How likely each point of the outline is to be the tip. Features then change gradually where a leaf's
    two ends are alike."""
    side: NDArray[np.float64]
    """For each point, from 1 in the middle of one side of the blade to -1 in the middle of the other."""
    direction: complex
    """The unit vector from base to tip."""


def find_pose(outline: NDArray[np.complex128], blade: NDArray[np.bool_], lightness: NDArray | None) -> Pose:
    """The pose of evenly spaced points x + iy. Only the blade counts, so a lost petiole changes nothing."""
    frame = Frame.around(outline)
    grey = None if lightness is None else cv2.merge([cv2.convertScaleAbs(lightness, alpha=2.55)] * 3)
    found = rough_ends(end_maps(leaf_picture(frame, blade, blade, grey)), frame, outline, None, None)
    base, apex = (
        _weights_near(outline, frame.centre + frame.radius * end) for end in (found.base, found.apex)
    )
    # The tip is also half way round from the base, which steadies it on a leaf with several points.
    half = len(outline) // 2
    tip = (apex + np.roll(base, half)) / 2
    tip += found.swap_chance * (np.roll(tip, half) - tip)
    turns = np.exp(2j * np.pi * np.arange(len(outline)) / len(outline))
    side = (turns * np.vdot(turns, tip)).imag
    return Pose(tip, side, direction=complex(np.exp(1j * np.angle(found.apex - found.base))))


def _weights_near(outline: NDArray[np.complex128], place: complex) -> NDArray[np.float64]:
    along = np.roll(np.fft.fftfreq(len(outline)), np.abs(outline - place).argmin())
    weights = np.exp(-0.5 * (along / _TIP_WIDTH) ** 2)
    return weights / weights.sum()
