"""How features vary within a species, between species, and from a clean scan to a poor picture."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from leafid.recognition.description import Description
from leafid.recognition.examples import Example, labels_of, species_of
from leafid.recognition.metric import CHAINS, as_table, chain_vector, species_means
from leafid.recognition.prior import LEAST_VARIANCE, FeaturePrior, standardise

# What differs between species also differs a little within them.
_BETWEEN_SHARE = 0.2
_DEGRADATION_SHARE = 0.3
_DEGRADATION_AXES = 8
# In this table and the next, a group that is not listed has the value 1.
_SHRINKAGE = {
    "form": 1.5, "margin": 0.3, "texture": 0.3, "veins": 0.5, "lightness": 0.2, "edge": 0.05, "ripples": 0.4,
    "colour": 0.02, "mottling": 0.1,
}  # fmt: skip
_EMPHASIS = {"form": 0.9, "colour": 1.3}
_CLASSICAL_RANK, _EMBEDDING_RANK = 256, 48
# A feature that is nearly constant in these leaves may vary in another lab's, and must not then dominate.
_MIN_SPREAD = 0.04


def fit_feature_prior(
    chain: str, examples: Sequence[Example], degraded: Iterable[tuple[Description, Description]]
) -> FeaturePrior:
    """`degraded` pairs a leaf's features with those of its silhouette or of a poor photo of it."""
    examples = [example for example in examples if CHAINS[chain][0] in example.description]
    fullest = max((each.description for each in examples), key=lambda leaf: len(chain_vector(leaf, chain)))
    width = len(chain_vector(fullest, chain))

    def table(descriptions: Iterable[Description]) -> tuple[NDArray, NDArray]:
        return as_table([chain_vector(description, chain) for description in descriptions], width)

    raw, present = table(example.description for example in examples)
    known = np.where(present, raw, np.nan)
    typical, spread = np.nanmedian(known, axis=0), np.nanstd(known, axis=0) + _MIN_SPREAD
    values, labels = standardise(raw, typical, spread), labels_of(examples, species_of(examples))
    means, counts = species_means(values, present, labels)
    # Each species counts alike, however many pictures it has.
    weights = 1 / np.sqrt(np.maximum(counts - 1, 1))[labels]
    within = _second_moment(
        (values - means[labels]) * weights * present, np.count_nonzero(counts > 1, axis=0)
    )
    between = _second_moment(means, np.count_nonzero(counts, axis=0))
    covariance = within + _BETWEEN_SHARE * between + LEAST_VARIANCE * np.eye(width)

    if pairs := list(degraded):
        (clean, has_clean), (poor, has_poor) = (table(side) for side in zip(*pairs, strict=True))
        changes = standardise(poor, typical, spread) - standardise(clean, typical, spread)
        both = has_clean & has_poor
        moment = _second_moment(changes * both, both.sum(axis=0))
        covariance += _DEGRADATION_SHARE * _strongest_part(moment, covariance)

    # A feature counts for more the better it tells species apart.
    variances = within.diagonal() + LEAST_VARIANCE
    noisiness = variances / (between.diagonal() + LEAST_VARIANCE)

    def by_feature(settings: Mapping[str, float]) -> NDArray:
        return np.concatenate(
            [np.full(len(fullest[name]), settings.get(name, 1.0)) for name in CHAINS[chain]]
        )

    parts = {
        "typical": typical,
        "spread": spread,
        "factors": _factors(covariance, _CLASSICAL_RANK if chain == "classical" else _EMBEDDING_RANK),
        "variances": covariance.diagonal(),
        "within": variances,
        "shrinkage": by_feature(_SHRINKAGE) * noisiness / np.median(noisiness),
        "emphasis": by_feature(_EMPHASIS),
    }
    return FeaturePrior(**{name: part.astype(np.float32) for name, part in parts.items()})


def _second_moment(rows: NDArray, counts: NDArray) -> NDArray:
    roots = np.sqrt(np.maximum(counts, 1))
    return rows.T @ rows / np.outer(roots, roots)


def _strongest_part(change: NDArray, usual: NDArray) -> NDArray:
    """A covariance reduced to the few directions in which it most exceeds the usual one."""
    width, steadied = len(usual), usual + np.diag(usual.diagonal())
    sizes, axes = eigh(change, steadied, subset_by_index=(width - _DEGRADATION_AXES, width - 1))
    factors = steadied @ axes * np.sqrt(np.maximum(sizes, 0))
    return factors @ factors.T


def _factors(covariance: NDArray, rank: int) -> NDArray:
    """The main axes of the correlation, which are all that is worth shipping."""
    deviations, width = np.sqrt(covariance.diagonal()), len(covariance)
    correlation = covariance / np.outer(deviations, deviations)
    variances, axes = eigh(correlation, subset_by_index=(width - rank, width - 1))
    return axes * np.sqrt(np.maximum(variances, 0)) * deviations[:, None]
