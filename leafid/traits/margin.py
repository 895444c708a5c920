"""A blade's margin, with its bites, lobes and teeth."""

from dataclasses import dataclass, replace

import numpy as np

from leafid.curves import (
    Curve,
    enclosed_area,
    evenly_spaced,
    path_length,
    to_curve,
    to_points,
)
from leafid.outline import smooth_outline
from leafid.traits.bites import Bites, find_bites
from leafid.traits.fine_edge import on_fine_edge
from leafid.traits.form import Form
from leafid.traits.lobes import count_lobes
from leafid.traits.midline import Midline
from leafid.traits.sinuses import Sinus, find_sinuses
from leafid.traits.teeth import count_teeth, find_notches

# Lengths are shares of the square root of the blade's area, so that resolution does not matter.
_STEP, _BLUR, _EDGE_WIDTH = 0.003, 0.005, 0.003
_MIN_BLUR_PX, _MIN_EDGE_PX, _SHORTEST_MARGIN_BLURS = 1.5, 0.7, 8
_POINTS = (32, 10_000)
_SHALLOWEST_SINUS, _BESIDE_BASE = 0.047, 0.05
_MIN_SINUSES_FOR_BAY = 3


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
    deep = find_sinuses(points, _SHALLOWEST_SINUS * size)
    is_bitten = bites.covers(points, 1 + _STEP * size)
    # The bay between the lowest lobes of a vine leaf looks like a bite. On a plain blade it is one.
    if bites.found and sum(not is_bitten[sinus.bottom] for sinus in deep) >= _MIN_SINUSES_FOR_BAY:
        eaten = [bite for bite in bites.found if not midline.is_basal_gap(bite.edge, size)]
        bites = replace(bites, found=eaten)
        is_bitten = bites.covers(points, 1 + _STEP * size)
    sinuses = [sinus for sinus in deep if not is_bitten[sinus.bottom]]
    lobes = count_lobes(points, midline.line, size, is_bitten) if sinuses else 0
    notches, turns = find_notches(points)
    # Cutting off the petiole leaves a corner beside the base.
    is_tooth = ~is_bitten[notches] & (np.abs(points[notches] - points[0]) > _BESIDE_BASE * size)
    return Margin(points, bites, sinuses, lobes, count_teeth(turns[is_tooth], max(lobes - 1, 0)))


def _fine_margin(blade: Curve, form: Form, midline: Midline, size: float) -> Curve:
    count = int(np.clip(path_length(blade) / (_STEP * size), *_POINTS))
    points = evenly_spaced(_starting_at(blade, midline.line[-1]), count)
    scale = max(size, midline.length / 2)
    if form.pixels is not None:
        edge_px = max(_EDGE_WIDTH * scale, _MIN_EDGE_PX)
        points = evenly_spaced(on_fine_edge(points, form.pixels, edge_px), count)
    blur_px = max(_BLUR * scale, _MIN_BLUR_PX)
    # The outline of a speck is no longer than the blur.
    blur = count * blur_px / max(path_length(blade), _SHORTEST_MARGIN_BLURS * blur_px)
    # Cutting the margin open at the base keeps a heart-shaped base from counting as a sinus.
    points = _starting_at(to_curve(smooth_outline(to_points(points), blur)), midline.line[0])
    return np.append(points, points[0])


def _starting_at(closed: Curve, point: complex) -> Curve:
    return np.roll(closed, -int(np.abs(closed - point).argmin()))
