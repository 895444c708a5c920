"""Fitting the weights that turn scores into probabilities, by trying many small libraries."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from leafid.recognition import Features
from leafid.recognition.confidence import Comparison
from leafid.recognition.examples import Example
from leafid.recognition.prior import Prior
from leafid.recognition.recogniser import Recogniser, fit_recogniser, whiten
from leafid.recognition.thesis import fit_thesis
from training.species.leaves import SCANNED, Collection, Describer, Form

ABSENT_SHARE = 1 / 3
"""The probabilities assume that this share of the queries is of species that the library lacks."""

_LIBRARIES = {Features.CLASSICAL: 72, Features.PRETRAINED: 20}
_SPECIES_COUNTS = (1, 2, 3, 5, 8, 12, 20, 32)
_LEAF_COUNTS = (2, 3, 5, 8, 20)
# In this share of the libraries, each species has its own number of leaves.
_UNEVEN_SHARE = 0.3
# Libraries of one leaf a species have weights of their own, so several are tried at each size.
_ONE_LEAF_REPEATS = 3
_QUERIES_A_SPECIES = 5
_ABSENT_QUERIES = 60
_SIMULATED_PHOTO_WEIGHT = 0.3
_PENALTY = 1e-3
_NEWTON_STEPS = 14


@dataclass(frozen=True)
class Trial:
    """Queries against one library."""

    kind: str
    predictors: NDArray
    """Shaped (queries, species, predictors)."""
    labels: NDArray
    """-1 for a species that the library lacks."""
    weight: float = 1.0


def try_libraries(name: str, collection: Collection, describer: Describer, prior: Prior) -> Iterator[Trial]:
    """Libraries of many sizes from one collection, which the prior should not have been fitted to."""
    rng = np.random.default_rng(0)
    pictures = list(describer.usable(collection).values())
    is_classical = describer.features is Features.CLASSICAL
    forms: list[Form] = ["original"]
    if name in SCANNED:
        forms.append("photo")
    if is_classical:
        forms.append("silhouette")

    for counts in _leaf_counts(pictures, describer.features, rng):
        chosen = [
            pictures[species][index]
            for species, count in zip(rng.permutation(len(pictures)), counts, strict=False)
            for index in rng.permutation(len(pictures[species]))[:count]
        ]
        if not (examples := describer.examples(chosen)):
            continue
        model = fit_recogniser(examples, prior)
        for form in forms:
            queries = describer.examples(_queries(describer.usable(collection, form), chosen, rng), form)
            yield from _default_trials(model, queries, _SIMULATED_PHOTO_WEIGHT if form == "photo" else 1.0)
            if form == "original" and is_classical:
                yield from _thesis_trial(examples, queries, prior)


def fit_weights(trials: Sequence[Trial]) -> Mapping[str, NDArray[np.float32]]:
    by_kind = defaultdict(list)
    for trial in trials:
        if trial.labels.min() < 0 <= trial.labels.max():
            by_kind[trial.kind].append(trial)
    return {kind: _fit_both_regressions(found) for kind, found in by_kind.items()}


def _leaf_counts(
    pictures: Sequence[list[Path]], features: Features, rng: np.random.Generator
) -> Iterator[NDArray]:
    """For each library, the number of leaves of each of its species."""
    most_leaves = np.median([len(paths) for paths in pictures]) - _QUERIES_A_SPECIES
    species_counts = np.minimum(_SPECIES_COUNTS, len(pictures) - 3)
    for _ in range(_LIBRARIES[features]):
        species = rng.choice(species_counts)
        leaves = rng.choice([count for count in _LEAF_COUNTS if count <= most_leaves])
        yield (
            rng.integers(leaves, size=species) + 1
            if rng.random() < _UNEVEN_SHARE
            else np.full(species, leaves)
        )
    for species in np.tile(species_counts, _ONE_LEAF_REPEATS):
        yield np.ones(species, int)


def _queries(pictures: Collection, library: Sequence[Path], rng: np.random.Generator) -> list[Path]:
    known, absent, used, folders = [], [], set(library), {path.parent for path in library}
    for paths in pictures.values():
        unseen = [paths[index] for index in rng.permutation(len(paths)) if paths[index] not in used]
        if paths[0].parent in folders:
            known += unseen[:_QUERIES_A_SPECIES]
        else:
            absent += unseen
    return known + [absent[index] for index in rng.permutation(len(absent))[:_ABSENT_QUERIES]]


def _default_trials(model: Recogniser, queries: Sequence[Example], weight: float) -> Iterator[Trial]:
    """Each query counts for the model that covers all the library's species, if there is one."""
    batches = defaultdict(list)
    for query in queries:
        for view_model, labels in model.comparisons(query.description):
            if len(labels) == len(model.species):
                batches[view_model].append(query)
                break
    for view_model, batch in batches.items():
        descriptions = [query.description for query in batch]
        compared = view_model.compare(whiten(model.metrics, descriptions))
        predictors = view_model.confidence.predictors(compared, descriptions)
        yield Trial(view_model.confidence.kind, predictors, _labels(batch, model.species), weight)


def _thesis_trial(examples: Sequence[Example], queries: Sequence[Example], prior: Prior) -> Iterator[Trial]:
    if model := fit_thesis(examples, prior):
        descriptions = [query.description for query in queries]
        distances = (model.images.key_distances(each["ratios"]) for each in descriptions)
        scores = np.array(list(map(model.images.scores, distances)))
        predictors = model.confidence.predictors(Comparison(scores), descriptions)
        yield Trial(model.confidence.kind, predictors, _labels(queries, model.species))


def _labels(queries: Sequence[Example], species: tuple[str, ...]) -> NDArray:
    return np.array([species.index(query.species) if query.species in species else -1 for query in queries])


def _fit_both_regressions(trials: Sequence[Trial]) -> NDArray[np.float32]:
    """The first chooses among the species. The second judges, by the chosen one, if any species is right.

    One regression with "absent" as a further answer notices absent species less well: a leaf between two
    species collects probability from both.
    """
    known = [trial.labels >= 0 for trial in trials]
    choice = _softmax_regression(
        [
            (trial.predictors[rows], trial.labels[rows], trial.weight / np.full(rows.sum(), rows.sum()))
            for trial, rows in zip(trials, known, strict=True)
        ]
    )
    presence = []
    for trial, rows in zip(trials, known, strict=True):
        chosen = trial.predictors[np.arange(len(rows)), (trial.predictors @ choice).argmax(axis=1)]
        options = np.stack([np.zeros_like(chosen), chosen], axis=1)
        presence.append((options, rows.astype(int), trial.weight * query_shares(rows)))
    return np.array([choice, _softmax_regression(presence)], np.float32)


def query_shares(is_known: NDArray[np.bool_]) -> NDArray:
    """Weights that add up to 1, of which the queries of absent species get `ABSENT_SHARE`."""
    return np.where(is_known, (1 - ABSENT_SHARE) / is_known.sum(), ABSENT_SHARE / (~is_known).sum())


def _softmax_regression(batches: Sequence[tuple[NDArray, NDArray, NDArray]]) -> NDArray:
    """Maximum likelihood by Newton's method.

    A batch has predictors shaped (queries, options, predictors), the right options and the queries' weights.
    """
    weights = np.zeros(batches[0][0].shape[-1])
    for step in range(_NEWTON_STEPS):
        gradient, curvature = -_PENALTY * weights, _PENALTY * np.eye(len(weights))
        for predictors, right, shares in batches:
            chances = softmax(predictors @ weights, axis=1)
            deviations = predictors - chances[:, None] @ predictors
            rows = deviations.reshape(-1, len(weights))
            gradient += shares @ deviations[np.arange(len(right)), right]
            curvature += (rows.T * (chances * shares[:, None]).ravel()) @ rows
        weights += np.linalg.solve(curvature, gradient) * min(1, (step + 1) / 5)
    return weights
