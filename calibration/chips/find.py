"""Finding the chips on an atlas page, or laid out loose, and sampling the colour at the centre of each."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.charts.sampling import sample_patches
from calibration.chips.rectangles import Rectangle, arrange_in_rows, find_rectangles
from imaging import Image

_UNIT_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], np.float32)
_WINDOW = 0.55
_MAX_UNEVENNESS = 0.015
_CLIPPED_WITHIN = 1.5 / 255
"""JPEG noise moves a clipped channel a little away from the end of its range."""


@dataclass(frozen=True, kw_only=True)
class PageChip:
    """A chip on a page. Pages, rows and columns count from 1, and columns count within their own row."""

    page: int
    row: int
    column: int
    rgb: tuple[float, float, float]
    corners: tuple[tuple[float, float], ...]
    """x and y, as fractions of the image's width and height."""
    name: str = ""
    problem: str = ""
    """Why it cannot be used, if it cannot."""

    @property
    def place(self) -> str:
        return f"P{self.page}-R{self.row}-C{self.column}"

    @property
    def id(self) -> str:
        """The place comes first, so that a calibration's chips can be found again on their page."""
        return f"{self.place} {self.name}".strip()

    def __str__(self) -> str:
        place = f"page {self.page}, row {self.row}, chip {self.column}"
        return f"{place} ({self.name})" if self.name else place


def find_chips(image: Image, page: int = 1) -> list[PageChip]:
    """Return the rectangular chips of one size, in reading order. They must not touch the image's edge."""
    return [
        _sample(image, rectangle, page, row, column)
        for row, rectangles in enumerate(arrange_in_rows(find_rectangles(image)), start=1)
        for column, rectangle in enumerate(rectangles, start=1)
    ]


def _sample(image: Image, rectangle: Rectangle, page: int, row: int, column: int) -> PageChip:
    corners = cv2.boxPoints(rectangle)
    patch = sample_patches(
        image.pixels, cv2.getPerspectiveTransform(_UNIT_SQUARE, corners), np.zeros((1, 2)), _WINDOW
    )
    is_clipped = min(patch.rgb.min(), 1 - patch.rgb.max()) < _CLIPPED_WITHIN
    problem = "clipped" if is_clipped else "uneven" if patch.unevenness[0] > _MAX_UNEVENNESS else ""
    shares = np.round((corners + 0.5) / (image.width, image.height), 5)
    return PageChip(
        page=page,
        row=row,
        column=column,
        rgb=tuple(patch.rgb[0].tolist()),
        corners=tuple(map(tuple, shares.tolist())),
        problem=problem,
    )
