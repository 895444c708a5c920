"""Shapes whose two ends follow from geometry alone, more exactly than the network could place them."""

import cv2
import numpy as np

from leafid.curves import Curve, area_moments, enclosed_area, path_length, to_curve, to_points

_BOX_FILL = 0.95
_FARTHEST_CORNER = 1.35
"""In radii of the ellipse with the same moments. A rectangle's corners are at 1.22."""
_ELLIPSE_MISFIT, _EDGE_NOISE_PX = 0.015, 0.8
"""How far an outline may stray from an ellipse: a share of its radius, plus pixels."""
_WIDEST_RIBBON = 0.2
"""Area over the square of half the perimeter."""
_MIN_RIBBON = 0.92
"""The length of the centre line over half the perimeter. An ellipse four times as long as wide has 0.93."""
_WIDEST_GRASS = 0.13
"""Mean width over length."""
_NEAR_END = 0.06
"""Of the outline."""
_STARTS, _RUNGS = 64, 13
_FIRSTS, _SPANS = (
    each.reshape(-1, 1) for each in np.meshgrid(np.linspace(0, 0.5, _STARTS), (0.47, 0.5, 0.53))
)
_SIDES = _FIRSTS + np.linspace(0, 1, _RUNGS) * np.array([_SPANS, _SPANS - 1])
"""(2, trials, rungs): for each trial pair of tips, points on the two sides, as shares of the outline."""


def exact_ends(outline: Curve) -> Curve | None:
    """The ends of the long axis of a cut rectangle, a punched disc or an ellipse."""
    centre, heading, along, across = area_moments(outline)
    local = (outline - centre) / heading
    radii = np.hypot(local.real / along, local.imag / across) / 2
    if np.abs(radii - 1).max() < _ELLIPSE_MISFIT + _EDGE_NOISE_PX / (2 * across + 20):
        return centre + heading * np.array([local.real.min(), local.real.max()])
    if radii.max() > _FARTHEST_CORNER:
        return None
    box = cv2.minAreaRect(to_points(outline))
    if enclosed_area(outline) <= _BOX_FILL * box[1][0] * box[1][1]:
        return None
    corners = to_curve(cv2.boxPoints(box).astype(float))
    middles = (corners + np.roll(corners, 1)) / 2
    return middles[1::2] if abs(middles[1] - middles[3]) > abs(middles[0] - middles[2]) else middles[::2]


def is_cut_grass(outline: Curve, end: complex) -> bool:
    """Whether a blade is very narrow, and wider than its mean close to `end`. `outline` is evenly spaced."""
    length = path_length(outline) / 2
    width, reach = enclosed_area(outline) / length, round(_NEAR_END * len(outline))
    one, other = np.take(outline, np.abs(outline - end).argmin() + np.array([-reach, reach]), mode="wrap")
    return width < min(_WIDEST_GRASS * length, abs(one - other))


def ribbon_tips(outline: Curve) -> Curve | None:
    """Roughly the tips of a narrow leaf, however far it curls. `outline` is evenly spaced."""
    count, half = len(outline), path_length(outline) / 2
    if enclosed_area(outline) > _WIDEST_RIBBON * half**2:
        return None
    one_side, other_side = np.take(outline, np.rint(count * _SIDES).astype(int), mode="wrap")
    lengths = np.abs(np.diff(one_side + other_side)).sum(axis=1) / 2
    if lengths.max() <= _MIN_RIBBON * half:
        return None
    # The search was coarse. The tip is the point nearby that stands out most.
    reach, best = max(1, count // _STARTS), lengths.argmax()
    near = np.rint(count * _SIDES[0, best, [0, -1], None]).astype(int) + np.arange(-reach, reach + 1)
    before, points, after = (np.take(outline, near + step * reach, mode="wrap") for step in (-2, 0, 2))
    return points[(0, 1), np.abs(2 * points - before - after).argmax(axis=1)]
