"""Edges from comparing the two sides of a pixel."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.clustering import as_points, distinct_centres, memberships
from segmentation.blocks.labels import ADJACENT, edge_pixels
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import Space, channels
from segmentation.methods.method import Contrast, Count, Fraction
from segmentation.methods.result import Draft

_DIRECTIONS = np.arange(4, dtype=np.float32) * np.pi / 4
_STRIP = 1 << 14
_SHARPEST = 6.0  # beside a perfect straight edge, three neighbours each differ by 2


def fuzzy_edges(
    picture: Picture, *, space: Space = "rgb", clusters: Count = 4, sharpness: Fraction = 0.0
) -> Draft:
    """Mark edges where the difference between two fuzzy c-means memberships changes sign.

    Set `sharpness` to drop diffuse edges, such as a soft shadow's. It is the survey's measure, summed over
    eight neighbours, as a fraction of a perfect straight edge's.

    Departure: The Riemannian distance in XYZ is not offered, as the survey does not give it.
    """
    points = as_points(picture.space(space))
    degrees = memberships(points, distinct_centres(points, clusters)).reshape(-1, *picture.shape)
    strongest = degrees.argmax(axis=0)
    padded = np.pad(degrees, ((0, 0), (1, 1), (1, 1)), mode="edge")
    down, across = np.mgrid[:3, :3].reshape(2, -1, 1)
    breaks = []
    for here, there in ADJACENT:
        crosses = strongest[here] != strongest[there]
        rows, columns = np.nonzero(crosses)
        own, other = (
            padded[strongest[side][crosses], rows + down, columns + across] for side in (here, there)
        )
        measure = own - other  # one row for each pixel of the 3 × 3 window
        crosses[crosses] = np.abs(measure - measure[4]).sum(axis=0) >= sharpness * _SHARPEST
        breaks.append(crosses)
    return Draft(edges=edge_pixels(*breaks))


def vector_median_edges(
    picture: Picture, *, radius: Annotated[int, 1, 4] = 3, contrast: Contrast = 4.0
) -> Draft:
    """Mark pixels where the vector medians of a window's two halves differ by more than `contrast`.

    The window is halved in four directions, and colours are chromaticities. Isolated noisy pixels do not move
    a median, so they make no edges. Edges are not thinned.
    """
    height, width = picture.shape
    padded = np.pad(
        picture.space("chromaticity"), ((3 * radius + 1,) * 2, (radius,) * 2, (0, 0)), mode="edge"
    )
    planes, stride = np.array(channels(as_points(padded))), padded.shape[1]
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
    sides = np.outer(np.cos(_DIRECTIONS), across) + np.outer(np.sin(_DIRECTIONS), down)
    halves = [(down * stride + across)[sign * side > 0.1] for side in sides for sign in (1, -1)]
    first = (3 * radius + 1) * stride
    last = first + height * stride
    strips = [
        _median_gaps(planes, halves, start, min(_STRIP, last - start)) for start in range(first, last, _STRIP)
    ]
    gaps = np.hstack(strips).reshape(-1, height, stride)[..., radius : radius + width]
    return Draft(edges=gaps.max(axis=0) > contrast)


def _median_gaps(planes: NDArray, halves: list[NDArray], start: int, count: int) -> NDArray:
    """For a run of pixels, the distance between the medians of each pair of halves.

    The image is flat here, so a half is a list of offsets. All windows share one table of distances for
    each offset between two pixels.
    """
    reach = max(np.abs(half).max() for half in halves)
    low, high = start - reach, start + count + reach
    shifts = np.unique([np.abs(half[:, None] - half) for half in halves])[1:]
    distances = {
        shift: np.sqrt(np.square(planes[:, low : high - shift] - planes[:, low + shift : high]).sum(axis=0))
        for shift in shifts.tolist()
    }
    medians = []
    for half in halves:
        totals = np.zeros((len(half), count), np.float32)
        for total, offset in zip(totals, half.tolist(), strict=True):
            for other in half.tolist():
                if other != offset:
                    begin = reach + min(offset, other)
                    total += distances[abs(offset - other)][begin : begin + count]
        medians.append(planes.take(np.arange(start, start + count) + half[totals.argmin(axis=0)], axis=1))
    return np.linalg.norm(np.array(medians[::2]) - np.array(medians[1::2]), axis=1)
