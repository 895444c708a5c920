"""The scores in the README. Every leaf's outline is given, so they show the network alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import QuantileRegressor

from imaging import Region, lab_converter, read_image
from leafid import Label, find_lesions, read_label_image, view_leaf
from leafid.lesions.classifier import LesionClassifier, lesion_samples
from leafid.lesions.samples import Samples
from leafid.lesions.view import LeafView
from training.common import markdown_table
from training.lesions.leaves import is_held_out, labelled_pictures

TAUGHT_ON = 10

_DRAWS = 3


@dataclass(frozen=True, eq=False)
class _Leaf:
    view: LeafView
    labels: NDArray[np.uint8]


def concordance(truth: NDArray, found: NDArray) -> float:
    """Lin's concordance correlation coefficient: 1 only if the two are equal."""
    (first, shared), (_, second) = np.cov(truth, found, bias=True)
    return float(2 * shared / (first + second + (np.mean(truth) - np.mean(found)) ** 2))


def as_strokes(labels: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """What a quick user might paint: three straight strokes in each class, clear of its edges."""
    strokes = np.zeros_like(labels)
    width, reach = max(2, max(labels.shape) // 200), 0.08 * max(labels.shape)
    for label in (Label.BACKGROUND, Label.HEALTHY, Label.LESION):
        depth = cv2.distanceTransform((labels == label).view(np.uint8), cv2.DIST_L2, 3)
        is_clear = depth > max(width, 0.3 * min(depth.max(), 40))
        places = np.argwhere(is_clear)[:, ::-1]
        lines = np.zeros_like(labels)
        for middle in rng.choice(places, 3) if len(places) else ():
            angle = rng.uniform(0, np.pi)
            step = reach * np.array([np.cos(angle), np.sin(angle)])
            cv2.polylines(lines, [np.array([middle - step, middle + step], np.int32)], False, 1, width)
        strokes[lines.view(bool) & is_clear] = label
    return strokes


def scores() -> str:
    rows = []
    for name, study in (("Coffee, held out", "coffee"), ("Soybean rust, crop left out", "rust")):
        leaves = list(_leaves(study, is_fitted=False))
        untaught, taught = _compare(leaves, None), [_taught(leaves, strokes) for strokes in (False, True)]
        rows.append([name, len(leaves), *(f"{value:.2f}" for value in (*untaught, *taught))])
    header = ["Pictures", "Leaves", "Concordance", "Mean error, points", "IoU"]
    table = markdown_table([*header, "Concordance, taught on ten", "The same, by strokes"], rows)
    return f"{table}\n\n`ERROR_PER_DOUBT` in `leafid/lesions/detection.py` fits as {_error_per_doubt():.2f}."


def _error_per_doubt() -> float:
    """Quantile regression, on the fitted coffee leaves, of severity's error on the doubtful share."""
    errors, doubts = [], []
    for leaf in _leaves("coffee", is_fitted=True):
        tissue = leaf.labels >= Label.HEALTHY
        found = find_lesions(leaf.view, tissue)
        errors.append(100 * abs(found.mask.sum() - np.sum(leaf.labels == Label.LESION)) / tissue.sum())
        doubts.append([found.doubtful_percent])
    return float(QuantileRegressor(quantile=0.9, alpha=0, fit_intercept=False).fit(doubts, errors).coef_[0])


def _leaves(study: str, is_fitted: bool) -> Iterator[_Leaf]:
    for picture, label_file in labelled_pictures(study):
        if is_held_out(picture) != is_fitted:
            image, labels = read_image(picture), read_label_image(label_file)
            leaf = Region.from_mask(labels >= Label.HEALTHY)
            yield _Leaf(view_leaf(image.pixels[leaf.box], leaf.mask, lab_converter(image)), labels[leaf.box])


def _compare(leaves: Sequence[_Leaf], classifier: LesionClassifier | None) -> tuple[float, float, float]:
    counts = []
    for leaf in leaves:
        tissue, truth = leaf.labels >= Label.HEALTHY, leaf.labels == Label.LESION
        found = find_lesions(leaf.view, tissue, classifier).mask
        counts.append(
            [100 * mask.sum() / tissue.sum() for mask in (truth, found, truth & found, truth | found)]
        )
    true, measured, both, either = np.transpose(counts)
    return concordance(true, measured), np.abs(true - measured).mean(), both.sum() / either.sum()


def _taught(leaves: Sequence[_Leaf], by_strokes: bool) -> float:
    """The mean concordance on the other leaves, over a few random choices of ten."""
    rng = np.random.default_rng(0)
    results = []
    for _ in range(_DRAWS):
        shuffled = [leaves[index] for index in rng.permutation(len(leaves))]
        samples = [
            lesion_samples(leaf.view, as_strokes(leaf.labels, rng) if by_strokes else leaf.labels)
            for leaf in shuffled[:TAUGHT_ON]
        ]
        classifier = LesionClassifier.fit(
            Samples.join(samples), whole_pictures=0 if by_strokes else TAUGHT_ON
        )
        results.append(_compare(shuffled[TAUGHT_ON:], classifier)[0])
    return float(np.mean(results))
