"""Separate rules for grey and coloured pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.growing import fill
from segmentation.blocks.histograms import PeakFinder
from segmentation.blocks.labels import Labels, Mask
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import polar
from segmentation.methods.method import Sigma
from segmentation.methods.result import Draft

# Up to each intensity, the saturation below which a colour looks grey.
_INTENSITIES = (25, 41, 51, 61, 81, 95)
_GREY_SATURATIONS = np.array([np.inf, 60, 40, 30, 20, 18, np.inf])
# The authors' limits are taken as counts for 512 × 512 pixels and 256 bins. Here they become fractions of the
# image per unit of colour.
_HUE_SHARPNESS, _INTENSITY_SHARPNESS = (limit * 2.56 / 512**2 for limit in (256, 1536))
_MAX_VOTES = 7


def chromatic_achromatic_split(picture: Picture, *, smoothing: Sigma = 1.5) -> Draft:
    """Divide coloured pixels by hue and then saturation, and grey pixels by intensity.

    Intensity and saturation run from 0 to 100, and the authors' sharpness limits are scaled to the image's
    area. Peaks under those limits share one class. Saturation divides a hue only at a deep valley.

    Departure: Areas where grey and colour are finely mixed always join a neighbour, and never form new
    regions.
    """
    intensity, saturation, hue = polar(picture.space("hsi"))
    is_grey = saturation < _GREY_SATURATIONS[np.digitize(intensity, _INTENSITIES, right=True)]
    finder = PeakFinder(smoothing)
    greys = _sharp_peaks(finder, intensity, is_grey, _INTENSITY_SHARPNESS, circular=False)
    hues = _sharp_peaks(finder, hue, ~is_grey, _HUE_SHARPNESS, circular=True)
    classes = PeakFinder(2 * smoothing, saddle=0.3).divide(greys, hues, saturation)

    return Draft(classes=fill(classes * ~_dispersed(is_grey), picture.space("hsi")))


def _dispersed(is_grey: Mask) -> Mask:
    """The pixels of each 8 × 8 window in which more than seven 2 × 2 cells hold both grey and colour."""
    is_mixed = cv2.morphologyEx(is_grey.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    cells = np.tile(np.array([0, 1], np.float32), 4)
    votes = cv2.sepFilter2D(is_mixed, -1, cells, cells, borderType=cv2.BORDER_CONSTANT)
    return cv2.dilate((votes > _MAX_VOTES).view(np.uint8), np.ones((8, 8), np.uint8), anchor=(3, 3)) > 0


def _sharp_peaks(finder: PeakFinder, values: NDArray, where: Mask, limit: float, *, circular: bool) -> Labels:
    classes = where.astype(np.int32)
    for number, peak in enumerate(finder.peaks(values[where], circular=circular), start=2):
        if peak.share * where.mean() / peak.base_width > limit:
            classes[where & peak.contains(values)] = number
    return classes
