"""Invented species, and the margin and veins of one blade of each.

A blade is drawn one unit long, with its base at the origin and its apex on the x axis.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulators.geometry import Points, distances_along, polar

_POINTS_PER_SIDE = 900
_TOOTHED_FROM, _TOOTHED_TO = 0.14, 0.96
_TOOTH_PEAK = 0.72
"""Teeth lean towards the apex."""
_PALM_SPREAD = np.radians(150)


@dataclass(frozen=True, kw_only=True)
class Species:
    """A leaf shape. Lengths are fractions of the blade's length."""

    width: float
    widest_at: float = 0.5
    taper: float = 0.8
    """Below 1 the ends are round, and above 1 they are pointed."""
    lobes: int = 0
    """An odd number: pairs, and one at the apex."""
    lobe_depth: float = 0.0
    palmate: bool = False
    teeth: int = 0
    """On each side."""
    tooth_height: float = 0.0
    petiole: float = 0.2
    vein_pairs: int = 7
    vein_angle: float = 50
    grain_mm: float = 1.5
    chlorophyll: float = 40
    """µg/cm² in a green leaf."""


SPECIES = {
    "elliptic": Species(width=0.48, petiole=0.16, vein_pairs=9, vein_angle=60, chlorophyll=55),
    "serrate": Species(width=0.6, widest_at=0.38, taper=0.9, teeth=16, tooth_height=0.022, grain_mm=0.8),
    "lanceolate": Species(
        width=0.22, widest_at=0.36, taper=1.05, petiole=0.12, vein_angle=35, chlorophyll=32
    ),
    "obovate": Species(width=0.52, widest_at=0.66, taper=0.7, vein_pairs=5, grain_mm=3, chlorophyll=65),
    "round": Species(
        width=0.92, taper=0.55, teeth=9, tooth_height=0.03, petiole=0.45, vein_pairs=4, chlorophyll=28
    ),
    "lobed": Species(
        width=0.64, widest_at=0.58, taper=0.7, lobes=9, lobe_depth=0.5, petiole=0.1, vein_pairs=4
    ),
    "palmate": Species(
        width=1.0, palmate=True, lobes=5, lobe_depth=0.45, petiole=0.5, grain_mm=1, chlorophyll=36
    ),
    "strap": Species(
        width=0.11, widest_at=0.4, taper=0.4, petiole=0, vein_pairs=2, vein_angle=5, chlorophyll=45
    ),
}


def draw_blade(species: Species, rng: np.random.Generator) -> tuple[Points, list[Points]]:
    """The margin, from the base round to the base, and the centre lines of the side veins."""
    size_factor = rng.normal(1, 0.04)
    sides, veins = [], []
    for mirror in ((1, -1), (1, 1)):
        draw_side = _palmate_side if species.palmate else _pinnate_side
        side, side_veins = draw_side(species, size_factor * rng.normal(1, 0.02), rng)
        sides.append(_with_teeth(side, species) * mirror)
        veins += [vein * mirror for vein in side_veins]
    return np.vstack([sides[0], sides[1][-2::-1]]), veins


def _pinnate_side(
    species: Species, size_factor: float, rng: np.random.Generator
) -> tuple[Points, list[Points]]:
    along = (1 - np.cos(np.linspace(0, np.pi, _POINTS_PER_SIDE))) / 2
    widest_at = species.widest_at + rng.normal(0, 0.012)
    half_width = (along**widest_at * (1 - along) ** (1 - widest_at)) ** (2 * species.taper)
    if species.lobes:
        pairs = species.lobes // 2
        waves = np.clip((along - 0.1) / 0.76, 0, 1 + 0.5 / pairs) * pairs
        half_width *= 1 - species.lobe_depth * np.cos(np.pi * waves) ** 4
    half_width *= size_factor * species.width / 2 / half_width.max()

    veins = []
    reach = np.linspace(0, 1, 12)
    for end in (np.arange(species.vein_pairs) + 0.5) / species.vein_pairs * 0.76 + 0.1:
        height = 0.9 * np.interp(end, along, half_width)
        start = max(end - height / np.tan(np.radians(species.vein_angle + rng.normal(0, 0.5))), 0.02)
        veins.append(np.column_stack([start + (end - start) * reach**1.3, height * reach]))
    return np.column_stack([along, half_width]), veins


def _palmate_side(
    species: Species, size_factor: float, rng: np.random.Generator
) -> tuple[Points, list[Points]]:
    lobe_angle = 2 * _PALM_SPREAD / (species.lobes + 0.6)
    depth = species.lobe_depth * rng.normal(1, 0.04)

    def radius(angles: NDArray) -> NDArray:
        envelope = 1 - 0.62 / size_factor * (angles / _PALM_SPREAD) ** 1.5
        from_tip = np.abs((angles / lobe_angle + 0.5) % 1 - 0.5) * 2
        closing = np.clip((_PALM_SPREAD - angles) / (0.7 * lobe_angle), 0, 1) ** 0.5
        return envelope * (1 - depth * np.sin(np.pi / 2 * from_tip) ** 1.3) * closing

    angles = np.linspace(_PALM_SPREAD, 0, _POINTS_PER_SIDE)
    tips = lobe_angle * np.arange(1, species.lobes // 2 + 1)
    veins = [np.linspace((0, 0), 0.95 * tip, 12) for tip in polar(radius(tips), tips)]
    return polar(radius(angles), angles), veins


def _with_teeth(side: Points, species: Species) -> Points:
    if not species.teeth:
        return side
    distances = distances_along(side)
    position = np.clip((distances / distances[-1] - _TOOTHED_FROM) / (_TOOTHED_TO - _TOOTHED_FROM), 0, 1)
    height = np.interp(position * species.teeth % 1, (0, _TOOTH_PEAK, 1), (0, species.tooth_height, 0))
    return side + height[:, None] * normals(side)


def normals(line: Points) -> Points:
    tangents = np.gradient(line, axis=0)
    return tangents[:, ::-1] * (-1, 1) / np.hypot(*tangents.T)[:, None]
