"""A picture being put together, with the truth about each of its pixels."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from training.finder.drawing import Plane, Sprite, mix, unit

Example = NDArray[np.uint8]
"""(rows, columns, 5): sRGB, how much of the pixel is leaf, and its kind with the bits below."""

UNKNOWN, PADDING = 15, 14
"""In place of a kind: where a real picture's other objects are not labelled, and beyond the picture."""
CONTACT, SHOOT, COVERED = 16, 32, 64
"""Bits of an example's last channel, above its kind."""


class Kind(IntEnum):
    """In the order of the network's channels, which `segmentation.leaves` names."""

    NOTHING = 0
    SQUARE = 1
    DOT = 2
    RULER = 3
    CARD = 4
    LABEL = 5
    WRITING = 6
    OTHER = 7
    SCANNER_EDGE = 8


class Canvas:
    def __init__(self, pixels: Plane) -> None:
        self.pixels = pixels
        self.shape = pixels.shape[:2]
        self.tissue = np.zeros(self.shape, np.uint8)
        self.leaves = np.zeros(self.shape, np.uint16)
        self.kinds = np.zeros(self.shape, np.uint8)
        self.bits = np.zeros(self.shape, np.uint8)
        self._count = 0

    def paint(self, box: tuple, picture: Sprite, strength: float = 1) -> None:
        colours = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB).astype(np.float32)
        self.pixels[box] = mix(self.pixels[box], colours, unit(picture[..., 3]) * strength)

    def add_leaf(self, box: tuple, leaf: Sprite, *, is_shoot: bool = False) -> None:
        self.paint(box, leaf)
        opacity = leaf[..., 3].copy()
        # A stalk narrower than a pixel counts as a whole one, so that it survives a threshold.
        tissue = cv2.divide(opacity, np.maximum(cv2.dilate(opacity, None), 70), scale=255)
        self._count += 1
        is_leaf = tissue > 110
        self.tissue[box] = cv2.add(self.tissue[box], tissue)
        self.leaves[box][is_leaf] = self._count
        self.kinds[box][is_leaf] = Kind.NOTHING
        self.bits[box][is_leaf] = SHOOT * is_shoot

    def add_thing(self, box: tuple, thing: Sprite, kind: Kind, *, is_narrow: bool = False) -> None:
        """Tissue under something narrow still counts as leaf, and is marked as covered."""
        self.paint(box, thing)
        opacity = thing[..., 3].copy()
        is_thing = (
            (cv2.dilate(opacity, None) > 60)
            if kind == Kind.WRITING
            else opacity > min(127, opacity.max() // 8 + 127 * (kind != Kind.RULER))
        )
        if is_narrow:
            self.bits[box][is_thing & (self.leaves[box] > 0)] |= COVERED
            is_thing &= self.leaves[box] == 0
        else:
            self.tissue[box] = cv2.subtract(self.tissue[box], opacity)
            self.leaves[box][is_thing] = 0
        self.kinds[box][is_thing] = kind

    def example(self) -> Example:
        near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
        highest, lowest = cv2.dilate(self.leaves, near), cv2.erode(self.leaves - np.uint16(1), near)
        is_contact = highest > lowest + np.int32(1)
        return np.dstack([self.pixels, self.tissue, self.kinds | self.bits | is_contact * np.uint8(CONTACT)])
