"""Approximate NCS chips, mixed from invented pigments. The real chips' spectra are proprietary."""

import zlib
from itertools import product

import numpy as np

from imaging.materials import Ncs, parse_ncs
from simulators.spectral import Spectrum, band, edge

# Absorption of each pigment, at its place on the NCS hue circle.
_PIGMENTS = {
    0: 1 - edge(483, 10),
    45: (1 - edge(538, 10)) * (0.8 + 0.2 * edge(440, 20)),
    95: (1 - edge(574, 8)) * (0.4 + 0.6 * edge(475, 22)),
    140: band(548, 85) + 0.1 * band(470, 120),
    175: band(590, 105) + 0.08 * edge(620, 20),
    205: edge(572, 17) * (1 - 0.3 * edge(690, 20)) + 0.15 * (1 - edge(395, 12)),
    255: edge(588, 16) + 0.3 * (1 - edge(405, 20)),
    305: edge(596, 15) + 0.7 * (1 - edge(440, 18)),
    355: 0.22 * edge(605, 19) + (1 - edge(472, 11)),
}
_WHITE_BASE = 0.5 * (1 - edge(400, 8))
"""Titanium white absorbs the deepest violet."""
_SURFACE_REFLECTANCE = 0.02
_RECIPE_BANDS = np.array([band(centre, 70) for centre in range(400, 751, 50)])
_RECIPE_SPREAD = 0.08
_CHIPS_PER_PAGE = 80


def ncs_spectrum(name: str) -> Spectrum:
    """The reflectance of an opaque paint, by Kubelka-Munk mixing."""
    colour = parse_ncs(name)
    least = _absorption_of_grey(100 - colour.blackness)
    most = _absorption_of_grey(100 - colour.blackness - colour.chromaticness)
    ratio = _WHITE_BASE + least + (most - least) * _colourant(colour.hue or 0)
    # Real recipes differ from chip to chip, so a spectrum is not a smooth function of its colour.
    recipe = np.random.default_rng(zlib.crc32(str(colour).encode()))
    ratio *= np.exp(recipe.normal(0, _RECIPE_SPREAD, len(_RECIPE_BANDS)) @ _RECIPE_BANDS)
    return _SURFACE_REFLECTANCE + (1 - _SURFACE_REFLECTANCE) * (1 + ratio - np.sqrt(ratio * (ratio + 2)))


def atlas(pages: int = 4, seed: int = 0) -> list[list[str]]:
    """The chip names on each page of a small atlas that goes once round the hue circle."""
    steps = (5, *range(10, 90, 10))
    colours = [Ncs(blackness, 0, None) for blackness in range(10, 100, 10)]
    greys = len(colours)
    colours += [
        Ncs(blackness, chromaticness, hue)
        for hue, blackness, chromaticness in product(range(0, 400, 10), steps, steps)
        if blackness + chromaticness <= 90
    ]
    chromatic = np.random.default_rng(seed).permutation(np.arange(greys, len(colours)))
    chosen = [*range(greys), *sorted(chromatic[: pages * _CHIPS_PER_PAGE - greys])]
    names = [str(colours[row]) for row in chosen]
    return [names[start : start + _CHIPS_PER_PAGE] for start in range(0, len(names), _CHIPS_PER_PAGE)]


def _absorption_of_grey(whiteness: int) -> float:
    """Return the Kubelka-Munk K/S of the grey with this NCS whiteness."""
    lightness = max(whiteness, 3) / 100
    reflectance = 0.56 * lightness / (1.56 - lightness)
    return (1 - reflectance) ** 2 / (2 * reflectance)


def _colourant(hue: int) -> Spectrum:
    """The two pigments on either side of a hue, mixed, with a greatest absorption of 1."""
    shares = [np.interp(hue, list(_PIGMENTS), alone, period=400) for alone in np.eye(len(_PIGMENTS))]
    # Cubed, because a trace of a second pigment already moves the hue far.
    mixture = np.power(shares, 3) @ np.array(list(_PIGMENTS.values()))
    return mixture / mixture.max()
