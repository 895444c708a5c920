"""A small picture of a measured sheet, and its outlines as SVG paths."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, encode_png, encode_preview, small_picture
from leaflab.workflows.locate import Located

_PINK = (255, 45, 149)
_OUTLINE_TOLERANCE = 1 / 2500
"""Of the image's longer side."""


def preview_jpeg(located: Located, max_side: int, quality: int = 70) -> bytes:
    """The image as sRGB, through whatever gives its colour."""
    return encode_preview(small_picture(located.image.pixels, located.to_lab, max_side), max_side, quality)


def outlined_png(located: Located) -> bytes:
    """For a notebook: the leaves outlined and numbered."""
    picture = small_picture(located.image.pixels, located.to_lab)
    zoom = picture.shape[1] / located.image.width
    for number, leaf in enumerate(located.leaves, 1):
        contours = [(contour * zoom).round().astype(np.int32) for contour in _contours(leaf)]
        cv2.drawContours(picture, contours, -1, _PINK, 1, cv2.LINE_AA)
        corner = round(leaf.left * zoom), max(14, round(leaf.top * zoom))
        cv2.putText(picture, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, _PINK, 1, cv2.LINE_AA)
    return encode_png(picture)


def outline_path(region: Region, image_side: int) -> str:
    """The edges of a region and of its holes, in pixels of the image."""
    contours = _contours(region)
    tolerance = max(0.7, _OUTLINE_TOLERANCE * image_side)
    return "".join(_path(cv2.approxPolyDP(contour, tolerance, closed=True)[:, 0]) for contour in contours)


def _contours(region: Region) -> Sequence[NDArray]:
    mask = np.ascontiguousarray(region.mask).view(np.uint8)
    return cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(region.left, region.top))[0]


def _path(points: NDArray) -> str:
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())) or "0 0"
    return f"M{points[0, 0]} {points[0, 1]}l{steps}z".replace(" -", "-")
