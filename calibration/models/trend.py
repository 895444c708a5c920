"""A rough physical model of the device, which lets a calibration extrapolate beyond the chips' colours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.models.rendering import PRIOR_SPREADS, Rendering, undo_rendering
from imaging import D50_WHITE, SRGB_TO_XYZ, delta_e00, lab_to_xyz, xyz_to_lab

_GAMMA_RANGE = (0.5, 4.0)
_CROSS_TERM_PENALTY = 3.0
_CHROMA_TOLERANCE = 0.025
_TYPICAL_MISFIT = 2.0
_MAX_CHIPS = 400
_PLAIN_PARAMETERS = 22
_MAX_PLAIN_DE00 = 1.8
"""A scanner or a RAW file fits a plain gamma better than this. A camera's JPEG seldom does."""
_PHOTO_NOISE = 2.0
_FLARE_TINT_PENALTY = 200.0
_FINITE_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Trend:
    """One gamma, then a second-degree root-polynomial (Finlayson et al. 2015) with a black offset, to XYZ.

    The offset models flare. A camera's rendering, where there is one, is undone first.
    """

    gamma: float
    matrix: NDArray[np.float64]
    rendering: Rendering | None = None

    def lab(self, rgb: NDArray) -> NDArray[np.float64]:
        return _lab(self.unrendered(rgb), self.gamma, self.matrix)

    def unrendered(self, rgb: NDArray) -> NDArray[np.float64]:
        return rgb if self.rendering is None else self.rendering.undo(rgb)


def fit_trend(rgb: NDArray, lab: NDArray, *, robust: bool = False) -> Trend:
    """Fit to (n, 3) RGB and Lab by least squares in Lab. `robust` reduces the influence of wrong chips."""
    rows = np.random.default_rng(0).permutation(len(rgb))[:_MAX_CHIPS]
    rgb, lab = rgb[rows], lab[rows]
    gamma, exposure = _starting_tone(rgb, lab)
    brightest = float(rgb.max())
    # As in CIEDE2000, a step in a or b counts for less in a saturated colour.
    weights = np.ones_like(lab)
    weights[:, 1:] /= 1 + _CHROMA_TOLERANCE * np.hypot(lab[:, 1:2], lab[:, 2:])

    def misfits(trials: NDArray) -> NDArray:
        """A row of residuals, and of penalties, for each row of parameters."""
        gammas = trials[:, :1, None].clip(*_GAMMA_RANGE)
        matrices, rendering = trials[:, 1:_PLAIN_PARAMETERS].reshape(-1, 7, 3), trials[:, _PLAIN_PARAMETERS:]
        seen, penalties = rgb, [_CROSS_TERM_PENALTY * exposure * matrices[:, 3:6]]
        if rendering.size:
            # A photo is noisier, so the priors count for more. Flare has the light's colour.
            flare = matrices[:, 6] / D50_WHITE
            tint = _FLARE_TINT_PENALTY * (flare - flare.mean(axis=1, keepdims=True))
            seen = undo_rendering(rgb, rendering * PRIOR_SPREADS, brightest)
            penalties = [_PHOTO_NOISE * penalty for penalty in (*penalties, tint, rendering)]
        parts = [(_lab(seen, gammas, matrices) - lab) * weights, *penalties]
        return np.hstack([part.reshape(len(trials), -1) for part in parts])

    def unpack(parameters: NDArray) -> Trend:
        rendering = parameters[_PLAIN_PARAMETERS:]
        return Trend(
            float(np.clip(parameters[0], *_GAMMA_RANGE)),
            parameters[1:_PLAIN_PARAMETERS].reshape(-1, 3),
            Rendering(rendering * PRIOR_SPREADS, brightest) if rendering.size else None,
        )

    plain = _solve(misfits, np.concatenate([[gamma], SRGB_TO_XYZ.T.ravel() / exposure, np.zeros(12)]), robust)
    overfit_correction = 1 - min(_PLAIN_PARAMETERS / lab.size, 0.7)
    if np.median(delta_e00(unpack(plain).lab(rgb), lab)) / overfit_correction < _MAX_PLAIN_DE00:
        return unpack(plain)
    return unpack(_solve(misfits, np.concatenate([plain, np.zeros(len(PRIOR_SPREADS))]), robust))


def _solve(misfits: Callable[[NDArray], NDArray], start: NDArray, robust: bool) -> NDArray[np.float64]:
    from scipy.optimize import least_squares

    def slopes(parameters: NDArray) -> NDArray:
        shifted = misfits(parameters + _FINITE_STEP * np.eye(len(start) + 1, len(start), -1))
        return (shifted[1:] - shifted[0]).T / _FINITE_STEP

    def residuals(parameters: NDArray) -> NDArray:
        return misfits(parameters[None])[0]

    options = {"f_scale": _TYPICAL_MISFIT / 2, "x_scale": "jac", "ftol": 1e-4, "max_nfev": 40}
    return least_squares(residuals, start, slopes, loss="soft_l1" if robust else "linear", **options).x


def _starting_tone(rgb: NDArray, lab: NDArray) -> tuple[float, float]:
    """Return initial estimates: the gamma that relates green to luminance, and the linear value of white."""
    green, luminance = np.log(np.maximum([rgb[:, 1], lab_to_xyz(lab)[:, 1]], 1e-3))
    gamma = float(np.clip(luminance.std() / max(green.std(), 1e-6), *_GAMMA_RANGE))
    return gamma, float(np.exp(np.median(gamma * green - luminance)))


def _lab(rgb: NDArray, gamma: float | NDArray, matrix: NDArray) -> NDArray[np.float64]:
    roots = rgb ** (gamma / 2)
    terms = [roots * roots, roots * np.roll(roots, 1, axis=-1), np.ones_like(roots[..., :1])]
    return xyz_to_lab(np.concatenate(terms, axis=-1) @ matrix)
