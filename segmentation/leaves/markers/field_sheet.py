"""The printable field sheet: its layout, and finding it in a photo by its ArUco corners."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image

MARKER_MM = 21.0

_MARGIN_MM = 10.0
_QUIET_MM = 5.0
_MARKER_CELLS = 7
_DICTIONARY = cv2.aruco.DICT_5X5_1000
_SEARCH_SIDE = 1600


@dataclass(frozen=True)
class FieldSheet:
    """Lengths are mm from the page's top left corner."""

    width: float
    height: float
    first_marker: int
    """Each paper size has its own four markers, far from the low numbers that other people's sheets use."""

    @property
    def markers(self) -> dict[int, NDArray[np.float64]]:
        """The four corners of each marker, clockwise from its top left."""
        unit = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        span = np.array([self.width, self.height]) - 2 * _MARGIN_MM - MARKER_MM
        return {self.first_marker + at: _MARGIN_MM + unit[at] * span + unit * MARKER_MM for at in range(4)}

    @property
    def leaf_area(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the part that is measured."""
        band = _MARGIN_MM + MARKER_MM + _QUIET_MM
        return _MARGIN_MM, band, self.width - _MARGIN_MM, self.height - band

    def black_squares(self) -> list[tuple[float, float, float]]:
        """The left, top and side of every black cell of the markers."""
        dictionary, side = cv2.aruco.getPredefinedDictionary(_DICTIONARY), MARKER_MM / _MARKER_CELLS
        return [
            (corners[0, 0] + column * side, corners[0, 1] + row * side, side)
            for number, corners in self.markers.items()
            for row, column in np.argwhere(dictionary.generateImageMarker(number, _MARKER_CELLS) == 0)
        ]


FIELD_SHEETS = {"a4": FieldSheet(210, 297, 820), "letter": FieldSheet(215.9, 279.4, 824)}


@dataclass(frozen=True, eq=False)
class SheetInView:
    sheet: FieldSheet
    to_pixels: NDArray[np.float64] | None
    """The homography from mm on the page, or None if fewer than three markers are visible."""
    misfit_mm: float = 0
    """How far the markers' corners are from lying on one flat page."""


def find_field_sheet(image: Image) -> SheetInView | None:
    seen = _markers_in(image)
    sheet = max(FIELD_SHEETS.values(), key=lambda sheet: len(seen.keys() & sheet.markers.keys()))
    numbers = sorted(seen.keys() & sheet.markers.keys())
    if len(numbers) < 3:
        return SheetInView(sheet, None) if numbers else None
    on_page, in_image = (
        np.concatenate([each[number] for number in numbers]) for each in (sheet.markers, seen)
    )
    to_pixels, _ = cv2.findHomography(on_page, in_image)
    misfit = cv2.perspectiveTransform(in_image[None], np.linalg.inv(to_pixels))[0] - on_page
    return SheetInView(sheet, to_pixels, float(np.sqrt(np.mean(np.sum(misfit**2, axis=1)))))


def _markers_in(image: Image) -> dict[int, NDArray[np.float64]]:
    step = min(-(-max(image.height, image.width) // _SEARCH_SIDE), image.height, image.width)
    rows, columns = image.height // step, image.width // step
    grey = cv2.cvtColor(image.pixels[: rows * step, : columns * step], cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(_DICTIONARY), parameters)
    corners, numbers, _ = detector.detectMarkers(
        cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    )
    if numbers is None:
        return {}
    return {
        int(number): (points.reshape(4, 2).astype(float) + 0.5) * step - 0.5
        for number, points in zip(numbers.ravel(), corners, strict=True)
    }
