"""Choosing what kind of leaves lie on a sheet."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.finder import blades, plants
from training.finder.drawing import Colour, Sprite, pick
from training.finder.setting import Setting
from training.finder.tissue import tissue_colour

_NATURAL = {
    blades.pinnately_veined: 3,
    blades.lobed: 1.5,
    blades.fan: 2,
    blades.overlapping_lobes: 1.5,
    blades.strap: 4,
}
_DRAWN = {blades.geometric: 10, blades.strap: 2, blades.pinnately_veined: 2, blades.fan: 1, blades.lobed: 1}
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


def visible_colour(setting: Setting) -> Colour:
    return next(filter(setting.shows, (tissue_colour(setting.rng) for _ in range(100))))


def _invented(setting: Setting, forms: dict, size: float, *, is_flat: bool = False) -> list[Sprite]:
    rng = setting.rng
    form = pick(rng, list(forms), list(forms.values()))
    return [
        blades.drawn_leaf(rng, form(rng), int(np.clip(1.5 * size, 96, 448)), is_flat=is_flat)
        for _ in range(2)
    ]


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
        [48, 32, 7, 15 * (size > 70 and not setting.focus), 40 if setting.focus == "things" else 6],
    )
    if setting.chance(0, 0.3 if source == "cutting" else 0.8):
        shapes = _invented(setting, _DRAWN, size, is_flat=setting.chance(0.8))
        shapes = [plants.pinnate(rng, shapes[0])] if setting.chance(0.08) else shapes
    elif source == "invented":
        shapes = _invented(setting, _NATURAL, size)
    elif source == "compound":
        shapes = [pick(rng, [plants.pinnate, plants.palmate])(rng, _blade(setting))]
    elif source == "shoot":
        shapes, is_shoot = [pick(rng, [plants.shoot, plants.rosette], [3, 1])(rng, _blade(setting))], True
    else:
        shapes, has_true_colour = setting.sources.leaves(rng, 3)
        shapes = [plants.cutting(rng, shape) for shape in shapes] if source == "cutting" else shapes
    wear = {name: 0.8 for name, chance in _WEAR.items() if setting.chance(chance)}
    if setting.focus == "bites":
        wear["bites"] = 0.8
    wear["curl"] = setting.chance(0.5 if setting.is_photo else 0.1, 0)
    wear["gloss"] = setting.chance(0.35 if setting.is_photo else 0.1, 0)
    own = np.array(cv2.mean(shapes[0], shapes[0][..., 3].copy())[:3])
    keeps_colour = has_true_colour and setting.chance(0.45) and setting.shows(own)
    return Species(shapes, None if keeps_colour else visible_colour(setting), wear, is_shoot)
