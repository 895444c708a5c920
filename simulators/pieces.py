"""Discs, squares and strips, cut from the scan of a real leaf and laid on white paper."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from imaging import Image
from simulators.piles import PAPER

PIECE_SHAPES = ("discs", "squares", "strips")
_SHEET, _COLUMNS, _PITCH = (700, 900), 3, 250
_MAX_BLUE_IN_TISSUE = 150


def sheet_of_pieces(
    scan: NDArray[np.uint8], shape: str, count: int, side: int, rng: Generator
) -> Image | None:
    """Up to six pieces, each `side` pixels long. None if the leaf is too narrow for them."""
    is_tissue = scan[..., 2] < _MAX_BLUE_IN_TISSUE
    depth = cv2.distanceTransform(np.pad(is_tissue, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    corners = np.argwhere(depth > 0.75 * side) - side // 2
    if not len(corners):
        return None
    y, x = np.abs(np.indices((side, side)) - (side - 1) / 2)
    reach = {"discs": np.hypot(x, y), "squares": np.maximum(x, y), "strips": np.maximum(x, y + side / 3)}[
        shape
    ]
    cover = np.clip(side / 2 - 0.7 - reach, 0, 1)[..., None]
    sheet = np.full((*_SHEET, 3), PAPER, np.uint8)
    for number, (top, left) in enumerate(rng.choice(corners, count)):
        row, column = (_PITCH * (place + 0.6) for place in divmod(number, _COLUMNS))
        piece = scan[top : top + side, left : left + side]
        sheet[int(row) :, int(column) :][:side, :side] = np.rint(cover * piece + (1 - cover) * PAPER)
    return Image(sheet)
