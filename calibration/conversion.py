"""A calibration as lookup tables from pixels to Lab, XYZ, sRGB or spectra."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from calibration.calibration import LUT_NODES, Calibration, Subject, check_subject
from calibration.chunks import in_chunks
from calibration.measurements import Estimate
from calibration.models.leaf import LeafModel
from calibration.models.leaf_prior import Backing
from calibration.models.network import Network
from imaging import (
    D50_WHITE,
    WAVELENGTHS,
    ColourLut,
    InputError,
    adaptation_matrix,
    illuminant_white,
    lab_to_srgb,
    lab_to_xyz,
    spectra_to_lab,
    to_unit,
    xyz_to_lab,
)

Target = Literal["lab", "xyz", "srgb", "spectral"]

_SPECTRA_PER_CHUNK = 1 << 14
_LEAF_LUT_NODES = 49
_UINT16_MAX = 65535
# TIFF 6.0: L is unsigned and uses all 16 bits. a and b are signed, in steps of 1/256.
_LAB_GAIN = np.array([_UINT16_MAX / 100, 256, 256])
_LAB_RANGE = ((0, -128, -128), (100, 127.99, 127.99))


@dataclass(frozen=True, eq=False)
class ColourConversion:
    """Converts (..., 3) pixels to TIFF samples: 16-bit CIELAB or sRGB, or float XYZ with white at Y = 1."""

    target: Target
    lut: ColourLut
    white: NDArray[np.float64]

    def __call__(self, pixels: NDArray) -> NDArray:
        if self.target == "xyz":
            return self.lut(pixels)
        return self.lut.words(pixels, signed=self.target == "lab")


@dataclass(frozen=True, eq=False)
class SpectralConversion:
    source: tuple[ColourLut, ...] | Network
    """Tables of three wavelengths each, or a network, which is too irregular to tabulate."""

    def __call__(self, pixels: NDArray) -> Iterator[NDArray[np.float32]]:
        """Yield the (n, 31) spectra of (..., 3) pixels in order, a few thousand at a time."""
        rows = pixels.reshape(-1, 3)
        for start in range(0, len(rows), _SPECTRA_PER_CHUNK):
            yield np.ascontiguousarray(self._spectra(rows[start : start + _SPECTRA_PER_CHUNK]), np.float32)

    def _spectra(self, rows: NDArray) -> NDArray:
        if isinstance(self.source, Network):
            return _spectra_of(self.source.estimate(np.clip(to_unit(rows), 0, 1)))
        return np.hstack([lut(rows) for lut in self.source])[:, : len(WAVELENGTHS)]


def make_conversion(
    calibration: Calibration,
    target: Target,
    illuminant: str = "D50",
    subject: Subject = "general",
    backing: Backing = "white",
) -> ColourConversion | SpectralConversion:
    """Build the function that converts pixels to `target`. An illuminant other than D50 needs spectra."""
    if target not in get_args(Target):
        raise InputError(f"Images cannot be turned into '{target}'. Choose: {', '.join(get_args(Target))}.")
    check_subject(subject, backing)
    is_d50 = illuminant.upper() == "D50"
    if (target == "spectral" or not is_d50) and not calibration.has_spectra:
        raise InputError(
            "This calibration was made from colours without spectra, so it gives only colour under D50. "
            "Calibrate with a reference that has spectra."
        )
    has_leaves = subject == "leaves" and backing in calibration.leaf_models

    def estimate(rgb: NDArray) -> Estimate:
        return calibration.estimate_with_weight(rgb, subject, backing)[0]

    def lab(rgb: NDArray) -> NDArray:
        return (
            estimate(rgb).lab
            if is_d50
            else spectra_to_lab(_spectra_of(estimate(rgb)), WAVELENGTHS, illuminant)
        )

    if target == "spectral":
        size = 2 * LUT_NODES - 1 if has_leaves else LUT_NODES
        return SpectralConversion(calibration.network or _spectral_luts(estimate, size, calibration.lut_warp))
    if has_leaves:
        to_lab = _leaf_lut(lab, calibration.leaf_models[backing], calibration.lut_warp)
    else:
        to_lab = calibration.to_lab() if is_d50 else calibration.tabulate(lab)
    return _colour_conversion(to_lab, target, D50_WHITE if is_d50 else illuminant_white(illuminant))


def _leaf_lut(lab: Callable[[NDArray], NDArray], leaves: LeafModel, warp: float) -> ColourLut:
    """Tabulate `lab` coarsely everywhere, and twice as finely among leaf colours.

    The leaf model blends into the general one within a few Lab units, which a coarse table cannot follow.
    """
    nodes = ColourLut.nodes(_LEAF_LUT_NODES, warp)
    fine = ColourLut.of(in_chunks(lab, nodes), warp).refined()
    near = ColourLut.of(np.repeat(leaves.weight(nodes), 3), warp).refined().table[..., 0] > 0
    steps = np.linspace(0, 1, len(near)) ** warp
    fine.table[near] = in_chunks(lab, steps[np.argwhere(near)])
    return fine


def _spectral_luts(estimate: Callable[[NDArray], Estimate], size: int, warp: float) -> tuple[ColourLut, ...]:
    """Every wavelength is tabulated, because fifteen principal components would double the error."""
    spectra = in_chunks(
        lambda rgb: _spectra_of(estimate(rgb)).astype(np.float32), ColourLut.nodes(size, warp)
    )
    padded = np.pad(spectra, ((0, 0), (0, -len(WAVELENGTHS) % 3)))
    return tuple(ColourLut.of(three, warp) for three in np.hsplit(padded, padded.shape[1] // 3))


def _spectra_of(estimate: Estimate) -> NDArray:
    assert estimate.spectra is not None
    return estimate.spectra


def _colour_conversion(to_lab: ColourLut, target: Target, white: NDArray) -> ColourConversion:
    if target == "lab":
        samples = np.clip(to_lab.table, *_LAB_RANGE) * _LAB_GAIN
    else:
        # XYZ and sRGB curve more than Lab does between nodes, so they get twice the usual number.
        samples = lab_to_xyz((to_lab if len(to_lab.table) > LUT_NODES else to_lab.refined()).table, white)
    if target == "srgb":
        adapted = samples @ adaptation_matrix(white, D50_WHITE).T.astype(np.float32)
        samples = lab_to_srgb(xyz_to_lab(adapted), clip=False) * _UINT16_MAX
    return ColourConversion(target, ColourLut.of(samples, to_lab.warp), white)
