"""Finding rectangles of a known colour."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.derivatives import blur, laplacian, step_slope, zero_crossings
from segmentation.blocks.edges import regions_between
from segmentation.blocks.labels import areas, members
from segmentation.blocks.picture import Picture
from segmentation.blocks.scribbles import examples
from segmentation.blocks.spaces import FULL, hue_difference, polar
from segmentation.methods.method import Contrast, Fraction, Sigma, Weight
from segmentation.methods.result import Draft

_MIN_RECTANGLE_SHARE = 0.001
_MIN_RADIUS = 4.0
_SQUARENESS = 4


def rectangle_colour_test(
    picture: Picture,
    *,
    sigma: Sigma = 1.5,
    contrast: Contrast = 6.0,
    fullness: Fraction = 0.8,
    deviations: Weight = 3.0,
) -> Draft:
    """Find rectangles from intensity edges, and mask those that have the colour of a marked class.

    An area enclosed by Laplacian-of-Gaussian edges is a rectangle if it fills the fraction `fullness` of its
    bounding rectangle. Each class is a superquadric of order 4 in L, C and h, `deviations` standard
    deviations wide. If several classes are marked, class 1 is the background.

    Departure: Rectangles are enclosed areas, not groups of parallel lines.
    """
    smooth = blur(np.ascontiguousarray(picture.lab[..., 0]), sigma)
    edges = zero_crossings(sigma**2 * laplacian(smooth), contrast * step_slope(sigma))
    regions = regions_between(edges, picture.lab)
    source, marks = examples(picture)
    wanted = members(marks * (marks > 1)) or members(marks)
    models = [source.lab.reshape(-1, 3)[pixels] for pixels in wanted]
    superquadrics = [_superquadric(colours, deviations) for colours in models]
    mask, polygons = np.zeros(picture.shape, bool), []
    is_large = areas(regions) >= _MIN_RECTANGLE_SHARE * picture.area
    for pixels in members(regions * is_large[regions]):
        rectangle = cv2.minAreaRect(
            np.column_stack(np.divmod(pixels, picture.shape[1])[::-1]).astype(np.int32)
        )
        if len(pixels) < fullness * np.prod(np.add(rectangle[1], 1)):
            continue
        colour = picture.lab.reshape(-1, 3)[pixels].mean(axis=0, keepdims=True)
        if any(
            np.sum((_offsets(colour, centre) / radii) ** _SQUARENESS) <= 1 for centre, radii in superquadrics
        ):
            mask.flat[pixels] = True
            polygons.append(cv2.boxPoints(rectangle))
    return Draft(classes=mask, polygons=tuple(polygons))


def _superquadric(colours: NDArray, deviations: float) -> tuple[NDArray, NDArray]:
    centre = colours.mean(axis=0, keepdims=True)
    return centre, np.maximum(deviations * _offsets(colours, centre).std(axis=0), _MIN_RADIUS)


def _offsets(colours: NDArray, centre: NDArray) -> NDArray:
    """Differences of lightness, chroma and hue, the last as an arc so that it vanishes for greys."""
    lightness, chroma, hue = polar(colours)
    centre_lightness, centre_chroma, centre_hue = polar(centre)
    arc = hue_difference(hue, centre_hue) * (2 * np.pi / FULL) * np.sqrt(chroma * centre_chroma)
    return np.column_stack([lightness - centre_lightness, chroma - centre_chroma, arc])
