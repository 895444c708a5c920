"""Training leaves for the leaf model: samples from a distribution of real spectra, and PROSPECT spectra.

`training/leaf_prior` fits the distribution.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from calibration.models.gaussian_process import distances
from imaging import Spectra
from imaging.materials import leaf_optics, over_backing

Backing = Literal["white", "black"]

PRIOR_FILE = Path(__file__).with_name("leaf_prior.npz")
# A curled leaf lifts off its backing, so even white paper may send little light back.
BACKING_REFLECTANCE: dict[Backing, tuple[float, float]] = {"white": (0.0, 0.95), "black": (0.0, 0.05)}
REAL_LEAVES = 1200
_PROSPECT_GREEN_LEAVES = 150
_GLOSS_NM = (450, 490)
"""Pigments absorb nearly all of this light, so a leaf's reflectance here is its surface's."""
_GLOSS_SPREAD = 0.01
_GLOSS_TILT_SPREAD = 0.0015
_GAIN_SPREAD = 0.05
_RIPPLE_SPREAD = 0.025
_RIPPLE_WIDTH_NM = 20.0
_DARKEST_LEAF = 0.003
_MIN_RISE = 0.02


@dataclass(frozen=True, eq=False)
class LeafPrior:
    """A Gaussian mixture over the square root of reflectance, from 400 to 700 nm in steps of 5."""

    weights: NDArray[np.float64]
    means: NDArray[np.float64]
    factors: NDArray[np.float64]
    """For each component, a (wavelengths, rank) square root of its covariance."""
    bound_scales: NDArray[np.float64]
    """A row of `BoundScale`'s fields for each backing, in the order of `BACKING_REFLECTANCE`."""

    @classmethod
    @cache
    def shipped(cls) -> Self:
        with np.load(PRIOR_FILE) as stored:
            return cls(**stored)

    def draw(self, backing: Backing, random: "np.random.Generator") -> Spectra:
        """Sample leaves on a backing.

        The first `REAL_LEAVES` are from the mixture, the rest from PROSPECT.
        """
        optics = leaf_optics()
        wavelengths, is_green = optics.wavelengths, optics.kind == "green"
        components = random.choice(len(self.weights), REAL_LEAVES, p=self.weights)
        deviations = random.normal(size=(REAL_LEAVES, self.factors.shape[2], 1))
        real = np.maximum(self.means[components] + (self.factors[components] @ deviations)[..., 0], 0) ** 2

        # The collections have no transmittance and end at 700 nm. The most similar PROSPECT leaf gives both.
        bands = real.shape[1]
        nearest = distances(_without_gloss(real), _without_gloss(optics.reflectance[:, :bands])).argmin(
            axis=1
        )
        # Take the red edge's shape from that leaf, and its height from a random one, since colour hardly
        # predicts it.
        rise = optics.reflectance[nearest, bands:] - optics.reflectance[nearest, bands - 1 : bands]
        height = np.maximum(
            random.choice(optics.reflectance[is_green, -1], (REAL_LEAVES, 1)) - real[:, -1:], 0
        )
        real = np.hstack([real, real[:, -1:] + height * rise / rise[:, -1:].clip(_MIN_RISE)])
        # The collections also have few yellow, red or brown leaves.
        others = np.concatenate(
            [np.flatnonzero(~is_green), np.flatnonzero(is_green)[:_PROSPECT_GREEN_LEAVES]]
        )
        rows = np.concatenate([nearest, others])
        behind = random.uniform(*BACKING_REFLECTANCE[backing], (len(rows), 1))
        returned = (
            over_backing(optics.reflectance[rows], optics.transmittance[rows], behind)
            - optics.reflectance[rows]
        )
        leaves = _varied(np.vstack([real, optics.reflectance[others]]) + returned, wavelengths, random)
        return Spectra(tuple(map(str, range(len(rows)))), wavelengths, leaves)


def _without_gloss(reflectance: NDArray) -> NDArray[np.float64]:
    first, last = np.searchsorted(leaf_optics().wavelengths, _GLOSS_NM)
    return reflectance - reflectance[:, first:last].mean(axis=1, keepdims=True)


def _varied(leaves: NDArray, wavelengths: NDArray, random: "np.random.Generator") -> NDArray[np.float64]:
    """Augment spectra with the differences between labs: gloss, gain and smooth spectral noise."""
    count = len(leaves)
    blur = np.exp(-(((wavelengths[:, None] - wavelengths) / _RIPPLE_WIDTH_NM) ** 2))
    ripple = random.normal(0, _RIPPLE_SPREAD, leaves.shape) @ (blur / np.linalg.norm(blur, axis=0))
    gain = random.normal(1, _GAIN_SPREAD, (count, 1)) + ripple
    tilt = random.normal(0, _GLOSS_TILT_SPREAD, (count, 1)) * np.linspace(-1, 1, len(wavelengths))
    gloss = random.normal(0, _GLOSS_SPREAD, (count, 1)) + tilt
    return np.clip(leaves * gain + gloss, _DARKEST_LEAF, 1)
