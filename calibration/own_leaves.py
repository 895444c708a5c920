"""Adding the user's own leaves to a calibration: measured colours or spectra, and chlorophyll assays."""

from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from calibration.assay import fit_assay
from calibration.calibration import Calibration
from calibration.fitting import with_leaf_models
from calibration.measurements import Chips
from calibration.models.leaf import refine_leaf_model
from calibration.models.leaf_prior import Backing
from imaging import InputError, delta_e00

_MIN_MEASURED_LEAVES = 10
_MAX_LEAF_DE00 = 5.0


def add_measured_leaves(calibration: Calibration, leaves: Chips, backing: Backing = "white") -> Calibration:
    """Refine the leaf model with leaves that were both scanned and measured on this backing."""
    if calibration.network is not None:
        raise InputError("A network calibration has no leaf model. Calibrate again with the default model.")
    if calibration.has_spectra and leaves.spectra is None:
        raise InputError("This calibration predicts spectra, so the leaves need spectra too.")
    if len(leaves) < _MIN_MEASURED_LEAVES:
        raise InputError(f"At least {_MIN_MEASURED_LEAVES} measured leaves are needed, not {len(leaves)}.")
    leaves = leaves if calibration.has_spectra else replace(leaves, spectra=None)
    simulated = with_leaf_models(calibration).leaf_models.get(backing)
    refined = refine_leaf_model(simulated.model if simulated else calibration.layered, leaves)
    errors = delta_e00(calibration.predict(leaves.rgb, "leaves", backing).lab, leaves.lab)
    if errors.mean() > _MAX_LEAF_DE00:
        raise InputError(
            f"These leaves are a mean ΔE00 {errors.mean():.1f} from what the calibration predicts. "
            "Check that the ids match, and that the full scale, the device and its settings are right."
        )
    if simulated:
        refined = replace(
            refined, colours=np.vstack([simulated.colours, refined.colours]), reach=simulated.reach
        )
    return with_assay_of(
        calibration, replace(calibration, leaf_models={**calibration.leaf_models, backing: refined})
    )


def add_assay(
    calibration: Calibration,
    rgb: NDArray,
    amounts: NDArray,
    backing: Backing = "white",
    quantity: str = "chlorophyll",
) -> Calibration:
    """Add a regression for `chlorophyll` in µg/cm² or `spad`, from n leaves' (n, 3) RGB and amounts."""
    rgb, amounts = np.asarray(rgb, float), np.asarray(amounts, float)
    predicted = calibration.predict(rgb, "leaves", backing)
    assay = fit_assay(predicted.lab if predicted.spectra is None else predicted.spectra, amounts, quantity)
    return replace(calibration, assay=replace(assay, rgb=rgb, amounts=amounts, backing=backing))


def with_assay_of(earlier: Calibration, calibration: Calibration) -> Calibration:
    """Refit the earlier calibration's assay for this one. An assay from 0.2.0 has no data, and is dropped."""
    assay = earlier.assay
    if assay is None or assay.rgb is None or assay.amounts is None:
        return replace(calibration, assay=None)
    return add_assay(calibration, assay.rgb, assay.amounts, cast("Backing", assay.backing), assay.quantity)
