"""A whole prior from some of the collections."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from leafid.recognition import Features
from leafid.recognition.description import Description
from leafid.recognition.metric import EMBEDDINGS
from leafid.recognition.prior import FeaturePrior, Prior
from training.species.leaves import LEAFSNAP, SCANNED, Collection, Describer, Form, all_pictures
from training.species.probabilities import Trial, fit_weights, try_libraries
from training.species.variation import fit_feature_prior

_SILHOUETTES_A_SPECIES = 3


class PriorFitter:
    """Fits priors that leave out some collections, and does the work that they share only once."""

    def __init__(
        self, collections: Mapping[str, Collection], describers: Mapping[Features, Describer]
    ) -> None:
        self._collections, self._describers = collections, describers
        self._variations: dict[frozenset[str], Prior] = {}
        self._trials: dict[str, list[Trial]] = {}

    def prior(self, without: Iterable[str] = ()) -> Prior:
        left_out = frozenset(without)
        trials = [trial for name in self._collections if name not in left_out for trial in self._tried(name)]
        return replace(self._variation(left_out), confidence_weights=fit_weights(trials))

    def _tried(self, name: str) -> list[Trial]:
        """Libraries from one collection, under priors that have not seen its species or its lab."""
        if name not in self._trials:
            left_out = [(name,), LEAFSNAP] if name in LEAFSNAP else [(name,)]
            priors = [self._variation(frozenset(names)) for names in left_out]
            self._trials[name] = [
                trial
                for prior in priors
                for describer in self._describers.values()
                for trial in try_libraries(name, self._collections[name], describer, prior)
            ]
        return self._trials[name]

    def _variation(self, left_out: frozenset[str]) -> Prior:
        """A prior without its confidence weights."""
        if left_out not in self._variations:
            used = [name for name in self._collections if name not in left_out]
            everything, scans = self._pooled(used), self._pooled(name for name in used if name in SCANNED)
            classical = self._describers[Features.CLASSICAL]
            few = {name: paths[:_SILHOUETTES_A_SPECIES] for name, paths in everything.items()}
            degraded = _pairs(classical, scans, "photo") + _pairs(classical, few, "silhouette")
            examples = classical.examples(all_pictures(everything))
            chains = {"classical": fit_feature_prior("classical", examples, degraded)}
            if pretrained := self._describers.get(Features.PRETRAINED):
                chains |= {
                    chain: _fit_embedding(chain, pretrained, everything, scans) for chain in EMBEDDINGS
                }
            self._variations[left_out] = Prior(chains, defaultdict(lambda: np.empty(0, np.float32)))
        return self._variations[left_out]

    def _pooled(self, names: Iterable[str]) -> Collection:
        return {species: paths for name in names for species, paths in self._collections[name].items()}


def _fit_embedding(
    chain: str, describer: Describer, everything: Collection, scans: Collection
) -> FeaturePrior:
    sources: list[tuple[Collection, Form]] = [
        (everything, "silhouette" if chain == "silhouette" else "original")
    ]
    if chain == "scene":
        sources.append((scans, "photo"))
    examples = [
        example
        for collection, form in sources
        for example in describer.examples(all_pictures(describer.usable(collection, form)), form)
    ]
    return fit_feature_prior(
        chain, examples, _pairs(describer, scans, "photo") if chain == "appearance" else []
    )


def _pairs(describer: Describer, collection: Collection, form: Form) -> list[tuple[Description, Description]]:
    paths = all_pictures(describer.usable(collection, form))
    return [(describer(path), describer(path, form)) for path in paths]
