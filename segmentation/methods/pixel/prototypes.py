"""Nearest-neighbour classification with an edited and condensed training set."""

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.clustering import as_points, nearest, sample
from segmentation.blocks.labels import members
from segmentation.blocks.picture import Picture
from segmentation.blocks.scribbles import examples
from segmentation.methods.method import Count, Pixels
from segmentation.methods.result import Draft

_EXAMPLES = 1500
_PARTS = 3


def condensed_nearest_neighbour(picture: Picture, *, step: Pixels = 1, idle_rounds: Count = 3) -> Draft:
    """Classify each pixel by its nearest training example, using the chroma of it and four neighbours.

    The neighbours are `step` pixels away. About 1500 marked pixels, the same number from each class, are
    multi-edited until `idle_rounds` rounds remove none, and then condensed. Lightness is not used, so white,
    grey and black look the same.

    Departure: A class that editing would empty keeps one example.
    """
    source, marks = examples(picture)
    groups = members(marks)
    chosen = np.concatenate([sample(pixels, _EXAMPLES // len(groups)) for pixels in groups])
    points, classes = as_points(_features(source, step))[chosen], marks.ravel()[chosen]
    edited = _multiedit(points, classes, idle_rounds)
    numbers, firsts = np.unique(classes, return_index=True)
    edited = np.union1d(edited, firsts[~np.isin(numbers, classes[edited])])
    kept = edited[_condense(points[edited], classes[edited])]
    return Draft(classes=classes[kept][nearest(_features(picture, step), points[kept])])


def _features(picture: Picture, step: int) -> NDArray:
    height, width = picture.shape
    padded = np.pad(picture.space("yuv")[..., 1:], ((step, step), (step, step), (0, 0)), mode="edge")
    corners = ((step, step), (0, step), (2 * step, step), (step, 0), (step, 2 * step))
    return np.dstack([padded[top : top + height, left : left + width] for top, left in corners])


def _multiedit(points: NDArray, classes: NDArray, idle_rounds: int) -> NDArray:
    """Drop the examples that a random part of the others misclassifies."""
    random = np.random.default_rng(0)
    kept, idle = np.arange(len(points)), 0
    while idle < idle_rounds and len(kept) >= _PARTS:
        parts = np.array_split(random.permutation(kept), _PARTS)
        survivors = np.concatenate(
            [
                part[classes[references][nearest(points[part], points[references])] == classes[part]]
                for part, references in zip(parts, parts[1:] + parts[:1], strict=True)
            ]
        )
        kept, idle = survivors, idle + 1 if len(survivors) == len(kept) else 0
    return kept


def _condense(points: NDArray, classes: NDArray) -> list[int]:
    """Pass over the examples, keeping each that those kept so far misclassify, until a pass keeps none."""
    kept, position = [0], 0
    while True:
        is_wrong = classes[kept][nearest(points, points[kept])] != classes
        is_wrong[kept] = False
        if not is_wrong.any():
            return kept
        position = (position + int(np.roll(is_wrong, -position).argmax())) % len(points)
        kept.append(position)
