"""A part of an image, such as one leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Region:
    """A boolean mask cropped to its bounding box, whose top left pixel is at (`top`, `left`) in the image.

    For a leaf, the mask is its tissue: real holes are False.
    """

    top: int
    left: int
    mask: NDArray[np.bool_]
    flags: tuple[str, ...] = ()

    @classmethod
    def from_mask(
        cls, mask: NDArray[np.bool_], top: int = 0, left: int = 0, flags: tuple[str, ...] = ()
    ) -> Self:
        """Crop a mask to its bounding box. (top, left) is the position of the uncropped mask in the image."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        return cls(top + y, left + x, mask[y : y + height, x : x + width].copy(), flags)

    @property
    def box(self) -> tuple[slice, slice]:
        """The slices of the bounding box: `image.pixels[region.box]` lines up with `region.mask`."""
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @property
    def area_px(self) -> int:
        return int(np.count_nonzero(self.mask))

    def __repr__(self) -> str:
        return f"Region({self.area_px} pixels, top={self.top}, left={self.left})"


def paint_labels(regions: Sequence[Region], height: int, width: int) -> NDArray[np.uint16]:
    """Return a (height, width) label image, in which 0 is background and the regions are numbered from 1."""
    labels = np.zeros((height, width), np.uint16)
    for number, region in enumerate(regions, start=1):
        np.copyto(labels[region.box], np.uint16(number), where=region.mask)
    return labels
