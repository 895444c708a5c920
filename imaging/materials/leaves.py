"""Leaf spectra computed with PROSPECT-D (Féret et al. 2017) by `training/prospect_leaves`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).with_name("prospect_d.npz")
STORED_FULL_SCALE = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class LeafOptics:
    """Arrays with one row per leaf, in random order. Reflectance is as measured on a black backing."""

    wavelengths: NDArray[np.float64]
    reflectance: NDArray[np.float64]
    transmittance: NDArray[np.float64]
    kind: NDArray[np.str_]
    """green, yellow, red or brown."""
    chlorophyll: NDArray[np.float64]
    """µg/cm², as are the carotenoids and anthocyanins."""
    carotenoids: NDArray[np.float64]
    anthocyanins: NDArray[np.float64]
    brown: NDArray[np.float64]
    """PROSPECT's brown pigment, which has no unit."""
    structure: NDArray[np.float64]
    """PROSPECT's number of layers, N."""


@cache
def leaf_optics() -> LeafOptics:
    """Load the table of simulated leaves. Its arrays are read-only."""
    with np.load(TABLE) as stored:
        columns = dict(stored)
    for name in ("reflectance", "transmittance"):
        columns[name] = columns[name] / STORED_FULL_SCALE
    for column in columns.values():
        column.flags.writeable = False
    return LeafOptics(**columns)


def over_backing(reflectance: NDArray, transmittance: NDArray, backing: NDArray | float) -> NDArray:
    """Return a leaf's apparent reflectance, including the light that the backing sends back through it."""
    return reflectance + transmittance**2 * backing / (1 - reflectance * backing)
