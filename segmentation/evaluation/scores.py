"""All the measures for one image, and for many."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from imaging import InputError
from segmentation.blocks.labels import Mask, boundaries
from segmentation.evaluation.edges import boundary_counts, figure_of_merit
from segmentation.evaluation.regions import Agreement

MEASURES = {"pri": "PRI", "voi": "VOI", "covering": "Covering", "boundary_f": "Boundary F", "pratt": "Pratt"}
"""Attributes of `Scores`, with their headings. Higher is better, except for VOI."""


@dataclass(frozen=True, kw_only=True)
class Scores:
    pri: float
    voi: float
    covering: float
    pratt: float
    boundary_counts: tuple[int, ...]
    true_pixels: int
    """The image's area times the number of truths, which weights covering."""
    images: int = 1

    @property
    def boundary_f(self) -> float:
        right, found, recalled, true = self.boundary_counts
        precision, recall = right / found if found else 1.0, recalled / true if true else 1.0
        return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def score(labels: NDArray, truths: Sequence[NDArray], edges: Mask | None = None) -> Scores:
    """Score labels against one or more true label images, in which 0 is a region like any other.

    The two edge measures use `edges` if given, and otherwise the borders of the labels.
    """
    for truth in truths:
        if truth.shape != labels.shape:
            raise InputError(
                f"The ground truth has the shape {truth.shape}, but the image has {labels.shape}."
            )
    agreements = [Agreement.of(labels, truth) for truth in truths]
    found = boundaries(labels) if edges is None else edges
    true_edges = [boundaries(truth) for truth in truths]
    return Scores(
        pri=fmean(agreement.rand_index() for agreement in agreements),
        voi=fmean(agreement.variation_of_information() for agreement in agreements),
        covering=fmean(agreement.covering() for agreement in agreements),
        pratt=fmean(figure_of_merit(found, true) for true in true_edges),
        boundary_counts=boundary_counts(found, true_edges),
        true_pixels=labels.size * len(truths),
    )


def mean_scores(scores: Sequence[Scores]) -> Scores:
    """Average over images. Covering and boundary F are pooled, as in the Berkeley benchmark."""
    images, weights = [each.images for each in scores], [each.true_pixels for each in scores]
    return Scores(
        pri=fmean([each.pri for each in scores], images),
        voi=fmean([each.voi for each in scores], images),
        covering=fmean([each.covering for each in scores], weights),
        pratt=fmean([each.pratt for each in scores], images),
        boundary_counts=tuple(np.sum([each.boundary_counts for each in scores], axis=0).tolist()),
        true_pixels=sum(weights),
        images=sum(images),
    )
