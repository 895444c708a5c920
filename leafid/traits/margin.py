"""Sorting a margin's indentations into bites, gaps between lobes and notches between teeth.

An indentation near a limit counts in part, and the sum is rounded. Many that are alike then do not cross the
limit together, which would make a count jump.
"""

from dataclasses import dataclass, replace

import numpy as np

from leafid.curves import (
    Curve,
    depth_under_chord,
    enclosed_area,
    evenly_spaced,
    path_length,
    ramp,
    to_curve,
    to_points,
)
from leafid.outline import smooth_outline
from leafid.traits.bites import Bites, find_bites
from leafid.traits.fine_edge import on_fine_edge
from leafid.traits.form import Form
from leafid.traits.midline import Midline
from leafid.traits.notches import find_notches
from leafid.traits.sinuses import Sinus, find_sinuses

# Lengths are shares of the square root of the blade's area, so that resolution does not matter.
_STEP, _BLUR, _EDGE_WIDTH = 0.003, 0.005, 0.0025
_LEAST_BLUR_PX, _SHORTEST_MARGIN_BLURS = 1.5, 8
_POINTS = (32, 10_000)
_SHALLOWEST_LOBE, _SHALLOWEST_LONE_LOBE = 0.055, 0.2
_FLATTEST_LOBE = 0.03
"""The least depth squared over the width of the mouth. Scallops, and the sides of a drip tip, have less."""
_LOBE_DEPTH = 0.25
"""Of the way from the margin to the midline."""
_LOBE_BAND = 0.15
"""A sinus within this share of a limit counts in part."""
_NOTCH_TURN, _BOLD_NOTCH_TURN = (0.17, 0.52), (0.6, 1.0)
"""In radians: from where a notch starts to count, to where it counts in full."""
_FEWEST_TEETH, _FEWEST_BOLD_TEETH = 16, 6
_FEWEST_SINUSES_FOR_BAY = 3


@dataclass(frozen=True)
class Margin:
    points: Curve
    """From the base round to the base."""
    bites: Bites
    sinuses: list[Sinus]
    """The deep ones, but not those of bites."""
    lobes: int
    teeth: int


def analyse_margin(form: Form, midline: Midline) -> Margin:
    blade = form.petiole.blade if form.petiole else form.outline
    size = np.sqrt(enclosed_area(blade)) + 1e-6
    points = _fine_margin(blade, form, midline, size)
    bites = find_bites(_starting_at(form.outline, midline.line[-1]))
    deep = find_sinuses(points, (1 - _LOBE_BAND) * _SHALLOWEST_LOBE * size)
    is_bitten = bites.covers(points, 1 + _STEP * size)
    # The bay between the lowest lobes of a vine leaf looks like a bite. On a plain blade it is one.
    if bites.found and sum(not is_bitten[sinus.bottom] for sinus in deep) >= _FEWEST_SINUSES_FOR_BAY:
        eaten = [bite for bite in bites.found if not midline.is_basal_gap(bite.edge, size)]
        bites = replace(bites, found=eaten)
        is_bitten = bites.covers(points, 1 + _STEP * size)
    sinuses = [sinus for sinus in deep if not is_bitten[sinus.bottom]]
    shares = [_lobe_share(sinus, points, midline, size) for sinus in sinuses]
    # One tear does not make lobes.
    gaps = round(sum(shares))
    is_cleft = any(
        share > 0.5 and sinus.depth > _SHALLOWEST_LONE_LOBE * size
        for sinus, share in zip(sinuses, shares, strict=True)
    )
    turns = [notch.turn for notch in find_notches(points) if not is_bitten[notch.middle]]
    return Margin(
        points, bites, sinuses, gaps + 1 if gaps > 1 or is_cleft else 0, _count_teeth(turns, sum(shares))
    )


def _fine_margin(blade: Curve, form: Form, midline: Midline, size: float) -> Curve:
    count = int(np.clip(path_length(blade) / (_STEP * size), *_POINTS))
    points = evenly_spaced(_starting_at(blade, midline.line[-1]), count)
    if form.pixels is not None:
        points = evenly_spaced(on_fine_edge(points, form.pixels, max(1, _EDGE_WIDTH * size)), count)
    blur_px = max(_BLUR * size, _BLUR * midline.length / 2, _LEAST_BLUR_PX)
    # The outline of a speck is no longer than the blur.
    blur = count * blur_px / max(path_length(blade), _SHORTEST_MARGIN_BLURS * blur_px)
    # Cutting the margin open at the base keeps a heart-shaped base from counting as a sinus.
    points = _starting_at(to_curve(smooth_outline(to_points(points), blur)), midline.line[0])
    return np.append(points, points[0])


def _starting_at(closed: Curve, point: complex) -> Curve:
    return np.roll(closed, -int(np.abs(closed - point).argmin()))


def _lobe_share(sinus: Sinus, points: Curve, midline: Midline, size: float) -> float:
    """How far a sinus counts as a gap between lobes, from 0 to 1."""
    # The hollow between the petiole and the lowest lobe has no lobe on its other side.
    walls = (points[: sinus.bottom + 1], points[sinus.bottom :])
    flank = min(-depth_under_chord(wall, wall[0], wall[-1]).min() for wall in walls)
    to_midline = np.abs(midline.line - points[sinus.bottom]).min()
    least = max(
        _LOBE_DEPTH * (sinus.depth + to_midline),
        _SHALLOWEST_LOBE * size,
        np.sqrt(_FLATTEST_LOBE * size * sinus.mouth),
    )
    return ramp(min(sinus.depth / least, flank / (_SHALLOWEST_LOBE * size)), 1 - _LOBE_BAND, 1 + _LOBE_BAND)


def _count_teeth(turns: list[float], lobe_gaps: float) -> int:
    """A few nicks do not make a toothed margin: it has many notches, or several bold ones."""
    teeth, bold = (
        max(np.interp(turns, limits, (0, 1)).sum() - lobe_gaps, 0)
        for limits in (_NOTCH_TURN, _BOLD_NOTCH_TURN)
    )
    return round(teeth) if (teeth - bold) / _FEWEST_TEETH + bold / _FEWEST_BOLD_TEETH >= 1 else 0
