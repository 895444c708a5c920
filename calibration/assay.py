"""Estimating chlorophyll or SPAD from colour, by regression on the user's own assayed leaves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.models.gaussian_process import GaussianProcess, choose_kernel, fit_process
from calibration.pigments import MIN_REFLECTANCE, reflectance_at
from imaging import InputError, lab_to_xyz

MIN_ASSAYED_LEAVES = 10
_MIN_R2 = 0.3
_ASSAY_BANDS_NM = (550, 680, 700)
_ASSAY_SLOPE = 10.0
_MAX_EXTRAPOLATION = 0.5
_MAX_REDNESS_EXTRAPOLATION = 0.1  # about 9 units of a*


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


@dataclass(frozen=True, eq=False)
class Assay:
    """A regression from a leaf's colour to its chlorophyll. `rmse` and `r2` are leave-one-out scores."""

    process: GaussianProcess
    centre: NDArray[np.float64]
    mean_root: float
    """The mean square root of the amounts. The regression predicts the difference from it."""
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
    """`rgb`, `amounts` and `backing` describe the assayed leaves, so that the assay can be refitted."""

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
        """Estimate from (..., 3) CIELAB, or from (..., 31) spectra if the assay was fitted on spectra.

        The result is NaN for a colour well outside the range of the assayed leaves.
        """
        colours = lab if self.fitted_on == "lab" else spectra
        assert colours is not None
        points = _features(colours).reshape(-1, 3) - self.centre
        values = np.maximum(self.process.mean(points)[:, 0] + self.mean_root, 0) ** 2
        lowest, highest = self.process.centres.min(axis=0), self.process.centres.max(axis=0)
        is_in_range = ((points > lowest - _MAX_EXTRAPOLATION) & (points < highest + _MAX_EXTRAPOLATION)).all(
            axis=1
        )
        if self.fitted_on == "lab":  # X and Y overlap so much that browning shows only in their difference
            redness, assayed = (rows[:, 1] - rows[:, 0] for rows in (points, self.process.centres))
            is_in_range &= (redness > assayed.min() - _MAX_REDNESS_EXTRAPOLATION) & (
                redness < assayed.max() + _MAX_REDNESS_EXTRAPOLATION
            )
        return np.where(is_in_range, values, np.nan).reshape(colours.shape[:-1])


def fit_assay(colours: NDArray, amounts: NDArray, quantity: str = "chlorophyll") -> Assay:
    """Fit n amounts to the colours of n leaves: (n, 31) reflectances or (n, 3) CIELAB."""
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
    if r2 < _MIN_R2:
        raise InputError(
            f"Colour does not predict these assays (cross-validated R² {r2:.2f}). "
            "Check that the rows match, and assay leaves from pale to dark green."
        )
    rmse, fitted_on = float(np.sqrt(squared_error)), "lab" if colours.shape[-1] == 3 else "spectrum"
    return Assay(fit.process, centre, mean_root, len(amounts), rmse, r2, quantity, fitted_on)


def _features(colours: NDArray) -> NDArray[np.float64]:
    """Return absorbance in three bands: narrow bands of a spectrum, or X, Y and Z for CIELAB."""
    if colours.shape[-1] == 3:
        return -np.log(np.maximum(lab_to_xyz(colours), MIN_REFLECTANCE))
    return -np.log(np.stack([reflectance_at(colours, nm) for nm in _ASSAY_BANDS_NM], axis=-1))
