"""Following a petiole along the outline, from its free end to the base of the blade."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, enclosed_area, path_length, points_at

_SAMPLES = 96
_INDEX = np.arange(_SAMPLES)
_NOT_OPPOSITE = np.where((2 * _INDEX[:, None] < _INDEX) | (_INDEX[:, None] > 2 * _INDEX), np.inf, 0).astype(
    np.float32
)
_STATIONS = np.linspace(0, 1, 8, endpoint=False)
_OUTER_HALF = np.linspace(0.1, 0.55, 10)
_DETOUR = 0.15
"""The cost of distance along the outline, which comes near the base again after going round a leaflet."""
_WIDEST = 0.2
"""A petiole's width over the square root of the leaf's area."""
_MERGED = 3
"""At this many times its usual width, a petiole has run into a lobe."""
_MAX_TAPER, _LONGEST_TAPER = 0.55, 8
"""Its width a quarter of the way from its end, and its length, over its width at three quarters."""
_WEDGE_MISFIT, _WEDGE_FILL = 0.1, 0.3
"""A triangle fills half of its box. A thin stalk whose two sides end far apart fills much less."""
_EDGE_NOISE_PX = 0.5


@dataclass(frozen=True)
class Petiole:
    line: Curve
    """Its centre line, from the free end to the base. Any part that the blade hides is straight."""
    edge: Curve
    blade: Curve
    """The rest of the outline."""

    @property
    def is_slender(self) -> bool:
        """Whether it sticks out like a stalk, and is not a blunt or broad end of the blade."""
        half_edge = path_length(self.edge) / 2
        widest = _WIDEST * np.sqrt(enclosed_area(self.blade))
        return abs(self.edge[0] - self.edge[-1]) < half_edge and enclosed_area(self.edge) < widest * half_edge

    @property
    def is_drawn_out_tip(self) -> bool:
        """Whether it is long and narrows all the way to its end. Only a short petiole does that."""
        outer, inner = self._widths_at(0.25, 0.75)
        return outer < _MAX_TAPER * inner and path_length(self.line) > _LONGEST_TAPER * inner

    @property
    def is_wedge(self) -> bool:
        """Whether it narrows evenly to a point, as a drip tip does."""
        shares = np.array([0.25, 0.5, 0.75, 1])
        widths = np.array(self._widths_at(*shares))
        length = path_length(self.line)
        is_stout = length < _LONGEST_TAPER * widths[-1]
        is_full = enclosed_area(self.edge) > _WEDGE_FILL * widths[-1] * length
        return bool(is_stout and is_full and np.abs(widths / widths[-1] - shares).max() < _WEDGE_MISFIT)

    def _widths_at(self, *shares: float) -> list[float]:
        """At shares of the way from its free end."""
        tip, last = int(np.abs(self.edge - self.line[0]).argmin()), len(self.edge) - 1
        sides = (points_at(self.edge, tip + np.multiply(shares, reach)) for reach in (-tip, last - tip))
        return (np.abs(np.subtract(*sides)) + _EDGE_NOISE_PX).tolist()


def follow_petiole(outline: Curve, end: float, apex: float, base: complex) -> Petiole | None:
    """`end` and `apex` are positions along an evenly spaced outline. None if they leave no room for it."""
    count, step = len(outline), path_length(outline) / len(outline)
    ways = ((1, (apex - end) % count), (-1, (end - apex) % count))
    if min(reach for _, reach in ways) < 4:
        return None
    to_base = []
    for way, reach in ways:
        steps = np.arange(1, int(reach) - 1)
        distances = np.abs(np.take(outline, round(end) + way * steps, mode="wrap") - base)
        to_base.append(steps[(distances + _DETOUR * step * steps).argmin()])
    along = _INDEX * (1.2 * max(to_base) / _SAMPLES)
    widths = _widths(*(points_at(outline, end + way * np.minimum(along, reach)) for way, reach in ways))
    widest = _WIDEST * np.sqrt(enclosed_area(outline))
    forward, backward = (
        _last_seen(along, side, stop, widest) for side, stop in zip(widths, to_base, strict=True)
    )
    stations = _STATIONS * min(forward, backward)
    line = (points_at(outline, end + stations) + points_at(outline, end - stations)) / 2
    first, last = end + forward, end - backward
    return Petiole(
        np.append(line, base), _between(outline, last, first), _between(outline, first, last + count)
    )


def _widths(one_side: Curve, other_side: Curve) -> tuple[NDArray, NDArray]:
    """The distance from each point of each side to the other side."""
    gaps = np.abs(one_side.astype(np.complex64)[:, None] - other_side.astype(np.complex64))
    # The cut end belongs to both sides, and is opposite neither.
    gaps += _NOT_OPPOSITE
    return gaps.min(axis=1), gaps.min(axis=0)


def _last_seen(along: NDArray, widths: NDArray, to_base: float, widest: float) -> float:
    """How far one side of the petiole can be followed: to the base, unless a lobe hides it sooner."""
    usual = np.sort(np.interp(_OUTER_HALF * to_base, along, widths))[2] + _EDGE_NOISE_PX
    too_wide = np.flatnonzero((widths > min(widest, _MERGED * usual)) & (along > 0.3 * to_base))
    return min(to_base, along[too_wide[0]]) if len(too_wide) else to_base


def _between(outline: Curve, first: float, last: float) -> Curve:
    return points_at(outline, np.linspace(first, last, int(last - first) + 2))
