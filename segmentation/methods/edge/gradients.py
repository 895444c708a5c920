"""Edges from derivatives of colour."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.derivatives import (
    blur,
    colour_edges,
    crests,
    derivatives,
    laplacian,
    step_slope,
    zero_crossings,
)
from segmentation.blocks.edges import regions_between
from segmentation.blocks.labels import Mask
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import Space, channels, length, mix
from segmentation.methods.method import Contrast, Fraction, Sigma
from segmentation.methods.result import Draft


def contour_complement(
    picture: Picture, *, space: Space = "lab", width: Sigma = 1.0, contrast: Contrast = 12.0
) -> Draft:
    """Combine the Deriche edges of all channels, and take the areas that they enclose as regions.

    An edge is a zero of the second derivative where the first shows a step of `contrast`. Each end of an edge
    is extended by one pixel to close gaps.

    Departure: The filter is Deriche's own (α = 1 / `width`), as the survey does not give the modified one.
    """
    colours = picture.space(space)
    distance = np.abs(np.arange(-int(8 * width), int(8 * width) + 1)) / width
    kernel = (1 + distance) * np.exp(-distance)
    kernel /= kernel.sum()
    edges = np.zeros(picture.shape, bool)
    for channel in channels(colours):
        across, down = derivatives(
            cv2.sepFilter2D(channel, -1, kernel, kernel, borderType=cv2.BORDER_REPLICATE)
        )
        slope = np.hypot(across, down)
        found = crests(slope, np.arctan2(down, across)) & (slope >= contrast * kernel.max())
        edges |= _extend_ends(found, slope)
    return Draft(edges=edges, regions=regions_between(edges, colours, gap=0))


def _extend_ends(edges: Mask, strength: NDArray) -> Mask:
    """At each end of an edge, add the strongest adjacent pixel that does not lie alongside the edge."""
    edges, strength = np.pad(edges, 1), np.pad(strength, 1)
    crowding = cv2.boxFilter(edges.view(np.uint8), -1, (3, 3), normalize=False)
    ends = np.argwhere(edges & (crowding == 2))
    around = ends[:, None] + np.argwhere(np.ones((3, 3))) - 1
    rows, columns = around[..., 0], around[..., 1]
    behind = (around * edges[rows, columns, None]).sum(axis=1) - ends
    is_ahead = np.abs(around - behind[:, None]).max(axis=-1) > 1
    best = np.arange(len(ends)), np.where(is_ahead, strength[rows, columns], -1).argmax(axis=1)
    edges[rows[best], columns[best]] = True
    return edges[1:-1, 1:-1]


def tensor_gradient_edges(
    picture: Picture, *, space: Space = "rgb", sigma: Sigma = 2.0, contrast: Contrast = 30.0
) -> Draft:
    """Find the ridges of Di Zenzo's colour gradient, with hysteresis.

    Derivatives are central differences after a Gaussian blur. An edge must somewhere be a step of `contrast`,
    and is followed until it falls to half of that.
    """
    return Draft(edges=colour_edges(picture.space(space), sigma, contrast)[0])


def offset_gaussian_edges(
    picture: Picture, *, sigma: Sigma = 2.0, contrast: Contrast = 5.0, balance: Fraction = 0.02
) -> Draft:
    """Find zero crossings of a Gaussian minus its Laplacian, in red-green and in yellow-blue.

    `balance` is the weight of the Gaussian relative to σ² times the Laplacian. A crossing counts if it is as
    steep as a step of `contrast`. Changes of intensity alone give no edge.
    """
    edges = np.zeros(picture.shape, bool)
    for channel in channels(picture.space("opponent"))[1:]:
        smooth = blur(channel, sigma)
        edges |= zero_crossings(balance * smooth - sigma**2 * laplacian(smooth), contrast * step_slope(sigma))
    return Draft(edges=edges)


def directional_derivative_edges(
    picture: Picture, *, space: Space = "rgb", sigma: Sigma = 1.5, contrast: Contrast = 20.0
) -> Draft:
    """Mark where the colour gradient's magnitude peaks along the gradient's own direction.

    Each partial derivative is a Euclidean colour distance. Distances have no sign, so the two get the same
    sign when the colour changes the same way along both axes. Steps under `contrast` are dropped.

    Departure: The image is blurred by `sigma` before differences are taken.
    """
    across, down = derivatives(blur(picture.space(space), sigma))
    horizontal, vertical = length(across), np.copysign(length(down), mix(across * down, np.ones(3)))
    slope = np.hypot(horizontal, vertical)
    return Draft(
        edges=crests(slope, np.arctan2(vertical, horizontal)) & (slope >= contrast * step_slope(sigma))
    )
