"""A method's raw output, and the finished segmentation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, kw_only=True)
class Draft:
    """A method's raw output. `segment` turns it into connected regions, and removes the tiny ones."""

    regions: NDArray | None = None
    """Labels, in which 0 marks pixels to be given to the adjacent region nearest in colour."""
    classes: NDArray | None = None
    """In place of regions: class numbers that mean the same all over the image, or a mask."""
    edges: NDArray[np.bool_] | None = None
    """If there are no regions or classes, the areas that these enclose become the regions."""
    polygons: tuple[NDArray, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmentation:
    """The regions of a picture. A notebook shows each in its own colour.

    Attributes:
        labels: A (height, width) array of 4-connected regions, numbered from 1 without gaps.
        count: How many there are.
        classes: From methods that classify colours, each pixel's class. In a two-class mask, 1 is the object.
        edges: From methods that find edges, a mask of them.
        polygons: From methods that fit lines, outlines as (x, y) corners in pixels.
        matte: From the dichromatic methods, the image without highlights, as sRGB from 0 to 1.

    Example:
        >>> leaflab.segment("demo/species/round/round_1.png")
        Segmentation(... regions in ... × ... pixels)
    """

    labels: NDArray[np.int32]
    classes: NDArray[np.int32] | None = None
    edges: NDArray[np.bool_] | None = None
    polygons: tuple[NDArray, ...] = ()
    matte: NDArray[np.float32] | None = None

    @property
    def count(self) -> int:
        return int(self.labels.max())

    def __repr__(self) -> str:
        return f"Segmentation({self.count} regions in {self.labels.shape[1]} × {self.labels.shape[0]} pixels)"

    def _repr_png_(self) -> bytes:
        from imaging.previews import SIDE_PX, encode_png

        step = max(self.labels.shape) // SIDE_PX + 1
        colours = np.random.default_rng(0).integers(40, 256, (self.count + 1, 3), np.uint8)
        return encode_png(colours[self.labels[::step, ::step]])
