"""A method's raw output, and the finished segmentation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, kw_only=True)
class Draft:
    """A method's own output, from which `segment` makes connected regions without specks."""

    regions: NDArray | None = None
    """Labels, in which 0 marks pixels to be given to the adjacent region nearest in colour."""
    classes: NDArray | None = None
    """In place of regions: class numbers that mean the same all over the image, or a mask."""
    edges: NDArray[np.bool_] | None = None
    """Alone, these are closed to make the regions."""
    polygons: tuple[NDArray, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmentation:
    labels: NDArray[np.int32]
    """4-connected regions, numbered from 1 without gaps."""
    classes: NDArray[np.int32] | None = None
    """From methods that classify colours, each pixel's class. In a two-class mask, 1 is the object."""
    edges: NDArray[np.bool_] | None = None
    polygons: tuple[NDArray, ...] = ()
    """Outlines as (x, y) corners, from methods that fit lines."""
    matte: NDArray[np.float32] | None = None
    """From the dichromatic methods, the image without highlights, as sRGB from 0 to 1."""

    @property
    def count(self) -> int:
        return int(self.labels.max())
