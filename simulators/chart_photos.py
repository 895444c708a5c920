"""Simulated pictures of charts, with the true place of every patch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, lab_to_srgb, srgb_to_lab, srgb_to_linear
from imaging.tables import Samples

_CARD_PITCH_PX = 48
_CARD_MARGIN = 1.2
_LEAF_GREEN = (0.07, 0.16, 0.03)


@dataclass(frozen=True)
class Card:
    reference: Samples
    positions: NDArray
    patch_side: float
    frame: float

    @classmethod
    def framed(cls, reference: Samples, patch_side: float = 0.85) -> Self:
        """A card with a black frame, and its patches at the reference's columns and rows."""
        assert reference.positions is not None
        return cls(reference, reference.positions, patch_side, frame=0.025)

    @classmethod
    def it8(cls, maker: int = 0) -> Self:
        """Hue rows, dye ramps and a grey scale as in IT8.7. The last three columns are the maker's own."""
        rng = np.random.default_rng(maker)
        ramps = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0)]
        patches = {}
        for row, column in np.ndindex(12, 22):
            if column < 12:
                hue, chroma = np.radians(16 + 30 * row), 8 * (column % 4 + 1)
                colour = lab_to_srgb([28 + 22 * (column // 4), chroma * np.cos(hue), chroma * np.sin(hue)])
            elif column < 19:
                colour = 0.92 - 0.065 * (row + 1) * np.array(ramps[column - 12])
            else:
                colour = rng.uniform(0.15, 0.85, 3)
            patches[f"{chr(ord('A') + row)}{column + 1}"] = (column, row), np.clip(colour, 0.06, 0.94)
        patches |= {f"GS{step}": ((step - 1, 13.5), np.full(3, 0.93 - 0.037 * step)) for step in range(24)}
        positions, colours = map(np.array, zip(*patches.values(), strict=True))
        return cls(Samples(tuple(patches), lab=srgb_to_lab(colours)), positions, patch_side=1.0, frame=0.18)

    def to_card_px(self, positions: NDArray) -> NDArray:
        return (positions - self.positions.min(axis=0) + _CARD_MARGIN) * _CARD_PITCH_PX - 0.5

    def draw(self, covered: tuple[float, float] | None) -> NDArray[np.float32]:
        """Draw the card in linear light. `covered` is the (column, row) of a leaf that lies on it."""
        width, height = self.to_card_px(self.positions.max(axis=0) + _CARD_MARGIN).astype(int)
        card = np.full((height, width, 3), self.frame, dtype=np.float32)
        colours = srgb_to_linear(lab_to_srgb(np.asarray(self.reference.lab))).clip(0.015, 1)
        for position, colour in zip(self.positions, colours, strict=True):
            (left, top), (right, bottom) = (
                (self.to_card_px(position + side * self.patch_side) + 0.5).round().astype(int)
                for side in (-0.5, 0.5)
            )
            card[top:bottom, left:right] = colour
        if covered:
            radii = np.array([0.14, 0.08]) * width
            cv2.ellipse(card, (self.to_card_px(np.array(covered)), 2 * radii, 30), _LEAF_GREEN, cv2.FILLED)
        return card


@dataclass(frozen=True, kw_only=True)
class Shot:
    size: tuple[int, int] = (1200, 900)
    width: float = 0.5
    """The card's width, as a fraction of the image's."""
    centre: tuple[float, float] = (0.5, 0.5)
    turn: float = 0.0
    tilt: float = 0.0
    stretch: float = 1.0
    """A cell's height divided by its width."""
    mirrored: bool = False
    covered: tuple[float, float] | None = None
    light_range: float = 0.0
    shadow_angle: float | None = None
    """In radians, the direction in which a soft shadow halves the light on part of the card."""
    exposure: float = 0.9
    cast: tuple[float, float, float] = (1.0, 1.0, 1.0)
    gamma: float = 2.2
    blur_px: float = 0.7
    noise: float = 0.006
    seed: int = 0


def photograph(card: Card, shot: Shot) -> tuple[Image, NDArray]:
    """Return an image of the card on a cluttered table, and its patches' centres in pixels."""
    rng = np.random.default_rng(shot.seed)
    drawn = card.draw(shot.covered)
    height, width = drawn.shape[:2]
    drawn *= (1 + shot.light_range) ** np.linspace(-0.5, 0.5, width, dtype=np.float32)[:, None]
    if shot.shadow_angle is not None:
        rows, columns = np.indices((height, width)) / width
        beyond = (columns - 0.5) * np.cos(shot.shadow_angle) + (rows - height / width / 2) * np.sin(
            shot.shadow_angle
        )
        drawn *= (0.75 - 0.25 * np.tanh(30 * (beyond - rng.uniform(-0.1, 0.1))))[..., None]
    zoom = shot.width * shot.size[0] / width
    if zoom < 1:
        drawn = cv2.GaussianBlur(drawn, (0, 0), 0.35 / zoom)
    tilt = np.radians(shot.tilt)
    centring = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
    tilting = np.array(
        [
            [-1 if shot.mirrored else 1, 0, 0],
            [0, shot.stretch * np.cos(tilt), 0],
            [0, np.sin(tilt) / 2 / width, 1],
        ]
    )
    turning = np.vstack([cv2.getRotationMatrix2D((0, 0), shot.turn, zoom), (0, 0, 1)])
    turning[:2, 2] = np.multiply(shot.centre, shot.size)
    homography = turning @ tilting @ centring

    table = cv2.resize(rng.uniform(0.03, 0.7, (5, 7, 3)).astype(np.float32), shot.size)
    for _ in range(40):
        box = cv2.boxPoints((rng.uniform(0, shot.size), rng.uniform(8, 90, 2), rng.uniform(0, 90)))
        cv2.fillConvexPoly(table, box.astype(np.int32), rng.uniform(0.02, 0.8, 3).tolist())
    cv2.warpPerspective(drawn, homography, shot.size, table, borderMode=cv2.BORDER_TRANSPARENT)
    crosstalk = np.diag(shot.cast) @ (0.85 * np.eye(3) + 0.05) * shot.exposure
    linear = cv2.transform(cv2.GaussianBlur(table, (0, 0), shot.blur_px), crosstalk)
    encoded = cv2.pow(linear, 1 / shot.gamma) + shot.noise * rng.standard_normal(
        linear.shape, dtype=np.float32
    )
    centres = cv2.perspectiveTransform(card.to_card_px(card.positions)[None], homography)[0]
    return Image(cv2.convertScaleAbs(encoded.clip(0, 1), alpha=255)), centres


Conditions = Callable[[np.random.Generator], dict]
READABLE: dict[str, Conditions] = {
    "Any rotation": lambda rng: {},
    "Tilted 20-50°": lambda rng: {"tilt": rng.uniform(20, 50)},
    "8-12 px a patch": lambda rng: {"pitch_px": rng.uniform(8, 12)},
    "Light varies 20-80 %": lambda rng: {"light_range": rng.uniform(0.2, 0.8), "exposure": 0.65},
    "Dim, with a cast": lambda rng: {"exposure": 0.15, "cast": tuple(rng.uniform(0.5, 1.3, 3))},
    "Linear": lambda rng: {"gamma": 1.0, "noise": 0.002},
    "Noisy and blurred": lambda rng: {"noise": 0.025, "blur_px": 2.0},
}
UNREADABLE: dict[str, Conditions] = {
    "Mirrored": lambda rng: {"mirrored": True},
    "Under a leaf": lambda rng: {"covered": (rng.integers(6), rng.integers(4))},
    "Partly in shadow": lambda rng: {"shadow_angle": rng.uniform(0, 2 * np.pi)},
    "Cut by the frame": lambda rng: {"centre": (rng.uniform(0.02, 0.08), 0.5)},
}


def random_shot(card: Card, conditions: Conditions, seed: int) -> Shot:
    rng = np.random.default_rng(seed)
    options = {"turn": rng.uniform(0, 360), "width": rng.uniform(0.35, 0.55), **conditions(rng)}
    if pitch_px := options.pop("pitch_px", None):
        options["width"] = pitch_px * (np.ptp(card.positions[:, 0]) + 2.4) / Shot.size[0]
    return Shot(seed=seed, **options)
