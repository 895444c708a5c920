"""From a leaf's scores to the probability of each species, and of its species not being in the library.

A score is judged against those that the library's own leaves get in cross-validation. The weights of the
cues were fitted to real libraries of many sizes, in which one query in three was of an absent species.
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
# A species' usual score starts from the library's, and that from this one. Each start counts as two leaves.
_DEFAULT_USUAL_SCORE = 0.5
_DEFAULT_SPREAD = 0.15
_STARTING_LEAVES = 2
_LEAST_USUAL_SCORE = 0.2
# The weights were fitted to libraries of up to 32 species, and tested on this many.
_MOST_SPECIES = 64
# A blade whose area is the square of the first shows all the detail that the features use.
_FINE_PIXELS, _COARSE_PIXELS = 250, 50
_MUCH_COARSER = 0.4


@dataclass(frozen=True, eq=False)
class Confidence:
    kind: str
    """Names its weights in the prior."""
    weights: NDArray[np.float32]
    leaf_counts: NDArray[np.int64]
    """Each species' number of physical leaves."""
    usual_scores: NDArray[np.float32]
    """The score that each species gives its own unseen leaves."""
    usual_score: float
    """The same for the whole library."""
    spread: float
    """The standard deviation of those leaves' scores."""
    coarseness: float
    """Of the library's typical picture."""
    coarsest: float
    """Few of its pictures are coarser than this. A query that is gets low scores from its own species too."""

    def cues(self, scores: NDArray, leaves: Sequence[Description]) -> NDArray:
        """Shaped (leaves, species, cues), from a row of scores for each leaf."""
        excess = np.array([[_coarseness(leaf)] for leaf in leaves]) - self.coarsest
        poorness = np.clip(excess / _MUCH_COARSER, 0, 1)
        conditions: tuple[Any, ...] = (
            1.0,
            1 / np.maximum(self.leaf_counts, 1),
            np.log(min(int(np.count_nonzero(self.leaf_counts)), _MOST_SPECIES)),
            1 / self.usual_score,
            self.spread,
            self.coarseness,
            poorness,
            poorness * self.usual_score,
        )
        relative, best = scores / self.usual_scores, scores.max(axis=1, keepdims=True)
        columns = (*conditions, *(scores * condition for condition in conditions), relative, best)
        return np.stack(np.broadcast_arrays(*columns), axis=-1)

    def log_odds(self, scores: NDArray, leaves: Sequence[Description]) -> NDArray:
        """Of each species, against the leaf's being of none of them."""
        return self.cues(scores, leaves) @ self.weights


def fit_confidence(
    kind: str,
    examples: Sequence[Example],
    species: tuple[str, ...],
    held_out: Sequence[tuple[int, float]],
    prior: Prior,
) -> Confidence:
    """`held_out` has, for each cross-validated leaf, its label and the score that its own species gave it."""
    labels, scores = np.reshape(held_out, (-1, 2)).T
    usual = (scores.sum() + _STARTING_LEAVES * _DEFAULT_USUAL_SCORE) / (len(scores) + _STARTING_LEAVES)
    usual = max(float(usual), _LEAST_USUAL_SCORE)
    sums, counts = (np.bincount(labels.astype(int), each, len(species)) for each in (scores, None))
    by_species = np.maximum(
        (sums + _STARTING_LEAVES * usual) / (counts + _STARTING_LEAVES), _LEAST_USUAL_SCORE
    )
    squares = np.square(scores - usual).sum() + _STARTING_LEAVES * _DEFAULT_SPREAD**2
    spread = np.sqrt(squares / (len(scores) + _STARTING_LEAVES))
    typical, coarsest = np.quantile([_coarseness(example.description) for example in examples], [0.5, 0.9])
    kind += "" if held_out else "_untested"
    return Confidence(
        kind=kind,
        weights=prior.confidence_weights[kind],
        leaf_counts=leaf_counts(examples, species),
        usual_scores=by_species.astype(np.float32),
        usual_score=usual,
        spread=float(spread),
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
    return float(np.log(_FINE_PIXELS / np.clip(pixels, _COARSE_PIXELS, _FINE_PIXELS)))
