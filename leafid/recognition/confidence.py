"""From a leaf's scores to probabilities: that the library has its species, and which species that is.

A score is compared with the scores that the species' own leaves get in cross-validation. Two regressions turn
the result into probabilities. They were fitted to real libraries of many sizes, in which one query in three
was of an absent species.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafid.recognition.description import Description
from leafid.recognition.examples import Example, leaf_counts
from leafid.recognition.prior import Prior

NOVELTY_THRESHOLD = 1.0
GREATEST_NOVELTY = 10.0

# Novelty is this root of the odds that the species is absent, which keeps it in a readable range.
_NOVELTY_ROOT = 4
# A species' usual score is pulled towards the library's, and the library's towards this default.
# Each pull is as strong as two leaves.
_DEFAULT_USUAL_SCORE = 0.5
_DEFAULT_SPREAD = 0.15
_PULL_IN_LEAVES = 2
_MIN_LIBRARY_SCORE, _MIN_SPECIES_SCORE = 0.2, 0.1
# A score is divided by the weighted geometric mean of those two. This is the weight of the species' own.
_SPECIES_WEIGHT = 0.6
# The weights were fitted to libraries of up to 32 species, and tested on this many.
_MAX_SPECIES = 64
# A blade whose area is the square of the first shows all the detail that the features use.
_FINE_PIXELS, _COARSE_PIXELS = 250, 50
_MUCH_COARSER = 0.4
# The weights were fitted to values in this range.
_ODDNESS_LIMITS = (-0.5, 1.0)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Some leaves compared with a library. Both arrays have a row for each leaf."""

    scores: NDArray
    """A column for each species."""
    oddness: NDArray | float = 0.0
    """One column: the logarithm of a leaf's distance from the centre, relative to the library's leaves."""


@dataclass(frozen=True, eq=False)
class Confidence:
    kind: str
    """The name of its weights in the prior."""
    weights: NDArray[np.float32]
    """Two rows: the weights for choosing among the species, and for deciding if the chosen one is right."""
    leaf_counts: NDArray[np.int64]
    """Each species' number of physical leaves."""
    species_scores: NDArray[np.float32]
    """The score that each species usually gives to its own unseen leaves."""
    library_score: float
    """The same for the whole library."""
    spread: float
    """The standard deviation of those leaves' scores."""
    similarity: float
    """How alike the library's species are. The more they are, the higher absent species score too."""
    coarseness: float
    """How few pixels the library's typical leaf has."""
    coarsest: float
    """Few of its pictures are coarser than this. A coarser query gets low scores from its own species too."""

    def predictors(self, comparison: Comparison, leaves: Sequence[Description]) -> NDArray:
        """The regressions' inputs, shaped (leaves, species, predictors)."""
        excess = np.array([[_coarseness(leaf)] for leaf in leaves]) - self.coarsest
        too_coarse = np.clip(excess / _MUCH_COARSER, 0, 1)
        conditions: tuple[Any, ...] = (
            1.0,
            1 / np.maximum(self.leaf_counts, 1),
            np.log(min(int(np.count_nonzero(self.leaf_counts)), _MAX_SPECIES)),
            self.coarseness,
            too_coarse,
        )
        usual = self.species_scores**_SPECIES_WEIGHT * self.library_score ** (1 - _SPECIES_WEIGHT)
        match = comparison.scores / usual
        columns = (
            *conditions,
            *(match * condition for condition in conditions),
            match * np.clip(comparison.oddness, *_ODDNESS_LIMITS),
            self.similarity,
            1 / self.library_score,
            self.spread,
            too_coarse * self.library_score,
        )
        return np.stack(np.broadcast_arrays(*columns), axis=-1)

    def log_odds(self, comparison: Comparison, leaves: Sequence[Description]) -> NDArray:
        """For each leaf, the odds of each species against the library's lacking the leaf's species."""
        predictors = self.predictors(comparison, leaves)
        choice, presence = np.moveaxis(predictors @ self.weights.T, -1, 0)
        choice = np.where(self.leaf_counts > 0, choice, -np.inf)
        present = np.take_along_axis(presence, choice.argmax(axis=1)[:, None], axis=1)
        return present + choice - np.logaddexp.reduce(choice, axis=1, keepdims=True)


def fit_confidence(
    kind: str,
    examples: Sequence[Example],
    species: tuple[str, ...],
    held_out: Sequence[tuple[int, float]],
    prior: Prior,
    similarity: float = 0.0,
) -> Confidence:
    """`held_out` has, for each cross-validated leaf, its label and the score that its own species gave it."""
    labels, scores = np.reshape(held_out, (-1, 2)).T

    def pulled(total: Any, count: Any, towards: float) -> Any:
        return (total + _PULL_IN_LEAVES * towards) / (count + _PULL_IN_LEAVES)

    usual = max(float(pulled(scores.sum(), len(scores), _DEFAULT_USUAL_SCORE)), _MIN_LIBRARY_SCORE)
    sums, counts = (np.bincount(labels.astype(int), each, len(species)) for each in (scores, None))
    variance = pulled(np.square(scores - usual).sum(), len(scores), _DEFAULT_SPREAD**2)
    typical, coarsest = np.quantile([_coarseness(example.description) for example in examples], [0.5, 0.9])
    kind += "" if held_out else "_untested"
    return Confidence(
        kind=kind,
        weights=prior.confidence_weights[kind],
        leaf_counts=leaf_counts(examples, species),
        species_scores=np.maximum(pulled(sums, counts, usual), _MIN_SPECIES_SCORE).astype(np.float32),
        library_score=usual,
        spread=float(np.sqrt(variance)),
        similarity=similarity,
        coarseness=float(typical),
        coarsest=float(coarsest),
    )


def probabilities(log_odds: NDArray) -> NDArray[np.float64]:
    """They sum to less than 1. The rest is the probability that the species is absent."""
    return np.exp(log_odds - np.logaddexp(0, np.logaddexp.reduce(log_odds)))


def novelty(log_odds: NDArray) -> float:
    """Above the threshold, the species is more likely absent than present."""
    return min(float(np.exp(-np.logaddexp.reduce(log_odds) / _NOVELTY_ROOT)), GREATEST_NOVELTY)


def _coarseness(leaf: Description) -> float:
    """Grows as a blade has fewer pixels, which lowers its scores. It is greatest with no outline."""
    pixels = leaf["pixels"][0] if "pixels" in leaf else 0
    return float(np.log(_FINE_PIXELS / min(max(pixels, _COARSE_PIXELS), _FINE_PIXELS)))
