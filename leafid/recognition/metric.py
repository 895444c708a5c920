"""Features in units of how much leaves of one species differ, as in linear discriminant analysis.

A few leaves cannot show that variation, so its covariance starts from the prior's.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafid.recognition.description import Description
from leafid.recognition.examples import rows_by_label
from leafid.recognition.prior import LEAST_VARIANCE, FeaturePrior, standardise

OUTLINE_GROUPS = ("form", "margin")
GREY_GROUPS = (*OUTLINE_GROUPS, "texture", "veins", "lightness", "edge", "ripples")
COLOUR_GROUPS = (*GREY_GROUPS, "colour", "mottling")
EMBEDDINGS = ("appearance", "silhouette", "scene")
"""The pretrained network's features of a blade, of a silhouette and of a whole picture."""

CHAINS = {"classical": COLOUR_GROUPS} | {name: (name,) for name in EMBEDDINGS}
"""Groups of features that share a covariance. A leaf that has one group has all those before it."""

# The prior's covariances and variances count as this many leaves, and its centre as this many species.
_PRIOR_LEAVES = 1200
_PRIOR_VARIANCE_LEAVES = 50
_PRIOR_SPECIES = 20


@dataclass(frozen=True, eq=False)
class Metric:
    typical: NDArray[np.float32]
    spread: NDArray[np.float32]
    centre: NDArray[np.float32]
    whitening: NDArray[np.float32]
    """Upper triangular, so the first coordinates depend on the first features alone. One metric therefore
    serves colour leaves, grey ones and silhouettes."""

    def whiten(self, vectors: Sequence[NDArray]) -> NDArray[np.float32]:
        """A row for each vector, with zeros past the features that it has."""
        width = min(max(map(len, vectors)), len(self.centre))
        values, present = as_table(vectors, width)
        offsets = standardise(values, self.typical, self.spread) - self.centre[:width]
        return offsets @ self.whitening[:width, :width] * present


def chain_vector(description: Description, chain: str, only: Collection[str] | None = None) -> NDArray:
    """The groups of a chain that a leaf has, end to end."""
    names = (name for name in CHAINS[chain] if name in description and (only is None or name in only))
    return np.concatenate([np.empty(0, np.float32), *(description[name] for name in names)])


def as_table(vectors: Sequence[NDArray], width: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Vectors of unequal length as rows filled up with zeros, and which of the values are real."""
    values = np.zeros((len(vectors), width), np.float32)
    for row, vector in zip(values, vectors, strict=True):
        row[: len(vector)] = vector[:width]
    return values, np.arange(width) < np.array([len(vector) for vector in vectors])[:, None]


def species_means(values: NDArray, present: NDArray, labels: NDArray) -> tuple[NDArray, NDArray]:
    """Each species' mean of each feature, and how many leaves that rests on."""
    members = rows_by_label(labels)
    counts = np.array([present[rows].sum(axis=0) for rows in members], np.float32)
    sums = np.array([(values[rows] * present[rows]).sum(axis=0) for rows in members])
    return sums / np.maximum(counts, 1), counts


def fit_metric(vectors: Sequence[NDArray], labels: NDArray, prior: FeaturePrior) -> Metric:
    from scipy.linalg import cholesky, lapack  # slow to import, and only fitting needs it

    width = max(map(len, vectors))
    values, present = as_table(vectors, width)
    values = standardise(values, prior.typical, prior.spread)
    means, counts = species_means(values, present, labels)
    residuals = (values - means[labels]) * present
    covariance = _covariance(residuals, np.maximum(counts - 1, 0).sum(axis=0), prior)
    centre = means.sum(axis=0) / (np.count_nonzero(counts, axis=0) + _PRIOR_SPECIES)
    # The transpose of a symmetric matrix is the same matrix in LAPACK's order, which saves two copies.
    factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    whitening = lapack.strtri(factor, lower=True, overwrite_c=True)[0].T
    whitening *= prior.emphasis[:width]
    return Metric(prior.typical[:width], prior.spread[:width], centre.astype(np.float32), whitening)


def _covariance(residuals: NDArray, samples: NDArray, prior: FeaturePrior) -> NDArray[np.float32]:
    """The covariance within a species. `samples` are each feature's degrees of freedom.

    A few leaves show how much each feature varies, but it takes many to show how features vary together.
    So the prior's covariance is first scaled to the library's variances, and then pooled with the library's.
    """
    width = residuals.shape[1]
    expected, squares = prior.within[:width], np.square(residuals).sum(axis=0) + LEAST_VARIANCE * samples
    ratios = (squares / expected + _PRIOR_VARIANCE_LEAVES) / (samples + _PRIOR_VARIANCE_LEAVES)
    # Dividing by the geometric mean of two features' sample sizes keeps the estimate positive definite.
    shares = 1 / np.sqrt(samples + _PRIOR_LEAVES)
    scales, own = np.sqrt(_PRIOR_LEAVES * ratios) * shares, residuals * shares
    covariance = prior.covariance[:width, :width] * scales
    covariance *= scales[:, None]
    covariance += own.T @ own
    covariance[np.diag_indices(width)] *= 1 + prior.shrinkage[:width]
    return covariance
