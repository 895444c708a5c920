"""A method's input: one image, converted on demand to any colour space."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

import imaging
from imaging import Image, ToLab
from segmentation.blocks.spaces import FROM_LAB, FROM_RGB, FULL, Space

ToBands = Callable[[NDArray], NDArray]
"""From pixels in an image's own type to reflectance in any number of spectral bands."""


@dataclass(frozen=True, eq=False)
class Picture:
    """All values are float32, from 0 for black to 100 for white."""

    pixels: NDArray
    to_lab: ToLab
    is_srgb: bool
    to_bands: ToBands | None = None
    marks: NDArray[np.int32] | None = None
    """The user's scribbles: a class number for each marked pixel, and 0 elsewhere."""
    training: "Picture | None" = None
    """Another picture with marks, to learn the classes from."""

    @classmethod
    def of(cls, image: Image, to_lab: ToLab | None = None) -> Self:
        is_srgb = to_lab is None and imaging.colour_source(image) == "srgb"
        return cls(image.pixels, to_lab or imaging.lab_converter(image), is_srgb)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def area(self) -> int:
        return self.pixels.shape[0] * self.pixels.shape[1]

    @cached_property
    def lab(self) -> NDArray[np.float32]:
        return self.to_lab(self.pixels)

    @cached_property
    def rgb(self) -> NDArray[np.float32]:
        """sRGB, with its transfer curve."""
        unit = imaging.to_unit(self.pixels) if self.is_srgb else imaging.lab_to_srgb(self.lab)
        return np.clip(unit, 0, 1).astype(np.float32, order="C") * np.float32(FULL)

    @cached_property
    def linear(self) -> NDArray[np.float32]:
        """Linear sRGB."""
        return (imaging.srgb_to_linear(self.rgb / FULL) * FULL).astype(np.float32)

    @cached_property
    def bands(self) -> NDArray[np.float32]:
        """Spectral bands where a calibration gives them, and otherwise linear RGB."""
        if self.to_bands is None:
            return self.linear
        return (np.maximum(self.to_bands(self.pixels), 0) * FULL).astype(np.float32)

    def space(self, name: Space) -> NDArray[np.float32]:
        return FROM_RGB[name](self.rgb) if name in FROM_RGB else FROM_LAB[name](self.lab)

    def reduced(self, megapixels: float) -> Self:
        """This picture, scaled down if it is larger than `megapixels`."""
        factor = (megapixels * 1e6 / self.area) ** 0.5
        if factor >= 1:
            return self
        height, width = (max(1, round(side * factor)) for side in self.shape)
        pixels = cv2.resize(self.pixels, (width, height), interpolation=cv2.INTER_AREA)
        if self.marks is None:
            return replace(self, pixels=pixels)
        # Every marked pixel is carried over, since sampling would lose thin strokes.
        rows, columns = np.nonzero(self.marks)
        marks = np.zeros((height, width), np.int32)
        marks[rows * height // self.shape[0], columns * width // self.shape[1]] = self.marks[rows, columns]
        return replace(self, pixels=pixels, marks=marks)
