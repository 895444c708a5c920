"""Four dots at the corners of a square."""

from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, ToLab, paint_labels
from segmentation.leaves.found import Found
from segmentation.leaves.markers.squares import skew_of

_SEARCH_SIDE = 1400
_MAX_BLOBS = 40
_WIDTH_RATIO = 1.7
_MAX_SKEW = 1.45
_WIDTHS_APART = 5


def find_dots(image: Image, to_lab: ToLab, found: Found) -> NDArray[np.float64] | None:
    """The centres of the four dots, clockwise, or None if they are not found.

    All four must be darker than the background, or all lighter, so that a reflection is not taken for a dot.
    """
    zoom = min(1, _SEARCH_SIDE / max(image.height, image.width))
    size = [max(1, round(zoom * side)) for side in (image.width, image.height)]
    lab = to_lab(cv2.resize(image.pixels, size, interpolation=cv2.INTER_AREA))
    # A yellow or red dot is hardly darker than paper, so colour counts as darkness too.
    tint = np.hypot(*(lab[..., 1:] - np.median(lab[::16, ::16, 1:], axis=(0, 1))).transpose(2, 0, 1))
    is_leaf = paint_labels([leaf for leaf in found.leaves if not leaf.flags], image.height, image.width) > 0
    to_image = np.array([image.width, image.height]) / size
    for darkness in (100 - lab[..., 0] + tint / 2, lab[..., 0] + tint / 2):
        centres, widths = _blobs(255 - cv2.convertScaleAbs(darkness, alpha=2.2))
        centres = (centres + 0.5) * to_image - 0.5
        is_free = ~is_leaf[tuple(np.rint(centres).astype(int).T[::-1])]
        if (square := _best_square(centres[is_free], widths[is_free] * to_image[0])) is not None:
            return square
    return None


def _blobs(grey: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The centres and widths of the largest dark, round spots."""
    settings = cv2.SimpleBlobDetector.Params()
    settings.minThreshold, settings.maxThreshold = 10, 250
    settings.thresholdStep, settings.minRepeatability = 12, 3
    settings.minArea, settings.maxArea = 12, max(13, 0.01 * grey.size)
    settings.minInertiaRatio, settings.minConvexity = 0.35, 0.88
    blobs = cv2.SimpleBlobDetector.create(settings).detect(grey)
    blobs = sorted(blobs, key=lambda blob: -blob.size)[:_MAX_BLOBS]
    return np.reshape([blob.pt for blob in blobs], (-1, 2)), np.array([blob.size for blob in blobs])


def _best_square(centres: NDArray[np.float64], widths: NDArray[np.float64]) -> NDArray[np.float64] | None:
    points, choices = centres @ (1, 1j), []
    for first, opposite in combinations(range(len(points)), 2):
        middle, half = (points[first] + points[opposite]) / 2, (points[first] - points[opposite]) / 2
        is_alike = np.abs(np.log(widths / widths[first])) < np.log(_WIDTH_RATIO)
        second, last = (
            np.where(is_alike, np.abs(points - middle - turn * half), np.inf).argmin() for turn in (1j, -1j)
        )
        four = [first, int(second), opposite, int(last)]
        skew, spread = skew_of(centres[four]), widths[four].max() / widths[four].min()
        if skew < _MAX_SKEW and spread < _WIDTH_RATIO and abs(half) > _WIDTHS_APART * widths[four].max():
            # Specks of dirt can form a square by chance, but they are smaller and less alike.
            choices.append((skew**2 * spread / widths[four].mean() ** 0.5, four))
    return centres[min(choices)[1]] if choices else None
