"""Following a petiole from its free end to where it widens into the blade."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, enclosed_area, path_length, points_at, ramp

_SAMPLES = 160
_INDEX = np.arange(_SAMPLES)
_NOT_OPPOSITE = np.where((2 * _INDEX[:, None] < _INDEX) | (_INDEX[:, None] > 2 * _INDEX), np.inf, 0).astype(
    np.float32
)
_STATIONS = 9
_WIDEST = (0.13, 0.2)
"""A petiole's width over the square root of the leaf's area. Each pair here bounds a gradual change."""
_LEAST_SLENDERNESS = (0.7, 1.3)
"""Its length over its width."""
_FLARE = (1.1, 1.4)
"""Its width where it joins the blade, over its width a little before."""
_MOST_TAPER, _LONGEST_TAPER = 0.55, 8
"""Its width a quarter of the way from its end, and its length, over its width at three quarters."""
_DETOUR = 0.15
"""The cost of distance along the outline. It comes near the base again after going round a leaflet."""
_MERGED = 3
"""At this many times its usual width, it has run into a lobe."""
_EDGE_NOISE_PX = 0.5
_SEARCH = 0.04
"""How far from the rough base the junction may lie, over the blade's length."""


@dataclass(frozen=True)
class Petiole:
    line: Curve
    """Its centre line, from the free end to the blade."""
    edge: Curve
    blade: Curve
    """The rest of the outline."""

    @property
    def is_drawn_out_tip(self) -> bool:
        """Whether it is long and narrows all the way to its end. Only a short petiole does that."""
        tip, last = int(np.abs(self.edge - self.line[0]).argmin()), len(self.edge) - 1
        shares = np.array([0.25, 0.75])
        sides = (points_at(self.edge, tip + shares * reach) for reach in (-tip, last - tip))
        outer, inner = (np.abs(np.subtract(*sides)) + _EDGE_NOISE_PX).tolist()
        return outer < _MOST_TAPER * inner and path_length(self.line) > _LONGEST_TAPER * inner


def follow_petiole(
    outline: Curve, end: float, apex: float, base: complex, share: float = 1, *, exactly: bool = False
) -> Petiole | None:
    """`end` and `apex` are positions along an evenly spaced outline, and `base` is roughly the junction.

    A stump that is barely a petiole counts in part, so that a pixel more or less changes little. `share` is
    the most that counts. With `exactly`, the junction is not sought: it is `base`.
    """
    count, step = len(outline), float(np.abs(np.diff(outline)).mean())
    size, search = np.sqrt(enclosed_area(outline)), _SEARCH * abs(points_at(outline, apex) - base) / step
    search *= not exactly
    ways = ((1, (apex - end) % count), (-1, (end - apex) % count))
    if min(reach for _, reach in ways) < 2:
        return None
    to_base = []
    for way, reach in ways:
        steps = np.arange(1, int(reach))
        distances = np.abs(np.take(outline, round(end) + way * steps, mode="wrap") - base)
        to_base.append(steps[(distances + _DETOUR * step * steps).argmin()])
    along = np.linspace(0, 1.2 * max(to_base) + 2 * search, _SAMPLES)
    widths = _widths(*(points_at(outline, end + way * np.minimum(along, reach)) for way, reach in ways))
    (forward, one_width), (backward, other_width) = (
        _junction(along, side, stop, search, size) for side, stop in zip(widths, to_base, strict=True)
    )

    def centre_line(part: float) -> Curve:
        shares = np.linspace(0, part, _STATIONS)
        return (points_at(outline, end + shares * forward) + points_at(outline, end - shares * backward)) / 2

    width = max((one_width + other_width) / 2, 1)
    widest = max(width, np.interp(forward / 2, along, widths[0]), np.interp(backward / 2, along, widths[1]))
    share *= ramp(path_length(centre_line(1)) / width, *_LEAST_SLENDERNESS) * (
        1 - ramp(widest / size, *_WIDEST)
    )
    line, first, last = centre_line(share), end + share * forward, end - share * backward
    if path_length(line) < 1 or first - last > count - 4:
        return None
    return Petiole(line, _between(outline, last, first), _between(outline, first, last + count))


def _widths(one_side: Curve, other_side: Curve) -> tuple[NDArray, NDArray]:
    """The distance from each point of each side to the other side."""
    gaps = np.abs(one_side.astype(np.complex64)[:, None] - other_side.astype(np.complex64))
    # The cut end belongs to both sides, and is opposite neither.
    gaps += _NOT_OPPOSITE
    return gaps.min(axis=1), gaps.min(axis=0)


def _junction(
    along: NDArray, widths: NDArray, rough: float, search: float, size: float
) -> tuple[float, float]:
    """How far along one side the petiole flares, and its width before that."""
    # Where lobes hide the base, the petiole is lost from sight sooner.
    usual = np.sort(np.interp(np.linspace(0.1, 0.55, 10) * rough, along, widths))[2] + _EDGE_NOISE_PX
    too_wide = np.flatnonzero((widths > min(_WIDEST[1] * size, _MERGED * usual)) & (along > 0.3 * rough))
    rough = min(rough, along[too_wide[0]]) if len(too_wide) else rough
    start = rough - min(0.3 * rough, search)
    width = float(
        np.median(np.interp(np.linspace(start - min(0.35 * rough, 4 * search), start, 15), along, widths))
    )
    stations = np.linspace(start, rough + search, 40)
    flare = (np.maximum.accumulate(np.interp(stations, along, widths)) - _EDGE_NOISE_PX) / max(width, 1e-6)
    return start + (stations[-1] - start) * float(np.interp(flare, _FLARE, (1, 0)).mean()), width


def _between(outline: Curve, first: float, last: float) -> Curve:
    return points_at(outline, np.linspace(first, last, int(last - first) + 2))
