"""Invented leaves: outlines with veins. Each lies along x with its base on the left."""

from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.finder.drawing import (
    Sprite,
    between,
    blank,
    blur,
    cropped,
    fill,
    flat,
    in_colour,
    noise,
    pick,
    rough_noise,
    sprite,
    stroke,
    unit,
)

_ALONG = (1 - np.cos(np.linspace(0, np.pi, 240))) / 2
_GREEN = (70, 110, 50)

Finish = Literal["flat", "mottled", "veined"]
Drawing = tuple[list[NDArray], list[NDArray]]
"""Outlines, which may overlap, and veins, as complex points. The midrib runs from 0 to 1."""


def _teeth(rng: Generator, along: NDArray) -> NDArray:
    height = pick(rng, [0, 0, between(rng, 0.003, 0.025)])
    return height * (along * rng.uniform(8, 45) % 1) * np.sin(np.pi * along) ** 0.5


def _half_width(rng: Generator, width: float) -> NDArray:
    profile = _ALONG ** rng.uniform(0.35, 1.4) * (1 - _ALONG) ** rng.uniform(0.4, 1.5)
    return width * profile / profile.max()


def pinnately_veined(rng: Generator, is_lobed: bool = False) -> Drawing:
    half = _half_width(rng, rng.uniform(0.15, 0.4) if is_lobed else between(rng, 0.07, 0.5))
    count, depth, roundness = rng.uniform((2, 0.2, 0.5), (7, 0.85, 2))
    sweep, ears = rng.uniform(-0.1, 0.6) * is_lobed, pick(rng, [0, 0, rng.uniform(0, 2.5)])
    teeth, wave = _teeth(rng, _ALONG), pick(rng, [0, 0, 0.08])
    sides, veins = [], [_ALONG[::12] + 0j]
    spacing, lean = rng.uniform(0.06, 0.18), rng.uniform(0.2, 1.2)
    for sign in (1, -1):
        lobes = np.abs(np.sin(np.pi * (count * _ALONG + rng.normal(0, 0.2)))) ** roundness
        across = half * (1 - is_lobed * depth * (1 - lobes)) * rng.uniform(0.9, 1.1) + teeth
        across *= 1 + wave * np.sin(rng.uniform(10, 40) * _ALONG)
        sides.append(_ALONG + across * (sweep - ears * (1 - _ALONG) ** 4 + 1j * sign))
        reach = np.linspace(0, half.max(), 6)
        feet = np.arange(rng.uniform(0, spacing), 1, spacing)
        veins += [foot + reach * (lean * (0.6 + reach) + 1j * sign) for foot in feet]
    return [np.concatenate([sides[0], sides[1][::-1]])], veins


def lobed(rng: Generator) -> Drawing:
    return pinnately_veined(rng, is_lobed=True)


def fan(rng: Generator) -> Drawing:
    """A maple's, a vine's, a mallow's or a ginkgo's."""
    count, depth, roundness = pick(rng, [2, 3, 5, 5, 5, 7, 9]), rng.uniform(0.03, 0.7), rng.uniform(0.4, 2.5)
    turn, spread = np.linspace(-1, 1, 500), rng.uniform(0.9 if count == 2 else 1.8, 3.1)
    lobes = np.abs(np.sin(np.pi * count * (turn + 1) / 2)) ** roundness
    radius = (1 - depth + depth * lobes) * (1 - rng.uniform(0.1, 0.55) * turn**2)
    radius *= np.interp(turn, np.linspace(-1, 1, 8), rng.normal(1, 0.05, 8))
    radius += 2.5 * _teeth(rng, (turn + 1) / 2)
    tips = np.exp(1j * spread * ((2 * np.arange(count) + 1) / count - 1))
    veins = [np.array([0, tip]) for tip in tips]
    veins += [
        tip * (at + np.array([0, 0.2 + side]))
        for tip in tips
        for at in (0.2, 0.4, 0.6)
        for side in (0.17j, -0.17j)
    ]
    return [np.append(0, radius * np.exp(1j * spread * turn))], veins


def overlapping_lobes(rng: Generator) -> Drawing:
    """Broad lobes from one point, which cross and leave windows between them."""
    pairs, spread, shrinkage = rng.integers(1, 4), rng.uniform(1.7, 2.7), rng.uniform(0.2, 0.5)
    half = _half_width(rng, rng.uniform(0.2, 0.4)) + 2 * _teeth(rng, _ALONG)
    lobe = np.concatenate([_ALONG + 1j * half, (_ALONG - 1j * half)[::-1]])
    places = np.arange(-pairs, pairs + 1) / pairs
    tips = (1 - shrinkage * np.abs(places)) * np.exp(
        1j * (spread * places + rng.normal(0, 0.06, len(places)))
    )
    web = rng.uniform(0.15, 0.5) * np.append(0, np.exp(1j * np.linspace(-spread, spread, 30)))
    return [web, *(tip * lobe for tip in tips)], [np.array([0, tip]) for tip in tips]


def strap(rng: Generator) -> Drawing:
    """A grass or a needle, with its base or both ends cut at times."""
    along = np.linspace(pick(rng, [0, 0.3]), pick(rng, [1, 1, 1, 0.75]), 60)
    half = between(rng, 0.006, 0.06) * np.abs(np.sin(np.pi * along)) ** rng.uniform(0.15, 1)
    line = along + 1j * pick(rng, [0.03, 0.3, 0.7]) * rng.normal() * along**2
    veins = [line + 1j * share * half for share in (0, -0.6, -0.3, 0.3, 0.6)]
    return [np.concatenate([line + 1j * half, (line - 1j * half)[::-1]])], veins


def geometric(rng: Generator) -> Drawing:
    """As people draw a leaf to test a program: an ellipse, a lens, a star or a polygon."""
    turn = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    across = (
        between(rng, 0.12, 0.93) * np.sign(np.sin(turn)) * np.abs(np.sin(turn)) ** pick(rng, [1, 1, 1.6, 2])
    )
    waves = 1 + rng.uniform(0.03, 0.3) * np.cos(pick(rng, [0, 0, 0, 3, 5, 7, 24]) * turn)
    outline = ((np.cos(turn) + 1j * across) * waves)[:: pick(rng, [1] * 8 + [45, 60, 72])]
    return [0.5 + outline / np.abs(outline).max() / 2], [np.array([0.1, 0.9])]


def circle(_: Generator) -> Drawing:
    return [0.5 + 0.5 * np.exp(2j * np.pi * np.arange(360) / 360)], []


def drawn_leaf(rng: Generator, drawing: Drawing, side: int, finish: Finish = "veined") -> Sprite:
    outlines, veins = drawing
    stalk = np.linspace(0.05, -pick(rng, [0, between(rng, 0.05, 0.8)]) * bool(veins), 12) + 0j
    stalk += 1j * rng.normal(0, 0.3) * stalk**2
    bend = rng.normal(0, 0.1) * (finish == "veined")
    every = np.concatenate([*outlines, stalk])
    zoom = (side - 8) / max(np.ptp(every.real), np.ptp(every.imag) + abs(bend))
    corner = complex(every.real.min(), every.imag.min() - abs(bend) / 2)

    def placed(curve: NDArray) -> NDArray:
        return (curve + 1j * bend * (curve.real - 0.5) ** 2 / 2 - corner) * zoom + 4 + 4j

    opacity, edges = blank((side, side)), blank((side, side))
    for outline in outlines:
        fill(opacity, placed(outline))
        stroke(fill(edges, placed(outline), 0), [placed(outline)[len(outline) // 5 : -len(outline) // 5]], 1)
    ribs = stroke(blank(opacity.shape), [placed(vein) for vein in veins], 1, int(rng.integers(60, 255)))
    stroke(ribs, [placed(midrib) for midrib in veins[:1]], side * rng.uniform(0.004, 0.015))
    thinness = min(1, 12 * np.ptp(outlines[0].imag)) * (np.ptp(outlines[0].imag) > 0.15)
    if stalk[-1].real < 0 and thinness:
        width = side * between(rng, 0.004, 0.025)
        stroke(opacity, [placed(stalk)], width)
        stroke(ribs, [placed(stalk)], width + 1)
    colours = flat(opacity.shape, _GREEN)
    if finish != "veined":
        light = 1 + pick(rng, [0, 0, 0.35]) * unit(ribs)
        if finish == "mottled":
            light += between(rng, 0.035, 0.14) * rough_noise(rng, opacity.shape, between(rng, 2.5, 16))
        return cropped(sprite(colours * in_colour(light), opacity))
    light = rng.uniform(-0.25, 0.9) * unit(ribs) + rng.uniform(-0.4, 0.3) * unit(edges)
    light += between(rng, 0.01, 0.12) * rough_noise(rng, opacity.shape, between(rng, 4, 60))
    # Tissue bulges between the veins, and catches the light on one side.
    relief = blur(unit(ribs), side * rng.uniform(0.005, 0.025)) + 0.1 * noise(rng, opacity.shape, side / 8)
    slope = cv2.Sobel(relief, cv2.CV_32F, *pick(rng, [(0, 1), (1, 0)]))
    light += between(rng, 0.01, 0.2) * slope / (slope.std() + 1e-6)
    return cropped(sprite(colours * in_colour(np.exp(np.clip(light, -1, 0.8))), opacity))
