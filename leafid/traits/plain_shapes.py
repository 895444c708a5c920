"""Shapes whose two ends follow from geometry alone, more exactly than the network could place them."""

import cv2
import numpy as np

from leafid.curves import Curve, area_moments, enclosed_area, path_length, to_curve, to_points

_BOX_FILL = 0.95
_ELLIPSE_MISFIT, _EDGE_NOISE_PX = 0.015, 0.8
"""How far an outline may stray from an ellipse: a share of its radius, plus pixels."""
_WIDEST_RIBBON = 0.2
"""Area over the square of half the perimeter."""
_LEAST_RIBBON = 0.92
"""The length of the centre line over half the perimeter. An ellipse four times as long as wide has 0.93."""
_STARTS, _RUNGS = 64, 13


def exact_ends(outline: Curve) -> Curve | None:
    """The ends of the long axis of a cut rectangle, a punched disc or an ellipse."""
    box = cv2.minAreaRect(to_points(outline))
    if enclosed_area(outline) > _BOX_FILL * box[1][0] * box[1][1]:
        corners = to_curve(cv2.boxPoints(box).astype(float))
        middles = (corners + np.roll(corners, 1)) / 2
        return middles[1::2] if abs(middles[1] - middles[3]) > abs(middles[0] - middles[2]) else middles[::2]
    centre, heading, along, across = area_moments(outline)
    local = (outline - centre) / heading
    radii = np.hypot(local.real / along, local.imag / across) / 2
    if np.abs(radii - 1).max() < _ELLIPSE_MISFIT + _EDGE_NOISE_PX / (2 * across + 20):
        return centre + heading * np.array([local.real.min(), local.real.max()])
    return None


def ribbon_tips(outline: Curve) -> Curve | None:
    """Roughly the tips of a narrow leaf, however far it curls. `outline` is evenly spaced."""
    count, half = len(outline), path_length(outline) / 2
    if enclosed_area(outline) > _WIDEST_RIBBON * half**2:
        return None
    starts, spans = np.meshgrid(np.linspace(0, count / 2, _STARTS), count * np.linspace(0.47, 0.53, 3))
    starts, spans, shares = starts.reshape(-1, 1), spans.reshape(-1, 1), np.linspace(0, 1, _RUNGS)
    one_side, other_side = (
        outline[np.rint(starts + shares * way).astype(int) % count] for way in (spans, spans - count)
    )
    lengths = np.abs(np.diff(one_side + other_side)).sum(axis=1) / 2
    if lengths.max() <= _LEAST_RIBBON * half:
        return None
    # The search was coarse. The tip is the point nearby that stands out most.
    reach, best = max(1, count // _STARTS), lengths.argmax()
    near = np.rint(starts[best] + [[0], spans[best]]).astype(int) + np.arange(-reach, reach + 1)
    before, points, after = (np.take(outline, near + step * reach, mode="wrap") for step in (-2, 0, 2))
    return points[(0, 1), np.abs(2 * points - before - after).argmax(axis=1)]
