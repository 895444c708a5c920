"""Light, shadows, and what a camera or scanner does to a picture."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.finder.drawing import (
    Plane,
    anywhere,
    between,
    blank,
    blob,
    blur,
    fill,
    heading,
    hsv,
    mix,
    noise,
    pick,
    ramp,
    stroke,
    unit,
    winding_line,
)


def cast_shadows(rng: Generator, ground: Plane, cover: Plane, leaf_size: float, *, is_photo: bool) -> Plane:
    """The ground under things that lie on it, curl up from it, or are held above it."""
    shape = cover.shape
    y, x = np.indices(shape, np.float32)
    for lamp in range(pick(rng, [1, 1, 1, 2, 3]) if is_photo else 1):
        reach = leaf_size * between(rng, 0.012, 0.22) if is_photo else between(rng, 0.4, 4)
        lift = np.maximum(
            1 + rng.uniform(0, 0.7) * noise(rng, shape, max(8, leaf_size * rng.uniform(0.25, 1))), 0
        )
        offset = float(reach) * heading(rng)
        shadow = cv2.remap(cover, x - offset.real * lift, y - offset.imag * lift, cv2.INTER_LINEAR)
        softness = pick(rng, [rng.uniform(0.1, 0.8), 0.4 + reach * between(rng, 0.03, 0.9)], [2, 3])
        deepening = pick(rng, [0, 0.3]) * (1 - blur(cover, 2 * softness + 1))
        shadow = blur(shadow, softness) * (1 - deepening)
        depth = rng.uniform(0.15, 0.92 if is_photo else 0.6) / (1 + lamp)
        # The sky makes shade blue, a lamp makes it brown, and light through a leaf makes it green.
        tint = hsv(pick(rng, [220, 220, 30, 30, 85, 300]), pick(rng, [0, rng.uniform(0, 0.22)]), 1) / 255
        ground = mix(ground, cv2.transform(ground, np.diag(tint * max(1 - depth, 0.06))), shadow)
    return ground


def uneven_light(rng: Generator, pixels: Plane) -> Plane:
    shape = pixels.shape
    y, x = np.mgrid[-1:1:16j, -1:1:16j]
    centre = rng.normal(0, 0.5, 2)
    light = -between(rng, 0.02, 0.35) * ((x - centre[0]) ** 2 + (y - centre[1]) ** 2)
    light += between(rng, 0.01, 0.15) * noise(rng, (16, 16), rng.uniform(4, 16))
    tints = between(rng, 0.003, 0.07) * np.dstack([noise(rng, (16, 16), 12) for _ in range(3)])
    gain = np.exp(light[..., None] - np.quantile(light, 0.85) + tints).astype(np.float32)
    pixels = pixels * cv2.resize(gain, shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.25:  # The shadow of a hand, a phone or a window's frame.
        edge = complex(shape[1], shape[0]) / 2 + max(shape) * rng.uniform(0.2, 0.7) * heading(rng)
        outline = edge + max(shape) * rng.uniform(0.15, 0.6) * blob(rng, 0.5)[:: pick(rng, [1, 12])]
        shade = blur(unit(fill(blank(shape), outline)), between(rng, 0.8, 30))
        tint = hsv(pick(rng, [220, 30]), rng.uniform(0, 0.25), rng.uniform(0.35, 0.9)) / 255
        pixels = mix(pixels, cv2.transform(pixels, np.diag(tint)), shade)
    return pixels


def with_glare(rng: Generator, pixels: Plane) -> Plane:
    """Lamps mirrored in glass or a plastic sleeve."""
    shape, glare = pixels.shape, blank(pixels.shape)
    for _ in range(rng.integers(1, 5)):
        streak = winding_line(rng, anywhere(rng, shape), between(rng, 5, 110) * heading(rng), 1)
        stroke(glare, [streak], between(rng, 2, 16))
    cover = unit(glare) * ramp(noise(rng, shape, rng.uniform(4, 30)), -1.5, 2)
    halo = hsv(pick(rng, [40, 40, 55, 210]), rng.uniform(0, 0.7), 1)
    pixels = mix(pixels, halo, np.minimum(blur(cover, rng.uniform(2, 9)) * rng.uniform(0.4, 1.6), 0.85))
    return mix(pixels, (255, 255, 255), blur(cover, rng.uniform(0.6, 3)) * rng.uniform(0.3, 0.95))


def captured(rng: Generator, pixels: Plane, *, is_photo: bool) -> NDArray[np.uint8]:
    """Through a lens, a sensor and JPEG. Casts, curves and noise are added afresh each time it is used."""
    if rng.random() < 0.4:
        pixels = blur(pixels, between(rng, 0.35, 1.3 if is_photo else 0.7))
    if rng.random() < 0.2:
        pixels = pixels + rng.uniform(0.3, 1.2) * (pixels - blur(pixels, rng.uniform(0.7, 2)))
    encoded = cv2.convertScaleAbs(np.maximum(pixels, 0))
    if rng.random() < 0.4:
        jpeg = cv2.imencode(".jpg", encoded[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(45, 96))])[
            1
        ]
        encoded = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1]
    return encoded
