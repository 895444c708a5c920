"""What a library assumes before it has many leaves of its own. `training/species` fits it to real leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PRIOR_FILE = Path(__file__).with_name("prior.npz")


@dataclass(frozen=True, eq=False)
class FeaturePrior:
    """How one chain of features varies. The last three fields describe features after `standardise`."""

    typical: NDArray[np.float32]
    spread: NDArray[np.float32]
    factors: NDArray[np.float32]
    """With `variances`, the covariance within a species: these times their transpose, off the diagonal."""
    variances: NDArray[np.float32]
    shrinkage: NDArray[np.float32]
    """The share by which each variance is raised. A feature with more of it counts for less."""

    def covariance(self, width: int) -> NDArray[np.float32]:
        """Of the first `width` features, within a species."""
        covariance = self.factors[:width] @ self.factors[:width].T
        np.fill_diagonal(covariance, self.variances[:width])
        return covariance


@dataclass(frozen=True, eq=False)
class Prior:
    chains: Mapping[str, FeaturePrior]
    confidence_weights: Mapping[str, NDArray[np.float32]]
    """For each kind of comparison, the weights that turn its cues into probabilities."""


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
