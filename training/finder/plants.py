"""Blades joined into compound leaves, shoots and rosettes, or cut into pieces."""

from collections.abc import Sequence
from typing import Any, Literal

import cv2
import numpy as np
from numpy.random import Generator

from training.finder.drawing import (
    Sprite,
    between,
    blank,
    blob,
    cropped,
    fill,
    heading,
    hsv,
    moved,
    pick,
    shrunk,
    stroke,
    tilt,
    winding_line,
)

Cut = Literal["disc", "rectangle", "band", "part"]

SIDE = 448
_PAIRS = (1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 10, 16)
_MIDDLE = SIDE / 2 * (1 + 1j)


class _Plant:
    """Copies of one blade, which lies along x with its base on the left, on stalks."""

    def __init__(self, rng: Generator, blade: Sprite) -> None:
        self.rng, self.blade = rng, blade
        self.green = np.array(cv2.mean(blade, blade[..., 3].copy())[:3])
        self.picture = np.full((SIDE, SIDE, 4), (*self.green, 0), np.uint8)
        column = blade[:, min(3, blade.shape[1] - 1), 3] + 1e-3
        self._base = complex(3, np.average(np.arange(len(column)), weights=column))
        self._variety = between(rng, 0.01, 0.2)

    def stalk(self, line: Any, width: float, colour: Any = None) -> None:
        stroke(self.picture, [line], width, (*np.ravel(self.green * 1.15 if colour is None else colour), 255))

    def leaf(self, base: complex, span: complex) -> None:
        if placed := moved(self.blade, self._base, base, span / self.blade.shape[1], (SIDE, SIDE)):
            box, leaf = placed
            gain = float(np.exp(self.rng.normal(0, self._variety)))
            opacity = leaf[..., 3].copy()
            cv2.copyTo(
                cv2.multiply(leaf, (gain, gain, gain, 1)),
                (opacity > self.picture[box][..., 3] // 2).view(np.uint8),
                self.picture[box],
            )


def pinnate(rng: Generator, blade: Sprite, counts: Sequence[int] = _PAIRS) -> Sprite:
    """It has one of these `counts` of pairs of leaflets."""
    plant, pairs = _Plant(rng, blade), pick(rng, counts)
    length = SIDE * min(0.36, rng.uniform(0.6, 2.2) / (pairs + 1.5))
    rachis = winding_line(rng, 6 + 0.5j * SIDE, SIDE - 16 - length, 0.12, 100)
    angle, stalk, width = rng.uniform(0.7, 1.55), pick(rng, [0, 0, rng.uniform(0, 0.25)]), rng.uniform(1, 5)
    plant.stalk(rachis, width)
    last, lost, stagger = rng.uniform(80, 100), pick(rng, [0, 0, 0.15]), pick(rng, [0, 0, 3])
    taper, disorder = rng.uniform(-0.4, 0.3), pick(rng, [0.1, 0.1, 0.25])
    for place in np.linspace(last, rng.uniform(15, 45), pairs):
        for side in (1, -1):
            if pairs > 1 and rng.random() < lost:
                continue
            foot = rachis[int(np.clip(rng.normal(place, stagger), 0, 100))]
            span = length * rng.uniform(0.8, 1) * (1 + taper * (1 - place / 100))
            span *= np.exp(1j * side * rng.normal(angle, disorder))
            plant.stalk([foot, foot + (stalk + 0.2) * span], 0.7 * width)
            plant.leaf(foot + stalk * span, span)
    if pairs < 3 or rng.random() < 0.8:
        # The last leaflet may be far larger, or merge with the pairs before it.
        tip = pick(rng, [length, min(0.55 * SIDE, length * rng.uniform(1, 3))], [4, 1])
        plant.leaf(rachis[int(99 - 100 * (tip - length) / (SIDE - 16 - length))], tip)
    return cropped(plant.picture)


def bipinnate(rng: Generator, blade: Sprite) -> Sprite:
    return pinnate(rng, shrunk(pinnate(rng, blade, (4, 6, 10, 16, 22)), SIDE / 2), (1, 2, 3, 4, 6))


def winged(rng: Generator, blade: Sprite) -> Sprite:
    """The stalk is itself a small blade, as in citrus."""
    plant, share = _Plant(rng, blade), rng.uniform(0.2, 0.42)
    joint = share * SIDE + 0.5j * SIDE
    plant.stalk([6 + 0.5j * SIDE, joint + 30], rng.uniform(3, 9))
    plant.leaf(joint + 0.03 * SIDE, -0.9 * share * SIDE)
    plant.leaf(joint - 0.02 * SIDE, (1 - share) * SIDE * tilt(rng, 0.04))
    return cropped(plant.picture)


def palmate(rng: Generator, blade: Sprite) -> Sprite:
    plant, count = _Plant(rng, blade), pick(rng, [3, 3, 3, 3, 5, 5, 7])
    gap, shrinkage = rng.uniform(0.5, min(1.7, 5.5 / count)), rng.uniform(0, 0.2)
    stalk, width = pick(rng, [0, rng.uniform(0, 0.15)]), rng.uniform(2, 6)
    plant.stalk(winding_line(rng, _MIDDLE, -SIDE * rng.uniform(0.1, 0.48), 0.3), width)
    angles, disorder = (
        rng.permutation(gap * (np.arange(count) - (count - 1) / 2)),
        pick(rng, [0.08, 0.08, 0.3]),
    )
    for angle in angles[count > 3 and rng.random() < 0.2 :]:  # One leaflet may have fallen.
        span = 0.42 * SIDE * (1 - shrinkage * abs(angle)) * np.exp(1j * rng.normal(angle, disorder))
        plant.stalk([_MIDDLE, _MIDDLE + (stalk + 0.2) * span], 0.8 * width)
        plant.leaf(_MIDDLE + stalk * span, span)
    return cropped(plant.picture)


def rosette(rng: Generator, blade: Sprite) -> Sprite:
    plant, stalk, width = _Plant(rng, blade), pick(rng, [0, rng.uniform(0.1, 0.5)]), rng.uniform(5, 14)
    for number, share in enumerate(np.linspace(1, rng.uniform(0.2, 0.6), rng.integers(6, 28))):
        span = 0.47 * SIDE * share * rng.uniform(0.8, 1) * np.exp(1j * rng.normal(2.4 * number, 0.15))
        plant.stalk([_MIDDLE, _MIDDLE + (stalk + 0.15) * span], width)
        plant.leaf(_MIDDLE + stalk * span, (1 - stalk) * span)
    return cropped(plant.picture)


def shoot(rng: Generator, blade: Sprite) -> Sprite:
    plant, length = _Plant(rng, blade), SIDE * between(rng, 0.05, 0.4)
    bark = pick(
        rng, [plant.green * rng.uniform(0.5, 1.3), hsv(*rng.uniform((15, 0.3, 0.15), (45, 0.7, 0.6)))]
    )
    stalk, is_opposite = pick(rng, [0.03, rng.uniform(0, 0.4)]), rng.random() < 0.4
    spacing, has_flowers = length * rng.uniform(0.25, 0.9), rng.random() < 0.35

    def branch(start: complex, span: complex, width: float, depth: int) -> None:
        stem = winding_line(rng, start, span, 0.5, 60)
        plant.stalk(stem[:36], width, bark)
        plant.stalk(stem[35:], 0.65 * width, bark)
        for _ in range(rng.integers(0, 2 + int(0.3 * SIDE / length)) * (depth < 2) // (1 + depth)):
            turn = np.exp(1j * pick(rng, [-1, 1]) * rng.uniform(0.3, 0.9)) * rng.uniform(0.3, 0.6)
            branch(stem[rng.integers(5, 45)], span * turn, 0.6 * width, depth + 1)
        nodes = np.linspace(60, rng.uniform(8, 28), max(3 - depth, int(abs(span) / spacing)))
        for number, at in enumerate(np.clip(nodes + rng.normal(0, 2, len(nodes)), 0, 60).astype(int)):
            for side in (1, -1) if is_opposite else ((-1) ** number,):
                turn = np.exp(1j * side * rng.normal(0.9 if number else 0.3, 0.4)) * span / abs(span)
                reach = length * rng.uniform(0.5, 1.1) * turn
                if rng.random() < 0.9:
                    plant.stalk([stem[at], stem[at] + (stalk + 0.2) * reach], 0.4 * width, bark)
                    plant.leaf(stem[at] + stalk * reach, reach)
        for _ in range(rng.integers(4, 30) * has_flowers):
            foot = stem[rng.integers(45, 61)]
            tip = foot + rng.uniform(5, 35) * heading(rng)
            plant.stalk([foot, tip], 1, bark)
            fill(
                plant.picture,
                tip + between(rng, 1.5, 5) * blob(rng, 0.4, 12),
                (*bark * rng.uniform(0.7, 1.3), 255),
            )

    branch(6 + 0.5j * SIDE, SIDE - 12 - length, between(rng, 2, 10), 0)
    return cropped(plant.picture)


def cutting(rng: Generator, leaf: Sprite, kind: Cut) -> Sprite:
    """A punched disc, a rectangle, the band between two cuts, or the part on one side of a cut."""
    depth = cv2.distanceTransform(np.pad(leaf[..., 3] > 127, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    _, radius, _, deepest = cv2.minMaxLoc(depth)
    kind = kind if radius > 16 else "band"
    if kind == "disc":
        outline = radius * rng.uniform(0.6, 0.95) * blob(rng, pick(rng, [0, 0.02]))
    elif kind == "rectangle":
        corner = radius * 0.95 * np.exp(1j * pick(rng, [np.pi / 4, between(rng, 0.08, 0.7)], [2, 3]))
        outline = np.array([corner, -corner.conjugate(), -corner, corner.conjugate()])
        outline = (outline + rng.normal(0, pick(rng, [0, 0.015]) * radius, 4)) * pick(
            rng, [1, 1, heading(rng)]
        )
    elif kind == "band":
        half = complex(leaf.shape[1] * rng.uniform(0.12, 0.35), 900)
        outline = np.array([half, -half.conjugate(), -half, half.conjugate()]) * tilt(rng, 0.1)
    else:
        outline = (np.array([-1j, 1j, 1 + 1j, 1 - 1j]) * 900 - rng.uniform(0, radius)) * heading(rng)
    piece = leaf.copy()
    piece[..., 3] = np.minimum(leaf[..., 3], fill(blank(leaf.shape), complex(*deepest) + outline))
    return cropped(piece)
