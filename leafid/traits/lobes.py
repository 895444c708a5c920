"""Counting lobes by the gaps between them.

A gap is a peak in the margin's depth, and its size is how far that peak stands out. A small change in the
outline then makes only a small change in every gap. Lengths are shares of the root of the blade's area.
"""

import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, centroid, depth_under_chord, ramp, to_points
from leafid.traits.swings import find_swings

_GAP_DEPTH, _CLEFT_DEPTH, _FLANK = 0.08, 0.2, 0.055
_WAY_TO_MIDLINE = 0.22
"""About a quarter, measured from the line between two tips. The disc dips below that line."""
_FULL_DEPTH = 2
"""Over the limit. Below this depth, the floor of a gap may be uneven without making two gaps."""
_BAND = 0.3
"""A gap within this share of the limit is doubtful."""
_UNLOBED_ODDS, _PAIRED_ODDS = 16, 4
"""These settle doubtful gaps. Most leaves are unlobed, and most lobes come in pairs with one at the apex."""
_DISC_RADIUS = 1
_DIRECTIONS = to_points(np.exp(2j * np.pi * np.arange(720) / 720))
_MAX_POINTS = 1200


def count_lobes(margin: Curve, midline: Curve, size: float, is_bitten: NDArray[np.bool_]) -> int:
    """0 for an unlobed blade. `margin` runs from the base round to the base."""
    stride = max(2, len(margin) // _MAX_POINTS)
    centre = centroid(margin)
    points, line = ((curve - centre) / size for curve in (margin[::stride], midline))
    depths = _depths(points)
    to_midline = np.abs(points[:, None] - line).min(axis=1)
    relative = depths / np.maximum(_WAY_TO_MIDLINE * (depths + to_midline), _GAP_DEPTH)
    # The slight tilt finds the deepest point of a floor. The high ends leave out a heart-shaped base.
    signal = np.pad(np.minimum(relative, _FULL_DEPTH) + 1e-3 * depths, 1, constant_values=2 * _FULL_DEPTH)
    swings = find_swings(signal)
    chances, is_cleft = [], False
    for swing in swings[np.ptp(signal[swings], axis=1) > 1 - _BAND]:
        bottom = swing[signal[swing].argmax()] - 1
        if not is_bitten[bottom * stride]:
            gap = min(np.ptp(signal[swing]), _flank(points, bottom) / _FLANK)
            chances.append(ramp(gap, 1 - _BAND, 1 + _BAND))
            is_cleft |= gap > 1 + _BAND and depths[bottom] > _CLEFT_DEPTH
    return _likeliest_lobes(chances, is_cleft)


def _depths(points: Curve) -> NDArray[np.float64]:
    """How far each point is from the reach of a large disc that rolls round the blade.

    The disc follows a wide, shallow curve, such as the side of a drip tip. A convex hull would span it.
    """
    xy = to_points(points)
    along, across = _DIRECTIONS @ xy.T, _DIRECTIONS @ to_points(1j * points).T
    room = _DISC_RADIUS**2 - across**2
    centres = _DIRECTIONS * ((along + np.sqrt(np.abs(room))) * (room > 0)).max(axis=1, keepdims=True)
    squares = ((centres**2).sum(axis=1, keepdims=True) - 2 * centres @ xy.T).min(axis=0) + np.abs(points) ** 2
    return np.sqrt(np.maximum(squares, _DISC_RADIUS**2)) - _DISC_RADIUS


def _flank(points: Curve, bottom: int) -> float:
    """How far the lesser side of a gap bulges. The hollow beside the base has a lobe on one side only."""
    walls = (points[: bottom + 1], points[bottom:])
    return min(-depth_under_chord(wall, wall[0], wall[-1]).min() for wall in walls)


def _likeliest_lobes(chances: list[float], is_cleft: bool) -> int:
    """`chances` says of each gap how surely it parts two lobes."""
    odds = np.ones(1)
    for chance in chances:
        odds = np.convolve(odds, (1 - chance, chance))
    # One tear does not make lobes, but one deep cleft does.
    fewest = 1 if is_cleft else 2
    odds[:fewest] *= _UNLOBED_ODDS
    odds[2::2] *= _PAIRED_ODDS
    gaps = int(odds.argmax())
    return gaps + 1 if gaps >= fewest else 0
