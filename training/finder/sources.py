"""The real pictures and cut-out leaves that scenes are made from, compressed to save memory."""

from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.finder.canvas import Example
from training.finder.drawing import Plane, Sprite, between, heading, pick


@dataclass(frozen=True)
class Packed:
    """An array whose first three channels are colours."""

    colours: bytes
    others: tuple[bytes, ...]

    @classmethod
    def of(cls, array: NDArray[np.uint8]) -> Self:
        colours = cv2.imencode(".webp", array[..., 2::-1], [cv2.IMWRITE_WEBP_QUALITY, 85])[1].tobytes()
        planes = (array[..., at].copy() for at in range(3, array.shape[2]))
        small = [cv2.IMWRITE_PNG_COMPRESSION, 6]
        return cls(colours, tuple(cv2.imencode(".png", plane, small)[1].tobytes() for plane in planes))

    def unpacked(self) -> NDArray[np.uint8]:
        colours, *others = (
            cv2.imdecode(np.frombuffer(each, np.uint8), -1) for each in (self.colours, *self.others)
        )
        return cv2.merge([*cv2.split(colours)[::-1], *others])


@dataclass
class Sources:
    species: list[list[Packed]] = field(default_factory=list)
    """Cut-out leaves, each along x."""
    true_colours: list[bool] = field(default_factory=list)
    """For each species."""
    blades: list[Packed] = field(default_factory=list)
    """Simple leaves, with the base on the left."""
    labs: list[tuple[float, list[Packed]]] = field(default_factory=list)
    """How often to use each lab, and its labelled pictures."""

    def leaves(self, rng: Generator, count: int) -> tuple[list[Sprite], bool]:
        number = rng.integers(len(self.species))
        return [pick(rng, self.species[number]).unpacked() for _ in range(count)], self.true_colours[number]

    def blade(self, rng: Generator) -> Sprite:
        return pick(rng, self.blades).unpacked()

    def picture(self, rng: Generator, shape: tuple[int, int]) -> Example:
        """A real picture, turned, and framed more or less tightly."""
        packed = pick(rng, pick(rng, [each for _, each in self.labs], [weight for weight, _ in self.labs]))
        channels = packed.unpacked()
        if (channels.shape[0] > channels.shape[1]) != (shape[0] > shape[1]):
            channels = channels.swapaxes(0, 1)
        rows, columns = channels.shape[:2]
        zoom = max(shape[0] / rows, shape[1] / columns) * pick(
            rng, [between(rng, 0.85, 1.15), between(rng, 1, 2.2)], [2, 1]
        )
        turn = zoom * pick(rng, [1, np.exp(1j * rng.normal(0, 0.15)), heading(rng)], [3, 3, 1])
        slack = np.maximum(np.array([columns, rows]) - np.array(shape[::-1]) / zoom, 0)
        centre = complex(*(np.array([columns, rows]) + slack * rng.uniform(-1, 1, 2)) / 2)
        origin = complex(*shape[::-1]) / 2 - centre * turn
        pose = np.array([(turn.real, -turn.imag, origin.real), (turn.imag, turn.real, origin.imag)])
        smooth = cv2.GaussianBlur(channels[..., :4].copy(), (0, 0), max(0.1, 0.35 / zoom))
        size, border = shape[::-1], cv2.BORDER_REFLECT
        bits = cv2.warpAffine(channels[..., 4].copy(), pose, size, flags=cv2.INTER_NEAREST, borderMode=border)
        return np.dstack([cv2.warpAffine(smooth, pose, size, borderMode=border), bits])

    def background(self, rng: Generator, shape: tuple[int, int]) -> Plane | None:
        """A real picture with its leaves painted out, if they are a small part of it."""
        channels = self.picture(rng, shape)
        is_leaf = cv2.dilate(channels[..., 3].copy(), np.ones((15, 15), np.uint8)) > 20
        if is_leaf.mean() > 0.5:
            return None
        small = [
            cv2.resize(each, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
            for each in (channels[..., :3].copy(), is_leaf * np.uint8(255))
        ]
        painted = cv2.resize(cv2.inpaint(*small, 3, cv2.INPAINT_TELEA), shape[::-1])
        return np.where(is_leaf[..., None], painted, channels[..., :3]).astype(np.float32)
