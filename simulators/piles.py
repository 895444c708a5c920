"""Leaves cut out of their scans, and laid on one another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from imaging import Image, Region, read_image

Mask = NDArray[np.bool_]

OVERLAPS = (0.002, 0.02, 0.1, 0.2, 0.3)
PAPER = np.array([240, 240, 236], np.uint8)
_GREEN = np.array([70, 110, 50])
_DARKER_THAN_PAPER = 0.82
_LARGEST = 170  # the square root of a cutout's area
BORDER = 30
SIDE = 400  # of the square in which a leaf is turned


@dataclass(frozen=True, eq=False)
class Cutout:
    colours: NDArray[np.uint8]
    """Carried past the edge, so that no fringe of paper marks where one leaf lies on another."""
    mask: Mask

    def tinted(self, gain: NDArray) -> "Cutout":
        return replace(self, colours=cv2.transform(self.colours, np.diag(np.ones(3) * gain)))

    def moved(self, pose: NDArray, size: tuple[int, int] = (SIDE, SIDE)) -> "Cutout":
        cover = cv2.warpAffine(self.mask * np.uint8(255), pose, size)
        return Cutout(cv2.warpAffine(self.colours, pose, size, borderMode=cv2.BORDER_REPLICATE), cover > 127)

    def turned(self, degrees: float, size: float) -> "Cutout":
        """In the middle of the square, with an area of `size` squared if that fits."""
        centre, radius = cv2.minEnclosingCircle(cv2.findNonZero(self.mask.view(np.uint8)))
        zoom = min(size / np.count_nonzero(self.mask) ** 0.5, 0.48 * SIDE / radius)
        pose = cv2.getRotationMatrix2D(centre, degrees, zoom)
        pose[:, 2] += SIDE / 2 - np.array(centre)
        return self.moved(pose)


@cache
def cut_out(path: Path) -> Cutout:
    """A real leaf, outlined by a plain threshold so that the truth owes nothing to the finder."""
    image = read_image(path)
    blue = image.pixels[..., 2]
    is_dark = blue < _DARKER_THAN_PAPER * np.percentile(blue, 90)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(is_dark.view(np.uint8))
    leaf = pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    zoom = min(1, _LARGEST / leaf.sum() ** 0.5)
    pixels, cover = (
        cv2.resize(each, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for each in (image.pixels, leaf * np.uint8(255))
    )
    mask = cover > 127
    core = cv2.erode(mask.view(np.uint8), None, iterations=2)[..., None].astype(np.float32)
    mean = np.array(cv2.mean(pixels, mask.view(np.uint8))[:3])
    beyond = (cv2.blur(pixels * core, (9, 9)) + 1e-3 * mean) / (cv2.blur(core, (9, 9))[..., None] + 1e-3)
    box = Region.from_mask(cv2.dilate(mask.view(np.uint8), None, iterations=4).view(bool)).box
    cutout = Cutout(np.where(core, pixels, beyond)[box].astype(np.uint8), mask[box].copy())
    return cutout.tinted(_GREEN / _GREEN[1]) if image.is_grey else cutout


def pile(
    leaves: Sequence[Cutout], overlap: float, rng: Generator, *, in_a_row: bool = False, ratio: float = 4
) -> list[Cutout]:
    """Slide each leaf up to the last until they share `overlap` of the smaller. The top one comes last.

    Leaves lie at any angle and differ in area by up to `ratio`, unless they are laid `in_a_row`.
    """
    size, heading = rng.uniform(80, 170), rng.choice([0, 90, rng.uniform(0, 360)])
    shape = (SIDE * len(leaves), SIDE + 120)
    laid: list[Cutout] = []
    for leaf in leaves:
        if in_a_row:
            leaf, drop = leaf.turned(heading, size), 60
        else:
            leaf = leaf.turned(rng.uniform(0, 360), size * ratio ** rng.uniform(-0.25, 0.25))
            drop = int(rng.integers(30, 90))
        shift = _shift_to_overlap(leaf.mask, laid[-1].mask[drop : drop + SIDE], overlap) if laid else 0
        laid.append(leaf.moved(np.array([[1.0, 0, shift], [0, 1, drop]]), shape))
    return [laid[index] for index in rng.permutation(len(laid))]


def _shift_to_overlap(moving: Mask, lying: Mask, overlap: float) -> int:
    enough = overlap * min(np.count_nonzero(moving), np.count_nonzero(lying))
    shift = lying.shape[1] - SIDE
    for step in (8, 1):
        while shift >= step and np.count_nonzero(moving & lying[:, shift - step :][:, :SIDE]) <= enough:
            shift -= step
    return max(shift - 1, 0)


def flattened(layers: Sequence[Cutout]) -> Cutout:
    colours = layers[0].colours.copy()
    for layer in layers[1:]:
        cv2.copyTo(layer.colours, layer.mask.view(np.uint8), colours)
    return Cutout(colours, np.any([layer.mask for layer in layers], axis=0))


def photograph(leaf: Cutout) -> Image:
    """A picture on paper with no shadow, `BORDER` wider on each side."""
    colours, mask = (
        cv2.copyMakeBorder(each, *[BORDER] * 4, cv2.BORDER_CONSTANT)
        for each in (leaf.colours, leaf.mask.view(np.uint8))
    )
    return Image(cv2.GaussianBlur(np.where(mask[..., None], colours, PAPER), (0, 0), 0.6))
