"""Checking sampled patches against a reference, and detecting uneven light and shadows.

The device model is rigid on purpose: a gamma, a matrix and a small correction. Unlike a calibration, it
cannot adapt to a wrong patch.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from calibration.charts.layout import Layout
from imaging import delta_e00, lab_to_xyz, xyz_to_lab

_GAMMAS = (1.0, 1.4, 1.8, 2.2, 2.6)
_ITERATIONS = 6
_SLOPE_ERROR_RATIO = 0.6
_SHADOW_ERROR_RATIO = 0.72
"""A light gradient or a shadow is accepted if modelling it reduces the error to this fraction."""
_SHADOW_DEPTH = 0.45
"""The log ratio of the light outside a typical shadow to that inside it."""
_SHADOW_DIRECTIONS = 12


@dataclass(frozen=True, eq=False)
class Agreement:
    rgb: NDArray[np.float64]
    """The patches, corrected to the light at the chart's centre."""
    de00: NDArray[np.float64]
    light_range: float
    """How much brighter the best-lit corner is than the worst, as a fraction. 0 unless it is significant."""
    is_shadowed: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class _Fit:
    gamma: float
    light: NDArray[np.float64]
    """The logarithm of each patch's light."""
    de00: NDArray[np.float64]


class _Model:
    def __init__(self, rgb: NDArray, layout: Layout) -> None:
        self.rgb, self.lab, self.xyz = rgb, layout.lab, lab_to_xyz(layout.lab)
        self.is_cubic = layout.has_many_patches
        self.ones = np.ones(len(rgb))

    def relit(self, gamma: float, light: NDArray) -> NDArray:
        # A clipped value must stay clipped, so that it is recognised later.
        return np.where(self.rgb < 1, self.rgb * np.exp(-light / gamma)[:, None], 1).clip(0, 1)

    def predict(self, gamma: float, light: NDArray, weights: NDArray) -> NDArray:
        linear = np.column_stack([self.relit(gamma, light) ** gamma, self.ones])
        # Lab is a cube root, so errors in XYZ count for more in the dark.
        visibility = weights / (self.xyz[:, 1].clip(0) + 0.02) ** (2 / 3)
        terms = np.column_stack([self.ones, xyz_to_lab(_regress(linear, self.xyz, visibility)) / 100])
        if self.is_cubic:
            design = terms[:, list(combinations_with_replacement(range(4), 3))].prod(axis=-1)
        else:
            design = np.column_stack([terms, terms[:, 1] ** 2])
        return _regress(design, self.lab, weights)

    def rough_error(self, gamma: float, light: NDArray) -> float:
        return float(np.abs(self.predict(gamma, light, self.ones) - self.lab).mean())

    def fit(self, gamma: float, patterns: NDArray) -> _Fit:
        """Fit gamma and the strength of each column of `patterns`, by Gauss-Newton with robust weights."""

        def predict(parameters: NDArray) -> NDArray:
            return self.predict(parameters[0], patterns @ parameters[1:], weights)

        parameters, weights, delta = np.append(gamma, np.zeros(patterns.shape[1])), self.ones, 1e-3
        for _ in range(_ITERATIONS):
            predicted = predict(parameters)
            changes = [predict(parameters + delta * axis) - predicted for axis in np.eye(len(parameters))]
            slopes = np.column_stack([(change * weights[:, None]).ravel() / delta for change in changes])
            step = np.linalg.lstsq(slopes, ((self.lab - predicted) * weights[:, None]).ravel())[0]
            parameters = parameters + step.clip(-0.4, 0.4)
            parameters[0] = parameters[0].clip(0.7, 3.5)
            errors = np.linalg.norm(predicted - self.lab, axis=1)
            weights = 1 / (1 + (errors / (3 * np.median(errors) + 0.5)) ** 2)
        return _Fit(parameters[0], patterns @ parameters[1:], delta_e00(predict(parameters), self.lab))


def assess(rgb: NDArray, layout: Layout) -> Agreement:
    """Compare (patches, 3) RGB from 0 to 1 with the layout's reference colours."""
    model, positions = _Model(rgb, layout), layout.positions
    centred = (positions - positions.min(axis=0)) / np.ptp(positions, axis=0).clip(1) - 0.5
    even = model.fit(
        min(_GAMMAS, key=lambda gamma: model.rough_error(gamma, np.zeros(len(rgb)))), centred[:, :0]
    )
    sloped = model.fit(even.gamma, centred)
    best = sloped if np.median(sloped.de00) < _SLOPE_ERROR_RATIO * np.median(even.de00) else even
    is_shadowed = _shadow(model, centred, best)
    return Agreement(
        model.relit(best.gamma, best.light), best.de00, float(np.expm1(np.ptp(best.light))), is_shadowed
    )


def _shadow(model: _Model, centred: NDArray, without: _Fit) -> NDArray[np.bool_]:
    """Return the patches in a shadow with a straight edge, if that explains the readings clearly better."""
    angles = (np.arange(_SHADOW_DIRECTIONS) + 0.01) * 2 * np.pi / _SHADOW_DIRECTIONS
    ranks = (centred @ [np.cos(angles), np.sin(angles)]).argsort(axis=0).argsort(axis=0).T
    counts = np.linspace(4, len(centred) - 4, 9).round()
    candidates = np.unique([rank < count for rank in ranks for count in counts], axis=0)
    shadow = min(candidates, key=lambda inside: model.rough_error(without.gamma, -_SHADOW_DEPTH * inside))
    fit = model.fit(without.gamma, shadow[:, None].astype(float))
    is_clear = fit.de00.mean() < _SHADOW_ERROR_RATIO * without.de00.mean()
    return shadow & is_clear & (fit.light.min() < -_SHADOW_DEPTH / 2)


def _regress(design: NDArray, target: NDArray, weights: NDArray) -> NDArray:
    return design @ np.linalg.lstsq(design * weights[:, None], target * weights[:, None])[0]
