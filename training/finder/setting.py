"""The kind of picture that is being made, and its background."""

from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.finder import grounds
from training.finder.blades import Finish
from training.finder.canvas import UNKNOWN, Canvas
from training.finder.drawing import Plane, blank, fill, flat, pick
from training.finder.sources import Sources

Focus = Literal["piles", "bites", "things"] | None
"""What a scene has more of than usual: leaves that touch, bitten leaves, or things that look like leaves."""

_STYLES = {"photo": 46, "scan": 26, "drawing": 24, "silhouette": 4}
_FINISHES: tuple[Finish, ...] = ("flat", "mottled", "veined")
_MIN_CONTRAST = 22


class Setting:
    def __init__(self, rng: Generator, sources: Sources, shape: tuple[int, int], focus: Focus) -> None:
        self.rng, self.sources, self.shape, self.focus = rng, sources, shape, focus
        self.style = pick(rng, list(_STYLES), list(_STYLES.values()))
        if focus and rng.random() < 0.25:
            self.style = "drawing"
        self.is_flat = self.style in ("drawing", "silhouette")
        self.finish: Finish = pick(rng, _FINISHES, [9, 3, 2] if self.is_flat else [0, 1, 6])
        """Of invented leaves."""
        real = sources.background(rng, shape) if not self.is_flat and self.chance(0.12) else None
        self.is_photo = self.style == "photo" or real is not None
        self.room = blank(shape) + 1
        """Where a leaf may still lie."""
        self.canvas = Canvas(self._ground(real))
        self.canvas.kinds[:] = UNKNOWN * (real is not None)
        self.backing = np.array(cv2.mean(self.canvas.pixels, self.room)[:3])

    def chance(self, usually: float, in_a_drawing: float | None = None) -> bool:
        if self.is_flat and in_a_drawing is not None:
            return self.style == "drawing" and self.rng.random() < in_a_drawing
        return self.rng.random() < usually

    def shows(self, colour: NDArray) -> bool:
        """Whether a leaf of this colour can be seen on the background."""
        return bool(np.abs(colour - self.backing).max() > _MIN_CONTRAST + 0.06 * self.backing.mean())

    def _ground(self, real: Plane | None) -> Plane:
        rng, shape = self.rng, self.shape
        if self.style == "silhouette":
            return flat(shape, [pick(rng, [0, 255])] * 3)
        draw = grounds.surface if self.is_photo or self.chance(0.12) else grounds.plain
        ground = draw(rng, shape) if real is None else real
        if self.chance(0.4 if self.is_photo else 0.15):
            outline = grounds.sheet_outline(rng, shape, 0.03 * self.is_photo)
            table = grounds.surface(rng, shape, is_table=True) if self.is_photo else grounds.plain(rng, shape)
            ground = grounds.with_sheet(rng, table, ground, outline)
            if self.chance(0.93):
                self.room = fill(blank(shape), outline, 1)
        return grounds.soiled(rng, ground) if self.chance(0.45, 0) else ground
