"""Small operations on boolean masks, through OpenCV because it is many times faster than scipy here."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region

Mask = NDArray[np.bool_]
Plane = NDArray[np.float32]


def grow(mask: Mask, reach: int = 1) -> Mask:
    return cv2.dilate(mask.view(np.uint8), square(reach)).view(bool)


def shrink(mask: Mask, reach: int = 1) -> Mask:
    """Erode a mask. The array's own border does not erode it."""
    return cv2.erode(mask.view(np.uint8), square(reach)).view(bool)


@cache
def square(reach: int) -> NDArray[np.uint8]:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)


def outlines(mask: Mask) -> list[NDArray[np.int32]]:
    """The outer contour of each piece, as (n, 2) arrays of x and y."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [contour[:, 0] for contour in contours]


def filled(mask: Mask) -> Mask:
    solid = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(solid, outlines(mask), -1, 1, cv2.FILLED)
    return solid.view(bool)


def depth(mask: Mask) -> Plane:
    """Each pixel's distance to the nearest pixel outside the mask or the array."""
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    return cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:-1, 1:-1]


def pieces(mask: Mask, min_area: float = 1, top: int = 0, left: int = 0) -> Iterator[Region]:
    """The 8-connected pieces of a mask whose corner lies at (top, left)."""
    contours, nesting = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number, contour in enumerate(contours):
        x, y, width, height = cv2.boundingRect(contour)
        if width * height < min_area or nesting[0, number, 3] >= 0:
            continue
        # Tracing and flooding cost what the piece costs; labelling would visit every pixel several times.
        crop = mask[y : y + height, x : x + width].astype(np.uint8)
        start = (int(contour[0, 0, 0]) - x, int(contour[0, 0, 1]) - y)
        if cv2.floodFill(crop, None, start, 2, flags=8)[0] >= min_area:
            yield Region(top + y, left + x, crop == 2)


def mean_within(values: NDArray, mask: Mask) -> float:
    return cv2.mean(values, mask.view(np.uint8))[0]


def sample(values: NDArray, mask: Mask, count: int = 2000) -> NDArray:
    """About `count` of the values under a mask, evenly spread: enough for a median."""
    stride = max(1, int((np.count_nonzero(mask) / count) ** 0.5))
    found = values[::stride, ::stride][mask[::stride, ::stride]]
    return found if len(found) else values[mask]


def quantile(values: NDArray[np.float32], share: float) -> float:
    """Infinite if there are no values. For a few, sorting is many times faster than `np.quantile`."""
    return float(np.sort(values)[int(share * len(values))]) if len(values) else np.inf


def widened(region: Region, margin: int, shape: tuple[int, ...]) -> Region:
    """The same region in a box with a margin, as far as an image of this shape allows."""
    rows, columns = region.box
    above, before = min(margin, rows.start), min(margin, columns.start)
    below, after = min(margin, shape[0] - rows.stop), min(margin, shape[1] - columns.stop)
    mask = cv2.copyMakeBorder(region.mask.view(np.uint8), above, below, before, after, cv2.BORDER_CONSTANT)
    return Region(region.top - above, region.left - before, mask.view(bool), region.flags)


def frame_contact(region: Region, shape: tuple[int, ...]) -> int:
    """How many of the region's pixels lie on the frame of an image of this shape."""
    rows, columns = region.box
    sides = (
        (rows.start == 0, region.mask[0]),
        (rows.stop == shape[0], region.mask[-1]),
        (columns.start == 0, region.mask[:, 0]),
        (columns.stop == shape[1], region.mask[:, -1]),
    )
    return sum(int(np.count_nonzero(side)) for on_frame, side in sides if on_frame)


def covered_by(region: Region, other: Region) -> Mask:
    """The other region's mask, in this region's box."""
    (rows, columns), (other_rows, other_columns) = region.box, other.box
    height = min(rows.stop, other_rows.stop) - (top := max(region.top, other.top))
    width = min(columns.stop, other_columns.stop) - (left := max(region.left, other.left))
    covered = np.zeros(region.mask.shape, bool)
    if height > 0 and width > 0:
        shared = other.mask[top - other.top :, left - other.left :][:height, :width]
        covered[top - region.top :, left - region.left :][:height, :width] = shared
    return covered


def share_within(region: Region, other: Region) -> float:
    return np.count_nonzero(region.mask & covered_by(region, other)) / region.area_px
