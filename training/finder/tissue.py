"""Giving a leaf another colour, a disease, a gloss, holes and bites."""

import cv2
import numpy as np
from numpy.random import Generator

from training.finder.drawing import (
    Colour,
    Plane,
    Sprite,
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
    rough_noise,
    sprite,
    stroke,
    unit,
    winding_line,
)

# The least and greatest hue, saturation and value of each kind of tissue, and how common it is.
_TISSUES = {
    "green": ((70, 0.35, 0.2), (135, 0.9, 0.65), 30),
    "dark green": ((75, 0.2, 0.07), (165, 0.9, 0.27), 12),
    "fresh green": ((62, 0.35, 0.55), (125, 0.95, 0.92), 10),
    "glaucous": ((85, 0.11, 0.35), (195, 0.35, 0.8), 8),
    "pale": ((50, 0.13, 0.65), (110, 0.4, 0.92), 8),
    "olive": ((42, 0.3, 0.2), (75, 0.8, 0.6), 9),
    "yellow": ((42, 0.5, 0.65), (62, 0.95, 0.95), 5),
    "red": ((-15, 0.5, 0.3), (32, 0.92, 0.85), 6),
    "brown": ((14, 0.3, 0.15), (42, 0.75, 0.6), 10),
    "tan": ((25, 0.25, 0.55), (48, 0.6, 0.85), 4),
    "purple": ((-85, 0.2, 0.14), (0, 0.7, 0.52), 6),
}
_LESIONS = ("brown", "brown", "tan", "tan", "yellow", "yellow", "red", "purple", "pale")


def tissue_colour(rng: Generator, kind: str | None = None) -> Colour:
    kind = kind or pick(rng, list(_TISSUES), [weight for _, _, weight in _TISSUES.values()])
    return hsv(*rng.uniform(*_TISSUES[kind][:2]))


def _lesion_colour(rng: Generator) -> Colour:
    cream = hsv(*rng.uniform((35, 0.11, 0.75), (60, 0.3, 0.95)))
    return pick(
        rng,
        [tissue_colour(rng, pick(rng, _LESIONS)), cream, grey(rng, 15, 70), grey(rng, 70, 170)],
        [8, 2.5, 0.8, 0.2],
    )


def bent(rng: Generator, leaf: Sprite) -> Sprite:
    """A little wider or narrower, and curved, so that the network cannot learn real outlines by heart."""
    rows, columns = leaf.shape[:2]
    along = np.linspace(-1, 1, columns)
    shift = rng.normal(0, 0.035) * columns * along**2
    widening = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.1) * along)
    reach = int(rows / 2 * widening.max() + np.abs(shift).max()) + 2
    y = (np.arange(-reach, reach)[:, None] - shift) / widening + rows / 2
    x = np.broadcast_to(np.arange(columns), y.shape)
    maps = (np.ascontiguousarray(each, np.float32) for each in (x, y))
    return cropped(cv2.remap(leaf, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def restyled(rng: Generator, leaf: Sprite, colour: Colour | None, wear: dict[str, float]) -> Sprite:
    """The leaf in another colour, if one is given. `wear` has the chance of each kind of mark."""
    opacity = leaf[..., 3].copy()
    colours = cv2.cvtColor(leaf, cv2.COLOR_RGBA2RGB).astype(np.float32)
    mean = np.array(cv2.mean(colours, opacity)[:3], np.float32) + 8
    shading = cv2.transform(colours + 8, (1 / 3 / mean)[None])
    if colour is not None:
        relative = mix(
            cv2.transform(colours + 8, np.diag(1 / mean)),
            in_colour(shading),
            np.full_like(shading, rng.uniform(0.2, 0.9)),
        )
        contrast = between(rng, 0.5, 1.5) * min(1, 130 / colour.max())
        colours = cv2.transform(1 + float(contrast) * (relative - 1), np.diag(colour))
    for name, mark in _MARKS.items():
        if rng.random() < wear.get(name, 0) and min(opacity.shape) > 7:
            colours = mark(rng, colours, opacity, shading)
    for name, damage in (("holes", _holes), ("bites", _bites)):
        if rng.random() < wear.get(name, 0) and min(opacity.shape) > 20 and opacity.max() > 127:
            colours, opacity = _eaten(rng, colours, opacity, damage(rng, opacity))
    return sprite(colours, opacity)


def _stain(rng: Generator, colours: Plane, shading: Plane, colour: Colour, cover: Plane) -> Plane:
    texture = np.sqrt(np.abs(shading)) + rng.uniform(0, 0.1) * noise(rng, shading.shape, rng.uniform(1, 5))
    return mix(colours, flat(colours.shape, colour) * in_colour(texture), cover)


def _diseased(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    field = rough_noise(rng, opacity.shape, max(2, max(opacity.shape) * between(rng, 0.02, 0.5)))
    level = rng.uniform(-0.3, 1.9)
    if rng.random() < 0.5:
        halo = tissue_colour(rng, pick(rng, ["yellow", "yellow", "brown"]))
        colours = _stain(rng, colours, shading, halo, ramp(field, level - 0.6, 0.6))
    return _stain(rng, colours, shading, _lesion_colour(rng), ramp(field, level, between(rng, 0.05, 0.8)))


def _spotted(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    """Round lesions with sharp rims, which differ from holes only in their colour."""
    spots, count = blank(opacity.shape), int(between(rng, 1, 14))
    for _ in range(count):
        radius = min(opacity.shape) * between(rng, 0.015, 0.3 / count**0.4)
        fill(spots, anywhere(rng, opacity.shape, 0.12) + radius * blob(rng, pick(rng, [0, 0.15])))
    colour = _lesion_colour(rng)
    return (
        _stain(rng, colours, shading, colour, unit(spots))
        if rng.random() < 0.5
        else mix(colours, colour, unit(spots))
    )


def _stalked(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    """Stalks and tips in another colour."""
    is_thin = ramp(-blur(unit(opacity), 0.025 * max(opacity.shape)), -0.45, 0.15)
    colour = tissue_colour(
        rng, pick(rng, ["brown", "brown", "brown", "red", "purple", "olive", "tan", "pale"])
    )
    return _stain(rng, colours, shading, colour, is_thin * (blur(1 - is_thin, 2) < 0.2))


def _variegated(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    """A margin, a centre or an end in another colour."""
    depth = cv2.distanceTransform(opacity // 128, cv2.DIST_L2, 3)
    along = np.linspace(0, 1, opacity.shape[1], dtype=np.float32)[:: pick(rng, [1, -1])] + 0 * depth
    field = pick(
        rng, [1 - depth / min(depth.max() + 1, 999), depth / min(depth.max() + 1, 999), along], [3, 1, 3]
    )
    field = field + rng.uniform(0, 0.15) * rough_noise(rng, opacity.shape, max(opacity.shape) / 6)
    cover = ramp(field, rng.uniform(0.4, 0.9), between(rng, 0.02, 0.4))
    return _stain(rng, colours, shading, _lesion_colour(rng), cover)


def _mildewed(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    field = rough_noise(rng, opacity.shape, max(2, max(opacity.shape) * between(rng, 0.05, 0.3)))
    cover = ramp(field, rng.uniform(-0.5, 1.2), 1) * rng.uniform(0.3, 0.8)
    return _stain(rng, colours, shading, grey(rng, 190, 235), cover)


def _bleached(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    """One end fades to white, as overexposure makes it."""
    along = np.linspace(0, 1, opacity.shape[1], dtype=np.float32)[:: pick(rng, [1, -1])] + 0 * shading
    return mix(colours, grey(rng, 230, 255), ramp(along, rng.uniform(0.3, 0.7), rng.uniform(0.2, 0.5)))


def _curled(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    folds = noise(rng, opacity.shape, max(opacity.shape) * rng.uniform(0.1, 0.5), between(rng, 1, 4))
    folds = np.tanh(folds * between(rng, 0.5, 5)) * rng.uniform(0.1, 0.35)
    rim = rng.uniform(0, 0.8) * (blur(unit(opacity), 0.03 * max(opacity.shape)) - 1)
    return colours * in_colour(np.exp(folds + rim))


def _glossy(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    side = max(opacity.shape)
    sheen = ramp(
        noise(rng, opacity.shape, side * rng.uniform(0.1, 0.5)), rng.uniform(0, 1.2), rng.uniform(0.5, 1.5)
    )
    grain = noise(rng, opacity.shape, between(rng, 1, 2 + side / 25), between(rng, 1, 4))
    sparkle = np.clip(0.7 + rng.uniform(0.05, 0.5) * grain + shading - 1, 0, 1.3)
    light = hsv(pick(rng, [210, 210, 45]), rng.uniform(0, 0.2), 1)
    return mix(colours, light, np.minimum(sheen * sparkle * rng.uniform(0.3, 1.1), 1))


def _marked(rng: Generator, colours: Plane, opacity: Sprite, shading: Plane) -> Plane:
    """By a pen or by a leaf miner."""
    side = min(opacity.shape)
    lines = [
        winding_line(rng, anywhere(rng, opacity.shape, 0.3), side * rng.uniform(0.15, 0.6) * heading(rng), 7)
        for _ in range(rng.integers(1, 5))
    ]
    cover = unit(stroke(blank(opacity.shape), lines, side * rng.uniform(0.005, 0.03)))
    return mix(colours, pick(rng, [grey(rng, 5, 40), _lesion_colour(rng)]), cover)


_MARKS = {
    "disease": _diseased,
    "spots": _spotted,
    "stalk": _stalked,
    "variegation": _variegated,
    "mildew": _mildewed,
    "bleaching": _bleached,
    "lines": _marked,
    "curl": _curled,
    "gloss": _glossy,
}


def _holes(rng: Generator, opacity: Sprite) -> Sprite:
    gaps, side = blank(opacity.shape), np.sqrt(np.count_nonzero(opacity))
    count, roughness = int(between(rng, 1, 30)), pick(rng, [0, 0.2, 0.5])
    for _ in range(count):
        hole = blob(rng, roughness)[:: pick(rng, [1, 1, 1, 1, 12, 16])] * heading(rng)
        fill(gaps, anywhere(rng, opacity.shape) + side * between(rng, 0.015, 0.25 / count**0.4) * hole)
    return gaps


def _bites(rng: Generator, opacity: Sprite) -> Sprite:
    """Each starts at the margin, and may wander inwards."""
    gaps, side = blank(opacity.shape), np.sqrt(np.count_nonzero(opacity))
    margin = np.argwhere((opacity > 127) & (cv2.erode(opacity, None, borderValue=0) <= 127)) @ (1j, 1)
    roughness = pick(rng, [0, 0.2, 0.5])
    for at in rng.choice(margin, int(between(rng, 1, 9))):
        radius = side * between(rng, 0.05, 0.28)
        for _ in range(pick(rng, [1, 1, 2, 4])):
            fill(gaps, at + radius * blob(rng, roughness))
            at, radius = at + radius * heading(rng), radius * rng.uniform(0.5, 1)
    return gaps


def _eaten(rng: Generator, colours: Plane, opacity: Sprite, gaps: Sprite) -> tuple[Plane, Sprite]:
    left, side = cv2.subtract(opacity, gaps), np.sqrt(np.count_nonzero(opacity))
    # What the holes cut off has fallen away.
    _, pieces, sizes, _ = cv2.connectedComponentsWithStats((left > 40).view(np.uint8))
    if len(sizes) < 2:
        return colours, opacity
    left *= cv2.dilate((pieces == 1 + sizes[1:, cv2.CC_STAT_AREA].argmax()).view(np.uint8), None)
    if rng.random() < 0.4:
        scar = np.minimum(3 * blur(unit(gaps), side * rng.uniform(0.005, 0.02)), 1)
        colours = mix(colours, tissue_colour(rng, pick(rng, ["brown", "tan", "yellow"])), scar)
    return colours, left
