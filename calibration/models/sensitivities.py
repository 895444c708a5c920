"""A device's tone curves and spectral sensitivities, lamp included, estimated from its chips.

Each channel is a Bayesian linear regression of linearised RGB on reflectance. The prior is smooth and fades
away from a peak. It allows negative lobes, which a camera's colour matrix gives.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from imaging import Spectra, resampling_matrix

# Leaves brighten steeply past 700 nm. Chip spectra that end earlier are extended with their last value.
_GRID_NM = np.arange(400.0, 751.0, 10.0)
_MAX_CHIPS = 300
_CHANNEL_PEAKS_NM = (610.0, 540.0, 460.0)
_INFRARED_EDGE_NM = 12.0
_DARKEST_FOR_NOISE = 0.02
_BLACK_OFFSET_SPREAD = 0.1
# The hyperparameters: (initial value, standard deviation of its prior, lowest, highest).
_HYPERPARAMETERS = np.array(
    [
        (2.0, 2.0, 0.5, 4.0),  # gamma
        (0.005, 0.1, 0.0, 0.3),  # toe
        (0.0, 0.3, -0.5, 0.6),  # bend
        (0.0, 0.5, -1.0, 1.0),  # power of the signal by which noise grows
        (3.0, 0.5, 1.6, 4.5),  # log of the prior's smoothness, in nm
        (4.5, 5.0, 0.0, 9.0),  # log of the prior's height over the noise
        (0.0, 50.0, -100.0, 100.0),  # shift of the peak, in nm
        (3.3, 1.0, 1.8, 5.6),  # log of the peak's width, in nm
        (690.0, 60.0, 650.0, 850.0),  # where an infrared filter cuts in, in nm
    ]
)
_TONE_STEPS = np.linspace(0, 1, 1025) ** 2
# Chips, especially inks, vary little past 690 nm, so they say little about the sensitivity there. But leaves
# are ten times as bright there as in the red. These shapes add that uncertainty to the prior.
_TAILS = 1 / (1 + np.exp((np.array([700.0, 725.0]) - _GRID_NM[:, None]) / 6))
_AT_RED_EDGE = np.abs(_GRID_NM - 700) <= 10
_TAIL_OVER_EDGE = 0.35
_LEAKY_SHARE = 0.03
# Real red edges also differ from simulated ones, which has the same effect as an error in that sensitivity.
_RED_EDGE_SPREAD = 0.2 / (1 + np.exp((690 - _GRID_NM) / 6))


@dataclass(frozen=True, eq=False)
class Channel:
    tone: NDArray[np.float64]
    """The linear signal at each of `_TONE_STEPS`."""
    weights: NDArray[np.float64]
    """The sensitivity at each wavelength, then the signal of black."""
    weights_spread: NDArray[np.float64]
    """A square root of their covariance."""
    noise: float
    noise_power: float
    held_out: NDArray[np.float64]
    """The leave-one-out prediction of each chip's value."""

    def render(self, reflectance: NDArray, random: "np.random.Generator") -> NDArray[np.float64]:
        """Simulate this channel's values.

        Each sample gets its own noise and its own posterior sensitivity.
        """
        design = _with_black(reflectance)
        draws = random.normal(size=(len(design), self.weights_spread.shape[1]))
        weights = self.weights + draws @ self.weights_spread.T
        value = np.interp(np.sum(design * weights, axis=1), self.tone, _TONE_STEPS)
        noise = self.noise * np.maximum(value, _DARKEST_FOR_NOISE) ** self.noise_power
        return np.clip(random.normal(value, noise), 0, 1)


@dataclass(frozen=True, eq=False)
class Sensitivities:
    channels: tuple[Channel, ...]
    rows: NDArray[np.intp]
    """The chips that were used."""

    @property
    def curves(self) -> Spectra:
        return Spectra(("R", "G", "B"), _GRID_NM, np.array([each.weights[:-1] for each in self.channels]))

    @property
    def held_out_rgb(self) -> NDArray[np.float64]:
        return np.column_stack([channel.held_out for channel in self.channels])

    def render(self, spectra: Spectra, random: "np.random.Generator") -> NDArray[np.float64]:
        """Simulate the device's (n, 3) RGB for these spectra."""
        reflectance = _on_grid(spectra)
        return np.column_stack([channel.render(reflectance, random) for channel in self.channels])


def estimate_sensitivities(rgb: NDArray, spectra: Spectra) -> Sensitivities:
    rows = np.random.default_rng(0).permutation(len(rgb))[:_MAX_CHIPS]
    design = _with_black(_on_grid(spectra)[rows])
    channels = tuple(
        _fit_channel(values, design, peak_nm)
        for values, peak_nm in zip(rgb[rows].T, _CHANNEL_PEAKS_NM, strict=True)
    )
    return Sensitivities(channels, rows)


def _fit_channel(values: NDArray, design: NDArray, peak_nm: float) -> Channel:
    from scipy.optimize import minimize

    start, spread, lowest, highest = _HYPERPARAMETERS.T

    def solve(deviations: NDArray, tail_height: float = 0.0) -> tuple[float, Channel]:
        return _solve_channel(start + deviations * spread, values, design, peak_nm, tail_height)

    best = minimize(
        lambda deviations: solve(deviations)[0] + deviations @ deviations / 2,
        np.zeros(len(start)),
        method="SLSQP",  # L-BFGS stalls, because the three values of the tone curve nearly cancel
        bounds=np.column_stack([(lowest - start) / spread, (highest - start) / spread]),
        options={"ftol": 0.01, "eps": 1e-6, "maxiter": 80},
    )
    channel = solve(best.x)[1]
    curve = channel.weights[:-1]
    # If the sensitivity is near zero at the red edge, the device has an infrared filter, and a tail is
    # unlikely.
    at_edge = np.abs(curve[_AT_RED_EDGE])
    leakiness = min(at_edge.sum() / np.abs(curve).sum() / _LEAKY_SHARE, 1)
    with_tails = solve(best.x, _TAIL_OVER_EDGE * leakiness * at_edge.mean() / channel.noise)[1]
    red_edge = np.append(curve * _RED_EDGE_SPREAD, 0)
    return replace(channel, weights_spread=np.column_stack([with_tails.weights_spread, red_edge]))


def _solve_channel(
    hyperparameters: NDArray, values: NDArray, design: NDArray, peak_nm: float, tail_height: float
) -> tuple[float, Channel]:
    """Return the negative log evidence for these hyperparameters, and the fitted channel.

    `tail_height` is the prior standard deviation of the infrared sensitivity, relative to the noise.
    """
    gamma, toe, bend, noise_power, log_smoothness, log_height, shift_nm, log_width, cut_nm = hyperparameters

    def linearise(encoded: NDArray) -> NDArray:
        return ((encoded + toe) / (1 + toe)) ** (gamma * (1 + bend * encoded))

    linear, tone, delta = linearise(values), linearise(_TONE_STEPS), 1e-5
    slope = np.maximum((linearise(values + delta) - linear) / delta, delta)
    relative_noise = np.maximum(values, _DARKEST_FOR_NOISE) ** noise_power
    linear_noise = slope * relative_noise

    # The prior is white noise, blurred and then multiplied by a broad peak.
    blur = np.exp(-(((_GRID_NM[:, None] - _GRID_NM) / np.exp(log_smoothness)) ** 2))
    peak = np.exp(-(((_GRID_NM - peak_nm - shift_nm) / np.exp(log_width)) ** 2) / 4)
    peak /= 1 + np.exp((_GRID_NM - cut_nm) / _INFRARED_EDGE_NM)
    prior = np.diag(np.full(design.shape[1], _BLACK_OFFSET_SPREAD))
    prior[:-1, :-1] = blur * (peak / np.linalg.norm(blur, axis=1))[:, None]
    prior = np.column_stack([prior * np.exp(log_height), np.pad(_TAILS, ((0, 1), (0, 0))) * tail_height])

    features, target = design @ prior / linear_noise[:, None], linear / linear_noise
    ridge = np.eye(prior.shape[1])
    inverse_factor = np.linalg.inv(np.linalg.qr(np.vstack([features, ridge]), mode="r"))
    projected = features @ inverse_factor
    coefficients = inverse_factor @ (target @ projected)
    residual = target - features @ coefficients
    noise = np.sqrt((residual @ residual + coefficients @ coefficients) / len(values))
    cost = np.log(noise * relative_noise).sum() - np.log(np.abs(np.diag(inverse_factor))).sum()

    held_out = linear - linear_noise * residual / (1 - np.sum(projected**2, axis=1))
    return cost, Channel(
        tone, prior @ coefficients, prior @ inverse_factor * noise, noise, noise_power,
        np.interp(held_out, tone, _TONE_STEPS),
    )  # fmt: skip


def _on_grid(spectra: Spectra) -> NDArray[np.float64]:
    return spectra.values @ resampling_matrix(spectra.wavelengths, _GRID_NM)


def _with_black(reflectance: NDArray) -> NDArray[np.float64]:
    return np.column_stack([reflectance, np.ones(len(reflectance))])
