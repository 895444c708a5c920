"""Marked pixels for supervised methods: from seeds, from a training image, or made automatically."""

import numpy as np

from segmentation.blocks.clustering import as_points, fuzzy_centres, nearest, sequential_clusters
from segmentation.blocks.derivatives import blur
from segmentation.blocks.labels import Labels, areas, interior, region_means
from segmentation.blocks.picture import Picture

_MAIN_COLOURS = 6
_DISTINCT = 15.0


def examples(picture: Picture) -> tuple[Picture, Labels]:
    """A picture to learn colours from, and its marks."""
    source = picture.training or picture
    return source, scribbles(source)


def scribbles(picture: Picture) -> Labels:
    """Marks on this picture itself.

    If the user made none, each pixel is given the class of the training image that is nearest in colour, and
    the interiors of those areas become the marks. With no training image either, the classes are the
    picture's main colours, numbered from the commonest.
    """
    if picture.marks is not None:
        return picture.marks
    colours = blur(picture.lab, 1.0)
    if picture.training is not None:
        marks = scribbles(picture.training)
        numbers = np.unique(marks[marks > 0])
        classes = numbers[nearest(colours, region_means(marks, picture.training.lab)[numbers])]
    else:
        centres = fuzzy_centres(as_points(picture.lab), _MAIN_COLOURS)
        groups = sequential_clusters(centres, _DISTINCT)[nearest(colours, centres)]
        classes = np.argsort(np.argsort(-areas(groups), kind="stable")).astype(np.int32)[groups] + 1
    cores = classes * interior(classes)
    return (cores if cores.any() else classes).astype(np.int32)
