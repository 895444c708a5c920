"""The overview: a reduced copy of an image in Lab, on which objects are found and classified.

Its pixels are called cells, to tell them from the image's own. Each covers a square of the image.
"""

from dataclasses import dataclass
from math import ceil, sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, Region, ToLab

# An A4 sheet gets cells of about 0.6 mm, which still shows a petiole or a needle.
_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Overview:
    lab: NDArray[np.float32]
    step: int
    """The side of a cell in the image's pixels. The last rows and columns, less than a cell, are left out."""
    image_shape: tuple[int, int]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lab.shape[:2]

    def enlarge(self, cells: Region) -> NDArray[np.bool_]:
        """A region's mask with each cell as a block of pixels."""
        wide = cv2.resize(
            cells.mask.view(np.uint8), None, fx=self.step, fy=1, interpolation=cv2.INTER_NEAREST
        )
        return wide.repeat(self.step, axis=0).view(bool)

    def place(self, cells: Region, mask: NDArray[np.bool_]) -> Region:
        """The image's region for an enlarged mask. It is extended over the pixels beyond the last cells."""
        rows, columns = cells.box
        below = self.image_shape[0] % self.step if rows.stop == self.shape[0] else 0
        after = self.image_shape[1] % self.step if columns.stop == self.shape[1] else 0
        if below or after:
            mask = np.pad(mask, ((0, below), (0, after)), mode="edge")
        return Region.from_mask(mask, cells.top * self.step, cells.left * self.step, cells.flags)


def in_cells(pixels: NDArray, step: int) -> NDArray:
    """A view of pixels in which `[rows, :, columns]` gives the square of each of those cells."""
    rows, columns = pixels.shape[0] // step, pixels.shape[1] // step
    return pixels[: rows * step, : columns * step].reshape(rows, step, columns, step, *pixels.shape[2:])


def get_cells(pixels: NDArray, rows: NDArray, columns: NDArray, step: int) -> NDArray:
    """The pixels of these cells, as (cells, step²) or (cells, step², channels). Rows must be contiguous."""
    lines = np.ascontiguousarray(_lines_of_cells(pixels, step)[rows, :, columns])
    return lines.view(pixels.dtype).reshape(len(rows), step**2, *pixels.shape[2:])


def set_cells(mask: NDArray[np.bool_], rows: NDArray, columns: NDArray, values: NDArray[np.bool_]) -> None:
    """Write (cells, step, step) values into these cells of a mask."""
    lines = _lines_of_cells(mask, values.shape[1])
    lines[rows, :, columns] = values.view(lines.dtype)[..., 0]


def _lines_of_cells(pixels: NDArray, step: int) -> NDArray:
    """As `in_cells`, but each line of a cell is one item, which numpy copies several times faster."""
    cells = in_cells(pixels, step)
    lines = cells.reshape(*cells.shape[:3], -1)
    return lines.view(f"V{lines.shape[3] * lines.itemsize}")[..., 0]


def usual_step(image: Image) -> int:
    step = ceil(sqrt(image.height * image.width / _CELLS) - 0.25)
    return max(1, min(step, image.height, image.width))


def make_overview(image: Image, to_lab: ToLab, step: int) -> Overview:
    rows, columns = image.height // step, image.width // step
    pixels = image.pixels[: rows * step, : columns * step]
    if step > 2:
        # Sixteen samples a cell: a true mean of all its pixels costs several times as much.
        pixels = cv2.resize(pixels, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR)
    if step > 1:
        pixels = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA)
    return Overview(np.ascontiguousarray(to_lab(pixels)), step, (image.height, image.width))
