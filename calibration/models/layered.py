"""The default model: a physical trend, plus layers of Gaussian processes that each fit the residuals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.measurements import Chips, Estimate
from calibration.models.consistency import reconcile
from calibration.models.gaussian_process import MAX_CENTRES, GaussianProcess, choose_kernel, fit_process
from calibration.models.trend import Trend, fit_trend

_MID_GREY = np.array([50.0, 0.0, 0.0])
_LAB_UNIT = 30.0
_LAB_IMPORTANCE = np.array([1.0, 0.6, 0.6])
_FREE_SLOPE = 3.0


@dataclass(frozen=True, eq=False)
class LayeredModel:
    """The processes take the trend's Lab as input, so that distances are perceptual for any device.

    Their outputs are Lab and, if there are spectra, the cube root of reflectance.
    """

    trend: Trend
    layers: tuple[GaussianProcess, ...] = ()

    def estimate(self, rgb: NDArray) -> Estimate:
        return _finish(self.outputs(rgb, self.layers[0].weights.shape[1]))

    def variance(self, rgb: NDArray) -> NDArray[np.float64]:
        """Return the variance at (n, 3) RGB: about 1 among the chips, and larger away from them."""
        return self.layers[-1].variance(self.points(rgb))

    def points(self, rgb: NDArray) -> NDArray[np.float64]:
        return (self.trend.lab(rgb) - _MID_GREY) / _LAB_UNIT

    def outputs(self, rgb: NDArray, width: int) -> NDArray[np.float64]:
        points = self.points(rgb)
        outputs = np.zeros((len(rgb), width))
        outputs[:, :3] = points * _LAB_UNIT + _MID_GREY
        return sum((layer.mean(points) for layer in self.layers), outputs)


@dataclass(frozen=True, eq=False)
class LayeredFit:
    """A model, with its last layer's leave-one-out predictions for the chips."""

    model: LayeredModel
    held_out: Estimate
    held_out_variance: NDArray[np.float64]


def fit_layered(chips: Chips, *, robust: bool = False) -> LayeredFit:
    return add_layer(LayeredModel(fit_trend(chips.rgb, chips.lab, robust=robust)), chips)


def add_layer(
    model: LayeredModel, chips: Chips, *, slope: float = _FREE_SLOPE, max_centres: int = MAX_CENTRES
) -> LayeredFit:
    """Add a layer that corrects the model towards these chips. A small `slope` keeps the correction local."""
    targets = chips.lab
    if chips.reflectance is not None:
        targets = np.column_stack([targets, np.cbrt(np.maximum(chips.reflectance, 0))])
    points, before = model.points(chips.rgb), model.outputs(chips.rgb, targets.shape[1])
    kernel = choose_kernel(points, (targets - before)[:, :3] * _LAB_IMPORTANCE, slope)
    fit = fit_process(points, targets - before, kernel, max_centres)
    corrected = LayeredModel(model.trend, (*model.layers, fit.process))
    return LayeredFit(corrected, _finish(before + fit.held_out_mean), fit.held_out_variance)


def _finish(outputs: NDArray) -> Estimate:
    lab, roots = outputs[:, :3], outputs[:, 3:]
    if roots.shape[1]:
        return reconcile(lab, roots * roots * roots)
    return Estimate(np.column_stack([np.clip(lab[:, 0], 0, 100), lab[:, 1:]]), None)
