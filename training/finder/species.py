"""Choosing what kind of leaves lie on a sheet."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.finder import blades, plants
from training.finder.drawing import Colour, Sprite, pick
from training.finder.setting import Setting
from training.finder.tissue import bent, tissue_colour

_NATURAL = {
    blades.pinnately_veined: 3,
    blades.lobed: 1.5,
    blades.fan: 2,
    blades.overlapping_lobes: 1.5,
    blades.strap: 4,
}
_DRAWN = {blades.geometric: 10, blades.strap: 2, blades.pinnately_veined: 2, blades.fan: 1, blades.lobed: 1}
_BROAD = {blades.circle: 2, blades.pinnately_veined: 1}
_COMPOUND = {plants.pinnate: 10, plants.palmate: 7, plants.bipinnate: 2, plants.winged: 1}
_CUTS: tuple[plants.Cut, ...] = ("disc", "rectangle", "band", "part")
_SMALLEST_CIRCLE = 0.05  # of the picture's length. A smaller flat circle is a printed dot.
# The chance that a kind of leaf is prone to each kind of mark.
_WEAR = {
    "disease": 0.27,
    "spots": 0.25,
    "stalk": 0.2,
    "variegation": 0.14,
    "mildew": 0.04,
    "bleaching": 0.04,
    "lines": 0.04,
    "holes": 0.3,
    "bites": 0.06,
}


@dataclass(frozen=True, eq=False)
class Species:
    shapes: list[Sprite]
    colour: Colour | None
    """None for real leaves that keep their own."""
    wear: dict[str, float]
    is_shoot: bool
    is_cut: bool


def visible_colour(setting: Setting) -> Colour:
    return next(filter(setting.shows, (tissue_colour(setting.rng) for _ in range(100))))


def _invented(setting: Setting, forms: dict, size: float) -> list[Sprite]:
    rng = setting.rng
    form, side = pick(rng, list(forms), list(forms.values())), int(np.clip(1.5 * size, 96, 448))
    return [blades.drawn_leaf(rng, form(rng), side, setting.finish) for _ in range(2)]


def _cuttings(setting: Setting, size: float) -> tuple[list[Sprite], bool]:
    """Pieces of one kind, and whether they have their true colours. A flat rectangle is print, not a leaf."""
    rng = setting.rng
    if setting.finish != "flat" and setting.chance(0.15, 0.65):
        leaves, has_true_colour = _invented(setting, _BROAD, 2.5 * size), False
    else:
        leaves, has_true_colour = setting.sources.leaves(rng, 4)
    kind = pick(rng, _CUTS, [3, 4.5, 1.5, 1])
    return [plants.cutting(rng, leaf, kind) for leaf in leaves], has_true_colour


def _blade(setting: Setting) -> Sprite:
    rng = setting.rng
    return (
        setting.sources.blade(rng)
        if setting.chance(0.5)
        else blades.drawn_leaf(rng, blades.pinnately_veined(rng), 160)
    )


def choose_species(setting: Setting, size: float) -> Species:
    rng, is_shoot, has_true_colour = setting.rng, False, False
    source = pick(
        rng,
        ["real", "invented", "compound", "shoot", "cutting"],
        [48, 30, 14, 15 * (size > 70 and not setting.focus), 60 if setting.focus == "things" else 8],
    )
    if source == "cutting" and not (setting.finish == "flat" and setting.chance(0.7)):
        shapes, has_true_colour = _cuttings(setting, size)
    elif setting.chance(0, 0.8):
        is_large = size > _SMALLEST_CIRCLE * max(setting.shape)
        shapes = _invented(setting, _DRAWN | {blades.circle: 1.5 * is_large}, size)
        shapes = [plants.pinnate(rng, shapes[0])] if setting.chance(0.08) else shapes
    elif source == "invented":
        shapes = _invented(setting, _NATURAL, size)
    elif source == "compound":
        shapes = [pick(rng, list(_COMPOUND), list(_COMPOUND.values()))(rng, _blade(setting))]
    elif source == "shoot":
        shapes, is_shoot = [pick(rng, [plants.shoot, plants.rosette], [3, 1])(rng, _blade(setting))], True
    else:
        shapes, has_true_colour = setting.sources.leaves(rng, 3)
        shapes = [bent(rng, shape) for shape in shapes] if setting.chance(0.6) else shapes
    wear = {name: 0.8 for name, chance in _WEAR.items() if setting.chance(chance)}
    if source == "cutting" and setting.chance(0.5):
        wear = {}
    if setting.focus == "things" and setting.chance(0.08):
        wear["bleaching"] = 0.8
    if setting.focus == "bites":
        wear["bites"] = 0.8
    wear["curl"] = setting.chance(0.5 if setting.is_photo else 0.1, 0)
    wear["gloss"] = setting.chance(0.35 if setting.is_photo else 0.1, 0)
    own = np.array(cv2.mean(shapes[0], shapes[0][..., 3].copy())[:3])
    keeps_colour = (
        has_true_colour and setting.chance(0.7 if source == "cutting" else 0.45) and setting.shows(own)
    )
    return Species(
        shapes, None if keeps_colour else visible_colour(setting), wear, is_shoot, source == "cutting"
    )
