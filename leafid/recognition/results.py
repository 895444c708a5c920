"""The result of identifying a leaf."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafid.recognition.confidence import GREATEST_NOVELTY, NOVELTY_THRESHOLD, novelty, probabilities

REFERENCES_SHOWN = 3


@dataclass(frozen=True)
class Candidate:
    species: str
    probability: float
    """The chance that this is the leaf's species, allowing that the library may not hold its species."""
    references: tuple[int, ...]
    """The ids of this species' most similar leaves, the closest first."""


@dataclass(frozen=True)
class Identification:
    novelty: float
    candidates: tuple[Candidate, ...]
    """The most probable first."""

    @property
    def unknown(self) -> bool:
        return self.novelty > NOVELTY_THRESHOLD

    def as_json(self) -> dict[str, Any]:
        candidates = [
            {"species": each.species, "probability": each.probability, "references": list(each.references)}
            for each in self.candidates
        ]
        return {"unknown": self.unknown, "novelty": self.novelty, "candidates": candidates}


INCOMPARABLE = Identification(GREATEST_NOVELTY, ())
"""The answer for a leaf that shares no features with the library, or if the library is empty."""


def rank_species(
    species: Sequence[str], log_odds: NDArray, top: int, similar: Callable[[int], NDArray]
) -> Identification:
    """`similar` gives the ids of a label's leaves, the closest first."""
    if np.isneginf(log_odds).all():
        return INCOMPARABLE
    chances = probabilities(log_odds)
    candidates = (
        Candidate(species[label], float(chances[label]), tuple(similar(label)[:REFERENCES_SHOWN].tolist()))
        for label in np.argsort(-log_odds, kind="stable")[:top].tolist()
    )
    return Identification(novelty(log_odds), tuple(candidates))
