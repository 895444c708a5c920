"""A picture of where a chart was sampled."""

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.charts.lattice import project
from calibration.charts.reading import FoundChart
from calibration.charts.sampling import WINDOW
from imaging import Image, to_unit

_SIDE_PX = 1400
_MARGIN = 0.08
_GOOD, _SUSPECT, _OUTLINE = (255, 255, 255), (255, 0, 0), (0, 0, 0)
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def draw_sampling(image: Image, chart: FoundChart) -> NDArray[np.uint8]:
    """Return an RGB crop of the chart with each sampled square drawn. Suspect patches get a red cross."""
    size = np.array([image.width, image.height])
    margin = _MARGIN * np.ptp(chart.outline, axis=0).max()
    start = np.clip(chart.outline.min(axis=0) - margin, 0, size - 1).astype(int)
    stop = np.clip(chart.outline.max(axis=0) + margin, start + 1, size).astype(int)
    zoom = _SIDE_PX / (stop - start).max()
    crop = image.pixels[start[1] : stop[1], start[0] : stop[0]]
    shown = np.ceil((stop - start) * zoom).astype(int)
    resized = cv2.resize(crop, shown, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    picture = cv2.convertScaleAbs(to_unit(resized), alpha=255)

    windows = project(chart.homography, chart.layout.positions[:, None] + WINDOW * _SQUARE)
    squares = ((windows + 0.5 - start) * zoom).clip(-_SIDE_PX, 2 * _SIDE_PX).astype(np.int32)
    for square, is_suspect in zip(squares, chart.suspect, strict=True):
        lines = [square, square[::2].copy(), square[1::2].copy()] if is_suspect else [square]
        cv2.polylines(picture, lines, True, _OUTLINE, 3, cv2.LINE_AA)
        cv2.polylines(
            picture, lines, True, _SUSPECT if is_suspect else _GOOD, 1 + int(is_suspect), cv2.LINE_AA
        )
    for colour, thickness in ((_OUTLINE, 4), (_GOOD, 1)):
        corner = squares[0].min(axis=0) - (0, 6)
        cv2.putText(picture, chart.patches.ids[0], corner, cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, thickness)
    return picture
