"""The default method: compare a leaf with each species on the features that both have."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from imaging import one_blas_thread
from leafid.recognition.classifier import Classifier, fit_classifier, similarity_of_species, unit_rows
from leafid.recognition.confidence import Comparison, Confidence, fit_confidence
from leafid.recognition.description import Description
from leafid.recognition.examples import Example, enough_folds, labels_of, species_of
from leafid.recognition.metric import (
    CHAINS,
    COLOUR_GROUPS,
    GREY_GROUPS,
    OUTLINE_GROUPS,
    Metric,
    chain_vector,
    fit_metric,
)
from leafid.recognition.prior import Prior, shipped_prior
from leafid.recognition.results import Identification, rank_species
from leafid.recognition.statistics import TINY

View = frozenset[str]
"""The groups of features on which two leaves are compared."""

_SILHOUETTE = frozenset({*OUTLINE_GROUPS, "silhouette"})
_GREY = frozenset({*GREY_GROUPS, "appearance"})
_COLOUR = frozenset({*COLOUR_GROUPS, "appearance"})
_QUERY_VIEWS = [
    blade | scene for blade in (frozenset(), _SILHOUETTE, _GREY, _COLOUR) for scene in (set(), {"scene"})
]
_ALL_GROUPS = frozenset().union(*_QUERY_VIEWS)
# Each chain's share of the cosine between two leaves, relative to the other chains in the view.
_CHAIN_WEIGHTS = {"classical": 1.0, "appearance": 0.7, "silhouette": 0.4, "scene": 0.4}


@dataclass(frozen=True, eq=False)
class ViewModel:
    """Fitted to the leaves that have all the groups of one view."""

    widths: Mapping[str, int]
    """How many features of each chain the view has."""
    classifier: Classifier
    confidence: Confidence
    usual_log_length: float
    """Of its leaves' whitened points."""

    def compare(self, points: Mapping[str, NDArray]) -> Comparison:
        scores = self.classifier.scores(_directions(points, self.widths))
        return Comparison(scores, _log_lengths(points, self.widths)[:, None] - self.usual_log_length)


@dataclass(frozen=True, eq=False)
class Recogniser:
    species: tuple[str, ...]
    metrics: Mapping[str, Metric]
    models: Mapping[str, ViewModel]
    """By the view's name."""
    species_by_view: Mapping[str, NDArray[np.int64]]
    """For each view that is all that some leaves have, the labels of those leaves."""
    leaf_ids: NDArray[np.int64]
    leaf_labels: NDArray[np.int64]
    leaf_points: Mapping[str, NDArray[np.int8]]
    """Each leaf's whitened direction in each chain, for finding similar ones."""

    def identify(self, description: Description, top: int) -> Identification:
        if description.keys() == {"scene"} and "scene" not in self.metrics:
            description = {"appearance": description["scene"]}  # the same network describes both
        elif self.metrics.keys() == {"scene"} and "appearance" in description:
            description = {"scene": description.get("scene", description["appearance"])}
        points = whiten(self.metrics, [description])
        log_odds = np.full(len(self.species), -np.inf)
        for model, labels in self.comparisons(description):
            found = model.confidence.log_odds(model.compare(points), [description])
            log_odds[labels] = np.maximum(log_odds[labels], found[0, labels])
        return rank_species(self.species, log_odds, top, lambda label: self._similar(points, label))

    def comparisons(self, description: Description) -> Iterator[tuple[ViewModel, NDArray]]:
        """Each model that applies to this leaf, with the labels of the species that it covers."""
        for name, labels in self.species_by_view.items():
            if model := self.models.get(view_name(description.keys() & name.split("+"))):
                yield model, labels

    def _similar(self, points: Mapping[str, NDArray], label: int) -> NDArray[np.int64]:
        rows = np.flatnonzero(self.leaf_labels == label)
        likeness = np.zeros(len(rows))
        for chain, point in points.items():
            leaves = self.leaf_points[chain][rows, : point.shape[1]].astype(np.float32)
            likeness += unit_rows(leaves) @ unit_rows(point)[0]
        return self.leaf_ids[rows[np.argsort(-likeness, kind="stable")]]


def view_name(groups: View | set[str]) -> str:
    return "+".join(sorted(groups))


def whiten(metrics: Mapping[str, Metric], descriptions: Sequence[Description]) -> dict[str, NDArray]:
    """The leaves' whitened points in each chain that any of them has."""
    vectors = {chain: [chain_vector(each, chain) for each in descriptions] for chain in metrics}
    return {chain: metrics[chain].whiten(rows) for chain, rows in vectors.items() if any(map(len, rows))}


def _kind(view: View) -> str:
    """Views of one kind have scores that mean the same, and so share their confidence weights."""
    if not view <= set(COLOUR_GROUPS):
        return "pretrained"
    return "surface" if "texture" in view else "outline"


@one_blas_thread()
def fit_recogniser(examples: Sequence[Example], prior: Prior | None = None) -> Recogniser:
    prior = prior or shipped_prior()
    species = species_of(examples)
    labels = labels_of(examples, species)
    own_views = [_ALL_GROUPS.intersection(example.description) for example in examples]
    views = {own & query for own in set(own_views) for query in _QUERY_VIEWS}
    # A picture without an outline is compared with the blades if the library has no whole pictures.
    if not any("scene" in view for view in views):
        views |= {view & {"appearance"} for view in views}
    widths = {view: _widths(examples, view) for view in sorted(views, key=view_name) if view}
    metrics, points, classifiers = _fit(examples, species, widths, prior)
    held_out = _cross_validate(examples, species, widths, prior)
    models = {}
    for view, classifier in classifiers.items():
        rows = _having(examples, view)
        similarity = similarity_of_species(_directions(points, widths[view])[rows], labels[rows])
        fitted = list(compress(examples, rows))
        confidence = fit_confidence(_kind(view), fitted, species, held_out[view], prior, similarity)
        length = float(_log_lengths(points, widths[view])[rows].mean())
        models[view_name(view)] = ViewModel(widths[view], classifier, confidence, length)
    by_view = defaultdict(list)
    for view, label in zip(own_views, labels, strict=True):
        by_view[view_name(view)].append(label)
    return Recogniser(
        species,
        metrics,
        models,
        {name: np.unique(found) for name, found in by_view.items()},
        np.array([example.id for example in examples], np.int64),
        labels,
        {chain: _as_bytes(rows) for chain, rows in points.items()},
    )


def _fit(
    examples: Sequence[Example],
    species: tuple[str, ...],
    widths: Mapping[View, Mapping[str, int]],
    prior: Prior,
) -> tuple[dict[str, Metric], dict[str, NDArray], dict[View, Classifier]]:
    labels = labels_of(examples, species)
    vectors = {chain: [chain_vector(each.description, chain) for each in examples] for chain in CHAINS}
    metrics = {
        chain: fit_metric(rows, labels, prior.chains[chain])
        for chain, rows in vectors.items()
        if any(map(len, rows))
    }
    points = {chain: metric.whiten(vectors[chain]) for chain, metric in metrics.items()}
    classifiers = {
        view: fit_classifier(_directions(points, widths[view])[rows], labels[rows], len(species))
        for view in widths
        if (rows := _having(examples, view)).any()
    }
    return metrics, points, classifiers


def _cross_validate(
    examples: Sequence[Example],
    species: tuple[str, ...],
    widths: Mapping[View, Mapping[str, int]],
    prior: Prior,
) -> dict[View, list[tuple[int, float]]]:
    """For each view, the label of each held-out leaf and the score that its own species gave it."""
    held_out: dict[View, list[tuple[int, float]]] = defaultdict(list)
    for kept, held in enough_folds(examples):
        metrics, _, classifiers = _fit(kept, species, widths, prior)
        points, labels = whiten(metrics, [each.description for each in held]), labels_of(held, species)
        for view, classifier in classifiers.items():
            rows = _having(held, view) & np.isin(labels, labels_of(kept, species)[_having(kept, view)])
            if rows.any():
                scores = classifier.scores(_directions(points, widths[view])[rows])
                held_out[view] += [
                    (label, row[label]) for label, row in zip(labels[rows], scores, strict=True)
                ]
    return held_out


def _directions(points: Mapping[str, NDArray], widths: Mapping[str, int]) -> NDArray[np.float32]:
    """Unit vectors whose product is the weighted mean of the cosines in each chain."""
    parts = [
        unit_rows(points[chain][:, :width]) * _CHAIN_WEIGHTS[chain] ** 0.5 for chain, width in widths.items()
    ]
    return unit_rows(np.hstack(parts))


def _log_lengths(points: Mapping[str, NDArray], widths: Mapping[str, int]) -> NDArray:
    """The logarithm of each leaf's distance from the centre, as a weighted mean over the chains."""
    lengths = [np.linalg.norm(points[chain][:, :width], axis=1) for chain, width in widths.items()]
    return np.average(
        np.log(np.add(lengths, TINY)), axis=0, weights=[_CHAIN_WEIGHTS[chain] for chain in widths]
    )


def _having(examples: Sequence[Example], view: View) -> NDArray[np.bool_]:
    return np.array([view <= example.description.keys() for example in examples])


def _widths(examples: Sequence[Example], view: View) -> dict[str, int]:
    description = next(each.description for each in examples if view <= each.description.keys())
    return {chain: width for chain in CHAINS if (width := len(chain_vector(description, chain, only=view)))}


def _as_bytes(points: NDArray) -> NDArray[np.int8]:
    largest = np.abs(points).max(axis=1, keepdims=True) + TINY
    return np.rint(points * (127 / largest)).astype(np.int8)
