"""Placing what is not a leaf."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from training.finder import stationery
from training.finder.canvas import Kind
from training.finder.drawing import (
    Sprite,
    anywhere,
    between,
    blank,
    blur,
    fill,
    flat,
    grey,
    heading,
    hsv,
    in_colour,
    moved,
    pick,
    sprite,
    stroke,
    tilt,
    unit,
    winding_line,
)
from training.finder.setting import Setting

# What is drawn, its kind, its least and greatest length as a share of the picture's, and how common it is.
_THINGS: list[tuple[Callable[[Generator], Sprite], Kind, float, float, float]] = [
    (stationery.square, Kind.SQUARE, 0.04, 0.3, 4),
    (stationery.dot, Kind.DOT, 0.015, 0.14, 1.6),
    (stationery.leaf_coloured_dot, Kind.DOT, 0.015, 0.16, 0.9),
    (stationery.coin, Kind.DOT, 0.03, 0.2, 2),
    (stationery.ruler, Kind.RULER, 0.2, 1.3, 5),
    (stationery.card, Kind.CARD, 0.1, 0.6, 3),
    (stationery.label, Kind.LABEL, 0.08, 0.4, 4),
    (stationery.tape, Kind.LABEL, 0.06, 0.45, 5),
    (stationery.strip, Kind.LABEL, 0.06, 0.4, 3),
    (stationery.writing, Kind.WRITING, 0.05, 0.5, 5),
    (stationery.scale_line, Kind.WRITING, 0.08, 0.55, 3.5),
    (stationery.ball, Kind.OTHER, 0.03, 0.15, 1.5),
    (stationery.tool, Kind.OTHER, 0.12, 0.8, 3),
]
_LOOK_ALIKES = (
    stationery.square, stationery.leaf_coloured_dot, stationery.coin, stationery.scale_line, stationery.ball,
)  # fmt: skip
_LARGEST_DOT_AMONG_FLAT_LEAVES = 0.035  # A larger one in a leaf's colour is a drawn leaf.


def _put(
    setting: Setting, thing: Sprite, kind: Kind, at: complex, span: complex, *, is_narrow: bool = False
) -> None:
    """`span` is the thing's length and direction."""
    middle, rng = complex(*thing.shape[1::-1]) / 2, setting.rng
    if not (placed := moved(thing, middle, at, span / max(thing.shape[:2]), setting.shape)):
        return
    box, picture = placed
    if setting.is_photo and kind != Kind.WRITING and not is_narrow:
        shadow = np.roll(unit(picture[..., 3]), rng.integers(-2, 3, 2), (0, 1))
        setting.canvas.pixels[box] *= in_colour(1 - rng.uniform(0, 0.5) * blur(shadow, 1))
    setting.canvas.add_thing(box, picture, kind, is_narrow=is_narrow)
    setting.room[box][picture[..., 3] > 10] = 0


def add_things(setting: Setting) -> None:
    rng, shape = setting.rng, setting.shape
    count = (
        int(between(rng, 1, 10)) if setting.focus else pick(rng, [0, 1, 2, 3, 5, 8], [30, 20, 18, 15, 12, 5])
    )
    weights = [thing[-1] * (4 if setting.focus and thing[0] in _LOOK_ALIKES else 1) for thing in _THINGS]
    for _ in range(count):
        draw, kind, least, most, _ = pick(rng, _THINGS, weights)
        if draw is stationery.leaf_coloured_dot and setting.finish == "flat":
            most = _LARGEST_DOT_AMONG_FLAT_LEAVES
        at, edge = anywhere(rng, shape, 0.04), pick(rng, [0.08, 0.92])
        at = pick(rng, [at, complex(at.real, edge * shape[0]), complex(edge * shape[1], at.imag)], [4, 3, 3])
        span = max(shape) * between(rng, least, most) * 1j ** int(rng.integers(4))
        span *= tilt(rng, pick(rng, [0, 0.04, 0.04, 1]))
        if kind in (Kind.SQUARE, Kind.LABEL) and setting.chance(0, 0.5):
            span *= 2.5
        _put(setting, thing := draw(rng), kind, at, span)
        if kind == Kind.RULER and setting.chance(0.4):
            tape, size = stationery.tape(rng), rng.uniform(0.12, 0.35)
            for end in (-1, 1)[: rng.integers(1, 3)]:
                across = span * size * pick(rng, [1, 1j]) * tilt(rng, 0.15)
                _put(setting, tape, Kind.LABEL, at + end * span * rng.uniform(0.25, 0.5), across)
        elif draw is stationery.ball or (setting.focus and draw is stationery.scale_line):
            for _ in range(pick(rng, [0, 0, 0, 2, 3, 12 if draw is stationery.ball else 1])):
                _put(setting, thing, kind, anywhere(rng, shape), span * rng.uniform(0.8, 1.2))
    if setting.chance(0.1):
        _add_four_dots(setting)
    if setting.chance(0.025):
        setting.canvas.add_thing(np.s_[:, :], stationery.page_of_print(rng, shape), Kind.WRITING)


def _add_four_dots(setting: Setting) -> None:
    rng, shape = setting.rng, setting.shape
    dot, size = (
        pick(rng, [stationery.dot, stationery.leaf_coloured_dot], [5, 1])(rng),
        max(shape) * between(rng, 0.01, 0.04),
    )
    reach = min(shape) * rng.uniform(0.4, 0.65) * 1j**0.5 * tilt(rng, 0.08)
    for corner in range(4):
        _put(
            setting, dot, Kind.DOT, complex(*shape[::-1]) / 2 + reach * 1j**corner * rng.normal(1, 0.02), size
        )


def tape_down(setting: Setting, leaf_size: float) -> None:
    """Strips across leaves, by the shortest way."""
    rng, leaves = setting.rng, setting.canvas.leaves
    rows, columns = np.nonzero(leaves)
    if not len(rows) or leaf_size < 50:
        return
    masking = stationery.tape(rng)[10, 100, :3]
    colour = pick(rng, [grey(rng, 215, 255), setting.backing, masking], [2, 1, 4])
    opacity, width = (
        pick(rng, [255, 255, 255, int(rng.uniform(25, 130))]),
        leaf_size * between(rng, 0.025, 0.14),
    )
    for at in rng.integers(len(rows), size=1 if width > 0.06 * leaf_size else pick(rng, [1, 2, 4])):
        points = np.argwhere(leaves == leaves[rows[at], columns[at]]) @ (1j, 1)
        across = 1j * np.exp(0.5j * np.angle(np.mean((points - points.mean()) ** 2))) * tilt(rng, 0.25)
        length = max(3 * width, np.ptp((points / across).real) * rng.uniform(0.6, 1.6))
        shape = max(2, int(100 * width / length)), 100
        strip = sprite(flat(shape, colour), blank(shape) + opacity)
        _put(setting, strip, Kind.LABEL, complex(columns[at], rows[at]), length * across, is_narrow=True)


def hold_down(setting: Setting, leaf_size: float) -> None:
    """A finger, a weight, a label or a line that reaches the margin of a leaf."""
    rng, canvas = setting.rng, setting.canvas
    margin = np.argwhere((canvas.tissue < 200) & (canvas.leaves > 0)) @ (1j, 1)
    if not len(margin) or leaf_size < 50:
        return
    draw, kind, *_ = pick(rng, [thing for thing in _THINGS if thing[0] is not stationery.writing])
    at, inside = margin[rng.integers(len(margin))], np.argwhere(canvas.leaves) @ (1j, 1)
    outward = at - inside[np.abs(inside - at) < 8].mean() + 1e-3
    span = leaf_size * between(rng, 0.15, 0.6) * outward / abs(outward) * tilt(rng, 0.4)
    _put(setting, draw(rng), kind, at + span * rng.uniform(0.3, 0.48), span)


def _middle_and_end(setting: Setting) -> tuple[complex, complex]:
    """Of any leaf. The end is the point furthest from the middle, and so mostly the end of the stalk."""
    leaves = setting.canvas.leaves
    points = np.argwhere(leaves == setting.rng.choice(leaves[leaves > 0])) @ (1j, 1)
    return points.mean() + 1e-3, points[np.abs(points - points.mean()).argmax()]


def hold_in_hand(setting: Setting, leaf_size: float) -> None:
    if not setting.canvas.leaves.any() or leaf_size < 90:
        return
    middle, end = _middle_and_end(setting)
    span = (
        leaf_size
        * between(setting.rng, 0.8, 2.2)
        * (end - middle)
        / abs(end - middle)
        * tilt(setting.rng, 0.5)
    )
    _put(setting, stationery.hand(setting.rng), Kind.OTHER, end + 0.46 * span, span)


def add_pen_line(setting: Setting, leaf_size: float) -> None:
    """A line that runs out from under a leaf, as a stalk would."""
    rng, canvas = setting.rng, setting.canvas
    if not canvas.leaves.any() or leaf_size < 35:
        return
    middle, end = _middle_and_end(setting)
    span = (end - middle) * rng.uniform(1.5, 4) * pick(rng, [tilt(rng, 0.15), -tilt(rng, 0.15), heading(rng)])
    line = winding_line(rng, middle, span, pick(rng, [0, 0, 0.15]))
    opacity = stroke(blank(setting.shape), [line], between(rng, 1, 3.5))
    is_coloured = np.ptp(cv2.mean(canvas.pixels, canvas.tissue)[:3]) > 25  # A black leaf has a black stalk.
    ink = pick(rng, [grey(rng, 0, 45), hsv(225, *rng.uniform((0.7, 0.45), (1, 0.9)))], [3 * is_coloured, 1])
    showing = sprite(flat(setting.shape, ink), cv2.subtract(opacity, canvas.tissue))
    canvas.add_thing(np.s_[:, :], showing, Kind.WRITING, is_narrow=True)


def add_scanner_edges(setting: Setting) -> None:
    rng, (rows, columns) = setting.rng, setting.shape
    corners = np.array([0, columns, columns + 1j * rows, 1j * rows])
    colour, strips = pick(rng, [grey(rng, 0, 70), grey(rng, 70, 190)], [3, 1]), blank(setting.shape)
    for side in rng.permutation(4)[: rng.integers(1, 5)]:
        ends, inward = corners[[side, (side + 1) % 4]], 1j ** (side + 1)
        depths = np.maximum(between(rng, 0.7, 14) + rng.normal(0, pick(rng, [0, 2]), 2), 0)
        fill(strips, [*(ends - 2 * inward), *(ends + depths * inward)[::-1]])
    edges = sprite(flat(setting.shape, colour), blur(strips, between(rng, 0.2, 1.5)))
    setting.canvas.add_thing(np.s_[:, :], edges, Kind.SCANNER_EDGE)
