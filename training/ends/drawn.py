"""Drawn blades with veins, of more kinds than the real collections hold. Each grows from 0 along x."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafid.curves import Curve, distances_along, evenly_spaced, outward_normals, paint, to_curve, to_points
from simulators.species import SPECIES, draw_blade
from training import invented_leaves as invented
from training.ends.leaf import KnownLeaf

_CANVAS_PX = 300
_ALONG = (1 - np.cos(np.linspace(0, np.pi, 120))) / 2
_VEIN: Curve = np.linspace(0, 1, 8).astype(complex)


@dataclass(frozen=True)
class Drawing:
    parts: list[Curve]
    """Outlines of lobes or leaflets, which may overlap."""
    main_veins: list[Curve]
    side_veins: list[Curve]
    apex: complex = 1
    gaps: tuple[Curve, ...] = ()
    stalks: tuple[Curve, ...] = ()

    def moved(self, foot: complex, axis: complex) -> "Drawing":
        parts, main, side = (
            [foot + axis * curve for curve in each] for each in (self.parts, self.main_veins, self.side_veins)
        )
        return Drawing(parts, main, side, foot + axis * self.apex)


def pinnate(rng: Generator, width: float | None = None) -> Drawing:
    """From a needle to a heart, with teeth, lobes, a drip tip or a notch."""
    is_whole_leaf = width is None
    width = width or rng.choice([rng.uniform(0.02, 0.2), *rng.uniform(0.2, 1.15, 3)])
    widest, taper = rng.normal(0.46, 0.13), rng.uniform(0.75, 2.4)
    profile = (
        _ALONG ** np.clip(widest, 0.2, 0.75) * (1 - _ALONG) ** (1 - np.clip(widest, 0.2, 0.75))
    ) ** taper
    profile /= profile.max()
    drip, ears, notch, lobing = rng.random(4) * (rng.random(4) < (0.35, 0.4 * is_whole_leaf, 0.11, 0.2))
    profile *= 1 - 0.85 * drip * np.exp(-(((1 - _ALONG) / rng.uniform(0.08, 0.3)) ** 2))
    skew = rng.uniform(-1, 1) * (rng.random() < 0.4)
    pairs, lean = rng.uniform(1.5, 6), rng.uniform(0, 0.5)
    sides = []
    for sign in (-1, 1):
        waves = np.cos(np.pi * (pairs * _ALONG + rng.normal(0, 0.15))) ** 2
        half = width / 2 * rng.normal(1, 0.06) * profile
        lobed = half * (1 - 0.75 * lobing * waves * np.sin(np.pi * _ALONG) ** 0.5)
        sweep = half * (
            1.2 * notch * _ALONG**6 - 2 * ears * rng.normal(1 + sign * skew, 0.15) * (1 - _ALONG) ** 4
        )
        sides.append(_ALONG + sweep + lean * (lobed - half) + 1j * sign * lobed)
    outline = np.concatenate([sides[0], sides[1][-2:0:-1]])
    return _veined(_toothed(outline, rng), rng, 1, fan=rng.random() < 0.15 + ears)


def spoon(rng: Generator) -> Drawing:
    """A rosette's leaf: blunt at the apex, and running down a broad midrib to its cut end."""
    widest, width = rng.uniform(0.52, 0.8), rng.uniform(0.2, 0.6)
    rise = np.sin(np.pi / 2 * np.minimum(_ALONG / widest, 1)) ** np.exp(rng.uniform(-0.2, 1.2))
    fall = (1 - (np.maximum(_ALONG - widest, 0) / (1 - widest)) ** 2).clip(0) ** rng.uniform(0.4, 0.75)
    stalk = rng.uniform(0.008, 0.035)
    one, other = (
        _ALONG + 1j * sign * (stalk + (width / 2 * rng.normal(1, 0.08) - stalk) * rise) * fall
        for sign in (-1, 1)
    )
    blade = _veined(_toothed(np.concatenate([[0], one, other[-2::-1]]), rng, 0.3), rng, 1, fan=False)
    reach = rng.uniform(0.4, 0.9)
    midrib = [reach * _VEIN + 1j * stalk * side * (1 - _VEIN) for side in np.linspace(-0.6, 0.6, 5)]
    return replace(blade, main_veins=blade.main_veins + midrib * int(rng.random() < 0.7))


def borrowed(rng: Generator) -> Drawing:
    """An outline of the kinds that the bite network learns from."""
    outline = (invented.waisted_blade if rng.random() < 0.5 else invented.branched_blade)(rng)
    crossings = outline[(outline.imag < 0) != (np.roll(outline.imag, 1) < 0)]
    return _veined(outline - outline[0], rng, crossings.real.max() - outline[0], fan=rng.random() < 0.3)


def simulated(rng: Generator) -> Drawing:
    species = SPECIES[rng.choice(list(SPECIES))]
    margin, veins = draw_blade(replace(species, width=species.width * rng.normal(1, 0.1)), rng)
    return Drawing([to_curve(margin)], [_VEIN], [to_curve(vein) for vein in veins])


def palmate(rng: Generator) -> Drawing:
    """A vine's, a maple's or a mallow's: broad lobes, of which the lowest may close behind the base."""
    pairs = int(rng.choice([1, 2, 2, 3, 3, 3, 3, 4]))
    spread = min(rng.uniform(0.6, 1.05) * pairs, rng.uniform(2.2, 2.75))
    breadth, shortening = rng.uniform(0.3, 0.95), rng.uniform(0.25, 0.6)
    lobes, gaps, shape_seed = [], [], rng.integers(2**32)
    depth, gap_width = rng.uniform(0.3, 0.7), rng.uniform(0.02, 0.08) * (rng.random() < 0.5)
    for place in np.arange(-pairs, pairs + 1) / pairs:
        axis = (1 - shortening * abs(place) ** 1.6) * np.exp(1j * spread * place)
        axis *= np.exp(complex(*rng.normal(0, 0.06, 2))) if place else 1
        lobes.append(_lobe(breadth * rng.normal(1, 0.08), np.random.default_rng(shape_seed)).moved(0, axis))
        if gap_width and 0 < abs(place) < 0.8:
            between = abs(axis) * np.exp(1j * spread * (place - np.sign(place) / pairs / 2))
            gaps.append(
                between * (depth + _teardrop(rng.uniform(0.15, 0.7), gap_width * rng.uniform(0.6, 1.4)))
            )
    if rng.random() < 0.6:
        gaps.append(-rng.uniform(0, 0.03) - _teardrop(rng.uniform(0.1, 0.7), rng.uniform(0.02, 0.14)))
    angles = np.linspace(-spread, spread, 40)
    web = rng.uniform(0.1, 0.75) * (1 - shortening * np.abs(angles / spread) ** 1.6) * np.exp(1j * angles)
    whole = _together(lobes, 1)
    return replace(whole, parts=[np.append(web, 0), *whole.parts], gaps=tuple(gaps))


def rounded(rng: Generator) -> Drawing:
    """A fan, a kidney, or a shield with its stalk in the middle. Its veins radiate."""
    is_shield = rng.random() < 0.2
    spread = np.pi if is_shield else rng.uniform(0.7, 3.1)
    angles = np.linspace(-spread, spread, 200)
    radii = 1 - rng.uniform(0.25 if is_shield else 0, 0.6) * np.sin(np.pi / 2 * angles / spread) ** 2
    radii *= 1 + rng.uniform(0, 0.18) * (rng.random() < 0.6) * np.exp(-np.abs(angles) / 0.2) * rng.choice(
        [1, 1, -2]
    )
    if not is_shield:
        radii *= np.clip((spread - np.abs(angles)) / rng.uniform(0.1, 0.7), 0, 1) ** 0.5
    rays = np.linspace(-0.85, 0.85, 2 * int(rng.integers(2, 5)) + 1) * spread
    veins = [0.92 * np.interp(ray, angles, radii) * np.exp(1j * ray) * _VEIN for ray in rays]
    return Drawing([_toothed(radii * np.exp(1j * angles), rng)], veins, [], radii[100])


def compound(rng: Generator) -> Drawing:
    """Leaflets along a rachis, or from one point. The base is where the lowest join."""
    leaflet, stalk = pinnate(rng, rng.uniform(0.15, 0.7)), rng.uniform(0, 0.12)
    if rng.random() < 0.25:
        places = np.linspace(-1, 1, rng.choice([3, 3, 5, 7]))
        turns = places * min(2.4, rng.uniform(0.7, 1.5) * (len(places) // 2))
        feet, axes = 0 * places, (1 - rng.uniform(0, 0.5) * places**2) * np.exp(1j * turns)
    else:
        pairs, gap, angle = int(rng.choice([1, 2, 3, 4, 5, 6, 7, 9])), *rng.uniform((0.25, 0.8), (0.8, 1.5))
        feet = np.append(np.repeat(gap * np.arange(pairs), 2), gap * (pairs - rng.uniform(0, 0.8)))
        # The lowest leaflets are often the smallest, and may point back beside the petiole.
        lowness = np.repeat(np.linspace(1, 0, pairs + 1)[:-1], 2) ** 2
        turns = np.tile([1, -1], pairs) * (
            angle + lowness * rng.uniform(0, 1.3) * rng.uniform(0.6, 1, 2 * pairs)
        )
        axes = np.append(
            rng.uniform(0.7, 1.15) * (1 - rng.uniform(0, 0.45) * lowness) * np.exp(1j * turns), 1
        )
    axes = axes * np.exp(rng.normal(0, 0.08, (len(axes), 2)) @ (1, 1j))
    leaflets = [leaflet.moved(foot + stalk * axis, axis) for foot, axis in zip(feet, axes, strict=True)]
    stalks = tuple(
        np.array([0, foot, foot + (stalk + 0.3) * axis]) for foot, axis in zip(feet, axes, strict=True)
    )
    last = len(feet) - 1 if feet.any() else len(feet) // 2
    return replace(_together(leaflets, leaflets[last].apex), stalks=stalks)


def geometric(rng: Generator) -> Drawing:
    """An ellipse, an egg, or a length of grass with one or both ends cut."""
    if rng.random() < 0.6:
        circle = np.exp(1j * np.linspace(0, 2 * np.pi, 200, endpoint=False))
        egg = 1 + rng.uniform(0, 0.45) * (rng.random() < 0.4) * circle.real
        outline = 0.5 - 0.5 * circle.real - 0.5j * rng.uniform(0.08, 0.95) * circle.imag * egg
    else:
        side = _ALONG + 1j * rng.uniform(0.01, 0.1) * (
            1 - rng.choice([1, 1, 0.4]) * _ALONG ** rng.uniform(2, 8)
        )
        outline = np.concatenate([np.conj(side), side[::-1]])
    return Drawing([outline], [_VEIN] if rng.random() < 0.4 else [], [])


_KINDS = {
    pinnate: 0.27,
    palmate: 0.18,
    compound: 0.15,
    spoon: 0.08,
    rounded: 0.08,
    borrowed: 0.07,
    simulated: 0.11,
    geometric: 0.06,
}


def drawn_leaf(rng: Generator) -> KnownLeaf:
    drawing = list(_KINDS)[int(rng.choice(len(_KINDS), p=list(_KINDS.values())))](rng)
    points = np.concatenate(drawing.parts)
    # Only a slender blade can curl far.
    curvature = rng.normal(0, 0.12) + rng.normal(0, 1.6) * (np.ptp(points.imag) < 0.2 and rng.random() < 0.5)
    curvature /= abs(drawing.apex)

    def bent(curve: Curve) -> Curve:
        return (1j / curvature) * (1 - (1 - curvature * curve.imag) * np.exp(1j * curvature * curve.real))

    low, high = (complex(*bound(to_points(bent(points)), axis=0)) for bound in (np.min, np.max))
    zoom = (_CANVAS_PX - 8) / max((high - low).real, (high - low).imag)

    def placed(curve: Curve) -> Curve:
        return (bent(curve) - low) * zoom + 4 + 4j

    shape = (int((high - low).imag * zoom) + 9, int((high - low).real * zoom) + 9)
    mask = np.zeros(shape, bool)
    for part in drawing.parts:
        paint(placed(part), mask, True)
    for gap in drawing.gaps:
        paint(placed(gap), mask, False)
    mask |= strokes(shape, [placed(stalk) for stalk in drawing.stalks], int(rng.integers(2, 5))) > 100
    main, side = ([placed(vein) for vein in veins] for veins in (drawing.main_veins, drawing.side_veins))
    base, apex = placed(np.array([0, drawing.apex], complex))
    return KnownLeaf(_surface(shape, main, side, rng), mask, mask, base, apex)


def strokes(shape: tuple[int, ...], lines: list[Curve], thickness: int) -> NDArray[np.uint8]:
    sixteenths = [np.rint(16 * to_points(line)).astype(np.int32) for line in lines]
    return cv2.polylines(np.zeros(shape, np.uint8), sixteenths, False, 255, thickness, cv2.LINE_AA, 4)


def _surface(
    shape: tuple[int, int], main: list[Curve], side: list[Curve], rng: Generator
) -> NDArray[np.uint8]:
    """Pale or dark veins that thin out towards the margin, and the shading of the folds along them."""
    boldness = int(rng.integers(1, 5))
    veins = np.maximum(strokes(shape, [vein[:5] for vein in main], boldness), strokes(shape, main, 1))
    veins = np.maximum(
        veins / np.float32(255), strokes(shape, side, 1) * np.float32(rng.uniform(0, 0.9) / 255)
    )
    folds = cv2.blur(cv2.blur(veins, (5, 5)), (5, 5))
    relief = np.roll(folds, rng.integers(-3, 4, 2), (0, 1)) - folds
    contrast = rng.choice([1, 1, -1]) * rng.uniform(0, 1) ** 1.5 * 60
    return (
        (110 + contrast * veins + rng.uniform(0, 60) * (rng.random() < 0.4) * relief)
        .clip(0, 255)
        .astype(np.uint8)
    )


def _lobe(width: float, rng: Generator) -> Drawing:
    widest = rng.uniform(0.45, 0.7)
    profile = (_ALONG**widest * (1 - _ALONG) ** (1 - widest)) ** rng.uniform(1.3, 3)
    side = _ALONG + 0.5j * width * profile / profile.max()
    return _veined(_toothed(np.concatenate([np.conj(side), side[-2:0:-1]]), rng, 0.8), rng, 1, fan=False)


def _teardrop(length: float, half_width: float) -> Curve:
    """Round at 0 and pointed at its far end."""
    side = length * _ALONG + 2.6j * half_width * np.sqrt(_ALONG) * (1 - _ALONG)
    return np.concatenate([side, np.conj(side[::-1])])


def _toothed(outline: Curve, rng: Generator, chance: float = 0.45) -> Curve:
    """`outline` starts at the base. The teeth lean towards the apex."""
    if rng.random() > chance:
        return outline
    points = evenly_spaced(outline, 500)
    from_base = 1 - np.abs(np.linspace(-1, 1, 500, endpoint=False))
    count = np.exp(rng.uniform(1.6, 3.4))
    phases = count * (1 - from_base + 0.02 * np.sin(rng.uniform(8, 30) * np.linspace(0, 1, 500)))
    heights = np.interp(phases % 1, (0, rng.uniform(0.15, 0.5), 1), (0, -1, 0)) * np.minimum(4 * from_base, 1)
    depth = min(rng.uniform(0.1, 0.5) * distances_along(points)[-1] / 2 / count, 0.08 * np.ptp(points.imag))
    return points + depth * heights * outward_normals(points, 4)


def _veined(outline: Curve, rng: Generator, apex: complex, *, fan: bool) -> Drawing:
    """With `fan`, the lowest side veins spring from the base and are as bold as the midrib."""
    pairs, lean, curl = int(rng.integers(3, 12)), rng.uniform(0.45, 1.3), rng.uniform(0, 0.5)
    main, side = [apex * _VEIN], []
    for sign in (1, -1):
        reach = np.abs(outline.imag).max() / np.sin(lean)
        for foot in (np.arange(pairs) + rng.uniform(0.2, 1)) / (pairs + 0.5):
            turn = lean * (1.2 - 0.4 * foot) * (1 - curl * _VEIN.real / 2)
            side.append(apex * foot + reach * _VEIN * np.exp(1j * sign * turn))
        for turn in (0.7, 1.5) if fan else ():
            main.append(reach * _VEIN * np.exp(1j * sign * turn * (1 - curl * _VEIN.real / 2)))
    polygon = to_points(outline[::4])

    def within(vein: Curve) -> Curve:
        inside = [cv2.pointPolygonTest(polygon, (at.real, at.imag), False) >= 0 for at in vein[1:]]
        return vein[: 1 + [*inside, False].index(False)]

    return Drawing([outline], [main[0], *map(within, main[1:])], list(map(within, side)), apex)


def _together(drawings: list[Drawing], apex: complex) -> Drawing:
    return Drawing(
        [part for each in drawings for part in each.parts],
        [vein for each in drawings for vein in each.main_veins],
        [vein for each in drawings for vein in each.side_veins],
        apex,
    )
