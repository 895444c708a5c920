"""Telling changes of material from changes of light."""

from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.derivatives import blur, colour_edges, step_slope, zero_crossings
from segmentation.blocks.edges import edge_sides
from segmentation.blocks.picture import Picture
from segmentation.blocks.reflection import DARK
from segmentation.blocks.spaces import channels
from segmentation.methods.method import Contrast, Fraction, Sigma
from segmentation.methods.result import Draft

_SURROUND = 2.5


def spectral_crosspoint(
    picture: Picture, *, sigma: Sigma = 1.5, contrast: Contrast = 10.0, margin: Fraction = 0.05
) -> Draft:
    """Keep the edges across which two spectra cross or slope in opposite directions.

    A shadow causes neither. Edges are Canny's, in RGB. Their two sides are sampled 2σ away and tested in
    every pair of bands. A difference of logarithms under `margin` counts as noise. Changes of material that
    pass neither test are missed.
    """
    edges, angle = colour_edges(picture.rgb, sigma, contrast)
    first, second = (
        np.log(side + DARK) for side in edge_sides(blur(picture.bands, sigma / 2), edges, angle, 2 * sigma)
    )

    def opposed(one: NDArray, other: NDArray) -> NDArray:
        return (one * other < 0) & (np.minimum(np.abs(one), np.abs(other)) > margin)

    is_material = np.zeros(len(first), bool)
    for low, high in combinations(range(first.shape[1]), 2):
        is_material |= opposed(first[:, low] - second[:, low], first[:, high] - second[:, high])
        is_material |= opposed(first[:, high] - first[:, low], second[:, high] - second[:, low])
    edges[edges] = is_material
    return Draft(edges=edges)


def double_opponent_edges(
    picture: Picture, *, sigma: Sigma = 1.5, pull: Fraction = 0.25, least_change: Fraction = 0.25
) -> Draft:
    """Keep the edges at which double-opponent filters respond more strongly than at a tinted shadow.

    `pull` is the greatest relative response expected of a shadow. Red is opposed to green, and their mean to
    blue. An edge must change the logarithm of such a ratio by `least_change`.

    Departure: The survey's last rule is reversed, since an ideal shadow gives no response.
    """
    logarithms = np.log(picture.linear + np.float32(DARK))
    red, green, blue = channels(blur(logarithms, sigma) - blur(logarithms, _SURROUND * sigma))
    least_jump = least_change * (step_slope(sigma) - step_slope(_SURROUND * sigma))
    window = np.ones((2 * round(2 * sigma) + 1,) * 2, np.uint8)

    def peak(response: NDArray) -> NDArray:
        return cv2.dilate(np.abs(response), window)

    edges = np.zeros(picture.shape, bool)
    for first, second in ((red, green), ((red + green) / 2, blue)):
        is_material = peak(first - second) > pull * np.hypot(peak(first), peak(second))
        edges |= zero_crossings(first - second, max(least_jump, 1e-5)) & is_material
    return Draft(edges=edges)
