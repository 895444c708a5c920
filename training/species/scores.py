"""Scores of libraries drawn from real collections, beside scikit-learn's classifier on the same features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from leafid.recognition.evaluation import cross_validate
from leafid.recognition.examples import Example
from leafid.recognition.metric import as_table, chain_vector
from leafid.recognition.prior import Prior
from leafid.recognition.recogniser import fit_recogniser
from training.species.leaves import Collection, Describer, Form, species_of
from training.species.probabilities import query_shares

_ABSENT_SHARE = 0.2
_CALIBRATION_BINS = 10
_SURE = 0.9

Figures = dict[str, float]


@dataclass(frozen=True)
class Protocol:
    """How libraries and queries are drawn. Each seed draws the absent species and the examples anew."""

    collection: Collection
    leaves: int = 5
    species: int | None = None
    """How many are in the library. By default four in five."""
    queried: Collection | None = None
    """If given, only these species' leaves are scored."""
    form: Form = "original"
    seeds: int = 5

    def draws(self, describer: Describer) -> Iterator[tuple[list[Example], list[Path]]]:
        pictures, usable = describer.usable(self.collection), describer.usable(self.collection, self.form)
        names = sorted(pictures)
        count = self.species or round((1 - _ABSENT_SHARE) * len(names))
        for seed in range(self.seeds):
            rng = np.random.default_rng(seed)
            present = {names[index] for index in rng.permutation(len(names))[:count]}
            library, queries = [], []
            for name in names:
                shuffled = [pictures[name][index] for index in rng.permutation(len(pictures[name]))]
                library += shuffled[: self.leaves] if name in present else []
                if name in (self.queried or pictures):
                    queries += [path for path in shuffled[self.leaves :] if path in usable[name]]
            yield describer.examples(library), queries


def score_recogniser(protocol: Protocol, describer: Describer, prior: Prior) -> Figures:
    """A picture in which no leaf is found counts as wrong, and as called unknown."""
    runs, answered = [], []
    for examples, queries in protocol.draws(describer):
        model = fit_recogniser(examples, prior)
        rows = []
        for path in queries:
            answer = model.identify(describer(path, protocol.form), top=1)
            best = answer.candidates[0] if answer.candidates else None
            is_right = bool(best and best.species == species_of(path))
            rows.append(
                (species_of(path) in model.species, is_right, answer.novelty, best.probability if best else 0)
            )
        known, right, novelty, _ = np.array(rows).T
        runs.append(_figures(known > 0, right > 0, novelty))
        answered += rows
    known, right, novelty, probability = np.array(answered).T
    bins = np.minimum(probability * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return _mean(runs) | {
        "Known called unknown, %": 100 * np.mean(novelty[known > 0] > 1),
        "Absent called unknown, %": 100 * np.mean(novelty[known == 0] > 1),
        "Absent named at over 0.9, %": 100 * np.mean(probability[known == 0] > _SURE),
        "Calibration error": np.abs(np.bincount(bins, query_shares(known > 0) * (right - probability))).sum(),
    }


def score_lda(protocol: Protocol, describer: Describer) -> Figures:
    """Shrinkage LDA. Its AUROC is the better of two novelties: Mahalanobis distance, and probability."""
    runs = defaultdict(list)
    for examples, queries in protocol.draws(describer):
        vectors = [chain_vector(example.description, "classical") for example in examples]
        width = int(np.median([len(vector) for vector in vectors]))
        values, present = as_table(vectors, width)
        scaler = StandardScaler().fit(np.where(present, values, np.nan))
        asked, has = as_table(
            [chain_vector(describer(path, protocol.form), "classical") for path in queries], width
        )
        asked = scaler.transform(asked) * has
        lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
        lda.fit(scaler.transform(values) * present, [example.species for example in examples])
        truth, scores = np.array([species_of(path) for path in queries]), lda.decision_function(asked)
        known, right = np.isin(truth, lda.classes_), lda.predict(asked) == truth
        squares = np.einsum("ij,ji->i", asked, np.linalg.solve(lda.covariance_, asked.T))
        runs["distance"].append(_figures(known, right, squares - 2 * scores.max(axis=1)))
        runs["probability"].append(_figures(known, right, np.diff(np.sort(scores)[:, :-3:-1])[:, 0]))
    return max(map(_mean, runs.values()), key=lambda figures: figures["AUROC"])


def score_misfiled(protocol: Protocol, describer: Describer, prior: Prior) -> Figures:
    """Each library gets one leaf under another species' name, and one leaf of a species that it lacks."""
    runs = []
    for seed, (examples, queries) in enumerate(protocol.draws(describer)):
        rng, names = np.random.default_rng(seed), sorted({example.species for example in examples})
        swapped = examples[rng.integers(len(examples))]
        examples[examples.index(swapped)] = replace(
            swapped, species=rng.choice(sorted(set(names) - {swapped.species}))
        )
        absent = describer.examples(path for path in queries if species_of(path) not in names)
        examples.append(replace(absent[rng.integers(len(absent))], id=-1, species=rng.choice(names)))
        evaluation = cross_validate(examples, lambda kept: fit_recogniser(kept, prior))
        named = {trial.leaf for trial in evaluation.suspects}
        runs.append(
            {
                "Of another species in the library, %": 100 * (swapped.id in named),
                "Of an absent species, %": 100 * (-1 in named),
                "Correctly labelled, %": 100 * len(named - {swapped.id, -1}) / (len(examples) - 2),
            }
        )
    return _mean(runs)


def _figures(known: NDArray, right: NDArray, novelty: NDArray) -> Figures:
    return {"Top-1, %": 100 * right[known].mean(), "AUROC": roc_auc_score(~known, novelty)}


def _mean(runs: Sequence[Figures]) -> Figures:
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
