"""Colour difference."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def delta_e00(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """CIEDE2000 between (..., 3) Lab colours, following Sharma, Wu and Dalal (2005)."""
    pair = np.stack(np.broadcast_arrays(np.asarray(first, dtype=float), np.asarray(second, dtype=float)))
    lightness, a, b = np.moveaxis(pair, -1, 0)
    a = a * (1.5 - 0.5 * _chroma_weight(np.hypot(a, b).mean(axis=0)))
    chroma = np.hypot(a, b)
    hue = np.degrees(np.arctan2(b, a)) % 360

    # A neutral colour makes the hue term zero, so its hue needs no special case.
    hue_step = hue[1] - hue[0]
    wraps = np.abs(hue_step) > 180 + 1e-9
    hue_step = hue_step - 360 * np.sign(hue_step) * wraps
    mean_hue = (hue.mean(axis=0) + 180 * wraps) % 360
    mean_chroma = chroma.mean(axis=0)
    from_mid_grey = (lightness.mean(axis=0) - 50) ** 2

    angle = np.radians(mean_hue)
    hue_weight = (
        1
        - 0.17 * np.cos(angle - np.radians(30))
        + 0.24 * np.cos(2 * angle)
        + 0.32 * np.cos(3 * angle + np.radians(6))
        - 0.20 * np.cos(4 * angle - np.radians(63))
    )
    lightness_term = (lightness[1] - lightness[0]) / (1 + 0.015 * from_mid_grey / np.sqrt(20 + from_mid_grey))
    chroma_term = (chroma[1] - chroma[0]) / (1 + 0.045 * mean_chroma)
    hue_distance = 2 * np.sqrt(chroma[0] * chroma[1]) * np.sin(np.radians(hue_step) / 2)
    hue_term = hue_distance / (1 + 0.015 * mean_chroma * hue_weight)
    blue_rotation = np.radians(60) * np.exp(-(((mean_hue - 275) / 25) ** 2))
    cross_term = -2 * _chroma_weight(mean_chroma) * np.sin(blue_rotation) * chroma_term * hue_term
    return np.sqrt(lightness_term**2 + chroma_term**2 + hue_term**2 + cross_term)


def _chroma_weight(chroma: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))
