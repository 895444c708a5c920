"""Conversions between spectra, XYZ, CIELAB and sRGB. White has Y = 1, and the observer is CIE 1931 2°."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging.errors import InputError
from imaging.spectra import WAVELENGTHS, resampling_matrix

CIE_TABLE = Path(__file__).parent / "data" / "cie.npz"

D50_WHITE = np.array([0.9642, 1.0, 0.8249])
"""The white of the ICC profile connection space."""

_SRGB_TO_XYZ_D65 = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_LAB_DELTA = 6 / 29
_COMPRESSED_TO_LAB = np.array([[0.0, 116.0, 0.0], [500.0, -500.0, 0.0], [0.0, 200.0, -200.0]])
_LAB_OFFSET = np.array([16.0, 0.0, 0.0])


def adaptation_matrix(source_white: ArrayLike, target_white: ArrayLike) -> NDArray[np.float64]:
    """Return the 3 × 3 Bradford matrix that adapts XYZ from one white point to another."""
    gains = (_BRADFORD @ np.asarray(target_white)) / (_BRADFORD @ np.asarray(source_white))
    return np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD)


SRGB_TO_XYZ = adaptation_matrix(_SRGB_TO_XYZ_D65.sum(axis=1), D50_WHITE) @ _SRGB_TO_XYZ_D65
"""Linear sRGB to XYZ under D50."""


def spectra_to_xyz(
    values: ArrayLike, wavelengths: ArrayLike = WAVELENGTHS, illuminant: str = "D50"
) -> NDArray:
    """Convert (..., n) reflectances at n wavelengths, in nm, to (..., 3) XYZ.

    Beyond the measured range, the first and last values are repeated (CIE 15).
    """
    return np.asarray(values) @ _weights(tuple(np.asarray(wavelengths, dtype=float).tolist()), illuminant)


def spectra_to_lab(
    values: ArrayLike, wavelengths: ArrayLike = WAVELENGTHS, illuminant: str = "D50"
) -> NDArray:
    """Convert (..., n) reflectances at n wavelengths, in nm, to (..., 3) CIELAB under the illuminant."""
    return xyz_to_lab(spectra_to_xyz(values, wavelengths, illuminant), illuminant_white(illuminant))


def illuminant_white(illuminant: str) -> NDArray[np.float64]:
    """XYZ of a perfect reflector under a CIE illuminant."""
    return weighted_observer(illuminant)[1].sum(axis=0)


def xyz_to_lab(xyz: ArrayLike, white: ArrayLike = D50_WHITE) -> NDArray:
    """Convert (..., 3) XYZ to CIELAB. float32 stays float32, and other types become float64."""
    relative = _floats(xyz) / _matching_type(white, xyz)
    compressed = np.where(
        relative > _LAB_DELTA**3, np.cbrt(relative), relative / (3 * _LAB_DELTA**2) + 4 / 29
    )
    return compressed @ _matching_type(_COMPRESSED_TO_LAB.T, xyz) - _matching_type(_LAB_OFFSET, xyz)


def lab_to_xyz(lab: ArrayLike, white: ArrayLike = D50_WHITE) -> NDArray:
    """Convert (..., 3) CIELAB to XYZ. float32 stays float32, and other types become float64."""
    compressed = (_floats(lab) + _matching_type(_LAB_OFFSET, lab)) @ _matching_type(
        np.linalg.inv(_COMPRESSED_TO_LAB).T, lab
    )
    cubed = compressed * compressed * compressed
    return np.where(
        compressed > _LAB_DELTA, cubed, 3 * _LAB_DELTA**2 * (compressed - 4 / 29)
    ) * _matching_type(white, lab)


def srgb_to_linear(srgb: ArrayLike) -> NDArray:
    """Decode sRGB values from 0 to 1, of any shape, to linear light."""
    srgb = _floats(srgb)
    return np.where(srgb > 0.04045, ((np.maximum(srgb, 0) + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def linear_to_srgb(linear: ArrayLike) -> NDArray:
    """Encode linear light from 0 to 1, of any shape, as sRGB values."""
    linear = _floats(linear)
    return np.where(linear > 0.0031308, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055, 12.92 * linear)


def srgb_to_lab(srgb: ArrayLike) -> NDArray:
    """Convert (..., 3) sRGB from 0 to 1 to CIELAB under D50."""
    return xyz_to_lab(srgb_to_linear(srgb) @ _matching_type(SRGB_TO_XYZ.T, srgb))


def lab_to_srgb(lab: ArrayLike, *, clip: bool = True) -> NDArray:
    """Convert (..., 3) CIELAB under D50 to sRGB from 0 to 1.

    Turn `clip` off for a lookup table, which should be clipped after interpolation.
    """
    srgb = linear_to_srgb(lab_to_xyz(lab) @ _matching_type(np.linalg.inv(SRGB_TO_XYZ).T, lab))
    return np.clip(srgb, 0, 1) if clip else srgb


def _floats(values: ArrayLike) -> NDArray:
    """Images stay float32; everything else becomes float64."""
    array = np.asarray(values)
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def _matching_type(constant: ArrayLike, values: ArrayLike) -> NDArray:
    return np.asarray(constant, np.float32 if np.asarray(values).dtype == np.float32 else np.float64)


@lru_cache(maxsize=32)
def _weights(wavelengths: tuple[float, ...], illuminant: str) -> NDArray[np.float64]:
    fine, weights = weighted_observer(illuminant)
    return resampling_matrix(np.array(wavelengths), fine) @ weights


@cache
def weighted_observer(illuminant: str, observer: int = 2) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return n wavelengths, and the (n, 3) colour-matching functions times the illuminant. Y sums to 1."""
    with np.load(CIE_TABLE) as table:
        power = table["powers"][illuminant_names().index(illuminant_name(illuminant))]
        wavelengths, weights = table["wavelengths"], power[:, None] * table[f"observer_{observer}"]
    return wavelengths, weights / weights[:, 1].sum()


def illuminant_name(name: str) -> str:
    """Return the CIE's spelling of an illuminant's name. Raises InputError if there is none."""
    known = {key.upper(): key for key in illuminant_names()}
    # The fluorescent illuminants are commonly written F2 as well as FL2.
    key = known.get(name.upper()) or known.get(name.upper().replace("F", "FL", 1))
    if key is None:
        raise InputError(
            f"'{name}' is not a CIE illuminant. Choose one of: {', '.join(known.values())}.",
            options=["illuminant"],
        )
    return key


@cache
def illuminant_names() -> list[str]:
    with np.load(CIE_TABLE) as table:
        return table["illuminants"].tolist()
