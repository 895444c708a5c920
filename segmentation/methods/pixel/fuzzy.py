"""Methods built on fuzzy c-means clustering."""

import numpy as np

from segmentation.blocks.clustering import (
    as_points,
    distinct_centres,
    first_alike,
    fuzzy_centres,
    memberships,
    nearest,
    scale_space_boxes,
)
from segmentation.blocks.labels import areas, region_means
from segmentation.blocks.picture import Picture
from segmentation.blocks.quadtree import expand, pyramid, tile_sums
from segmentation.blocks.spaces import Space
from segmentation.methods.method import Count, Fraction
from segmentation.methods.result import Draft


def scale_space_fuzzy(picture: Picture, *, space: Space = "i1i2i3", least_share: Fraction = 0.005) -> Draft:
    """Form classes from stable histogram peaks, and assign the remaining pixels by fuzzy membership.

    A class is a box with one peak on each axis that holds at least `least_share` of the pixels. The highest
    membership is always that of the nearest class centre.

    Departure: Each channel uses one scale, at which its number of peaks is most stable, not Witkin's interval
    tree.
    """
    colours = picture.space(space)
    boxes, centres = scale_space_boxes(colours, least_share)
    return Draft(classes=np.where(boxes > 0, boxes, nearest(colours, centres) + 1))


def iterative_fuzzy(
    picture: Picture, *, space: Space = "rgb", clusters: Count = 4, cutoff: Fraction = 0.7, rounds: Count = 3
) -> Draft:
    """Run fuzzy c-means, accept the pixels whose membership reaches `cutoff`, and repeat on the rest.

    Each round fits 2400 pixels. Centres that are within 7.5 % in every feature count as one. The last of the
    `rounds` accepts every pixel.
    """
    colours = as_points(picture.space(space))
    classes = np.zeros(len(colours), np.int32)
    for rounds_left in reversed(range(rounds)):
        pending = np.flatnonzero(classes == 0)
        if not len(pending):
            break
        points = colours.take(pending, axis=0)
        degrees = memberships(points, distinct_centres(points, clusters))
        is_accepted = (degrees.max(axis=0) >= cutoff) | (rounds_left == 0)
        classes[pending] = (classes.max() + 1 + degrees.argmax(axis=0)) * is_accepted
    used = np.flatnonzero(areas(classes))
    joined = first_alike(region_means(classes, colours)[used]) + 1
    return Draft(classes=joined[np.searchsorted(used, classes)].reshape(picture.shape))


def pyramid_fuzzy(
    picture: Picture, *, space: Space = "rgb", clusters: Count = 5, cutoff: Fraction = 0.8, depth: Count = 4
) -> Draft:
    """Classify blocks of an image pyramid by fuzzy c-means, subdividing those whose membership is unclear.

    The centres are fitted once, to the pixels. The coarsest blocks are 2 ** (`depth` - 1) pixels wide.
    """
    colours = picture.space(space)
    centres = fuzzy_centres(as_points(colours), clusters)
    levels = pyramid(tile_sums(colours, 1))[:depth]
    classes = np.zeros(levels[-1].shape[:2], np.int32)
    for level in reversed(levels):
        classes = expand(classes, 2, level.shape)
        pending = classes == 0
        sums = level[pending].astype(np.float32)
        degrees = memberships(sums[:, 1:] / sums[:, :1], centres)
        is_clear = (degrees.max(axis=0) >= cutoff) | (level is levels[0])
        classes[pending] = (degrees.argmax(axis=0) + 1) * is_clear
    return Draft(classes=classes)
