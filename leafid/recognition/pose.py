"""Which way a leaf lies: where its axis of symmetry meets its outline, and which end is the tip."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# How much reaching far from the centre counts for an axis, beside symmetry. An ellipse has two axes.
_REACH_WEIGHT = 0.35
_AXIS_SOFTNESS = 0.02
_END_SOFTNESS = 0.03
_TIP_SPANS = (1 / 32, 1 / 16, 1 / 8)


@dataclass(frozen=True, eq=False)
class Pose:
    """Weights over the outline's points, each summing to 1.

    They are soft, so that features change gradually where a leaf has no clear axis or its ends are alike.
    """

    ends: NDArray[np.float64]
    """How likely each point is to be one of the axis's two ends."""
    tip: NDArray[np.float64]
    direction: complex
    """The unit vector from base to tip."""


def find_pose(outline: NDArray[np.complex128]) -> Pose:
    """The pose of evenly spaced points x + iy, centred on their mean."""
    count = len(outline)
    power = np.mean(np.abs(outline) ** 2)
    # Entry 2s of the outline's convolution with itself is large if it is its own mirror image about s.
    mirrored = np.tile(np.fft.ifft(np.fft.fft(outline) ** 2)[::2], 2) / (count * power)
    span = outline - np.roll(outline, count // 2)
    merit = np.abs(mirrored) + _REACH_WEIGHT * np.log(np.abs(span) + 0.1 * np.sqrt(power))
    ends = np.exp((merit - merit.max()) / _AXIS_SOFTNESS)
    ends /= ends.sum()

    sharpness = np.zeros(count)
    for share in _TIP_SPANS:
        step = round(share * count)
        middle = (np.roll(outline, step) + np.roll(outline, -step)) / 2
        sharpness += ((outline - middle) * span.conj()).real / step
    sharpness /= np.abs(span).max() * np.abs(np.diff(outline)).mean() * len(_TIP_SPANS)
    lead = sharpness - np.roll(sharpness, count // 2)
    tip = ends * (1 + np.tanh(lead / _END_SOFTNESS))
    best = tip.argmax()
    return Pose(ends, tip, complex(np.exp(1j * np.angle(span[best]))))
