"""Single leaves that could be taken for several: lobed, waisted, bitten and compound ones, and rosettes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.drawn_sheets import TISSUES, blade
from benchmarks.piles import SIDE, Cutout, flattened
from segmentation.leaves.masks import grow, outlines, shrink
from simulators.bites import IRREGULAR, cut_bites, round_bite

_ALONG = np.linspace(0, 1, 200)


def _drawn(outline: NDArray, rng: Generator, *, stalk: float = 0, bend: float = 0) -> Cutout:
    """In one flat colour. The midrib runs from the origin to (1, 0)."""
    along = np.linspace(-stalk, 0.2, 30)
    midrib = np.column_stack([along, rng.normal(0, 0.6) * np.minimum(along, 0) ** 2 / max(stalk, 0.01)])
    bent = (each + np.outer((each[:, 0] - 0.5) ** 2, (0, bend)) for each in (outline, midrib))
    margin, midrib = (np.int32(SIDE * (0.45 * each + (0.35, 0.5))) for each in bent)
    mask = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [margin], 1)
    if stalk:
        cv2.polylines(mask, [midrib], False, 1, int(rng.integers(2, 5)))
    return Cutout(np.full((SIDE, SIDE, 3), rng.choice(TISSUES), np.uint8), mask.view(bool))


def _grown(outline: NDArray, rng: Generator) -> Cutout:
    return _drawn(outline, rng, stalk=rng.choice([0, rng.uniform(0.05, 0.7)]), bend=rng.normal(0, 0.15))


def _fan(radius: NDArray, angle: NDArray, rng: Generator) -> Cutout:
    radius = radius * np.interp(angle, np.linspace(angle[0], angle[-1], 8), rng.normal(1, 0.05, 8))
    return _grown(np.vstack([(0, 0), (radius * [np.cos(angle), np.sin(angle)]).T]), rng)


def _sides(left: NDArray, right: NDArray, sweep: float) -> NDArray:
    """An outline from its two half widths, swept towards the tip."""
    across = np.append(left, -right[::-1])
    return np.column_stack([np.append(_ALONG, _ALONG[::-1]) + sweep * np.abs(across), across])


def _half_width(rng: Generator) -> NDArray:
    return rng.uniform(0.12, 0.45) * np.sin(np.pi * _ALONG ** rng.uniform(0.6, 1.6)) ** rng.uniform(0.5, 1.2)


def plain(rng: Generator) -> Cutout:
    """An ellipse or a pointed blade."""
    return _drawn(blade(rng.uniform(0.15, 1), rng.choice([1, 1, 1.6, 2])) / 2 + (0.5, 0), rng)


def disc(rng: Generator) -> Cutout:
    """As from a punch."""
    return _drawn(blade(1, 1) / 2 + (0.5, 0), rng)


def grass(rng: Generator) -> Cutout:
    outline = blade(rng.uniform(0.015, 0.08), rng.choice([0.3, 1, 1.6])) * 0.75 + (0.4, 0)
    return _drawn(outline, rng, bend=rng.choice([0, rng.normal(0, 0.25)]))


def sickle(rng: Generator) -> Cutout:
    """As a willow or a eucalyptus."""
    half = _half_width(rng) * rng.uniform(0.1, 0.5)
    return _drawn(_sides(half, half, 0), rng, stalk=rng.uniform(0, 0.2), bend=rng.normal(0, 0.5))


def swept(rng: Generator) -> Cutout:
    """A heart, an arrowhead, or a blade with a notched tip."""
    half = _half_width(rng) * rng.uniform(1, 2)
    return _grown(_sides(half, half * rng.uniform(0.8, 1), rng.uniform(-1, 1)) * (0.7, 1), rng)


def cleft(rng: Generator) -> Cutout:
    """A fan that is split down the middle, as a ginkgo or a bauhinia."""
    turn = np.linspace(-1, 1, 400)
    slit = np.maximum(1 - np.abs(turn - rng.normal(0, 0.06)) / rng.uniform(0.04, 0.4), 0) ** 2
    radius = (1 - rng.uniform(0.2, 0.8) * slit) * (1 - rng.uniform(0, 0.6) * turn**4)
    return _fan(0.9 * radius, turn * rng.uniform(0.8, 2.1), rng)


def lobed(rng: Generator) -> Cutout:
    """As an oak or a dandelion, with lobes opposite or alternate."""
    half, count, depth, roundness = _half_width(rng), *rng.uniform((2, 0.2, 0.5), (7, 0.85, 2))
    phases = rng.uniform(0, 1) + np.array([0, rng.normal(0, 0.25)])
    waves = [np.abs(np.sin(np.pi * (count * _ALONG + phase))) ** roundness for phase in phases]
    left, right = (half * (1 - depth + depth * wave) for wave in waves)
    return _grown(_sides(left, right, rng.uniform(-0.2, 0.7)), rng)


def waisted(rng: Generator) -> Cutout:
    """As a citrus, whose winged stalk is a small blade in line with the large one."""
    waist, half = rng.uniform(0.15, 0.4), 0.7 * _half_width(rng)
    wing = np.interp(_ALONG / waist, _ALONG, half[::-1]) * rng.uniform(0.3, 0.8)
    joint = rng.uniform(0.01, 0.05) * (np.abs(_ALONG - waist) < 0.1)
    half = np.maximum(wing + np.interp((_ALONG - waist) / (1 - waist), _ALONG, half), joint)
    return _grown(_sides(half, half * rng.uniform(0.85, 1), 0), rng)


def fingered(rng: Generator) -> Cutout:
    """As a maple or a fig."""
    count, depth, roundness = rng.choice([3, 3, 5, 5, 7, 9]), *rng.uniform((0.25, 0.5), (0.8, 2.5))
    turn = np.linspace(-1, 1, 400)
    radius = 1 - depth + depth * np.abs(np.cos(np.pi * count * turn / 2)) ** roundness
    return _fan(radius * (1 - rng.uniform(0.2, 0.6) * turn**2), turn * rng.uniform(1.5, 2.9), rng)


def whole(leaf: Cutout, rng: Generator) -> Cutout:
    return leaf.turned(rng.uniform(0, 360), rng.uniform(40, 200))


def bitten(leaf: Cutout, rng: Generator) -> Cutout:
    """Up to six bites from the margin, and sometimes an end cut off."""
    leaf = whole(leaf, rng)
    radii = rng.uniform(0.05, 0.2, rng.choice([1, 1, 2, 2, 3, 4, 6]))
    mask = cut_bites(leaf.mask, radii, (round_bite, *IRREGULAR), rng).copy()
    if rng.random() < 0.15:
        mask[: int(np.quantile(np.nonzero(mask)[0], rng.uniform(0.05, 0.3)))] = False
    largest = max(outlines(mask), key=cv2.contourArea)
    return Cutout(leaf.colours, cv2.fillPoly(np.zeros(mask.shape, np.uint8), [largest], 1).view(bool) & mask)


def _leaflet(leaf: Cutout, rng: Generator) -> Cutout:
    """The blade without its stalk, or a plain one in place of a blade that is itself divided."""
    body = grow(shrink(leaf.mask, 3), 4) & leaf.mask
    hull = cv2.contourArea(cv2.convexHull(np.concatenate(outlines(body)))) if body.any() else np.inf
    return Cutout(leaf.colours, body) if body.sum() > 0.85 * hull else plain(rng)


def _leaflets(leaf: Cutout, places: Sequence[tuple[float, float, float]], rng: Generator) -> Cutout:
    """Copies of a leaf on stalks, each at a height on one rachis, an angle from it and a relative length."""
    leaf = _leaflet(leaf, rng)
    points = np.argwhere(leaf.mask)[:, ::-1].astype(np.float32)
    axis = cv2.fitLine(points[::7], cv2.DIST_L2, 0, 0.01, 0.01)[:2, 0] * rng.choice([-1, 1])
    base, tip = points[np.argmin(points @ axis)], points[np.argmax(points @ axis)]
    length, bearing = np.hypot(*(tip - base)), np.degrees(np.arctan2(*(tip - base)[::-1]))
    unit = 0.62 * SIDE / (1.1 + max(height for height, _, _ in places) / 2)
    heading, stalk = rng.uniform(0, 360), rng.uniform(-0.06, 0.1) + rng.choice([0, 0, 0, 0.25])
    thickness = int(rng.integers(3, 7))
    size = (3 * SIDE // 2,) * 2

    def towards(degrees: float) -> NDArray[np.float64]:
        return unit * np.array([np.cos(np.radians(heading + degrees)), np.sin(np.radians(heading + degrees))])

    foot = size[0] / 2 - towards(0) * max(height for height, _, _ in places) / 2
    rachis = np.zeros(size, np.uint8)
    layers = []
    for height, degrees, share in places:
        degrees, share = degrees + rng.normal(0, 6), share * rng.uniform(0.9, 1.1)
        joint = foot + height * towards(0)
        pose = cv2.getRotationMatrix2D(base, bearing - heading - degrees, share * unit / length)
        pose[:, 2] += joint + stalk * towards(degrees) - base
        layers.append(leaf.tinted(rng.uniform(0.93, 1.07)).moved(pose, size))
        course = np.int32([foot, joint, joint + (stalk + 0.3 * share) * towards(degrees)])
        cv2.polylines(rachis, [course], False, 1, thickness)
    cv2.line(rachis, np.int32(foot), np.int32(foot - rng.uniform(0.1, 0.8) * towards(0)), 1, thickness)
    return flattened([Cutout(np.full((*size, 3), leaf.mean, np.uint8), rachis.view(bool)), *layers])


def palmate(leaf: Cutout, rng: Generator) -> Cutout:
    """Two to seven leaflets from one point: a bauhinia, a clover, a chestnut, or a bundle of needles."""
    count = rng.choice([2, 3, 3, 3, 4, 5, 7])
    angles = (np.arange(count) - (count - 1) / 2) * rng.uniform(25, min(100, 330 / count))
    shrinkage = rng.uniform(0, 0.003)
    return _leaflets(leaf, [(0, angle, 1 - shrinkage * abs(angle)) for angle in angles], rng)


def pinnate(leaf: Cutout, rng: Generator) -> Cutout:
    pairs, gap, angle, share = rng.choice([1, 1, 2, 3, 5, 7]), *rng.uniform((0.2, 50, 0.35), (0.8, 90, 1))
    places = [(gap * pair, side * angle, share) for pair in range(pairs) for side in (-1, 1)]
    return _leaflets(leaf, [*places, (gap * (pairs - rng.uniform(0.3, 1)), 0, 1)], rng)


def rosette(leaf: Cutout, rng: Generator) -> Cutout:
    shares = np.linspace(1, rng.uniform(0.3, 0.8), rng.integers(5, 13))
    return _leaflets(leaf, [(0, 137.5 * number, share) for number, share in enumerate(shares)], rng)


DRAWN = (plain, plain, plain, plain, grass, sickle, swept, cleft, lobed, waisted, fingered)
