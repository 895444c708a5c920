"""Sheets of simple drawn shapes with known areas. They are independent of the physical model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image

_Choice = TypeVar("_Choice")

BACKDROPS = {"white": (245, 245, 242), "grey": (150, 150, 150), "blue": (50, 100, 190), "black": (15, 15, 17)}
GREENS = [(60, 120, 45), (34, 139, 34), (0, 128, 0), (30, 70, 30), (120, 170, 60), (85, 107, 47)]
TISSUES = [*GREENS, (215, 190, 60), (160, 35, 40), (120, 80, 40), (205, 120, 40), (80, 35, 55)]
PALE_LESIONS = [(225, 215, 160), (200, 180, 120), (230, 225, 200), (220, 210, 90)]
INKS = [(200, 30, 30), (0, 150, 60), (20, 20, 20), (30, 60, 200), (0, 128, 0), (240, 200, 30)]
FINISHES = ("Hard edges", "Anti-aliased", "Noisy", "As a photo")
_FINE = 4  # samples along each side of a pixel


@dataclass(eq=False)
class Sheet:
    rng: np.random.Generator
    backdrop: str
    size: tuple[int, int] = (900, 660)
    is_smooth: bool = True
    shadow: float = 0
    areas: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.pixels = np.full((*self.size, 3), BACKDROPS[self.backdrop], np.float32)
        self.leaves = np.zeros(self.size, np.uint8)

    def pick(self, choices: list[_Choice]) -> _Choice:
        return choices[self.rng.integers(len(choices))]

    def places(self, rows: int, columns: int) -> list[tuple[int, int, int]]:
        """The top, left and side of each square of a grid."""
        height, width = (self.size[0] - 30) // rows, (self.size[1] - 30) // columns
        side = min(height, width)
        return [(15 + y * height, 15 + x * width, side) for y in range(rows) for x in range(columns)]

    def paste(
        self, place: tuple[int, int, int], fine: NDArray, colour: object, *, is_leaf: bool = True
    ) -> None:
        """Paint a supersampled mask onto a square of the sheet."""
        top, left, side = place
        how = cv2.INTER_AREA if self.is_smooth else cv2.INTER_NEAREST
        cover = cv2.resize(fine.astype(np.float32), (side, side), interpolation=how)
        patch = self.pixels[top : top + side, left : left + side]
        if self.shadow and is_leaf:
            shifted = cv2.GaussianBlur(np.roll(cover, (side // 60, side // 45), (0, 1)), (0, 0), side / 90)
            patch *= 1 - self.shadow * shifted[..., None]
        patch += cover[..., None] * (np.asarray(colour, np.float32) - patch)
        if is_leaf:
            self.areas.append(float(cover.sum()))
            self.leaves[top : top + side, left : left + side][cover > 0.3] = len(self.areas)

    def shape(self, side: int, outline: NDArray) -> NDArray[np.uint8]:
        """Return the supersampled mask of an outline within the unit circle, rotated at random."""
        turned = outline @ cv2.getRotationMatrix2D((0, 0), self.rng.uniform(0, 360), 0.45)[:, :2] + 0.5
        canvas = np.zeros((_FINE * side, _FINE * side), np.uint8)
        return cv2.fillPoly(canvas, [np.rint(turned * len(canvas)).astype(np.int32)], 1)

    def image(self, *, noise: float = 0, as_photo: bool = False) -> Image:
        pixels = self.pixels
        if as_photo:
            falloff = np.linspace(self.rng.uniform(0.65, 1), 1, self.size[1], dtype=np.float32)[:, None]
            pixels = cv2.GaussianBlur(pixels, (0, 0), 0.6) * falloff * self.rng.uniform(0.85, 1, 3)
        pixels = pixels + noise * self.rng.standard_normal(pixels.shape, np.float32)
        pixels = np.clip(np.rint(pixels), 0, 255).astype(np.uint8)
        if as_photo:
            pixels = cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1])[1], cv2.IMREAD_COLOR_RGB)
        return Image(pixels)


def blade(width: float, pointedness: float = 1, lobes: int = 0) -> NDArray[np.float64]:
    """An ellipse, a pointed leaf, or either with lobes."""
    turn = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    outline = np.column_stack(
        [np.cos(turn), width * np.sign(np.sin(turn)) * np.abs(np.sin(turn)) ** pointedness]
    )
    return outline * (0.85 + 0.15 * np.cos(lobes * turn))[:, None]


def _any_blade(sheet: Sheet) -> NDArray[np.float64]:
    outline = blade(sheet.rng.uniform(0.3, 0.85), sheet.pick([1, 1, 1.6, 2]), sheet.pick([0, 0, 0, 5, 7]))
    return outline[:: sheet.pick([1, 1, 1, 45, 60, 72])] * sheet.rng.uniform(0.45, 1)


def flat_leaves(sheet: Sheet) -> None:
    for place in sheet.places(3, 2):
        sheet.paste(place, sheet.shape(place[2], _any_blade(sheet)), sheet.pick(TISSUES))


def damaged_leaves(sheet: Sheet) -> None:
    for place in sheet.places(3, 2):
        fine = sheet.shape(place[2], blade(0.7, 1.5))
        spots = [
            (np.array(at) * len(fine)).astype(int) for at in ((0.4, 0.4), (0.6, 0.6), (0.4, 0.6), (0.6, 0.4))
        ]
        radii = (sheet.rng.uniform(0.008, 0.06, 4) * len(fine)).astype(int)
        for spot, radius in zip(spots[:2], radii[:2], strict=True):
            cv2.circle(fine, spot, radius, 0, cv2.FILLED)
        sheet.paste(place, fine, sheet.pick(TISSUES))
        for spot, radius, colours in zip(spots[2:], radii[2:], (PALE_LESIONS, [(90, 55, 25)]), strict=True):
            lesion = cv2.circle(np.zeros_like(fine), spot, radius, 1, cv2.FILLED)
            sheet.paste(place, lesion, sheet.pick(colours), is_leaf=False)


def needles(sheet: Sheet) -> None:
    for place in sheet.places(3, 2):
        outline = blade(sheet.rng.uniform(0.015, 0.06), sheet.pick([0.3, 1, 1.5]))
        outline[:, 1] += sheet.rng.uniform(0, 0.3) * outline[:, 0] ** 2
        sheet.paste(place, sheet.shape(place[2], outline), sheet.pick([*GREENS, (150, 110, 50)]))


def tiny_leaves(sheet: Sheet) -> None:
    for top, left, _ in sheet.places(8, 6):
        side = int(sheet.rng.integers(14, 40))
        outline = blade(sheet.rng.uniform(0.45, 0.9), sheet.pick([1, 1.6]))
        sheet.paste((top, left, side), sheet.shape(side, outline), sheet.pick(TISSUES))


def large_and_small(sheet: Sheet) -> None:
    sheet.paste((10, 10, 620), sheet.shape(620, blade(0.7, 1.5)), sheet.pick(GREENS))
    for left in range(20, 600, 120):
        side = int(sheet.rng.integers(30, 100))
        sheet.paste((700, left, side), sheet.shape(side, blade(0.5, 1.5)), sheet.pick(TISSUES))


def compound_leaves(sheet: Sheet) -> None:
    """Eleven leaflets on a rachis and stalks that are 1.5 pixels wide."""
    for place in sheet.places(2, 1):
        side = _FINE * place[2]
        turn = cv2.getRotationMatrix2D((0, 0), sheet.rng.uniform(0, 360), 0.45)[:, :2]
        stalks = [((-1, 0), (0.7, 0))] + [((x, -0.1), (x, 0.1)) for x in np.linspace(-0.6, 0.55, 5)]
        leaflets = [0.2 * blade(0.4, 1.5) + (0.8, 0)]
        leaflets += [0.2 * blade(0.4, 1.5)[:, ::-1] + (x, 2.4 * y) for ends in stalks[1:] for x, y in ends]
        fine = np.zeros((side, side), np.uint8)
        lines, blades = (
            np.rint((np.array(each) @ turn + 0.5) * side).astype(np.int32) for each in (stalks, leaflets)
        )
        cv2.fillPoly(cv2.polylines(fine, list(lines), False, 1, 5), list(blades), 1)
        sheet.paste(place, fine, sheet.pick(TISSUES))


def pinholed_leaves(sheet: Sheet) -> None:
    """Each has nine holes that are 3 pixels wide, and as many lesions of that size."""
    for place in sheet.places(3, 2):
        fine = sheet.shape(place[2], blade(0.7, 1.5))
        lesions = np.zeros_like(fine)
        for canvas, value, first in ((fine, 0, 0.38), (lesions, 1, 0.42)):
            for at in np.mgrid[:3, :3].reshape(2, -1).T:
                centre = (first + 0.08 * at + sheet.rng.uniform(0, 0.01, 2)) * len(fine)
                cv2.circle(canvas, centre.astype(int), 3 * _FINE // 2, value, cv2.FILLED)
        sheet.paste(place, fine, sheet.pick(TISSUES))
        sheet.paste(place, lesions, sheet.pick([*PALE_LESIONS, (90, 55, 25)]), is_leaf=False)


def among_stationery(sheet: Sheet) -> None:
    places = sheet.places(3, 2)
    for place in places[:2]:
        sheet.paste(place, sheet.shape(place[2], _any_blade(sheet)), sheet.pick(TISSUES))
    box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    things = [((0.3, 0.3), INKS), ((0.95, 0.12), [*INKS, (200, 170, 110)]), ((0.5, 0.25), [(250, 240, 170)])]
    for place, (half, colours) in zip(places[2:], things, strict=False):
        sheet.paste(place, sheet.shape(place[2], box * half), sheet.pick(colours), is_leaf=False)
    top, left, side = places[-1]
    writing = np.zeros((side, side), np.uint8)
    cv2.putText(writing, "Plot 7 B0", (5, side // 3), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.3, 255, 2)
    cv2.line(writing, (20, side // 2), (side - 60, side // 2 + 30), 255, 3)
    sheet.paste((top, left, side), writing > 127, sheet.pick(INKS[:4]), is_leaf=False)


KINDS: dict[str, Callable[[Sheet], None]] = {
    "flat shapes": flat_leaves,
    "holes and lesions": damaged_leaves,
    "needles and grasses": needles,
    "48 tiny leaves": tiny_leaves,
    "one large, five small": large_and_small,
    "compound leaves": compound_leaves,
    "pinholes": pinholed_leaves,
    "among stationery": among_stationery,
}


def draw(kind: str, backdrop: str, seed: int) -> tuple[Image, Sheet]:
    """Return an image and its sheet. The seed also selects one of `FINISHES`, in turn."""
    finish = seed % len(FINISHES)
    sheet = Sheet(np.random.default_rng(seed), backdrop, is_smooth=finish > 0, shadow=0.35 * (finish == 3))
    KINDS[kind](sheet)
    return sheet.image(noise=2 * (finish > 1), as_photo=finish == 3), sheet


def drawn_sheet(kind: str, backdrop: str, seed: int) -> tuple[Image, list[float]]:
    """An image and its leaves' areas in pixels."""
    image, sheet = draw(kind, backdrop, seed)
    return image, sheet.areas
