"""Fitting the weights that turn scores into probabilities, by trying many small libraries."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafid.recognition import Features
from leafid.recognition.examples import Example
from leafid.recognition.prior import Prior
from leafid.recognition.recogniser import Recogniser, fit_recogniser, whiten
from leafid.recognition.thesis import fit_thesis
from training.species.leaves import SCANNED, Collection, Describer, Form

_ABSENT_SHARE = 1 / 3
_LIBRARIES = {Features.CLASSICAL: 80, Features.PRETRAINED: 24}
_SPECIES_COUNTS = (1, 2, 3, 5, 8, 12, 20, 32)
_LEAF_COUNTS = (1, 2, 3, 5, 8, 20)
# Libraries of one leaf a species have weights of their own, so more of them are tried at each size.
_ONE_LEAF_REPEATS = 3
_QUERIES_A_SPECIES = 5
_ABSENT_QUERIES = 60
_PENALTY = 1e-3
_NEWTON_STEPS = 16


@dataclass(frozen=True)
class Trial:
    """Queries against one library."""

    kind: str
    cues: NDArray
    """Shaped (queries, species, cues)."""
    labels: NDArray
    """-1 for a species that the library lacks."""


def try_libraries(name: str, collection: Collection, describer: Describer, prior: Prior) -> Iterator[Trial]:
    """Libraries of many sizes from one collection, which the prior should not have been fitted to."""
    rng = np.random.default_rng(0)
    pictures = describer.usable(collection)
    for species_count, leaf_count in _sizes(pictures, describer.features, rng):
        present = list(pictures.values())
        count = min(species_count, len(pictures) - 3)
        present = [present[index] for index in rng.permutation(len(present))[:count]]
        chosen = [paths[index] for paths in present for index in rng.permutation(len(paths))[:leaf_count]]
        if not (examples := describer.examples(chosen)):
            continue

        model = fit_recogniser(examples, prior)
        forms: list[Form] = ["original"]
        if name in SCANNED:
            forms.append("photo")
        if describer.features is Features.CLASSICAL:
            forms.append("silhouette")
        for form in forms:
            queries = describer.examples(_queries(describer.usable(collection, form), chosen, rng), form)
            yield from _default_trials(model, queries)
            if form == "original" and describer.features is Features.CLASSICAL:
                yield from _thesis_trial(examples, queries, prior)


def fit_weights(trials: Sequence[Trial]) -> Mapping[str, NDArray[np.float32]]:
    by_kind = defaultdict(list)
    for trial in trials:
        if trial.labels.min() < 0 <= trial.labels.max():
            by_kind[trial.kind].append(trial)
    return {kind: _softmax_regression(found).astype(np.float32) for kind, found in by_kind.items()}


def _sizes(pictures: Collection, features: Features, rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    """Each library's number of species, and of leaves a species."""
    most_leaves = int(np.median([len(paths) for paths in pictures.values()])) - _QUERIES_A_SPECIES
    leaf_counts = [count for count in _LEAF_COUNTS if count <= most_leaves]
    for _ in range(_LIBRARIES[features]):
        yield rng.choice(_SPECIES_COUNTS), rng.choice(leaf_counts)
    for species_count in _SPECIES_COUNTS * _ONE_LEAF_REPEATS:
        yield species_count, 1


def _queries(pictures: Collection, library: Sequence[Path], rng: np.random.Generator) -> list[Path]:
    known, absent = [], []
    for paths in pictures.values():
        unseen = [paths[index] for index in rng.permutation(len(paths)) if paths[index] not in library]
        if any(path.parent == paths[0].parent for path in library):
            known += unseen[:_QUERIES_A_SPECIES]
        else:
            absent += unseen
    return known + [absent[index] for index in rng.permutation(len(absent))[:_ABSENT_QUERIES]]


def _default_trials(model: Recogniser, queries: Sequence[Example]) -> Iterator[Trial]:
    """Each query counts for the model that speaks for all the library's species, if there is one."""
    batches = defaultdict(list)
    for query in queries:
        for view_model, labels in model.comparisons(query.description):
            if len(labels) == len(model.species):
                batches[view_model].append(query)
                break
    for view_model, batch in batches.items():
        descriptions = [query.description for query in batch]
        scores = view_model.scores(whiten(model.metrics, descriptions))
        cues = view_model.confidence.cues(scores, descriptions)
        yield Trial(view_model.confidence.kind, cues, _labels(batch, model.species))


def _thesis_trial(examples: Sequence[Example], queries: Sequence[Example], prior: Prior) -> Iterator[Trial]:
    if model := fit_thesis(examples, prior):
        descriptions = [query.description for query in queries]
        distances = (model.images.key_distances(each["ratios"]) for each in descriptions)
        cues = model.confidence.cues(np.array(list(map(model.images.scores, distances))), descriptions)
        yield Trial(model.confidence.kind, cues, _labels(queries, model.species))


def _labels(queries: Sequence[Example], species: tuple[str, ...]) -> NDArray:
    return np.array([species.index(query.species) if query.species in species else -1 for query in queries])


def _softmax_regression(trials: Sequence[Trial]) -> NDArray:
    """Maximum likelihood by Newton's method. "Absent" is one more answer, whose cues are all 0."""
    weights = np.zeros(trials[0].cues.shape[-1])
    for step in range(_NEWTON_STEPS):
        gradient, curvature = -_PENALTY * weights, _PENALTY * np.eye(len(weights))
        for trial in trials:
            is_known = trial.labels >= 0
            shares = np.where(
                is_known, (1 - _ABSENT_SHARE) / is_known.sum(), _ABSENT_SHARE / (~is_known).sum()
            )
            log_odds = trial.cues @ weights
            chances = np.exp(log_odds - np.logaddexp(0, np.logaddexp.reduce(log_odds, axis=1))[:, None])
            expected = np.einsum("ij,ijk->ik", chances, trial.cues)
            observed = trial.cues[np.arange(len(shares)), trial.labels] * is_known[:, None]
            rows = trial.cues.reshape(-1, len(weights))
            gradient += shares @ (observed - expected)
            curvature += (rows.T * (chances * shares[:, None]).ravel()) @ rows - (
                expected.T * shares
            ) @ expected
        weights += np.linalg.solve(curvature, gradient) * min(1, (step + 1) / 5)
    return weights
