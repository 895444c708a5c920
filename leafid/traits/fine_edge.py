"""Moving an outline onto the edge in the picture, with sub-pixel precision."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, outward_normals, to_points

_OFFSETS = np.linspace(-3, 3, 13)
"""Where the picture is read across the edge. The outer two on each side give the colours that meet there."""
_STEEPNESS = 2.5
_COLOUR_POINTS = 31
_FAINTEST = (0.1, 0.2)
"""The contrast across the edge, over its brightness, below which the mask's edge is used instead."""


def on_fine_edge(outline: Curve, pixels: NDArray, unit: float) -> Curve:
    """Move each point, by up to 1.75 `unit`, to where the colour is half way from leaf to background."""
    across = unit * outward_normals(outline)
    places = outline[:, None] + across[:, None] * _OFFSETS
    grid = to_points(places.ravel()).reshape(*places.shape, 2)
    # Linear interpolation would blur teeth of a few pixels, and so count fewer in a coarse scan.
    samples = cv2.remap(pixels, grid, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    colours = samples.astype(np.float32)
    # The pixels end at the leaf's bounding box. There, too, the mask's edge is used.
    height, width = pixels.shape[:2]
    spare = (
        np.minimum(grid + 0.5, np.array([width, height], np.float32) - 0.5 - grid)
        .min(axis=2)
        .clip(0, 1)[:, -1]
    )

    def along(values: NDArray) -> NDArray:
        wrapped = np.take(values, np.arange(-_COLOUR_POINTS, len(values) + _COLOUR_POINTS), 0, mode="wrap")
        return cv2.blur(wrapped, (1, _COLOUR_POINTS))[_COLOUR_POINTS:-_COLOUR_POINTS]

    leaf = along(colours[:, :2].mean(axis=1))
    ground = along(colours[:, -2:].mean(axis=1) * spare[:, None]) / (along(spare[:, None]) + 1e-6)
    contrast = np.linalg.norm(leaf - ground, axis=1) + 1e-6
    leafiness = ((colours[:, 3:-3] - ground[:, None]) @ (leaf - ground)[..., None])[..., 0] / contrast[
        :, None
    ] ** 2
    shifts = np.clip(_STEEPNESS * (leafiness - 0.5), -0.5, 0.5).sum(axis=1) * (_OFFSETS[1] - _OFFSETS[0])
    clearness = np.interp(2 * contrast / (np.linalg.norm(leaf + ground, axis=1) + 1e-6), _FAINTEST, (0, 1))
    return outline + across * shifts * clearness * spare
