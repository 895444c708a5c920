"""Placing a leaf's base, apex and petiole on its outline, from the network's estimate."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafid.curves import (
    Curve,
    outward_normals,
    path_length,
    points_at,
    ramp,
    to_points,
)
from leafid.traits.ends import RoughEnds
from leafid.traits.leaf_picture import Frame
from leafid.traits.petiole import Petiole, follow_petiole
from leafid.traits.plain_shapes import exact_ends, is_cut_grass, ribbon_tips

_ROUGHNESS, _CORNER_REACH = 0.025, 0.04
"""In radii of the frame: the usual error of a rough end, and the size at which a corner is judged."""
_WIDEST_STALK, _FARTHEST_FROM_TIP = 0.08, 0.08
_CORNER_PULL = 10
_END_PARTS = 12
"""The heading at an end is read over one such part of the outline on each side."""
_FARTHEST_SNAP = 6
"""In usual errors. No corner pulls an end from farther."""
_UNSEEN_STUMP = (0.025, 0.045)
"""A shorter petiole is lost in the network's error. Each pair is in radii, and bounds a gradual change."""
_STUMP = (0.07, 0.18)
"""A shorter petiole is measured as the network sees it."""
_INSIDE = (0.01, 0.04)
"""With no petiole, a base is moved to the margin unless it lies this far inside."""
_SHORTEST_PETIOLE, _LONG_STALK = 0.02, 0.15
"""Over the blade's length. A long petiole should show in the outline too."""


@dataclass(frozen=True)
class Axis:
    """Points are in pixels."""

    base: complex
    apex: complex
    petiole: Petiole | None = None
    is_exact: bool = False
    """Whether geometry alone fixed the two points."""
    is_doubtful: bool = False
    """Whether the outline disagrees with the network about the petiole."""


def place_ends(outline: Curve, frame: Frame, rough: RoughEnds) -> Axis:
    """`outline` is evenly spaced."""
    if (ends := exact_ends(outline)) is not None:
        base, apex = _ordered(ends, *(frame.centre + frame.radius * end for end in (rough.base, rough.apex)))
        return Axis(base, apex, is_exact=True)
    seen, tips = frame.visible(outline), ribbon_tips(outline)
    if tips is None:
        headings = (rough.apex - rough.base,) * 2
    else:
        # The network can misplace the ends of a blade that curls, as grass does. Its outline shows its tips.
        rough = _at_tips(rough, seen[np.abs(outline - tips[:, None]).argmin(axis=1)])
        headings = (_outward(outline, seen, rough.stalk_end), _outward(outline, seen, rough.apex))
    axis = _snapped(outline, seen, frame, rough, headings)
    if not (petiole := axis.petiole):
        return axis
    if tips is not None and is_cut_grass(outline, axis.apex):
        # What looks like a petiole is the withered tip.
        turned = replace(rough, base=rough.apex, stalk_end=rough.apex, apex=rough.stalk_end)
        return replace(_snapped(outline, seen, frame, turned, headings[::-1]), is_doubtful=True)
    is_long = path_length(petiole.line) > _LONG_STALK * abs(axis.apex - axis.base)
    if (tips is not None and petiole.is_drawn_out_tip) or (is_long and petiole.is_wedge):
        whole = _snapped(outline, seen, frame, replace(rough, base=rough.stalk_end), headings)
        return replace(whole, is_doubtful=tips is None)
    return replace(axis, is_doubtful=is_long and not petiole.is_slender)


def _snapped(
    outline: Curve, seen: Curve, frame: Frame, rough: RoughEnds, headings: tuple[complex, complex]
) -> Axis:
    """`headings` are those of the midrib at the base and at the apex."""
    base, stalk_end = (frame.centre + frame.radius * end for end in (rough.base, rough.stalk_end))
    apex_at, apex = _snap(outline, seen, frame, rough.apex, headings[1])
    stalk = abs(rough.stalk_end - rough.base)
    petiole = None
    if share := ramp(stalk, *_UNSEEN_STUMP):
        tip = _stalk_tip(outline, seen, frame, rough.stalk_end, apex_at)
        petiole = follow_petiole(outline, tip, apex_at, base)
    if share < 1:
        depth = cv2.pointPolygonTest(to_points(outline), (base.real, base.imag), measureDist=True)
        _, on_margin = _snap(outline, seen, frame, rough.base, headings[0])
        base = on_margin + (base - on_margin) * max(share, ramp(depth / frame.radius, *_INSIDE))
    if petiole:
        # The outline says little about a stump, whose tip looks like a tooth.
        straight = np.linspace(stalk_end, petiole.line[-1], len(petiole.line))
        line = straight + ramp(stalk, *_STUMP) * (petiole.line - straight)
        petiole = replace(petiole, line=base + share * (line - line[-1]))
    return Axis(complex(base), apex, petiole)


def move_ends(outline: Curve, found: Axis, base: complex, apex: complex) -> Axis:
    """The axis with a user's ends. What was taken for any of the leaf's ends may be the petiole's."""
    ends = [found.base, found.apex, *([found.petiole.line[0]] if found.petiole else [])]
    *stalk_ends, apex_at = (float(np.abs(outline - point).argmin()) for point in (*ends, apex))
    petioles = [
        petiole
        for point, end in zip(ends, stalk_ends, strict=True)
        if abs(point - base) > _SHORTEST_PETIOLE * abs(apex - base)
        and abs(point - apex) > abs(point - base) / 4
        if (petiole := follow_petiole(outline, end, apex_at, base)) and petiole.is_slender
    ]
    return Axis(base, apex, max(petioles, key=lambda petiole: path_length(petiole.line), default=None))


def _ordered(ends: Curve, base: complex, apex: complex) -> Curve:
    """Two ends, the one that is nearer to the base and farther from the apex first."""
    return ends[np.argsort(np.abs(ends - base) - np.abs(ends - apex))]


def _outward(outline: Curve, seen: Curve, end: complex) -> complex:
    """The way that a narrow blade points at one of its ends."""
    at, reach = int(np.abs(seen - end).argmin()), len(outline) // _END_PARTS
    return complex(outline[at] - np.take(outline, (at - reach, at + reach), mode="wrap").mean())


def _at_tips(rough: RoughEnds, tips: Curve) -> RoughEnds:
    first, last = _ordered(tips, rough.base, rough.apex)
    if abs(rough.stalk_end - first) > _FARTHEST_FROM_TIP:
        has_stalk = abs(rough.stalk_end - rough.base) > _FARTHEST_FROM_TIP
        rough = replace(rough, stalk_end=first, base=rough.base if has_stalk else first)
    return replace(rough, apex=last) if abs(rough.apex - last) > _FARTHEST_FROM_TIP else rough


def _stalk_tip(outline: Curve, seen: Curve, frame: Frame, rough: complex, apex: float) -> float:
    """The network may point to the side of a long stalk. The tip is half way round to the opposite side."""
    position, _ = _snap(outline, seen, frame, rough)
    side, normals = round(position) % len(outline), outward_normals(outline, 3)
    offsets = (outline - outline[side]) * np.conj(normals[side])
    is_opposite = ((normals * np.conj(normals[side])).real < -0.5) & (offsets.real < 0)
    widths = np.where(is_opposite, np.abs(offsets), np.inf)
    if widths.min() > _WIDEST_STALK * frame.radius:
        return position
    middle = apex + np.mean((np.array([side, widths.argmin()]) - apex) % len(outline))
    return _snap(outline, outline / frame.radius, frame, points_at(outline, middle) / frame.radius)[0]


def _snap(
    outline: Curve, seen: Curve, frame: Frame, rough: complex, heading: complex | None = None
) -> tuple[float, complex]:
    """The tip or notch near a rough end: its position along the outline, and the point in pixels.

    With no `heading`, only a tip is sought.
    """
    step = path_length(outline) / len(outline)
    reach = max(1, round(_CORNER_REACH * frame.radius / step))
    misses = np.abs(seen - rough) / _ROUGHNESS
    near = np.flatnonzero(misses < misses.min() + _FARTHEST_SNAP)
    before, after = (np.take(outline, near + shift, mode="wrap") for shift in (-reach, reach))
    corners = (outline[near] - (before + after) / 2) / (reach * step)
    if heading is None:
        sharpness = np.abs(corners) * np.sign(((after - before) * np.conj(corners)).imag)
    else:
        sharpness = np.abs((corners * np.exp(-1j * np.angle(heading))).real)
    merit = _CORNER_PULL * sharpness - 0.5 * misses[near] ** 2
    # A weighted mean moves gradually, where the best point alone would jump from tooth to tooth.
    best, half = near[merit.argmax()], len(outline) // 2
    offsets = (near - best + half) % len(outline) - half
    weights = np.exp(merit - merit.max())
    beside = weights * (np.abs(offsets) <= 2 * reach)
    return float(best + beside @ offsets / beside.sum()), complex(weights @ outline[near] / weights.sum())
