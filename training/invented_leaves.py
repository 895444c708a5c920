"""Outlines of intact leaves in great variety, so that the bite network learns what a plant can grow."""

from dataclasses import replace

import cv2
import numpy as np

from leafid.curves import Curve, enclosed_area, evenly_spaced, outward_normals, paint, to_curve
from leafid.outline import trace_outline
from simulators.species import SPECIES, Species, draw_blade

_CANVAS_PX = 420


def simulated_blade(rng: np.random.Generator) -> Curve:
    """Near one of the simulator's species, most often a lobed one."""
    species = SPECIES[rng.choice([*SPECIES, *["lobed", "palmate"] * 4])]
    width, depth, taper = rng.normal(1, 0.08, 3) * (species.width, species.lobe_depth, species.taper)
    return _draw(replace(species, width=width, lobe_depth=depth, taper=taper), rng)


def random_blade(rng: np.random.Generator) -> Curve:
    lobes = rng.choice([0, 0, 3, 5, 7, 9, 11])
    species = Species(
        width=rng.uniform(0.4 if lobes else 0.08, 1),
        widest_at=rng.uniform(0.3, 0.7),
        taper=rng.uniform(0.4, 1.3),
        lobes=lobes,
        lobe_depth=rng.uniform(0.15, 0.7),
        palmate=0 < lobes < 9 and rng.random() < 0.5,
        teeth=int(rng.integers(6, 40)) * (rng.random() < 0.5),
        tooth_height=rng.uniform(0.004, 0.025),
    )
    return _draw(replace(species, width=1.0) if species.palmate else species, rng)


def waisted_blade(rng: np.random.Generator) -> Curve:
    """A tobacco's, a bindweed's or a dock's: winged, eared or heart-shaped at the base, and often wavy."""
    along = (1 - np.cos(np.linspace(0, np.pi, 300))) / 2
    profile = along ** rng.uniform(0.2, 1.3) * (1 - along) ** rng.uniform(0.35, 1.8)
    profile /= profile.max()
    wing, waist, ears, notch = rng.random(4) * (rng.random(4) < (0.5, 0.5, 0.5, 0.15))
    profile = np.maximum(profile, 0.45 * wing * (along > 0) * (along < 0.5))
    width, waist_at, waist_length, waviness = rng.uniform((0.1, 0.05, 0.04, 0), (0.5, 0.45, 0.13, 0.06))
    sides = []
    for _ in range(2):
        dip = 0.65 * waist * np.exp(-(((along - waist_at - rng.normal(0, 0.015)) / waist_length) ** 2))
        waves = np.sin(rng.uniform(8, 50, (3, 1)) * along + rng.uniform(0, 7, (3, 1))).sum(axis=0)
        sweep = profile * (0.9 * notch * along**6 - 1.3 * ears * (1 - along) ** 4) * width
        sides.append(along + sweep + 1j * width * profile * (1 - dip) * (1 + 0.6 * waviness * waves))
    return evenly_spaced(np.concatenate([np.conj(sides[0]), sides[1][::-1]]), 1000)


def spiny_blade(rng: np.random.Generator) -> Curve:
    """A holly's: a row of scallops from spine to spine."""
    plain = Species(width=rng.uniform(0.4, 0.9), widest_at=rng.uniform(0.35, 0.65), taper=0.6)
    margin = evenly_spaced(_draw(plain, rng), 1000)
    count, first, sag = rng.integers(3, 10), rng.uniform(30, 180), rng.uniform(0.1, 0.35)
    one, other = (
        np.linspace(first, 500, count + 1)[:-1] + rng.normal(0, 35 / count, count) for _ in range(2)
    )
    spines = np.concatenate([one, [500], 1000 - other[::-1]]).clip(1, 999).astype(int)
    along = np.linspace(0, 1, 24)
    bow = (4 * along * (1 - along)) ** rng.uniform(0.6, 1)
    scallops = [
        start + (end - start) * (along + 1j * sag * rng.normal(1, 0.2) * bow)
        for start, end in zip(margin[spines[:-1]], margin[spines[1:]], strict=True)
    ]
    return np.concatenate([margin[: spines[0]], *scallops, margin[spines[-1] :]])


def branched_blade(rng: np.random.Generator) -> Curve:
    """A red oak's, a plane's or a compound leaf's: lobes along veins, with webbing between them."""
    pairs, is_palmate = rng.integers(1, 6), rng.random() < 0.4
    breadth, taper, side_teeth = rng.uniform(0.08, 0.24), rng.uniform(0.4, 1.3), rng.integers(0, 3)
    along = np.linspace(0, 1, 30)
    profile = (along ** rng.uniform(0.6, 1.4) * (1 - along)) ** taper
    side = along + 1j * breadth * profile / profile.max()
    lobe = np.concatenate([side, np.conj(side[::-1])])
    spread, reach, stagger = rng.uniform(0.6, 1.3), rng.uniform(0.3, 0.55), rng.uniform(0, 0.4)
    veins = [(0j, 1 + 0j)] if is_palmate else [(0.55 + 0j, 0.45 + 0j)]
    for sign in (1, -1):
        for place in (np.arange(pairs) + 1) / pairs:
            if is_palmate:
                foot, vein = 0.0, (1 - reach * place**2) * np.exp(1.8j * sign * spread * place)
            else:
                foot = 0.65 * (1 - place + stagger * (sign > 0) / pairs)
                vein = reach * np.sin(0.7 + 1.8 * place) * np.exp(1j * sign * spread * (0.7 + 0.3 * place))
            veins.append((foot, vein * np.exp(complex(*rng.normal(0, 0.06, 2)))))
    forks = [
        (foot + vein * place, vein * (0.95 - place) * 0.75 * np.exp(1j * sign * rng.normal(0.65, 0.08)))
        for foot, vein in veins
        for place in (0.55, 0.3)[:side_teeth]
        for sign in (1, -1)
        if rng.random() < 0.85
    ]
    rachis = 0.8 * (lobe.real + 1j * lobe.imag * rng.uniform(0.1, 0.8))
    canvas, origin, zoom = np.zeros((_CANVAS_PX,) * 2, bool), _CANVAS_PX * (0.42 + 0.5j), 0.42 * _CANVAS_PX
    for shape in (rachis, *(foot + vein * lobe for foot, vein in veins + forks)):
        paint(origin + zoom * shape, canvas, True)
    web = zoom * rng.uniform(0, 0.08)
    grown = cv2.distanceTransform((~canvas).view(np.uint8), cv2.DIST_L2, 5) <= web
    webbed = canvas | (cv2.distanceTransform(grown.view(np.uint8), cv2.DIST_L2, 5) > web)
    outline = (to_curve(trace_outline(webbed)) - origin) / zoom
    return np.roll(outline, -int(np.abs(outline).argmin()))


def cut_piece(rng: np.random.Generator) -> Curve:
    """A disc, or a length of a grass blade."""
    if rng.random() < 0.3:
        return 0.5 - 0.5 * np.exp(1j * np.linspace(0, 2 * np.pi, 200, endpoint=False))
    near, far = rng.uniform(0.02, 0.5) * np.array([1, rng.uniform(0.6, 1)])
    return evenly_spaced(np.array([0, -1j * near, 1 - 1j * far, 1 + 1j * far, 1j * near]), 1000)


def with_petiole(blade: Curve, rng: np.random.Generator) -> Curve:
    """`blade` starts at its base, and points along x."""
    half_width, along = rng.uniform(0.005, 0.022), np.linspace(0, 1, 20)
    line = blade[0].real - rng.uniform(0.1, 0.85) ** 2 * (along + 1j * rng.normal(0, 0.12) * along**2)
    first, last = np.flatnonzero(np.abs(blade - blade[0]) > half_width)[[0, -1]]
    return np.concatenate([blade[first:last], line + 1j * half_width, line[::-1] - 1j * half_width])


def distorted(outline: Curve, strength: float, rng: np.random.Generator) -> Curve:
    """Of unit area, turned at random, lopsided, and with an uneven margin."""
    points = evenly_spaced(outline, 1500)
    points = (points - points.mean()) / np.sqrt(enclosed_area(points))
    if rng.random() < 0.5:
        points = np.conj(points[::-1])
    points += strength * 0.07 * complex(*rng.normal(size=2)) * np.conj(points)
    for frequency in (1.5, 2.5, 4, 7):
        heading, push = np.exp(2j * np.pi * rng.random(2))
        wave = np.sin(frequency * (points * heading).real + rng.uniform(0, 2 * np.pi))
        points += strength * 0.08 / frequency * push * wave
    ripple = np.convolve(rng.normal(size=len(points)), np.hanning(rng.integers(7, 60)), "same")
    points += strength * rng.uniform(0, 0.0025) * ripple / ripple.std() * outward_normals(points, 6)
    return points * np.exp(2j * np.pi * rng.random())


def trimmed(outline: Curve, rng: np.random.Generator) -> Curve:
    """With an end cut off by scissors, or an edge folded under. Neither is herbivory."""
    is_cut = rng.random() < 0.6
    heading = (
        np.sqrt(np.mean(outline**2)) * rng.choice([-1, 1]) * np.exp(1j * rng.normal(0, 0.2 if is_cut else 2))
    )
    reach = (outline * np.conj(heading)).real
    share = rng.uniform(0.1, 0.7) ** 2 if is_cut else rng.uniform(0.01, 0.06)
    return outline[reach < reach.max() - share * np.ptp(reach)]


def _draw(species: Species, rng: np.random.Generator) -> Curve:
    blade = to_curve(draw_blade(species, rng)[0])
    return blade + 1j * rng.normal(0, 0.06) * blade.real**2
