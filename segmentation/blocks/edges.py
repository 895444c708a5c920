"""Closing edges into regions, and sampling the two sides of an edge."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.growing import fill
from segmentation.blocks.labels import Labels, Mask, mask_components


def widen(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def regions_between(edges: Mask, features: NDArray, gap: int = 2) -> Labels:
    """Label the areas that the edges enclose, after closing gaps of up to twice `gap` pixels.

    Edge pixels join the adjacent region that is nearest in colour.
    """
    return fill(mask_components(~widen(edges, gap)), features)


def edge_sides(values: NDArray, edges: Mask, angle: NDArray, reach: float) -> tuple[NDArray, NDArray]:
    """For each edge pixel, the values `reach` pixels away on its two sides."""
    rows, columns = np.nonzero(edges)
    down, across = reach * np.sin(angle[edges]), reach * np.cos(angle[edges])
    first, second = (
        values[
            np.clip(np.rint(rows + sign * down).astype(int), 0, edges.shape[0] - 1),
            np.clip(np.rint(columns + sign * across).astype(int), 0, edges.shape[1] - 1),
        ]
        for sign in (-1, 1)
    )
    return first, second
