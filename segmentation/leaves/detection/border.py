"""Photos that lie in a blank border. The U-Net can take such a photo's soil or table for one large leaf."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.leaves.masks import Mask, Plane, grow, outlines, sample, shrink

_TRACE = 0.01  # probability of leaf
_MIN_TRACED = 0.3  # of the photo
_SPANNING, _PHOTO_AREA = 0.95, (0.3, 0.95)  # of the picture's side, and of its area
_RECTANGULAR = 0.97
_BLANK, _EDGE = 1.0, 3  # the spread in CIELAB, and cells


def framed_photo(lab: NDArray[np.float32], leaf: Plane) -> Mask | None:
    """A rectangle with traces of leaf all over it and a blank border around it, if there is one."""
    is_traced = leaf > _TRACE
    if np.count_nonzero(is_traced) < _MIN_TRACED * _PHOTO_AREA[0] * leaf.size:
        return None
    hull = max(map(cv2.convexHull, outlines(is_traced)), key=cv2.contourArea)
    area, (width, height) = cv2.contourArea(hull), cv2.minAreaRect(hull)[1]
    spans = np.divide(cv2.boundingRect(hull)[2:], leaf.shape[::-1]).max() > _SPANNING
    if not (
        spans and area > _RECTANGULAR * width * height and _PHOTO_AREA[0] < area / leaf.size < _PHOTO_AREA[1]
    ):
        return None
    photo = cv2.fillConvexPoly(np.zeros(leaf.shape, np.uint8), hull, 1).view(bool)
    inside, border = shrink(photo, _EDGE), sample(lab, ~grow(photo, _EDGE))
    is_blank = len(border) > 0 and np.abs(border - np.median(border, axis=0)).mean(axis=0).max() < _BLANK
    return inside if is_blank and inside.any() and is_traced[inside].mean() > _MIN_TRACED else None


def without_border(lab: NDArray[np.float32], photo: Mask) -> NDArray[np.float32]:
    """The picture with the photo's own colours scattered over the border."""
    return np.where(photo[..., None], lab, np.random.default_rng(0).choice(sample(lab, photo), photo.shape))
