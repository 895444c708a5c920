"""Cross-validating a library, to show which species it confuses and which leaves look mislabelled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from imaging import InputError, Progress
from leafid.recognition.examples import Example, folds, species_of
from leafid.recognition.library import Library, check_method
from leafid.recognition.recogniser import Recogniser, fit_recogniser
from leafid.recognition.results import Identification
from leafid.recognition.store import decoding, read_examples, transaction
from leafid.recognition.thesis import ThesisRecogniser, fit_thesis

ENOUGH_LEAVES = 5

_GOOD_RECALL = 0.9
_SUSPECT_PROBABILITY = 0.02
_TOP = 5

Fit = Callable[[Sequence[Example]], Recogniser | ThesisRecogniser | None]


@dataclass(frozen=True)
class Trial:
    """One leaf, identified by a model that was fitted without any image of it."""

    leaf: int
    species: str
    answer: Identification

    @property
    def predicted(self) -> str:
        return self.answer.candidates[0].species

    @property
    def looks_like(self) -> str:
        """The likeliest species, or "unknown" if the leaf is probably of none in the library."""
        return "unknown" if self.answer.unknown else self.predicted

    @property
    def own_probability(self) -> float:
        """The probability of the leaf's own label, or an upper bound if that is not a candidate."""
        candidates = self.answer.candidates
        return next((each for each in candidates if each.species == self.species), candidates[-1]).probability


@dataclass(frozen=True)
class Evaluation:
    individuals: dict[str, int]
    """Each species' number of physical leaves. One with a single leaf cannot be tested."""
    trials: tuple[Trial, ...]
    cleared: frozenset[int] = frozenset()
    """Leaves that look mislabelled only while other, truly mislabelled leaves are in the library."""

    @property
    def species(self) -> tuple[str, ...]:
        return tuple(self.individuals)

    def accuracy(self, top: int = 1) -> float:
        hits = (
            trial.species in (each.species for each in trial.answer.candidates[:top]) for trial in self.trials
        )
        return sum(hits) / len(self.trials)

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts, with a row for each true species and a column for each answer."""
        index = {name: number for number, name in enumerate(self.species)}
        counts = np.zeros((len(index), len(index)), np.int64)
        for trial in self.trials:
            counts[index[trial.species], index[trial.predicted]] += 1
        return counts

    @property
    def confusions(self) -> list[tuple[str, str, int]]:
        """(true species, answer, count) of each kind of mistake, the commonest first."""
        pairs = Counter(
            (trial.species, trial.predicted) for trial in self.trials if trial.predicted != trial.species
        )
        return [(*pair, count) for pair, count in pairs.most_common()]

    @property
    def recalls(self) -> dict[str, float]:
        """The share of each tested species' leaves that were identified correctly."""
        rows = zip(self.species, self.confusion, strict=True)
        return {name: float(row[number] / row.sum()) for number, (name, row) in enumerate(rows) if row.any()}

    @property
    def need_more_leaves(self) -> list[str]:
        recalls = self.recalls
        return [
            name
            for name, count in self.individuals.items()
            if count < ENOUGH_LEAVES or recalls.get(name, 0) < _GOOD_RECALL
        ]

    @property
    def suspects(self) -> list[Trial]:
        """Leaves whose label is very unlikely to be right, the least likely first."""
        unlikely = (trial for trial in self.trials if trial.own_probability < _SUSPECT_PROBABILITY)
        remaining = (trial for trial in unlikely if trial.leaf not in self.cleared)
        return sorted(remaining, key=lambda trial: trial.own_probability)

    def as_json(self) -> dict[str, object]:
        return {
            "leaves": len(self.trials),
            "top1": self.accuracy(),
            "top5": self.accuracy(_TOP),
            "species": self.species,
            "confusion": self.confusion.tolist(),
            "need_more_leaves": self.need_more_leaves,
            "suspects": [
                {"leaf": trial.leaf, "species": trial.species, "looks_like": trial.looks_like}
                for trial in self.suspects
            ],
        }


def evaluate_library(
    library: Library, method: str = "default", progress: Progress | None = None
) -> Evaluation:
    """Five-fold cross-validation, with all images of a physical leaf on one side of each split."""
    check_method(method)
    with transaction(library.file) as database, decoding(library.path):
        examples = [example for example in read_examples(database) if example.description]
    return cross_validate(examples, fit_thesis if method == "thesis" else fit_recogniser, progress)


def cross_validate(
    examples: Sequence[Example],
    fit: Fit,
    progress: Progress | None = None,
) -> Evaluation:
    splits = list(folds(examples))
    trials = []
    for done, (kept, held) in enumerate(splits, start=1):
        if model := fit(kept):
            answers = (Trial(each.id, each.species, model.identify(each.description, _TOP)) for each in held)
            trials += [trial for trial in answers if trial.answer.candidates]
        if progress:
            progress(done, len(splits))
    individuals = defaultdict(set)
    for example in examples:
        individuals[example.species].add(example.individual)
    if not trials or len(individuals) < 2:
        raise InputError(
            "Evaluation needs two species, and two different leaves of one of them. Add more leaves."
        )
    counts = {name: len(individuals[name]) for name in species_of(examples)}
    evaluation = Evaluation(counts, tuple(sorted(trials, key=lambda trial: trial.leaf)))
    return replace(evaluation, cleared=_cleared(examples, {each.leaf for each in evaluation.suspects}, fit))


def _cleared(examples: Sequence[Example], suspects: set[int], fit: Fit) -> frozenset[int]:
    """The suspects that a model fitted without any of them identifies correctly."""
    doubted = [each for each in examples if each.id in suspects]
    left_out = {(each.species, each.individual) for each in doubted}
    kept = [each for each in examples if (each.species, each.individual) not in left_out]
    if len(doubted) < 2 or not kept or not (model := fit(kept)):
        return frozenset()
    trials = (Trial(each.id, each.species, model.identify(each.description, 1)) for each in doubted)
    return frozenset(
        each.leaf for each in trials if each.answer.candidates and each.looks_like == each.species
    )
