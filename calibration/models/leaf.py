"""The leaf model.

It is fitted on simulated device RGB of leaves from the prior, then on any measured leaves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.chunks import in_chunks
from calibration.measurements import Chips, Validation
from calibration.models.gaussian_process import distances
from calibration.models.layered import LayeredFit, LayeredModel, add_layer
from calibration.models.leaf_prior import BACKING_REFLECTANCE, REAL_LEAVES, Backing, LeafPrior
from calibration.models.sensitivities import Sensitivities
from calibration.models.trend import Trend
from calibration.uncertainty import ErrorBound, fit_error_bound

_CENTRES = 200
_REACH = (4.0, 16.0)
"""The two models may differ by ΔE00 8. A faster blend between them is too sharp for a lookup table."""
_LOCAL_SLOPE = 0.1
_ROWS_PER_CHUNK = 256


@dataclass(frozen=True)
class BoundScale:
    """The factor from errors on simulated leaves to errors on real ones.

    It grows with the distance in Lab.
    """

    at_a_leaf: float
    per_lab: float
    most: float

    def __call__(self, distance: NDArray) -> NDArray[np.float64]:
        return np.minimum(np.hypot(self.at_a_leaf, self.per_lab * distance), self.most)


@dataclass(frozen=True, eq=False)
class LeafModel:
    model: LayeredModel
    bound: ErrorBound
    colours: NDArray[np.float64]
    """The trend's Lab for every leaf that it was fitted on."""
    measured: Chips | None = None
    validation: Validation | None = None
    """Of the measured leaves, each held out in turn."""
    bound_scale: BoundScale | None = None
    """None where the bound comes from measured leaves."""
    familiar: int | None = None
    """How many of `colours`, from the first, `unfamiliarity` measures the distance to. None means all."""
    reach: tuple[float, ...] = (5.0, 12.0)
    """The distances in Lab from the nearest of `colours` at which `weight` starts to fall and reaches 0."""

    def weight(self, rgb: NDArray) -> NDArray[np.float64]:
        """1 near the leaves that it was fitted on, falling smoothly to 0 away from them."""
        full, none = self.reach
        closeness = np.clip((none - self._distance(rgb, self.colours)) / (none - full), 0, 1)
        return closeness * closeness * (3 - 2 * closeness)

    def de00_p90(self, rgb: NDArray, lab: NDArray) -> NDArray[np.float64]:
        bound = self.bound.de00_p90(lab, self.model.variance(rgb))
        return bound if self.bound_scale is None else bound * self.bound_scale(self.unfamiliarity(rgb))

    def unfamiliarity(self, rgb: NDArray) -> NDArray[np.float64]:
        """Return the distance in Lab to the nearest leaf sampled from the distribution of real ones."""
        return self._distance(rgb, self.colours[: self.familiar])

    def _distance(self, rgb: NDArray, colours: NDArray) -> NDArray[np.float64]:
        lab = self.model.trend.lab(rgb)
        return in_chunks(lambda chunk: distances(chunk, colours).min(axis=1), lab, _ROWS_PER_CHUNK)


def fit_leaf_model(
    trend: Trend, sensitivities: Sensitivities, backing: Backing, prior: LeafPrior
) -> LeafModel:
    """Sample leaves from the prior, simulate their RGB with the device's sensitivities, and fit to them."""
    random = np.random.default_rng(0)
    spectra = prior.draw(backing, random)
    leaves = Chips.from_spectra(sensitivities.render(spectra, random), spectra)
    fit = add_layer(LayeredModel(trend), leaves, max_centres=_CENTRES)
    scale = BoundScale(*prior.bound_scales[list(BACKING_REFLECTANCE).index(backing)].tolist())
    return LeafModel(
        fit.model,
        _bound(fit, leaves),
        trend.lab(leaves.rgb),
        bound_scale=scale,
        familiar=REAL_LEAVES,
        reach=_REACH,
    )


def refine_leaf_model(base: LayeredModel, leaves: Chips) -> LeafModel:
    """Correct a model near the colours of these measured leaves, and take its error bound from them."""
    fit = add_layer(base, leaves, slope=_LOCAL_SLOPE)
    colours = base.trend.lab(leaves.rgb)
    return LeafModel(fit.model, _bound(fit, leaves), colours, leaves, Validation.of(fit.held_out, leaves))


def _bound(fit: LayeredFit, leaves: Chips) -> ErrorBound:
    return fit_error_bound(Validation.of(fit.held_out, leaves), fit.held_out_variance)
