"""A whole prior from some of the collections."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import numpy as np

from leafid.recognition import Features
from leafid.recognition.description import Description
from leafid.recognition.metric import CHAINS
from leafid.recognition.prior import Prior
from training.species.leaves import SCANNED, Collection, Describer, Form, all_pictures
from training.species.probabilities import Trial, fit_weights, try_libraries
from training.species.variation import fit_feature_prior

_SILHOUETTES_A_SPECIES = 3


def fit_prior(collections: Mapping[str, Collection], classical: Describer, *, pretrained: bool) -> Prior:
    """The probabilities are fitted to each collection in turn as it fares under a prior from the others."""
    describers = [classical, replace(classical, features=Features.PRETRAINED)] if pretrained else [classical]
    scanned = _pooled(collections, SCANNED)
    trials: list[Trial] = []
    for name, collection in collections.items():
        others = _fit_features(_pooled(collections, collections.keys() - {name}), scanned, describers)
        for describer in describers:
            trials += try_libraries(name, collection, describer, others)
    prior = _fit_features(_pooled(collections, collections), scanned, describers)
    return replace(prior, confidence_weights=fit_weights(trials))


def _pooled(collections: Mapping[str, Collection], names: Container[str]) -> Collection:
    return {name: paths for key in collections if key in names for name, paths in collections[key].items()}


def _fit_features(everything: Collection, scanned: Collection, describers: Sequence[Describer]) -> Prior:
    """A prior without its confidence weights. Poor photos are simulated from the `scanned` pictures."""
    classical = describers[0]
    examples, photos = classical.examples(all_pictures(everything)), _pairs(classical, scanned, "photo")
    few = {name: paths[:_SILHOUETTES_A_SPECIES] for name, paths in everything.items()}
    chains = {
        "classical": fit_feature_prior("classical", examples, photos + _pairs(classical, few, "silhouette"))
    }

    for describer in describers[1:]:
        originals = describer.examples(all_pictures(describer.usable(everything)))
        silhouettes = describer.examples(
            all_pictures(describer.usable(everything, "silhouette")), "silhouette"
        )
        poor = describer.examples(all_pictures(describer.usable(scanned, "photo")), "photo")
        for chain in CHAINS.keys() - {"classical"}:
            pairs = _pairs(describer, scanned, "photo") if chain == "appearance" else []
            chains[chain] = fit_feature_prior(
                chain, originals + silhouettes + poor * (chain == "scene"), pairs
            )
    return Prior(dict(sorted(chains.items())), defaultdict(lambda: np.empty(0, np.float32)))


def _pairs(describer: Describer, collection: Collection, form: Form) -> list[tuple[Description, Description]]:
    paths = all_pictures(describer.usable(collection, form))
    return [(describer(path), describer(path, form)) for path in paths]
