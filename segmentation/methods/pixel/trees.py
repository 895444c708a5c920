"""Recursive median cuts of colour space."""

import heapq
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.clustering import as_points, nearest, principal_axes, sample, squared_distances
from segmentation.blocks.labels import region_means
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import Space, mix
from segmentation.methods.method import Count, Fraction
from segmentation.methods.result import Draft

_SAMPLES = 20_000
_MEDIAN_SAMPLES = 400


def pca_median_cut(picture: Picture, *, classes: Count = 4, space: Space = "rgb") -> Draft:
    """Divide colour space by median cuts along its principal axes, and classify by the nearest box centre.

    Each cut halves the fullest box along the axis on which it is longest. The boxes are fitted to 20,000
    pixels. The survey omits the authors' rules for choosing the number of `classes`, so it is a parameter.
    """
    colours = picture.space(space)
    rotated = mix(colours, principal_axes(as_points(colours))[1])
    boxes = [sample(as_points(rotated), _SAMPLES)]
    while len(boxes) < classes:
        sizes = [len(box) if np.ptp(box, axis=0).any() else 0 for box in boxes]
        if not any(sizes):
            break
        box = boxes.pop(int(np.argmax(sizes)))
        values = box[:, np.ptp(box, axis=0).argmax()]
        lower = _lower_half(values, np.median(values))
        boxes += [box[lower], box[~lower]]
    return Draft(classes=nearest(rotated, np.array([box.mean(axis=0) for box in boxes])) + 1)


def vector_median_tree(
    picture: Picture, *, consistency: Fraction = 0.9, most_classes: Annotated[int, 1, 4096] = 256
) -> Draft:
    """Cut chromaticities in two at their vector median, recursively, until the halves are alike.

    Halves are alike if the ratio of their means is at least `consistency` in every channel. A median often
    lies inside a cluster, so one colour can be divided, and a colour that covers little of the image can be
    missed.

    Departure: The vector median comes from 400 sampled colours. Cutting stops at `most_classes`.
    """
    colours = as_points(picture.space("chromaticity"))
    classes = np.ones(len(colours), np.int32)
    count = 1
    queue = [(0.0, count, np.arange(len(colours)))]
    while queue and count < most_classes:
        _, number, pixels = heapq.heappop(queue)
        points = colours.take(pixels, axis=0)
        axis = principal_axes(points)[1][0]
        lower = _lower_half(points @ axis, _vector_median(points) @ axis)
        if lower.all() or not lower.any():
            continue
        means = region_means(lower, points)
        if np.all(means.min(axis=0) >= consistency * means.max(axis=0)):
            continue
        count += 1
        classes[pixels[~lower]] = count
        for label, side in ((number, lower), (count, ~lower)):
            scatter = side.sum() * principal_axes(points.compress(side, axis=0))[0][0]
            heapq.heappush(queue, (-scatter, label, pixels[side]))
    return Draft(classes=classes.reshape(picture.shape))


def _lower_half(values: NDArray, median: float) -> NDArray[np.bool_]:
    """Values equal to the median go to the lower half, unless that would empty the upper one."""
    return values <= median if values.max() > median else values < median


def _vector_median(points: NDArray) -> NDArray:
    candidates = sample(points, _MEDIAN_SAMPLES)
    return candidates[np.sqrt(squared_distances(candidates, candidates)).sum(axis=1).argmin()]
