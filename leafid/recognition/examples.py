"""The leaves that a model learns from, and how they are split for cross-validation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafid.recognition.description import Description

_FOLDS = 5
_ENOUGH_HELD_OUT_A_SPECIES = 8


@dataclass(frozen=True, eq=False)
class Example:
    id: int
    species: str
    individual: str
    """Shared by the images of one physical leaf."""
    description: Description


def species_of(examples: Sequence[Example]) -> tuple[str, ...]:
    return tuple(sorted({example.species for example in examples}))


def labels_of(examples: Sequence[Example], species: tuple[str, ...]) -> NDArray[np.int64]:
    index = {name: label for label, name in enumerate(species)}
    return np.array([index[example.species] for example in examples], np.int64)


def leaf_counts(examples: Sequence[Example], species: tuple[str, ...]) -> NDArray[np.int64]:
    """Each species' number of physical leaves."""
    leaves = {(example.species, example.individual): example for example in examples}
    return np.bincount(labels_of(list(leaves.values()), species), minlength=len(species))


def rows_by_label(labels: NDArray) -> list[NDArray[np.intp]]:
    """The rows that have each label, from 0 to the greatest."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def folds(examples: Sequence[Example]) -> Iterator[tuple[list[Example], list[Example]]]:
    """Up to five (kept, held out) splits that share no physical leaf and keep every species.

    A species with a single physical leaf is never held out.
    """
    ranks: dict[str, dict[str, int]] = defaultdict(dict)
    for example in examples:
        seen = ranks[example.species]
        seen.setdefault(example.individual, len(seen))
    for fold in range(_FOLDS):
        kept: list[Example] = []
        held: list[Example] = []
        for example in examples:
            seen = ranks[example.species]
            is_held = len(seen) > 1 and seen[example.individual] % _FOLDS == fold
            (held if is_held else kept).append(example)
        if held:
            yield kept, held


def enough_folds(examples: Sequence[Example]) -> Iterator[tuple[list[Example], list[Example]]]:
    """Only as many folds as are needed to estimate each species' usual score."""
    wanted = _ENOUGH_HELD_OUT_A_SPECIES * len(species_of(examples))
    for kept, held in folds(examples):
        yield kept, held
        wanted -= len(held)
        if wanted <= 0:
            return
