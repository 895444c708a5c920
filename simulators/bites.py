"""Cutting insect bites of several shapes from any mask. Points are complex numbers, x + iy."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Curve = NDArray[np.complex128]
Mask = NDArray[np.bool_]
Cutter = Callable[[np.random.Generator], list[Curve]]
"""Returns the random shapes that make up one bite, with a radius of about 1."""

_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 96, endpoint=False))
_ATTEMPTS = 30
_MAX_SEVERED = 0.04
"""The fraction of the leaf that a bite may detach: the tip of a lobe, but not half the leaf."""


def round_bite(rng: np.random.Generator) -> list[Curve]:
    return [_CIRCLE]


def oval_bite(rng: np.random.Generator) -> list[Curve]:
    stretch = rng.uniform(1.1, 1.7)
    return [_CIRCLE.real * stretch + 1j * _CIRCLE.imag / stretch]


def chewed_bite(rng: np.random.Generator) -> list[Curve]:
    """A caterpillar's bite: a chain of small overlapping circles."""
    steps = 0.4 * np.exp(1j * np.cumsum(rng.normal(0, 1.2, rng.integers(3, 10))))
    return [centre + rng.uniform(0.35, 0.7) * _CIRCLE for centre in np.cumsum(steps) - steps[0]]


def ragged_bite(rng: np.random.Generator) -> list[Curve]:
    waves = np.arange(2, 24)
    heights = rng.normal(size=(len(waves), 2)) @ (1, 1j) * 0.25 / waves ** rng.uniform(0.9, 1.6)
    return [_CIRCLE * np.exp((_CIRCLE[:, None] ** waves @ heights).real)]


def angular_bite(rng: np.random.Generator) -> list[Curve]:
    corners = rng.integers(3, 7)
    turns = (np.arange(corners) + rng.uniform(-0.3, 0.3, corners)) / corners
    return [rng.uniform(0.8, 1.5, corners) * np.exp(2j * np.pi * turns)]


IRREGULAR = (oval_bite, chewed_bite, ragged_bite, angular_bite)


def cut_bites(mask: Mask, radii: ArrayLike, cutters: Sequence[Cutter], rng: np.random.Generator) -> Mask:
    """Cut one bite for each radius, anywhere on the margin except the stalk. Radii are relative to √area."""
    area = np.count_nonzero(mask)
    side = 2 * round(0.04 * np.sqrt(area)) + 1
    square = np.ones((side, side), np.uint8)
    body = cv2.morphologyEx(np.pad(mask, 1).view(np.uint8), cv2.MORPH_OPEN, square)[1:-1, 1:-1]
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    margin = max(contours, key=len)[:, 0]
    sites = margin[cv2.dilate(body, square)[margin[:, 1], margin[:, 0]] > 0] @ (1, 1j)
    for radius in np.multiply(radii, np.sqrt(area)):
        for _ in range(_ATTEMPTS if len(sites) else 0):
            centre = rng.choice(sites) + 0.25 * radius * complex(*rng.normal(size=2))
            placing = radius * np.exp(2j * np.pi * rng.random())
            bitten = mask.copy()
            for shape in cutters[int(rng.integers(len(cutters)))](rng):
                sixteenths = np.rint(16 * (centre + placing * shape)).view(float).astype(np.int32)
                cv2.fillPoly(bitten.view(np.uint8), [sixteenths.reshape(-1, 2)], 0, shift=4)
            pieces, _ = cv2.findContours(bitten.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            *severed, _ = sorted(pieces, key=cv2.contourArea) or [None]
            if pieces and sum(map(cv2.contourArea, severed)) < _MAX_SEVERED * area:
                mask = cv2.drawContours(bitten.view(np.uint8), severed, -1, 0, cv2.FILLED).view(bool)
                break
    return mask
