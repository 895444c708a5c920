"""Sampling the colour of each patch, robustly against dust or a fingertip at its edge."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.charts.lattice import project
from imaging import to_unit

WINDOW = 0.46
"""The side of the sampled square, in pitches."""
_POINTS_PER_SIDE = 24


@dataclass(frozen=True, eq=False)
class Patches:
    rgb: NDArray[np.float64]
    """From 0 to 1."""
    in_frame: NDArray[np.float64]
    """The share of each window that is inside the image."""
    unevenness: NDArray[np.float64]
    """How far parts of the window differ from the patch's colour, on the square root of RGB."""


def values_at(pixels: NDArray, points: NDArray) -> NDArray[np.float32]:
    """Return the RGB, from 0 to 1, of the pixel nearest to each (x, y)."""
    nearest = np.clip(points.round(), 0, np.array(pixels.shape[1::-1]) - 1).astype(int)
    return to_unit(pixels[nearest[..., 1], nearest[..., 0]]).clip(0, 1)


def sample_patches(
    pixels: NDArray, homography: NDArray, positions: NDArray, window: float = WINDOW
) -> Patches:
    """Sample a square, `window` pitches wide, at each of the (n, 2) grid positions."""
    steps = ((np.arange(_POINTS_PER_SIDE) + 0.5) / _POINTS_PER_SIDE - 0.5) * window
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    points = project(homography, positions[:, None] + offsets)
    in_frame = ((points > -0.5) & (points + 0.5 < pixels.shape[1::-1])).all(axis=-1).mean(axis=1)
    values = values_at(pixels, points)

    # The mean of the values near the median is more precise than the median of 8-bit values.
    median = np.median(values, axis=1, keepdims=True)
    distances = np.abs(values - median).max(axis=-1)
    is_near = distances <= 3 * np.median(distances, axis=1, keepdims=True) + 1 / 255
    rgb = np.average(values, axis=1, weights=np.broadcast_to(is_near[..., None], values.shape))

    # Averaging in blocks distinguishes an edge in the window from noise, grain or halftone dots.
    blocks_per_side = 4
    tiled = values.reshape(-1, _POINTS_PER_SIDE, 3)
    blocks = cv2.resize(
        tiled, (blocks_per_side, blocks_per_side * len(positions)), interpolation=cv2.INTER_AREA
    )
    # The floor hides JPEG artefacts in the weakest channel of a vivid patch.
    floor = 0.25 * rgb.max(axis=1)[:, None, None]
    tones = np.sqrt(blocks.reshape(len(positions), -1, 3) + floor)
    deviations = np.abs(tones - np.sqrt(rgb[:, None] + floor)).max(axis=-1)
    return Patches(rgb.astype(np.float64), in_frame, np.percentile(deviations, 70, axis=1))
