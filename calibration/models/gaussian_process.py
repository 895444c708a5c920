"""Gaussian-process regression, with one kernel shared by all outputs (Rasmussen and Williams 2006)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from calibration.chunks import in_chunks

MAX_CENTRES = 500
_MAX_POINTS_FOR_LIKELIHOOD = 200
_OFFSET_VARIANCE = 10.0
_JITTER = 1e-7
_POINTS_PER_CHUNK = 256
# Weak priors on the logarithms of length and noise, which matter only with few points.
_LOG_PRIOR_MEAN = np.array([0.3, -4.0])
_LOG_PRIOR_SPREAD = np.array([0.4, 2.0])
# The noise has an upper limit, because the kernel is chosen on Lab but also used for spectra, which too much
# noise would flatten.
_LOG_BOUNDS = [(-2.0, 3.0), (-11.0, -1.5)]


@dataclass(frozen=True)
class Kernel:
    """A Matérn 5/2 term of unit variance, plus a plane whose slopes have the variance `slope`."""

    length: float
    noise: float
    slope: float

    def between(self, first: NDArray, second: NDArray) -> NDArray[np.float64]:
        products = first @ second.T
        scaled = distances(first, second) * (np.sqrt(5) / self.length)
        matern = np.exp(-scaled)
        matern *= 1 + scaled * (1 + scaled / 3)
        return matern + self.slope * products + _OFFSET_VARIANCE

    def at(self, points: NDArray) -> NDArray[np.float64]:
        return 1 + self.slope * np.sum(points * points, axis=1) + _OFFSET_VARIANCE


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    kernel: Kernel
    centres: NDArray[np.float64]
    weights: NDArray[np.float64]

    def mean(self, points: NDArray) -> NDArray[np.float64]:
        """Predict (n, outputs) values at (n, dimensions) points."""

        def of_chunk(chunk: NDArray) -> NDArray:
            return self.kernel.between(chunk, self.centres) @ self.weights

        return in_chunks(of_chunk, points, _POINTS_PER_CHUNK)

    def variance(self, points: NDArray) -> NDArray[np.float64]:
        """Return the predictive variance at each point, as a multiple of the noise variance."""
        explained = in_chunks(self._explained_variance, points, _POINTS_PER_CHUNK)
        return 1 + np.maximum(self.kernel.at(points) - explained, 0) / self.kernel.noise

    def _explained_variance(self, points: NDArray) -> NDArray[np.float64]:
        return np.sum((self.kernel.between(points, self.centres) @ self.whitener.T) ** 2, axis=1)

    @cached_property
    def whitener(self) -> NDArray[np.float64]:
        """The inverse Cholesky factor of the covariance of measurements at the centres."""
        return _whitener(self.kernel, self.centres, self.kernel.noise)


@dataclass(frozen=True, eq=False)
class GaussianProcessFit:
    """A process, with its leave-one-out mean and variance at each training point."""

    process: GaussianProcess
    held_out_mean: NDArray[np.float64]
    held_out_variance: NDArray[np.float64]


def fit_process(
    points: NDArray, targets: NDArray, kernel: Kernel, max_centres: int = MAX_CENTRES
) -> GaussianProcessFit:
    """Fit (n, outputs) targets. With more than `max_centres` points, a subset serves as inducing points."""
    rows = _farthest_points(points, max_centres)
    whitener = _whitener(kernel, points[rows], _JITTER)
    features = kernel.between(points, points[rows]) @ whitener.T
    posterior = _inverse_factor(features.T @ features + kernel.noise * np.eye(len(rows)))
    projected = features @ posterior.T
    coefficients = projected.T @ targets
    process = GaussianProcess(kernel, points[rows], whitener.T @ (posterior.T @ coefficients))

    leverage = np.sum(projected**2, axis=1, keepdims=True)
    held_out_mean = targets - (targets - projected @ coefficients) / (1 - leverage)
    variance = process.variance(points)
    variance[rows] = 1 / (kernel.noise * np.sum(process.whitener**2, axis=0))
    return GaussianProcessFit(process, held_out_mean, variance)


def choose_kernel(points: NDArray, targets: NDArray, slope: float) -> Kernel:
    """Return the kernel with the most probable length and noise. The targets' scale is profiled out."""
    from scipy.linalg import cholesky, solve_triangular
    from scipy.optimize import minimize

    rows = np.random.default_rng(0).permutation(len(points))[:_MAX_POINTS_FOR_LIKELIHOOD]
    points, targets = points[rows], targets[rows]

    def cost(logs: NDArray) -> float:
        kernel = Kernel(np.exp(logs[0]), np.exp(logs[1]), slope)
        covariance = kernel.between(points, points) + kernel.noise * np.eye(len(points))
        factor = cholesky(covariance, lower=True, check_finite=False)
        misfit = np.sum(solve_triangular(factor, targets, lower=True, check_finite=False) ** 2) + _JITTER
        evidence = targets.shape[1] * np.log(np.diag(factor)).sum() + targets.size / 2 * np.log(misfit)
        return evidence + np.sum(((logs - _LOG_PRIOR_MEAN) / _LOG_PRIOR_SPREAD) ** 2) / 2

    options = {"ftol": 1e-4, "eps": 1e-4}
    best = minimize(cost, _LOG_PRIOR_MEAN, method="L-BFGS-B", bounds=_LOG_BOUNDS, options=options)
    return Kernel(float(np.exp(best.x[0])), float(np.exp(best.x[1])), slope)


def distances(first: NDArray, second: NDArray) -> NDArray[np.float64]:
    """Return the Euclidean distance between every row of `first` and every row of `second`."""
    squared = (-2 * first) @ second.T
    squared += np.sum(first * first, axis=1)[:, None]
    squared += np.sum(second * second, axis=1)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _whitener(kernel: Kernel, centres: NDArray, noise: float) -> NDArray[np.float64]:
    return _inverse_factor(kernel.between(centres, centres) + noise * np.eye(len(centres)))


def _inverse_factor(covariance: NDArray) -> NDArray[np.float64]:
    return np.linalg.inv(np.linalg.cholesky(covariance))


def _farthest_points(points: NDArray, count: int) -> NDArray[np.intp]:
    """Choose up to `count` rows by farthest-point sampling."""
    if len(points) <= count:
        return np.arange(len(points))
    rows, nearest = [0], np.full(len(points), np.inf)
    while len(rows) < count:
        nearest = np.minimum(nearest, distances(points[rows[-1:]], points)[0])
        nearest[rows[-1]] = -1
        rows.append(int(np.argmax(nearest)))
    return np.array(rows)
