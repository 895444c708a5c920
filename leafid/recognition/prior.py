"""The statistics that a library starts from. `training/species` fits them to real leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PRIOR_FILE = Path(__file__).with_name("prior.npz")
LEAST_VARIANCE = 0.01
"""Added to every variance. A feature that is nearly constant in some leaves may vary in others."""


@dataclass(frozen=True, eq=False)
class FeaturePrior:
    """How one chain of features varies. The fields after `spread` are in the units of `standardise`."""

    typical: NDArray[np.float32]
    spread: NDArray[np.float32]
    factors: NDArray[np.float32]
    """Multiplied by their transpose, these give the covariance except for its diagonal."""
    variances: NDArray[np.float32]
    """The diagonal. The covariance is that within a species, widened to allow for poor pictures."""
    within: NDArray[np.float32]
    """The variances within a species, before that widening."""
    shrinkage: NDArray[np.float32]
    """The share by which each variance is raised. A feature with more of it counts for less."""
    emphasis: NDArray[np.float32]
    """A factor for each whitened feature. Without it, a large group would drown a small one."""

    @cached_property
    def covariance(self) -> NDArray[np.float32]:
        covariance = self.factors @ self.factors.T
        np.fill_diagonal(covariance, self.variances)
        return covariance


@dataclass(frozen=True, eq=False)
class Prior:
    chains: Mapping[str, FeaturePrior]
    confidence_weights: Mapping[str, NDArray[np.float32]]
    """For each kind of comparison, the weights that turn its scores into probabilities."""


def standardise(vectors: NDArray, typical: NDArray, spread: NDArray) -> NDArray[np.float32]:
    """Rows of features, or of their first part, on one scale and with extreme values pulled in."""
    width = vectors.shape[1]
    return np.arcsinh((vectors - typical[:width]) / spread[:width])


@cache
def shipped_prior() -> Prior:
    with np.load(PRIOR_FILE) as file:
        arrays: dict[str, dict[str, NDArray]] = {}
        for key, values in file.items():
            owner, name = key.split(".")
            arrays.setdefault(owner, {})[name] = values.astype(np.float32)
    weights = arrays.pop("confidence")
    return Prior({chain: FeaturePrior(**parts) for chain, parts in arrays.items()}, weights)


def save_prior(prior: Prior, path: Path) -> None:
    arrays = {f"confidence.{kind}": weights for kind, weights in prior.confidence_weights.items()}
    for chain, part in prior.chains.items():
        arrays |= {f"{chain}.{field.name}": getattr(part, field.name) for field in fields(part)}
        arrays[f"{chain}.factors"] = part.factors.astype(np.float16)
    np.savez_compressed(path, allow_pickle=False, **arrays)
