"""Finding necks: straight lines that start at a notch, along which an outline might be cut in two."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.masks import outlines

Points = NDArray[np.complex128]
"""Points in the plane, as x + iy."""

# A shape's size is the square root of its area.
_STEPS_PER_SIZE = 50
_SHORTEST_STEP_PX = 1.2  # Any finer, and the pixels' own corners would be notches.
_CLOSE, _AIMING, _BROAD, _WIDE = 3, 5, 10, 25  # steps to each side over which a turn is taken
_NOTCH_TURN = 0.4  # radians
_SHALLOWEST_NOTCH = 0.025  # of the size
_MAX_NOTCHES, _MAX_NECKS = 24, 4
_SMALLEST_SHARE, _SMALLEST_PART_PX = 0.06, 20
_WIDEST_NECK = 2.0
_WORST_AIM = -0.2
_SAME_END = 6  # steps


@dataclass(frozen=True, eq=False)
class Margin:
    """A region's outer outline, in even steps."""

    points: Points
    size: float
    pixels: NDArray[np.int32]
    pixel_of_point: NDArray[np.intp]

    @classmethod
    def of(cls, leaf: Region) -> Self:
        pixels, size = max(outlines(leaf.mask), key=len), leaf.area_px**0.5
        corners = as_points(pixels)
        along = np.append(0, np.cumsum(np.abs(np.diff(corners))))
        steps = np.arange(0, along[-1] + 1e-6, max(size / _STEPS_PER_SIZE, _SHORTEST_STEP_PX))
        return cls(np.interp(steps, along, corners), size, pixels, np.searchsorted(along[:-1], steps))

    def pixels_between(self, start: int, stop: int) -> NDArray[np.int32]:
        first, last = self.pixel_of_point[[start, stop]]
        return np.roll(self.pixels, -first, axis=0)[: (last - first) % len(self.pixels) + 1]

    def encloses_chord(self, start: int, stop: int) -> bool:
        outline, along = as_pixels(self.points), np.linspace(self.points[start], self.points[stop], 5)[1:-1]
        return all(cv2.pointPolygonTest(outline, at, False) >= 0 for at in as_pixels(along).tolist())

    def _arms(self, reach: int) -> tuple[Points, Points]:
        """For each point, the vector from `reach` steps before it, and the turn to the next such vector."""
        at = np.arange(len(self.points))
        arriving = self.points - self.points.take(at - reach, mode="wrap")
        return arriving, arriving.take(at + reach, mode="wrap") * arriving.conj()

    @cached_property
    def turns(self) -> NDArray[np.floating]:
        """How far the outline turns inwards at each point: a row each for a close, broad and wide view."""
        return np.angle([self._arms(reach)[1] for reach in (_CLOSE, _BROAD, _WIDE)])

    @cached_property
    def inwards(self) -> Points:
        arriving, turn = self._arms(_AIMING)
        return np.exp(1j * (np.angle(arriving) + np.angle(turn) / 2 - np.pi / 2))

    @cached_property
    def depth(self) -> NDArray[np.float64]:
        """How far each point lies inside the convex hull, divided by the size."""
        corners = np.sort(cv2.convexHull(as_pixels(self.points), returnPoints=False).ravel())
        following = np.searchsorted(corners, np.arange(len(self.points)))
        start, stop = self.points[corners[following - 1]], self.points[corners[following % len(corners)]]
        return np.abs(((self.points - start) * np.exp(-1j * np.angle(stop - start))).imag) / self.size

    @cached_property
    def notches(self) -> NDArray[np.intp]:
        """The points where the outline turns sharply inwards, the sharpest first."""
        close, broad, _ = self.turns
        found = np.flatnonzero(
            (close > _NOTCH_TURN) & (broad > _NOTCH_TURN / 2) & (self.depth > _SHALLOWEST_NOTCH)
        )
        around = close.take(found[:, None] + np.arange(-_CLOSE, _CLOSE + 1), mode="wrap")
        found = found[around.argmax(axis=1) == _CLOSE]
        return found[np.argsort(-close[found], kind="stable")]


@dataclass(frozen=True)
class Neck:
    start: int
    stop: int
    """The margin runs round the smaller part from one of these points to the other."""
    share: float
    """The smaller part's share of the area."""
    width: float
    """The neck's length, divided by the smaller part's size."""


def find_necks(margin: Margin) -> list[Neck]:
    """The few best necks. A good one is short, and joins two sharp notches that point at each other."""
    points, notches = margin.points, margin.notches[:_MAX_NOTCHES, None]
    if not len(notches):
        return []
    # Each notch is tried against every other, and against the plain outline: a V has one notch only.
    others = np.union1d(notches, np.arange(0, len(points), _CLOSE))
    swept = np.append(0, np.cumsum(_triangle(points, np.roll(points, -1))))
    area = swept[-1]
    ahead = swept[others] - swept[notches] + _triangle(points[others], points[notches])
    ahead += area * (others < notches)
    smaller = np.minimum(ahead, area - ahead)
    chords = points[others] - points[notches]
    width = np.abs(chords) / np.sqrt(np.maximum(smaller, 1))
    aims = np.array([cosine(chords, margin.inwards[notches]), cosine(-chords, margin.inwards[others])])
    sharpness = 1 + np.clip(margin.turns[:2].sum(axis=0), 0, 4)
    # The constants only keep each factor from vanishing: this ranks chords, and the network judges them.
    cost = (width + 0.15) * (4 - aims.sum(axis=0)) / (sharpness[notches] * sharpness[others])
    is_small = smaller < max(_SMALLEST_SHARE * area, _SMALLEST_PART_PX)
    cost[is_small | (width > _WIDEST_NECK) | (aims.min(axis=0) < _WORST_AIM)] = np.inf

    necks: list[Neck] = []
    for row in np.argsort(cost.min(axis=1), kind="stable"):
        best = row, cost[row].argmin()
        if np.isinf(cost[best]) or len(necks) == _MAX_NECKS:
            break
        ends = int(notches[row, 0]), int(others[best[1]])
        start, stop = ends if ahead[best] == smaller[best] else ends[::-1]
        is_new = all(max(abs(start - neck.start), abs(stop - neck.stop)) > _SAME_END for neck in necks)
        if is_new and margin.encloses_chord(start, stop):
            necks.append(Neck(start, stop, smaller[best] / area, width[best]))
    return necks


def _triangle(first: Points, second: Points) -> NDArray[np.float64]:
    """The signed area that two points make with the origin."""
    return (first * second.conj()).imag / 2


def cosine(first: Points, second: Points) -> NDArray[np.float64]:
    return np.cos(np.angle(first * second.conj()))


def as_points(pixels: NDArray[np.integer]) -> Points:
    return pixels.astype(float).view(complex).ravel()


def as_pixels(points: Points) -> NDArray[np.int32]:
    return np.rint(points.view(float)).astype(np.int32).reshape(-1, 2)
