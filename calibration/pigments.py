"""Pigment indices from visible reflectance, and chlorophyll or SPAD from the user's own assayed leaves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.models.process import Process, choose_kernel, fit_process
from imaging import WAVELENGTHS, InputError, lab_to_xyz

MIN_ASSAYED_LEAVES = 10
_LEAST_R2 = 0.3
_DARKEST = 1e-3
_ASSAY_BANDS_NM = (550, 680, 700)
_ASSAY_SLOPE = 10.0
_ASSAY_REACH = 0.5
_REDNESS_REACH = 0.1  # about 9 units of a*


class _Quantity(NamedTuple):
    name: str
    unit: str
    column: str
    highest: float
    hint: str = ""


_QUANTITIES = {
    "chlorophyll": _Quantity("Chlorophyll", "µg/cm²", "chlorophyll_ug_cm2", 200.0, " 1 µg/cm² is 10 mg/m²."),
    "spad": _Quantity("SPAD", "SPAD units", "spad", 100.0),
}


def pigment_indices(spectra: NDArray) -> dict[str, NDArray[np.float64]]:
    """Indices of (..., 31) reflectances that need no infrared. They rank leaves, and have no unit."""
    red, green = WAVELENGTHS >= 600, (WAVELENGTHS >= 500) & (WAVELENGTHS < 600)
    r430, r510, r550, r680, r700 = (_band(spectra, nm) for nm in (430, 510, 550, 680, 700))
    return {
        "chlorophyll_index": 1 / r700,  # Gitelson, Buschmann and Lichtenthaler 1999
        "carotenoid_index": 1 / r510 - 1 / r550,  # CRI550, Gitelson et al. 2002
        "anthocyanin_index": 1 / r550 - 1 / r700,  # ARI, Gitelson et al. 2001
        "npci": (r680 - r430) / (r680 + r430),  # Peñuelas et al. 1994
        "red_green_ratio": spectra[..., red].mean(axis=-1) / spectra[..., green].mean(axis=-1),
    }


@dataclass(frozen=True, eq=False)
class Assay:
    """Chlorophyll from a leaf's colour, fitted to assayed leaves. `rmse` and `r2` are by leave-one-out."""

    process: Process
    centre: NDArray[np.float64]
    mean_root: float
    count: int
    rmse: float
    r2: float
    quantity: str = "chlorophyll"
    """`chlorophyll`, a + b in µg/cm², or `spad`, the reading of a SPAD meter."""
    fitted_on: str = "spectrum"
    """`spectrum` or `lab`."""
    rgb: NDArray[np.float64] | None = None
    amounts: NDArray[np.float64] | None = None
    backing: str = "white"
    """With `rgb` and `amounts`, the assayed leaves, so that a changed calibration can fit them again."""

    def __post_init__(self) -> None:
        if self.quantity not in _QUANTITIES or self.fitted_on not in ("spectrum", "lab"):
            raise ValueError("its assay is of an unknown kind")

    @property
    def column(self) -> str:
        return _QUANTITIES[self.quantity].column

    def describe(self) -> str:
        kind = _QUANTITIES[self.quantity]
        error = f"cross-validated RMS error {self.rmse:.1f} {kind.unit}, R² {self.r2:.2f}"
        return f"{kind.name} from {self.count} assayed leaves: {error}"

    def estimate(self, lab: NDArray, spectra: NDArray | None = None) -> NDArray[np.float64]:
        """From (..., 3) CIELAB, or the spectra if it was fitted on those. NaN for an unfamiliar leaf."""
        colours = lab if self.fitted_on == "lab" else spectra
        assert colours is not None
        points = _features(colours).reshape(-1, 3) - self.centre
        values = np.maximum(self.process.mean(points)[:, 0] + self.mean_root, 0) ** 2
        lowest, highest = self.process.centres.min(axis=0), self.process.centres.max(axis=0)
        is_familiar = ((points > lowest - _ASSAY_REACH) & (points < highest + _ASSAY_REACH)).all(axis=1)
        if self.fitted_on == "lab":  # X and Y overlap so much that browning shows only in their difference
            redness, assayed = (rows[:, 1] - rows[:, 0] for rows in (points, self.process.centres))
            is_familiar &= (redness > assayed.min() - _REDNESS_REACH) & (
                redness < assayed.max() + _REDNESS_REACH
            )
        return np.where(is_familiar, values, np.nan).reshape(colours.shape[:-1])


def fit_assay(colours: NDArray, amounts: NDArray, quantity: str = "chlorophyll") -> Assay:
    """`colours` has a row for each assayed leaf: its reflectance spectrum, or its CIELAB."""
    kind = _QUANTITIES[quantity]
    if len(amounts) < MIN_ASSAYED_LEAVES:
        raise InputError(f"At least {MIN_ASSAYED_LEAVES} assayed leaves are needed, not {len(amounts)}.")
    if not np.all((amounts >= 0) & (amounts <= kind.highest)):
        raise InputError(
            f"{kind.name} must be in {kind.unit}, from 0 to {kind.highest:g}, for every leaf.{kind.hint}"
        )
    features, roots = _features(colours), np.sqrt(amounts)[:, None]
    centre, mean_root = features.mean(axis=0), float(roots.mean())
    points, targets = features - centre, roots - mean_root
    fit = fit_process(points, targets, choose_kernel(points, targets, _ASSAY_SLOPE))
    squared_error = np.mean((np.maximum(fit.held_out_mean[:, 0] + mean_root, 0) ** 2 - amounts) ** 2)
    r2 = float(1 - squared_error / amounts.var()) if amounts.var() > 0 else 0.0
    if r2 < _LEAST_R2:
        raise InputError(
            f"Colour does not predict these assays (cross-validated R² {r2:.2f}). "
            "Check that the rows match, and assay leaves from pale to dark green."
        )
    rmse, fitted_on = float(np.sqrt(squared_error)), "lab" if colours.shape[-1] == 3 else "spectrum"
    return Assay(fit.process, centre, mean_root, len(amounts), rmse, r2, quantity, fitted_on)


def _band(spectra: NDArray, nm: int) -> NDArray[np.float64]:
    return np.maximum(spectra[..., np.searchsorted(WAVELENGTHS, nm)], _DARKEST)


def _features(colours: NDArray) -> NDArray[np.float64]:
    """Absorbance in three bands: narrow ones of a spectrum, or the broad X, Y and Z behind CIELAB."""
    if colours.shape[-1] == 3:
        return -np.log(np.maximum(lab_to_xyz(colours), _DARKEST))
    return -np.log(np.stack([_band(colours, nm) for nm in _ASSAY_BANDS_NM], axis=-1))
