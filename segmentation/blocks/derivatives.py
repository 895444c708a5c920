"""Smoothing, gradients and zero crossings. Slopes are in colour units per pixel."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.labels import ADJACENT, Mask, edge_pixels
from segmentation.blocks.spaces import mix

_CANNY_STEPS = 100  # OpenCV takes whole-number derivatives, so they are given in hundredths


def blur(values: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REFLECT).reshape(values.shape)


def derivatives(values: NDArray) -> tuple[NDArray, NDArray]:
    """The slopes across and down, by central differences."""
    across, down = (
        cv2.Sobel(values, cv2.CV_32F, dx, 1 - dx, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    )
    return across.reshape(values.shape), down.reshape(values.shape)


def laplacian(values: NDArray) -> NDArray:
    return cv2.Laplacian(values, cv2.CV_32F, borderType=cv2.BORDER_REPLICATE)


def colour_gradient(colours: NDArray) -> tuple[NDArray, NDArray]:
    """The greatest rate of change of colour and its direction, from Di Zenzo's tensor."""
    across, down = derivatives(colours)
    ones = np.ones(colours.shape[-1])
    g11, g22, g12 = mix(across * across, ones), mix(down * down, ones), mix(across * down, ones)
    return np.sqrt((g11 + g22 + np.hypot(g11 - g22, 2 * g12)) / 2), np.arctan2(2 * g12, g11 - g22) / 2


def step_slope(sigma: float) -> float:
    """The steepest central difference of a unit step after `blur`.

    Multiply a contrast by it to get a slope.
    """
    step = np.repeat(np.array([[0, 1]], np.float32), int(4 * sigma) + 2, axis=1)
    return float(derivatives(blur(step, sigma))[0].max())


def thin_edges(strength: NDArray, angle: NDArray, low: float, high: float) -> Mask:
    """Ridges of `strength` across `angle` that stay above `low` and somewhere pass `high` (Canny)."""
    scaled = np.minimum(strength * _CANNY_STEPS, np.iinfo(np.int16).max)
    across, down = (np.rint(scaled * part(angle)).astype(np.int16) for part in (np.cos, np.sin))
    return cv2.Canny(across, down, low * _CANNY_STEPS, high * _CANNY_STEPS, L2gradient=True) > 0


def colour_edges(colours: NDArray, sigma: float, contrast: float) -> tuple[Mask, NDArray]:
    """Canny's edges for steps of at least this contrast, and the direction across them."""
    strength, angle = colour_gradient(blur(colours, sigma))
    return thin_edges(strength / step_slope(sigma), angle, contrast / 2, contrast), angle


def zero_crossings(values: NDArray, least_jump: float) -> Mask:
    right, down = (
        ((values[here] > 0) != (values[there] > 0)) & (np.abs(values[here] - values[there]) >= least_jump)
        for here, there in ADJACENT
    )
    return edge_pixels(right, down)


def crests(strength: NDArray, angle: NDArray) -> Mask:
    """Where the derivative of `strength` along `angle` crosses zero from above."""
    return meeting_points(*derivatives(strength), angle)


def meeting_points(across: NDArray, down: NDArray, angle: NDArray) -> Mask:
    """Where the vectors of adjacent pixels, taken along `angle`, point at each other.

    The angle is known only up to a half turn, so each pair of pixels is judged along the nearer axis.
    """
    cosine, sine = np.cos(angle), np.sin(angle)
    along = across * cosine + down * sine
    rightwards, downwards = along * np.sign(cosine), along * np.sign(sine)
    is_level = np.abs(cosine) >= np.abs(sine)
    return edge_pixels(
        (rightwards[:, :-1] > 0) & (rightwards[:, 1:] <= 0) & (is_level[:, :-1] | is_level[:, 1:]),
        (downwards[:-1] > 0) & (downwards[1:] <= 0) & ~(is_level[:-1] & is_level[1:]),
    )
