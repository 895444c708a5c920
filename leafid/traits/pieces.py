"""A leaf in several pieces: bridging the gaps, where the pieces still lie as they grew."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, enclosed_area, evenly_spaced, paint, path_length, runs, to_curve, to_points

_POINTS = 600
_MAX_PIECES = 60
_CRUMB = 0.04
"""A piece's span over the largest one's. A crumb that lies apart says nothing of the leaf's shape."""
_TOUCHING, _WIDEST_GAP = 0.015, 0.15
"""Over the extent of the two pieces across their gap."""
_LONGEST_SEAM = 2.5
"""Over the same. A longer seam is more likely two lengths of a blade, laid side by side."""
_MIN_SEAM = 0.65
"""Over the width of the smaller piece, which is taken as four times its area over its perimeter."""
_SQUARE_ENDS = 1.45
"""How fast a seam lengthens as a wider gap is allowed: 1 where it ends in corners, more between curves."""


def bridge_pieces(mask: NDArray[np.bool_], pieces: list[Curve]) -> NDArray[np.bool_] | None:
    """The mask with its gaps filled, or None if some piece does not face another. The largest comes first."""
    crumb = _CRUMB * _span(pieces[0])
    loose = [piece for piece in pieces[1:] if _span(piece) > crumb]
    if len(loose) > _MAX_PIECES:
        return None
    whole = mask.copy()
    joined, loose = [evenly_spaced(pieces[0], _POINTS)], [evenly_spaced(piece, _POINTS) for piece in loose]
    for piece in joined:
        bridges = [_bridges(piece, other) for other in loose]
        for bridge in (bridge for found in bridges for bridge in found):
            paint(bridge, whole, True)
        joined += [other for other, found in zip(loose, bridges, strict=True) if found]
        loose = [other for other, found in zip(loose, bridges, strict=True) if not found]
    return None if loose else whole


def _span(piece: Curve) -> float:
    return 2 * cv2.minEnclosingCircle(to_points(piece))[1]


def _bridges(one: Curve, other: Curve) -> list[Curve]:
    """Polygons that fill the gap between two pieces. None are given unless a cut edge faces the other."""
    smaller, larger = sorted((one, other), key=enclosed_area)
    gaps = np.abs(smaller.astype(np.complex64)[:, None] - larger.astype(np.complex64))
    partners, distances = larger[gaps.argmin(axis=1)], gaps.min(axis=1)
    gap, step = float(distances.min()), path_length(smaller) / _POINTS
    width = 4 * enclosed_area(smaller) / path_length(smaller)
    reach = gap + max(0.3 * gap, 0.06 * width) + 1
    facing = distances <= reach
    across = np.exp(1j * np.angle((partners - smaller)[facing].sum()))
    extent = np.ptp((np.concatenate([one, other]) / across).real)
    seam, widening = step * np.count_nonzero(facing), 0.15 * width + step
    growth = step * np.count_nonzero(distances <= reach + widening) - seam
    is_cut = seam > _MIN_SEAM * width and growth < 2 * _SQUARE_ENDS * widening * len(runs(facing))
    if seam > _LONGEST_SEAM * extent or gap > (_WIDEST_GAP if is_cut else _TOUCHING) * extent:
        return []
    # Each bridge reaches a little into both pieces, so that no crack is left.
    overlap = 1.5 * np.exp(1j * np.angle(partners - smaller))
    corners = np.column_stack([smaller - overlap, partners + overlap])
    return [to_curve(cv2.convexHull(to_points(corners[run].ravel()))[:, 0]) for run in runs(facing)]
