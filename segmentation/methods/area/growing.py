"""Regions grown from seeds."""

import cv2
import numpy as np

from segmentation.blocks.derivatives import blur, colour_gradient
from segmentation.blocks.graph import absorb_small
from segmentation.blocks.growing import fill, grow, relax_spread
from segmentation.blocks.labels import areas, mask_components
from segmentation.blocks.picture import Picture
from segmentation.blocks.quadtree import tile_sums, with_squares
from segmentation.blocks.scribbles import scribbles
from segmentation.blocks.spaces import Space, squared_length, to_bytes
from segmentation.methods.method import Contrast, Count, Fraction, Sigma, Weight
from segmentation.methods.result import Draft

_SPECK = 16
_FLAT_SLOPE = 0.8  # flat enough for a marker, however plain the rest of the image is
_MIN_SPREAD = 5.0


def boundary_relaxation(
    picture: Picture, *, space: Space = "tekhvc", spread: Contrast = 10.0, sweeps: Count = 5
) -> Draft:
    """Grow regions by nearest colour, then move border pixels while that makes the regions more uniform.

    Seeds are 2 × 2 blocks, the most uniform first. A pixel joins a region if it is within twice `spread` of
    the region's mean. A border pixel then moves if that lowers the sum of the two regions' average distances
    to their means, and keeps the receiving region's under `spread`.

    Departure: Candidates for growing are ranked once, when first reached. Relaxation updates the means after
    each sweep, not each move.
    """
    colours = picture.space(space)
    sums = tile_sums(with_squares(colours), 2)
    means = sums[..., 1:] / sums[..., :1]
    variance = means[..., -1] - squared_length(means[..., :-1])
    rows, columns = np.divmod(np.argsort(variance, axis=None, kind="stable"), variance.shape[1])
    corners = (2 * rows[:, None] + (0, 0, 1, 1), 2 * columns[:, None] + (0, 1, 0, 1))
    seeds = np.ravel_multi_index(corners, picture.shape, mode="clip")
    regions = absorb_small(
        fill(grow(colours, seeds, 2 * spread, nearest_first=True), colours), colours, _SPECK
    )
    return Draft(regions=relax_spread(regions, colours, sweeps, spread))


def colour_watershed(
    picture: Picture, *, sigma: Sigma = 2.0, flat_share: Fraction = 0.5, marker_area: Fraction = 0.002
) -> Draft:
    """Flood outwards from markers, crossing the smallest colour differences first.

    The difference is to the neighbouring pixel, in the maximum norm of RGB. The markers are the user's seeds.
    Without seeds, they are patches of at least `marker_area` within the fraction `flat_share` of the image
    that has the lowest gradient.
    """
    is_marked = picture.marks is not None or picture.training is not None
    if is_marked:
        markers = scribbles(picture)
    else:
        slope, _ = colour_gradient(blur(picture.rgb, sigma))
        markers = mask_components(slope <= max(np.quantile(slope, flat_share), _FLAT_SLOPE))
        markers *= (areas(markers) >= marker_area * picture.area)[markers]
    # OpenCV does not label the outermost pixels, so add a frame.
    framed = np.pad(to_bytes(picture.rgb), ((1, 1), (1, 1), (0, 0)), mode="edge")
    flooded = fill(np.maximum(cv2.watershed(framed, np.pad(markers, 1))[1:-1, 1:-1], 0), picture.rgb)
    return Draft(classes=flooded) if is_marked else Draft(regions=flooded)


def seeded_growing(
    picture: Picture, *, space: Space = "rgb", tolerance: Weight = 1.2, sigma: Sigma = 1.0
) -> Draft:
    """Grow each region outwards from a seed, adding the pixels that are close to its mean so far.

    Each channel is divided by its standard deviation over the image, which is the unit of `tolerance`. Seeds
    are taken in order of rising gradient, measured after a blur of `sigma`.
    """
    colours = picture.space(space)
    spreads = np.maximum(cv2.meanStdDev(colours)[1].ravel(), _MIN_SPREAD).astype(np.float32)
    seeds = np.argsort(colour_gradient(blur(colours, sigma))[0], axis=None, kind="stable")
    return Draft(regions=grow(colours / spreads, seeds, tolerance, nearest_first=False))
