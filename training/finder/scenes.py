"""A generated scan or photo of leaves, with its truth."""

import numpy as np
from numpy.random import Generator

from training.finder import clutter, grounds, light
from training.finder.canvas import Canvas
from training.finder.drawing import blank, blur, fill, in_colour, pick, tilt, unit
from training.finder.layout import Laid, lay_leaves
from training.finder.setting import Focus, Setting
from training.finder.sources import Sources


def compose(rng: Generator, sources: Sources, shape: tuple[int, int], focus: Focus = None) -> Canvas:
    setting = Setting(rng, sources, shape, focus)
    if setting.style != "silhouette" and focus in (None, "things"):
        clutter.add_things(setting)
    leaves, size = lay_leaves(setting)
    _paint_leaves(setting, leaves, size)
    if setting.chance(0.4, 0.5) if focus == "things" else setting.chance(0.12, 0.1):
        clutter.hold_down(setting, size)
    if setting.is_photo and len(leaves) < 3 and setting.chance(0.14):
        clutter.hold_in_hand(setting, size)
    if setting.chance(0.2, 0.3) if focus == "things" else setting.chance(0.04, 0.1):
        clutter.add_pen_line(setting, size)
    if setting.chance(0.12, 0.1):
        clutter.tape_down(setting, size)
    if not setting.is_photo and setting.chance(0.3, 0.3):
        clutter.add_scanner_edges(setting)

    is_uneven = setting.chance(0.92 * setting.is_photo, 0.2)
    pixels = light.uneven_light(rng, setting.canvas.pixels) if is_uneven else setting.canvas.pixels
    if setting.is_photo and setting.chance(0.15):
        pixels = light.with_glare(rng, pixels)
    setting.canvas.pixels = light.captured(rng, pixels, is_photo=setting.is_photo)
    if setting.chance(0.1 * setting.is_photo, 0):
        _pad(setting)
    return setting.canvas


def _pad(setting: Setting) -> None:
    """Add the blank corners or bars that turning or padding a photo leaves."""
    rng, (rows, columns), canvas = setting.rng, setting.shape, setting.canvas
    half = complex(columns * rng.uniform(0.3, 0.5), rows * rng.uniform(0.3, 0.55))
    corners = np.array([half, -half.conjugate(), -half, half.conjugate()]) * tilt(rng, pick(rng, [0, 0.4]))
    is_padding = fill(blank(setting.shape), complex(columns, rows) / 2 + corners) < 128
    canvas.pixels[is_padding] = pick(rng, [0, 0, 255, 255, rng.integers(256)])
    for plane in (canvas.tissue, canvas.leaves, canvas.kinds, canvas.bits):
        plane[is_padding] = 0


def _paint_leaves(setting: Setting, leaves: list[Laid], size: float) -> None:
    rng, canvas = setting.rng, setting.canvas
    if setting.chance(0.8, 0.35):
        cover = blank(setting.shape)
        for box, leaf, _ in leaves:
            cover[box] = np.maximum(cover[box], leaf[..., 3])
        is_deep = setting.is_photo or setting.is_flat
        canvas.pixels = light.cast_shadows(rng, canvas.pixels, unit(cover), size, is_photo=is_deep)
    if size > 60 and setting.chance(0.3, 0):
        canvas.pixels = grounds.with_crumbs(rng, canvas.pixels, size)
    rim = pick(rng, [0, rng.uniform(0, 0.6)]) * (not setting.is_flat)
    for box, leaf, is_shoot in leaves:
        if setting.style == "silhouette":
            leaf[..., :3] = 255 - setting.backing[0]
        if rim and canvas.tissue[box].any():  # Its shadow on the leaf below.
            canvas.pixels[box] *= in_colour(
                1 - rim * blur(unit(leaf[..., 3]), 1.5) * unit(canvas.tissue[box])
            )
        canvas.add_leaf(box, leaf, is_shoot=is_shoot)
