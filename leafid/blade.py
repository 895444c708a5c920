"""Cutting a free petiole from a mask, for species recognition.

Libraries store leaves that were cut by this rule, so a leaf to be identified must be cut in the same way.
The network in `leafid.traits` finds the base better, but it is not used here because a new fit changes it.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import (
    Curve,
    erase,
    evenly_spaced,
    local_peaks,
    miniature,
    path_length,
    to_curve,
    to_points,
    turning,
)
from leafid.outline import trace_outline

_POINTS = 1024
_TIPS_TRIED = 12
_THICKNESS_GRID_PX = 160
_WIDEST = 0.3
"""A petiole's width, over the greatest thickness of its blade."""
_MAX_FLARE = 1.5
_MIN_SLENDERNESS = 1.4
"""Its length over its width."""
_SHORTEST_PX = 4
"""Added to that, since any tip looks even for its last few pixels."""
_MIN_BLUNTNESS = 0.76
"""A petiole is about as wide near its cut end as half way along; a drawn-out apex narrows steadily."""


def blade_mask(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The leaf without its petiole."""
    petioles = stalk_edges(to_curve(trace_outline(mask)))
    return erase(mask, petioles[0]) if petioles else mask


def stalk_edges(outline: Curve) -> list[Curve]:
    """The edge of each narrow, even and blunt protrusion, the longest and bluntest first."""
    even = evenly_spaced(outline, _POINTS)
    widest = _WIDEST * _greatest_thickness(even)
    step = path_length(even) / _POINTS
    reach = int(np.clip(0.5 * widest / step, 3, _POINTS // 16))
    sharpness = turning(even, reach) % (2 * np.pi)
    # A swollen end may turn a little past a half circle; a slit turns as far, the other way.
    sharpness[(sharpness > 1.2 * np.pi) | (turning(even, 3) < 0)] = 0
    tips = [tip for tip in local_peaks(sharpness, reach)[:_TIPS_TRIED] if sharpness[tip] > np.pi / 2]
    found = [stalk for tip in tips if (stalk := _stalk(np.roll(even, -tip), widest, step))]
    return [edge for _, edge in sorted(found, key=lambda stalk: -stalk[0])]


def _greatest_thickness(outline: Curve) -> float:
    canvas, shrink = miniature(outline - outline.mean(), _THICKNESS_GRID_PX)
    return (2 * float(cv2.distanceTransform(canvas.view(np.uint8), cv2.DIST_L2, 5).max()) - 1) / shrink


def _stalk(outline: Curve, widest: float, step: float) -> tuple[float, Curve] | None:
    """How much like a petiole the protrusion at the outline's first point is, and its edge."""
    one_side, other_side = outline[: _POINTS // 2], np.roll(outline[::-1], 1)[: _POINTS // 2]
    apart = np.abs(one_side - other_side) > 3 * widest
    count = int(apart.argmax()) if apart.any() else len(apart)
    if count < 6:
        return None
    one_side, other_side = one_side[:count], other_side[:count]
    gaps = np.abs(one_side.astype(np.complex64)[:, None] - other_side.astype(np.complex64))
    # Seen from a side, the end of the stalk is not the opposite side.
    index = np.arange(count)
    gaps[(2 * index[:, None] < index) | (2 * index < index[:, None])] = np.inf
    widths, widths_back = gaps.min(axis=1), gaps.min(axis=0)

    narrow = np.maximum.accumulate(widths) <= widest
    even = widths <= _MAX_FLARE * widths[index // 3]
    blunt = widths[index // 5] >= _MIN_BLUNTNESS * widths[index // 2]
    slender = index * step >= (_MIN_SLENDERNESS + 0.5) * widths[index // 2] + _SHORTEST_PX
    fitting = np.flatnonzero(narrow & even & blunt & slender & (index >= 5))
    if not len(fitting):
        return None
    # It ends where it starts to flare into the blade.
    near_blade = float(np.median(widths[fitting[-1] // 2 : fitting[-1] + 1]))
    last = int(np.flatnonzero(widths[: fitting[-1] + 1] <= 1.2 * near_blade)[-1])
    opposite = gaps.argmin(axis=1)
    last_back = int(opposite[last])
    while last_back > 1 and widths_back[last_back] > 1.2 * near_blade:
        last_back -= 1

    petiole = np.concatenate([outline[_POINTS - last_back :], outline[: last + 1]])
    if cv2.contourArea(to_points(petiole), oriented=True) <= 0:
        return None  # a slit, not a stalk
    bluntness = widths[last // 5] / widths[last // 2] if last > 1 else 0.0
    return last * bluntness**2, petiole
