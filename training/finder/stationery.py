"""Things that lie among leaves in pictures: markers, rulers, cards, labels, tape, writing and tools."""

import string
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.finder.drawing import (
    Colour,
    Sprite,
    any_colour,
    anywhere,
    between,
    blank,
    blob,
    blur,
    cropped,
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
    sprite,
    stroke,
    unit,
    winding_line,
)
from training.finder.tissue import tissue_colour

_LETTERS = list(string.ascii_letters + 3 * string.digits + "   --./#")


def ink(rng: Generator) -> Colour:
    coloured = hsv(pick(rng, [0, 225, 225, 150, 280]) + rng.normal(0, 8), *rng.uniform((0.7, 0.4), (1, 0.9)))
    return pick(rng, [grey(rng, 5, 50), grey(rng, 60, 130), coloured], [5, 1, 3])


def _plastic(rng: Generator) -> Colour:
    green = hsv(*rng.uniform((75, 0.35, 0.3), (170, 1, 0.9)))
    return pick(rng, [any_colour(rng), green, hsv(*rng.uniform((30, 0.2, 0.7), (60, 0.9, 1)))], [5, 2, 2])


def _solid(shape: tuple[int, int], colour: Colour) -> NDArray:
    return cv2.convertScaleAbs(flat(shape, colour))


def _lit(rng: Generator, colours: NDArray, opacity: NDArray[np.uint8] | None = None) -> Sprite:
    """With the uneven shine and the grain of a real thing, most of the time."""
    opacity = blank(colours.shape) + 255 if opacity is None else opacity
    shape, strength = colours.shape, pick(rng, [0, 0.02, 0.06])
    light = strength * noise(rng, shape, max(shape) * between(rng, 0.15, 1))
    light += rng.uniform(0, 0.4) * strength * noise(rng, shape, rng.uniform(1, 3), pick(rng, [1, 20]))
    return sprite(colours * in_colour(1 + light), opacity)


def _text(rng: Generator, canvas: NDArray, at: complex, height: float, count: int, colour: Any) -> None:
    words = "".join(pick(rng, _LETTERS) for _ in range(count))
    font, weight = int(rng.integers(0, 8)), max(1, round(height * rng.uniform(0.03, 0.14)))
    place = (int(at.real), int(at.imag))
    cv2.putText(canvas, words, place, font, height / 24, np.ravel(colour).tolist(), weight, cv2.LINE_AA)


def _handwriting(
    rng: Generator, canvas: NDArray, at: complex, height: float, count: int, colour: Any
) -> None:
    lines = [
        winding_line(
            rng,
            at + height * (0.8 * letter - 1j * rng.random()),
            height * rng.uniform(0.6, 2.2) * heading(rng),
            pick(rng, [0.3, 5, 8]),
        )
        for letter in range(count)
        for _ in range(rng.integers(1, 3))
    ]
    stroke(canvas, lines, height * rng.uniform(0.04, 0.17), colour)


def writing(rng: Generator) -> Sprite:
    opacity, write = blank((200, 320)), pick(rng, [_text, _handwriting])
    height = between(rng, 16, 70)
    for row in range(rng.integers(1, 4)):
        write(
            rng,
            opacity,
            complex(20, 20 + height * (1 + 1.5 * row)),
            height,
            int(rng.uniform(1, 2 + 300 // height)),
            255,
        )
    if rng.random() < 0.15:
        stroke(opacity, [(160 + 100j) + 92 * blob(rng, 0.02)[[*range(0, 48, pick(rng, [1, 12])), 0]]], 3)
    return cropped(sprite(flat(opacity.shape, ink(rng)), opacity))


def page_of_print(rng: Generator, shape: tuple[int, int]) -> Sprite:
    """A form or a newspaper, for leaves to lie on."""
    opacity, height = blank((2 * shape[0], 2 * shape[1])), between(rng, 8, 30)
    for foot in np.arange(2 * height, len(opacity), height * rng.uniform(1.6, 5)):
        _text(
            rng,
            opacity,
            complex(30, foot),
            height,
            int(rng.uniform(0.3, 1.2) * opacity.shape[1] / height),
            255,
        )
    return sprite(
        flat(shape, grey(rng, 5, 90)), cv2.resize(opacity, shape[::-1], interpolation=cv2.INTER_AREA)
    )


def scale_line(rng: Generator) -> Sprite:
    """A line in ink, such as a scale bar."""
    opacity, width = blank((60, 480)), between(rng, 2, 18)
    line = winding_line(rng, 10 + 30j, 460, pick(rng, [0, 0, 0.1]))
    ticks = pick(rng, [0, 0, 0, 12, 24])
    stroke(opacity, [line, *(end + np.array([-1j, 1j]) * ticks for end in line[[0, -1]])], width)
    colour = pick(
        rng,
        [grey(rng, 0, 45), hsv(pick(rng, [0, 0, 225, 135]), rng.uniform(0.72, 1), rng.uniform(0.5, 1))],
        [1, 2],
    )
    return cropped(sprite(flat(opacity.shape, colour), opacity))


def square(rng: Generator) -> Sprite:
    red = hsv(*rng.uniform((-15, 0.5, 0.6), (12, 1, 1)))
    colour = pick(rng, [red, grey(rng, 0, 50), grey(rng, 215, 255), _plastic(rng)], [2, 2, 1, 4])
    return _lit(rng, _solid((96, int(rng.uniform(92, 100))), colour))


def strip(rng: Generator) -> Sprite:
    """A plain rectangle of card or plastic."""
    colour = pick(rng, [_plastic(rng), grey(rng, 0, 50), grey(rng, 200, 255)], [6, 1, 1])
    return _lit(rng, _solid((int(between(rng, 14, 130)), 160), colour))


def dot(rng: Generator) -> Sprite:
    """A printed dot or a sticker, in no colour that leaves often have."""
    sticker = hsv(rng.uniform(-190, 15), rng.uniform(0.7, 1), rng.uniform(0.75, 1))
    return _lit(rng, _solid((96, 96), pick(rng, [grey(rng, 0, 70), sticker], [3, 2])), _disc(rng))


def leaf_coloured_dot(rng: Generator) -> Sprite:
    return _lit(rng, _solid((96, 96), pick(rng, [_plastic(rng), tissue_colour(rng, "green")])), _disc(rng))


def _disc(rng: Generator) -> NDArray[np.uint8]:
    return fill(blank((96, 96)), 48 + 48j + 45 * blob(rng, 0))


def coin(rng: Generator) -> Sprite:
    """A coin or a washer."""
    opacity, copper = _disc(rng), hsv(*rng.uniform((15, 0.4, 0.5), (32, 0.72, 0.85)))
    brass = hsv(*rng.uniform((32, 0.3, 0.45), (48, 0.65, 0.85)))
    metal = pick(rng, [grey(rng, 90, 210), copper, brass], [3, 3, 2])
    pattern = np.tanh(between(rng, 0.7, 3) * noise(rng, (96, 96), rng.uniform(4, 16)))
    relief = 1 + between(rng, 0.02, 0.2) * pattern
    relief *= 1 + pick(rng, [0, -0.3, -0.2, 0.2]) * unit(
        stroke(blank((96, 96)), [48 + 48j + 41 * blob(rng, 0)], 3)
    )
    if rng.random() < 0.15:
        fill(opacity, 48 + 48j + rng.uniform(10, 28) * blob(rng, 0), 0)
    return _lit(rng, flat((96, 96), metal) * in_colour(relief), opacity)


def ruler(rng: Generator) -> Sprite:
    length, width = 900, int(between(rng, 45, 190))
    body = pick(
        rng, [grey(rng, 200, 255), grey(rng, 5, 45), grey(rng, 120, 200), _plastic(rng)], [3, 2, 2, 3]
    )
    marks = grey(rng, 0, 60) if body.mean() > 80 else grey(rng, 190, 255)
    colours, ticks = _solid((width, length), body), blank((width, length))
    if rng.random() < 0.2:
        step = float(length // rng.integers(4, 16))
        ticks[: width // pick(rng, [1, 2, 3]), np.arange(length) // step % 2 == 0] = 255
    else:
        step, major = between(rng, 3, 14), pick(rng, [10, 10, 8, 16])
        for edge, inward in [(0j, 1j), (1j * width, -1j)][: rng.integers(1, 3)]:
            numbers = np.arange(int((length - 20) / step))
            reach = (
                width
                * rng.uniform(0.1, 0.2)
                * (1 + 0.4 * (numbers % (major // 2) == 0) + 0.5 * (numbers % major == 0))
            )
            feet = edge + 10 + step * numbers
            stroke(ticks, np.column_stack([feet, feet + inward * reach]), step / 4)
        for number, foot in enumerate(np.arange(10, length, step * major)):
            cv2.putText(
                ticks,
                str(number),
                (int(foot), int(0.62 * width)),
                0,
                min(width, 3 * step * major / 2) / 110,
                255,
                2,
            )
    opacity = np.maximum(ticks, pick(rng, [255, 255, 255, int(rng.uniform(15, 150))]))
    colours = mix(colours.astype(np.float32), marks, unit(ticks))
    for _ in range(pick(rng, [0, 0, 0, 12])):
        left = rng.integers(length - 40)
        colours[width // 2 :, left : left + 40] = any_colour(rng)
    return _lit(rng, colours, opacity)


def card(rng: Generator) -> Sprite:
    rows, columns = pick(rng, [(4, 6), (4, 6), (4, 6), (3, 10), (6, 8), (2, 9), (1, 8), (12, 22)])
    pitch, border = 240 // max(columns, 6), int(between(rng, 3, 30))
    gap = int(pitch * pick(rng, [0, 0.12, 0.2, 0.25]))
    shape = rows * pitch + 2 * border - gap, columns * pitch + 2 * border - gap
    colours = _solid(shape, pick(rng, [grey(rng, 10, 70), grey(rng, 190, 250)], [4, 1]))
    for row, column in np.ndindex(rows, columns):
        top, left = border + row * pitch, border + column * pitch
        level = 245 - 210 * column / columns
        colour = grey(rng, level, level) if 0 < row == rows - 1 else _plastic(rng)
        colours[top : top + pitch - gap, left : left + pitch - gap] = colour
    return _lit(rng, colours)


def label(rng: Generator) -> Sprite:
    shape = int(between(rng, 50, 170)), 240
    paper = pick(
        rng, [grey(rng, 215, 255), hsv(*rng.uniform((25, 0.05, 0.6), (60, 0.4, 1))), _plastic(rng)], [4, 3, 2]
    )
    colours, pen = _solid(shape, paper), ink(rng)
    kind = pick(rng, ["plain", "text", "text", "hand", "hand", "bars", "code"])
    if kind in ("bars", "code"):
        side = int(0.7 * shape[0])
        cells = rng.random((1, 70) if kind == "bars" else (pick(rng, [6, 21]),) * 2) < 0.5
        width = 200 if kind == "bars" else side
        pattern = cv2.resize(cells.view(np.uint8), (width, side), interpolation=cv2.INTER_NEAREST)
        colours[6 : 6 + side, 20 : 20 + width][pattern > 0] = 20
    elif kind != "plain":
        height = between(rng, 7, 0.6 * shape[0])
        for foot in np.arange(1.3 * height, shape[0], 1.6 * height):
            write = _text if kind == "text" else _handwriting
            write(rng, colours, complex(14, foot), height, int(rng.uniform(100, 240) / height) + 1, pen)
    if rng.random() < 0.4:
        cv2.rectangle(
            colours, (2, 2), (shape[1] - 3, shape[0] - 3), pick(rng, [pen, 0.7 * paper]).tolist(), 2
        )
    return _lit(rng, colours)


def tape(rng: Generator) -> Sprite:
    """A strip with torn or cut ends, with writing at times."""
    width = int(between(rng, 24, 150))
    shape, across = (width + 8, 280), np.linspace(4, width + 4, 12)
    ends = [
        start
        + rng.normal(0, pick(rng, [0, 0, 2, 4]), 12)
        + rng.normal(0, 9) * np.linspace(-1, 1, 12)
        + 1j * across
        for start in (22, 258)
    ]
    masking = hsv(*rng.uniform((35, 0.05, 0.75), (58, 0.4, 1)))
    colours = _solid(shape, pick(rng, [masking, _plastic(rng), grey(rng, 10, 250)], [3, 5, 2]))
    if width > 50 and rng.random() < 0.6:
        _handwriting(
            rng,
            colours,
            complex(55, 0.75 * width),
            0.45 * width,
            int(rng.uniform(200, 450) / width),
            ink(rng),
        )
    creases = stroke(blank(shape), [winding_line(rng, anywhere(rng, shape), 150 * heading(rng), 0.3)], 2)
    colours = colours * in_colour(1 + pick(rng, [0, rng.normal(0, 0.15)]) * unit(creases))
    return _lit(rng, colours, fill(blank(shape), np.concatenate([ends[0], ends[1][::-1]])))


def _rounded(rng: Generator, colours: NDArray, opacity: NDArray[np.uint8]) -> Sprite:
    """Lit as a smooth solid."""
    depth = cv2.distanceTransform(np.pad(opacity // 128, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    height = np.sqrt(np.maximum(1 - (1 - depth / (depth.max() + 1e-3)) ** 2, 0))
    lit = np.roll(height, (rng.normal(0, 0.25, 2) * depth.max()).astype(int), (0, 1))
    colours = colours * in_colour(0.45 + 0.3 * height + 0.35 * lit)
    return cropped(
        sprite(mix(colours, (255, 255, 255), ramp(lit, 0.97, 0.03) * rng.uniform(0, 0.7)), opacity)
    )


def ball(rng: Generator) -> Sprite:
    """A fruit, a seed, a stone or a magnet."""
    is_stone = rng.random() < 0.4
    opacity = fill(blank((128, 128)), 64 + 64j + 44 * blob(rng, 0.3 if is_stone else 0.04))
    colour = (
        grey(rng, 70, 250) if is_stone else hsv(rng.uniform(-130, 80), *rng.uniform((0.4, 0.45), (0.9, 0.95)))
    )
    grain = 1 + 0.08 * is_stone * noise(rng, opacity.shape, rng.uniform(2, 12))
    return _rounded(rng, flat(opacity.shape, colour) * in_colour(grain), opacity)


def _skin(rng: Generator) -> Colour:
    """Bare, or in a glove."""
    bare, glove = rng.uniform([(2, 0.22, 0.18), (200, 0.3, 0.6)], [(30, 0.58, 0.95), (265, 0.7, 0.95)])
    return pick(rng, [hsv(*bare), hsv(*glove), grey(rng, 200, 245)], [7, 2, 0.5])


def hand(rng: Generator) -> Sprite:
    """A thumb and fingers that pinch something at the middle of the left side."""
    picture, skin = np.zeros((400, 480, 4), np.uint8), _skin(rng)
    picture[..., :3] = skin
    spread, width = rng.uniform(0.12, 0.55), rng.uniform(50, 75)
    parts: list[tuple[Any, float]] = [([300 + 200j, 560 + 200j], 3.2 * width)]
    parts += [
        (
            winding_line(
                rng, 35 + 200j + 22j * side + 45 * row, 330 * np.exp(1j * side * (spread + 0.2 * row)), 0.4
            ),
            width,
        )
        for side, row in [(1, 2), (1, 1), (1, 0), (-1, 0)][rng.integers(3) :]
    ]
    for line, thickness in parts:
        opacity = stroke(blank(picture.shape), [line], thickness)
        light = 0.55 + rng.uniform(0.35, 0.6) * blur(unit(opacity), 0.25 * width)
        light += 0.06 * noise(rng, opacity.shape, 50) + 0.04 * noise(rng, opacity.shape[::-1], 5, 6).T
        if thickness == width and rng.random() < 0.5:  # A nail.
            light += rng.uniform(0.05, 0.3) * unit(
                fill(blank(opacity.shape), line[0] + 0.3 * width * blob(rng, 0.1))
            )
        cv2.copyTo(sprite(flat(opacity.shape, skin) * in_colour(light), opacity), opacity // 128, picture)
    return picture


def tool(rng: Generator) -> Sprite:
    """A pen, a finger, a clip, tweezers or a bottle."""
    opacity, kind = blank((160, 320)), pick(rng, ["pen", "finger", "wire", "block"])
    colours = flat(opacity.shape, pick(rng, [any_colour(rng), grey(rng, 10, 220)]))
    if kind == "pen":
        stroke(opacity, [[20 + 80j, 270 + 80j]], width := rng.uniform(12, 28))
        fill(opacity, [270 + 80j - 0.5j * width, 312 + 80j, 270 + 80j + 0.5j * width])
        colours[:, : rng.integers(40, 120)], colours[:, 275:] = any_colour(rng), grey(rng, 20, 220)
    elif kind == "finger":
        colours[:] = _skin(rng)
        stroke(opacity, [winding_line(rng, 80j, 270, 0.15)], rng.uniform(55, 80))
        colours *= in_colour(1 + 0.15 * unit(fill(blank(opacity.shape), 265 + 80j + 22 * blob(rng, 0.05))))
    elif kind == "wire":
        colours[:] = grey(rng, 20, 200)
        stroke(
            opacity,
            [winding_line(rng, 20 + 80j, 280 * np.exp(0.1j * side), pick(rng, [0, 4])) for side in (-1, 1)],
            rng.uniform(3, 14),
        )
    else:
        top = rng.integers(5, 50)
        stroke(
            fill(
                opacity, box := np.array([30, 290, 290, 30]) + 1j * np.array([top, top, 160 - top, 160 - top])
            ),
            [box],
            9,
        )
        colours[:, rng.integers(100, 260) :] = any_colour(rng)
    return _rounded(rng, colours, opacity)
