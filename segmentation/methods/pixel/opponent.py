"""Peaks in the histogram of red-green against yellow-blue."""

import cv2
import numpy as np

from segmentation.blocks.derivatives import blur
from segmentation.blocks.histograms import plane_peaks
from segmentation.blocks.labels import Labels
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import channels
from segmentation.methods.method import Count, Fraction, Sigma
from segmentation.methods.result import Draft


def opponent_histogram(
    picture: Picture, *, sigma: Sigma = 1.0, smoothing: Sigma = 1.5, base: Fraction = 0.15
) -> Draft:
    """Classify pixels by the peaks of the histogram of red-green against yellow-blue.

    Red-green is blurred by `sigma` and yellow-blue by twice that. A peak ends where it falls to `base` times
    its height. Pixels on no peak get class 0.

    Departure: The filters are low-pass, since band-pass filters would remove the colour of flat areas.
    """
    return Draft(classes=_peak_classes(picture, sigma, smoothing, base))


def opponent_histogram_fill(
    picture: Picture, *, sigma: Sigma = 1.0, smoothing: Sigma = 1.5, base: Fraction = 0.15, passes: Count = 5
) -> Draft:
    """Run opponent-histogram, then give each unclassified pixel the class that its neighbours agree on.

    Departure: The filters are low-pass, since band-pass filters would remove the colour of flat areas.
    """
    classes = _peak_classes(picture, sigma, smoothing, base).astype(np.float32)
    window = np.ones((3, 3), np.uint8)
    for _ in range(passes):
        highest = cv2.dilate(classes, window)
        lowest = cv2.erode(np.where(classes > 0, classes, np.inf), window)
        classes = np.where(highest == lowest, highest, classes)
    return Draft(classes=classes.astype(np.int32))


def _peak_classes(picture: Picture, sigma: float, smoothing: float, base: float) -> Labels:
    _, red_green, yellow_blue = channels(picture.space("opponent"))
    return plane_peaks(np.dstack([blur(red_green, sigma), blur(yellow_blue, 2 * sigma)]), smoothing, base)
