"""What leaves are laid on: paper, cloth, plastic, wood, soil, mats, and sheets or dishes on those."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.finder.drawing import (
    Colour,
    Plane,
    any_colour,
    anywhere,
    between,
    blank,
    blob,
    blur,
    fill,
    flat,
    grey,
    heading,
    hsv,
    in_colour,
    mix,
    noise,
    pick,
    ramp,
    rough_noise,
    stroke,
    tilt,
    unit,
    winding_line,
)
from training.finder.tissue import tissue_colour

Shape = tuple[int, int]


def backing_colour(rng: Generator) -> Colour:
    blue, cream = rng.uniform([(185, 0.4, 0.5), (30, 0.03, 0.7)], [(235, 1, 1), (65, 0.28, 1)])
    green = rng.uniform((100, 0.4, 0.35), (160, 0.9, 0.8))
    colours = [
        grey(rng, 215, 255),
        grey(rng, 100, 215),
        grey(rng, 3, 70),
        hsv(*blue),
        hsv(*cream),
        hsv(*green),
        any_colour(rng),
        np.full(3, pick(rng, [0, 255, 255]), np.float32),
    ]
    return pick(rng, colours, [42, 12, 15, 10, 8, 2, 8, 5])


def plain(rng: Generator, shape: Shape) -> Plane:
    grain = pick(rng, [0, 0.004, between(rng, 0.004, 0.04)])
    return flat(shape, backing_colour(rng)) * in_colour(
        1 + grain * rough_noise(rng, shape, between(rng, 2, 40))
    )


def _grid(rng: Generator, shape: Shape, spacing: float, is_crossed: bool, width: float = 1) -> Plane:
    turn = pick(rng, [1, 1j]) * np.exp(1j * rng.normal(0, pick(rng, [0.01, 0.3])))
    reach = max(shape)
    lines = np.arange(-reach, reach, spacing)[:, None] + np.array([-1j, 1j]) * reach
    lines = np.concatenate([lines, 1j * lines]) if is_crossed else lines
    return unit(stroke(blank(shape), lines * turn + anywhere(rng, shape, 0.4), width))


def ruled(rng: Generator, shape: Shape) -> Plane:
    ink = pick(
        rng, [hsv(pick(rng, [215, 215, 150, 20]), *rng.uniform((0.3, 0.6), (0.8, 0.9))), grey(rng, 40, 150)]
    )
    lines = _grid(rng, shape, between(rng, 4, 30), rng.random() < 0.6) * rng.uniform(0.2, 1)
    return mix(flat(shape, grey(rng, 215, 255)), ink, lines)


def mat(rng: Generator, shape: Shape) -> Plane:
    """A cutting mat, tiles or a mesh."""
    colour = pick(rng, [hsv(*rng.uniform((135, 0.5, 0.25), (215, 1, 0.65))), backing_colour(rng)])
    lines = _grid(rng, shape, between(rng, 5, 120), True, pick(rng, [1, 1, 2])) * rng.uniform(0.2, 0.9)
    return mix(flat(shape, colour), grey(rng, 160, 250) if colour.mean() < 140 else colour / 2, lines)


def dimpled(rng: Generator, shape: Shape) -> Plane:
    """A paper towel, a pegboard or a plate of wells."""
    pitch, turn = between(rng, 7, 130), pick(rng, [tilt(rng, 0.02), 1j**0.5])
    steps = np.arange(-max(shape), max(shape), pitch)
    centres = (steps[:, None] + 1j * steps).ravel() * turn + anywhere(rng, shape, 0.4)
    centres = centres[np.abs(centres - complex(*shape[::-1]) / 2) < 0.7 * max(shape)]
    ring = pitch * rng.uniform(0.2 if pitch < 30 else 0.38, 0.47) * np.exp(2j * np.pi * np.linspace(0, 1, 25))
    rims = blur(unit(stroke(blank(shape), centres[:, None] + ring, 1 + pitch / 40)), rng.uniform(0.4, 1.5))
    light = (np.roll(rims, 1, 0) * rng.uniform(0, 1) - rims) * (1 + 0.4 * noise(rng, shape, 40))
    return flat(shape, backing_colour(rng)) * in_colour(np.exp(light * between(rng, 0.05, 0.2 + pitch / 200)))


def _creases(rng: Generator, shape: Shape, count: int, bend: float) -> Plane:
    """The slope of a surface with folds in it, of unit spread at the folds."""
    direction = heading(rng)
    spans = [
        max(shape) * rng.uniform(0.3, 1.5) * pick(rng, [direction, direction * 1j, heading(rng)])
        for _ in range(count)
    ]
    lines = [winding_line(rng, anywhere(rng, shape) - span / 2, span, bend) for span in spans]
    height = blur(unit(stroke(blank(shape), lines, 2)), between(rng, 0.8, 9))
    slope = np.roll(height, (1, 2), (0, 1)) - height + rng.normal(0, 0.15) * height
    return slope / (np.abs(slope).max() + 1e-6) * (1 + 0.5 * noise(rng, shape, 60))


def cloth(rng: Generator, shape: Shape) -> Plane:
    """Cloth, plastic or crumpled paper."""
    colour = pick(rng, [grey(rng, 12, 100), backing_colour(rng)])
    light = _creases(rng, shape, int(rng.integers(2, 14)), pick(rng, [0.05, 1]))
    light += 0.4 * _creases(rng, shape, int(rng.integers(2, 30)), 0.6) + 0.15 * rough_noise(
        rng, shape, between(rng, 20, 150)
    )
    light += between(rng, 0.01, 0.15) * noise(rng, shape, rng.uniform(1, 2))
    ground = flat(shape, colour) * in_colour(
        np.exp(light * rng.uniform(0.3, 1.2) * 40 / max(40, colour.mean()))
    )
    if rng.random() < 0.5:
        sheen = ramp(noise(rng, shape, between(rng, 40, 250)) + 2 * light, rng.uniform(-0.5, 1), 3)
        ground = mix(ground, hsv(rng.uniform(0, 360), rng.uniform(0, 0.4), 1), sheen * rng.uniform(0.1, 0.7))
    return ground


def wood(rng: Generator, shape: Shape) -> Plane:
    """Wood or cardboard."""
    side = (max(shape),) * 2
    rings = np.sin(rng.uniform(2, 9) * noise(rng, side, between(rng, 10, 80), rng.uniform(4, 20)))
    light = between(rng, 0.01, 0.13) * (rings + noise(rng, side, rng.uniform(1, 3), rng.uniform(3, 40)))
    if rng.random() < 0.4:
        light[rng.integers(40) :: rng.integers(50, 200)] -= rng.uniform(0.3, 1)
    light = pick(rng, [light, light.T])[: shape[0], : shape[1]]
    return flat(shape, hsv(*rng.uniform((15, 0.2, 0.22), (42, 0.75, 0.92)))) * in_colour(np.exp(light))


def soil(rng: Generator, shape: Shape) -> Plane:
    """Soil, gravel, concrete or a speckled bench."""
    colour = pick(rng, [hsv(*rng.uniform((15, 0.1, 0.1), (45, 0.5, 0.5))), grey(rng, 30, 210)])
    light = (
        between(rng, 0.06, 0.45) * min(1, 90 / colour.mean()) * rough_noise(rng, shape, between(rng, 2, 30))
    )
    ground = cv2.convertScaleAbs(flat(shape, colour) * in_colour(np.exp(light)))
    largest = between(rng, 1.5, 10)
    for _ in range(pick(rng, [0, 20, 120])):
        pebble = pick(rng, [grey(rng, 10, 250), colour * rng.uniform(0.3, 2.2)])
        fill(ground, anywhere(rng, shape) + largest * rng.uniform(0.2, 1) * blob(rng, 0.4, 10), pebble)
    return ground.astype(np.float32)


def surface(rng: Generator, shape: Shape, *, is_table: bool = False) -> Plane:
    weights = [30, 1, 8, 14, 28, 19, 1] if is_table else [58, 6, 4, 16, 5, 7, 5]
    return pick(rng, [plain, ruled, mat, cloth, wood, soil, dimpled], weights)(rng, shape)


def sheet_outline(rng: Generator, shape: Shape, skew: float) -> NDArray[np.complex128]:
    """A sheet or a dish that fills much of the frame, and may reach beyond it."""
    middle = complex(shape[1], shape[0]) / 2
    if rng.random() < 0.15:
        return middle * rng.normal(1, 0.06) + min(shape) * rng.uniform(0.18, 0.6) * blob(rng, 0.01, 96)
    left, top, right, bottom = 1 - rng.uniform(-0.06, pick(rng, [0.06, 0.15, 0.5]), 4)
    x, y = np.array([-left, right, right, -left]), np.array([-top, -top, bottom, bottom])
    corners = (x + rng.normal(0, skew, 4)) * middle.real + 1j * (y + rng.normal(0, skew, 4)) * middle.imag
    return middle + corners * np.exp(1j * rng.normal(0, 0.005 + pick(rng, [2, 2, 2, 15]) * skew))


def with_sheet(rng: Generator, table: Plane, sheet: Plane, outline: NDArray) -> Plane:
    shape = table.shape
    if rng.random() < 0.35:  # The frame of a light box or tray, or another sheet underneath.
        larger = outline.mean() + (outline - outline.mean()) * rng.uniform(1.02, 1.2) + 5 * heading(rng)
        table = mix(table, backing_colour(rng), unit(fill(blank(shape), larger)))
    cover = unit(fill(blank(shape), outline))
    shadow = blur(np.roll(cover, rng.integers(-3, 4, 2), (0, 1)), between(rng, 0.6, 5))
    ground = mix(table * in_colour(1 - rng.uniform(0, 0.6) * shadow), sheet, cover)
    if len(outline) > 4 or rng.random() < 0.15:  # The rim of a dish, or a printed frame.
        rims = [
            outline.mean() + (np.append(outline, outline[0]) - outline.mean()) * size
            for size in rng.uniform(0.88, 1, 2)
        ]
        lines = unit(stroke(blank(shape), rims[: rng.integers(1, 3)], between(rng, 1, 5)))
        ground = mix(ground, grey(rng, 0, 255), lines * ramp(noise(rng, shape, 90), -rng.uniform(1, 4), 3))
    return ground


def soiled(rng: Generator, ground: Plane) -> Plane:
    """With dust, crumbs and faint stains."""
    shape, specks = ground.shape, blank(ground.shape)
    for _ in range(int(between(rng, 2, 80))):
        speck = between(rng, 0.2, 1.4) * blob(rng, 0.7, 8)
        fill(specks, anywhere(rng, shape) + speck, int(rng.uniform(30, 230)))
    hairs = [
        winding_line(rng, anywhere(rng, shape), rng.uniform(4, 40) * heading(rng), 3)
        for _ in range(rng.integers(3))
    ]
    stroke(specks, hairs, 1, int(rng.uniform(20, 90)))
    dirt = (
        hsv(*rng.uniform((20, 0, 0.1), (50, 0.6, 0.5)))
        if ground[::16, ::16].mean() > 90
        else grey(rng, 120, 230)
    )
    ground = mix(ground, dirt, unit(specks))
    if rng.random() < 0.4:
        stains = ramp(
            rough_noise(rng, shape, between(rng, 10, 90)), rng.uniform(1, 2.2), between(rng, 0.1, 1.5)
        )
        ground = mix(
            ground, hsv(rng.uniform(25, 70), rng.uniform(0.1, 0.7), 0.6), stains * between(rng, 0.03, 0.18)
        )
    return ground


def with_crumbs(rng: Generator, ground: Plane, leaf_size: float) -> Plane:
    """Ragged bits of soil and dry tissue, far smaller than the leaves."""
    crumbs = blank(ground.shape)
    for _ in range(int(between(rng, 1, 12))):
        radius = between(rng, 0.6, min(3.5, leaf_size / 50))
        fill(crumbs, anywhere(rng, ground.shape) + radius * blob(rng, 0.8, 9))
    return mix(
        ground, tissue_colour(rng, pick(rng, ["brown", "brown", "tan", "olive", "dark green"])), unit(crumbs)
    )
