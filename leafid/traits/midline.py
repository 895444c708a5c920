"""The line from a blade's base to its apex that divides it most evenly."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import (
    Curve,
    distances_along,
    evenly_spaced,
    path_length,
    points_at,
    ramp,
    to_curve,
    to_points,
)

_POINTS = 1024
_STATIONS = 33
_ALONG, _FINELY_ALONG = np.linspace(0, 1, _STATIONS), np.linspace(0, 1, 8 * (_STATIONS - 1) + 1)
_BOW = 4 * _ALONG * (1 - _ALONG)
_SLENDER = (0.18, 0.26)
"""Width over length, below which a blade can bend too far to be described from its chord. Each pair here
bounds a gradual change."""
_BROAD = (0.35, 0.65)
"""Width over length, above which unequal halves are lopsided and not bent."""
_DISSECTED = (3.0, 3.6)
"""Perimeter over length, above which the narrow part is only a rachis between leaflets."""
_WINDING = (0.06, 0.1)
"""How far a line strays from its chord, over the chord, before it is given more bends."""
_ANGLE_STATIONS = np.linspace(0.2, 0.3, 7)
_STEEPEST_MARGIN = 2
_BASAL_GAP_REACH = 0.06


@dataclass(frozen=True)
class Midline:
    line: Curve
    """From base to apex."""
    outline: Curve
    """The blade's outline, evenly spaced from its apex."""

    @cached_property
    def length(self) -> float:
        return path_length(self.line)

    @cached_property
    def straightened(self) -> Curve:
        """The outline, as distance along the midline plus i times distance to one side of it."""
        return self.straighten(self.outline)

    @property
    def width(self) -> float:
        return float(np.ptp(self.straightened.imag))

    def straighten(self, points: Curve) -> Curve:
        steps = np.diff(self.line)
        lengths = np.abs(steps)
        # The nearest middle of a step, without a table of distances.
        middles = self.line[:-1] + steps / 2
        sought, offered = (np.stack([each.real, each.imag]) for each in (points, middles))
        nearest = (sought.T @ offered - np.abs(middles) ** 2 / 2).argmax(axis=1)
        local = (points - self.line[nearest]) * np.conj(steps / np.maximum(lengths, 1e-9))[nearest]
        return local + (np.cumsum(lengths) - lengths)[nearest]

    def is_basal_gap(self, edge: Curve, size: float) -> bool:
        """Whether a hole or a bay lies between the lowest lobes. `size` is the root of the leaf's area."""
        base, apex = self.line[[0, -1]]
        is_behind = ((edge.mean() - base) * np.conj(apex - base)).real < 0
        return bool(is_behind and np.abs(edge - base).min() < _BASAL_GAP_REACH * size)

    def end_angle(self, *, apex: bool) -> float:
        """Degrees between the lines from one end to the margins a quarter of the length from that end."""
        stations = self.length * (1 - _ANGLE_STATIONS if apex else _ANGLE_STATIONS)[:, None]
        starts = self.straightened
        steps = np.roll(starts, -1) - starts
        nearest = starts + steps * ((stations - starts.real) / (steps.real + 1e-12)).clip(0, 1)
        # A lobe that nearly reaches the quarter counts in part. Otherwise its tip would make the angle jump.
        misses = _STEEPEST_MARGIN * np.abs(nearest.real - stations)
        reaches = [(side * nearest.imag - misses).max(axis=1) for side in (1, -1)]
        return float(np.degrees(np.arctan2(np.mean(reaches, axis=1).clip(0), self.length / 4).sum()))


def find_midline(blade: Curve, base: complex, apex: complex) -> Midline:
    outline = evenly_spaced(np.roll(blade, -int(np.abs(blade - apex).argmin())), _POINTS)
    centres, slenderness = _centres(outline, base, apex)
    if slenderness == 1:
        return Midline(_smooth_line(centres), outline)
    line = _bowed_chord(outline, base, apex)
    return Midline(line + slenderness * (_smooth_line(centres) - line) if slenderness else line, outline)


def _centres(outline: Curve, base: complex, apex: complex) -> tuple[Curve, float]:
    """Points midway between the two sides, and from 0 to 1 how far they can be trusted."""
    start = int(np.abs(outline - base).argmin())
    sides = points_at(outline, start + _FINELY_ALONG * np.array([[-start], [_POINTS - start]]))
    middles = sides[:, ::8].mean(axis=0)
    length = path_length(middles[::4]) + 1e-9
    trust = 1 - ramp(np.abs(sides[0] - sides[1]).max() / length / 2, *_SLENDER)
    trust *= 1 - ramp(path_length(outline) / length, *_DISSECTED)
    if not trust:
        return middles, 0
    # Equal shares slip along a bitten or twisted side, so pair each point with the nearest across.
    nearest = np.take_along_axis(sides, np.abs(middles[1:-1, None] - sides[:, None]).argmin(axis=2), axis=1)
    trust *= 1 - ramp(np.abs(nearest[0] - nearest[1]).max() / length, *_SLENDER)
    return np.concatenate([[base], nearest.mean(axis=0), [apex]]), trust


def _smooth_line(centres: Curve) -> Curve:
    """A polynomial curve through both ends. Only a line that strays far from its chord gets a high degree."""
    along = distances_along(centres)
    along /= along[-1] or 1
    chord = centres[-1] - centres[0]
    stray = centres - centres[0] - along * chord
    winding = ramp(np.abs(stray).max() / (abs(chord) + 1e-9), *_WINDING)
    line = centres[0] + _ALONG * chord
    for terms, share in ((2, 1 - winding), (6, winding)):
        if share:
            known, wanted = _bends(along, terms), _bends(_ALONG, terms)
            # The tiny ridge keeps the fit defined for a speck, whose centres coincide.
            fitted = np.linalg.solve(known.T @ known + 1e-12 * np.eye(terms), known.T @ stray)
            line += share * (wanted @ fitted)
    return line


def _bends(along: NDArray, terms: int) -> NDArray:
    """Polynomials that are zero at both ends."""
    return (along * (1 - along))[:, None] * np.vander(2 * along - 1, terms)


def _bowed_chord(outline: Curve, base: complex, apex: complex) -> Curve:
    """The parabola between the ends that runs midway between the blade's two outermost sides."""
    if base == apex:
        return np.full(_STATIONS, base)
    local = (outline - base) / (apex - base)
    bendiness = 1 - ramp(np.ptp(local.imag), *_BROAD)
    if not bendiness:
        return base + (apex - base) * _ALONG
    hull = to_curve(cv2.convexHull(to_points(local))[:, 0])
    sides = [np.sort_complex(np.append(hull[sign * hull.imag > 0], (0, 1))) for sign in (1, -1)]
    centre = sum(np.interp(_ALONG, side.real, side.imag) for side in sides) / 2
    return base + (apex - base) * (_ALONG + 1j * _BOW * bendiness * (_BOW @ centre) / (_BOW @ _BOW))
