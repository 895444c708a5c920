"""Laying leaves out: alone, scattered, in rows, apart or overlapping."""

from collections.abc import Iterator
from itertools import count as forever
from itertools import repeat
from typing import NamedTuple

import numpy as np

from training.finder.drawing import Sprite, anywhere, between, blank, heading, moved, pick, shrunk, tilt
from training.finder.setting import Setting
from training.finder.species import Species, choose_species, visible_colour
from training.finder.tissue import restyled

_OVERLAP_WEIGHTS = {None: [4, 5, 1], "piles": [0, 2, 3], "bites": [1, 0, 0], "things": [1, 0, 0]}
_MAX_MADE = 14  # Further leaves on a sheet are copies.


class Laid(NamedTuple):
    box: tuple[slice, slice]
    picture: Sprite
    is_shoot: bool


class _Plan(NamedTuple):
    places: Iterator[complex]
    wanted: int
    size: float
    is_in_rows: bool = False
    is_tidy: bool = False
    """Like leaves lie side by side, or meet at even angles, so that they mirror one another."""


def _plan(setting: Setting) -> _Plan:
    rng, shape, (rows, columns) = setting.rng, setting.shape, setting.shape
    counts = [0, 1, between(rng, 2, 8), between(rng, 8, 40), between(rng, 40, 220)]
    count = int(pick(rng, counts, [3, 26, 39, 22, 10]))
    if setting.focus:
        has_things = setting.focus == "things"
        count = int(between(rng, 1.5, 40) if has_things else between(rng, 2, 14))
        size = (rows * columns / count) ** 0.5 * (
            between(rng, 0.14, 1.1) if has_things else rng.uniform(0.6, 1.1)
        )
        places = (anywhere(rng, shape, 0.1 + 0.4 / count) for _ in range(3 * count + 10))
        return _Plan(
            places, count, max(7, size), is_tidy=setting.focus == "piles" and setting.chance(0.2, 0.5)
        )
    if count <= 1:
        share = pick(rng, [rng.uniform(0.45, 1), between(rng, 0.08, 0.5), between(rng, 1, 2.6)], [6, 3, 1.6])
        places = (anywhere(rng, shape, max(0.1, 0.42 - 0.04 * attempt)) for attempt in range(12))
        return _Plan(places, count, share * max(shape))
    pitch = (rows * columns / count) ** 0.5
    size = max(7, pitch * pick(rng, [rng.uniform(0.7, 1.7), between(rng, 0.15, 0.8)], [3, 2]))
    if setting.chance(0.5):
        return _Plan((anywhere(rng, shape, 0.07) for _ in range(3 * count + 10)), count, size)
    down = max(1, round(rows / pitch / rng.uniform(0.8, 2)))
    across = -(-count // down)
    grid = (
        complex((x + rng.normal(0.5, 0.08)) * columns / across, (y + rng.normal(0.5, 0.05)) * rows / down)
        for y, x in np.ndindex(down, across)
    )
    return _Plan(grid, count, min(size, rows / down), setting.chance(0.8))


def _leaves(setting: Setting, plan: _Plan, species: list[Species]) -> Iterator[tuple[Sprite, bool]]:
    rng, is_motley = setting.rng, setting.chance(0.25, 0.5)
    made = []
    for _ in range(_MAX_MADE):
        kind = pick(rng, species)
        colour = visible_colour(setting) if is_motley else kind.colour
        colour = None if colour is None else colour * np.exp(rng.normal(rng.normal(0, 0.08), 0.03, 3))
        leaf = shrunk(pick(rng, kind.shapes), 1.4 * plan.size + 10)[:: pick(rng, [1, -1])]
        made.append((restyled(rng, np.ascontiguousarray(leaf), colour, kind.wear), kind.is_shoot))
        yield made[-1]
    yield from (pick(rng, made) for _ in forever())


class _Sheet:
    def __init__(self, setting: Setting, plan: _Plan) -> None:
        self._setting, self._plan, self._taken = setting, plan, blank(setting.shape)
        overlaps = [0, between(setting.rng, 0.003, 0.25), setting.rng.uniform(0.05, 0.5)]
        self._overlap = pick(setting.rng, overlaps, _OVERLAP_WEIGHTS[setting.focus])
        self.laid: list[Laid] = []

    def add(self, leaf: Sprite, is_shoot: bool, at: complex, span: complex) -> None:
        """Shrink a leaf until it fits, or start it on another and draw it back until they overlap little."""
        setting, push = self._setting, 0j
        if self._overlap and self.laid and setting.chance(0.7 if setting.focus else 0.5):
            rows, columns = pick(setting.rng, self.laid).box
            way = 1j ** int(setting.rng.integers(4)) if self._plan.is_tidy else heading(setting.rng)
            push = 0.07 * abs(span) * way
            at = (
                complex(columns.start + columns.stop, rows.start + rows.stop) / 2
                + pick(setting.rng, [0.5, 3]) * push
            )
        middle, stray = complex(*leaf.shape[1::-1]) / 2, 0.3 if abs(span) > max(setting.shape) else 0.03
        for _ in range(15 if push else 3):
            if not (placed := moved(leaf, middle, at, span / max(leaf.shape[:2]), setting.shape)):
                return
            box, picture = placed
            is_leaf = picture[..., 3] > 60
            if (
                is_leaf.sum() > 5
                and self._taken[box][is_leaf].mean() <= self._overlap
                and 1 - setting.room[box][is_leaf].mean() <= stray
            ):
                self._taken[box][picture[..., 3] > 100] = 1
                self.laid.append(Laid(box, picture, is_shoot))
                return
            at, span = at + push, span if push else span * 0.8


def lay_leaves(setting: Setting) -> tuple[list[Laid], float]:
    """The leaves, the top one last, and their usual length."""
    rng, plan = setting.rng, _plan(setting)
    kinds = max(1, min(plan.wanted, pick(rng, [1, 1, 1, 2, 4])))
    species = [choose_species(setting, plan.size) for _ in range(kinds)]
    sheet, leaves = _Sheet(setting, plan), _leaves(setting, plan, species)
    is_one_punch = species[0].is_cut and setting.chance(0.7)
    is_squared_up = species[0].is_cut and setting.chance(0.7)
    variety = 0.015 if is_one_punch else pick(rng, [0.08, 0.2, 0.5])
    if plan.is_tidy:
        variety, leaves = 0.02, repeat(next(leaves))
        turn = heading(rng)
        patterns: list[list[complex]] = [[1j], [1], [1, 1j], [turn, -turn.conjugate()]]
        directions = pick(rng, patterns)
    for at in plan.places:
        if len(sheet.laid) >= plan.wanted:
            break
        direction = -1j * tilt(rng, 0.1) if plan.is_in_rows else heading(rng)
        direction = pick(rng, directions) if plan.is_tidy else direction
        if is_squared_up:  # As labels and printed squares mostly are, so that the angle is no cue.
            direction = 1j ** int(rng.integers(4)) * tilt(rng, pick(rng, [0, 0.04]))
        elif plan.wanted == 1 and setting.chance(0.6):
            direction = (
                pick(rng, [1, -1]) * (1 if setting.shape[1] > setting.shape[0] else 1j) * tilt(rng, 0.15)
            )
        sheet.add(*next(leaves), at, direction * max(6, plan.size * min(1.3, np.exp(rng.normal(0, variety)))))
    if (
        0 < len(sheet.laid) < 8 and not is_one_punch and setting.chance(0.12, 0.4)
    ):  # Seedling leaves beside grown ones.
        for _ in range(rng.integers(1, 8)):
            sheet.add(*next(leaves), anywhere(rng, setting.shape, 0.05), between(rng, 10, 45) * heading(rng))
    return sheet.laid, plan.size
