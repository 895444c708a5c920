"""Fitting and cross-validating a calibration."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from calibration.calibration import Calibration
from calibration.measurements import Chips, Estimate, Validation
from calibration.models.layered import fit_layered
from calibration.models.leaf import fit_leaf_model
from calibration.models.leaf_prior import BACKING_REFLECTANCE, LeafPrior
from calibration.models.network import fit_network
from calibration.models.sensitivities import estimate_sensitivities
from calibration.screening import screen
from calibration.uncertainty import fit_error_bound, fit_gamut
from imaging import InputError, Setting, delta_e00, one_blas_thread
from imaging.arguments import wrong_type
from imaging.tables import Samples

if TYPE_CHECKING:
    from calibration.glare import Glare

_NETWORKS = {
    "network": partial(fit_network, with_hsv=True),
    "network-rgb": partial(fit_network, with_hsv=False),
}
MODELS = ("default", *_NETWORKS)
_MAX_SENSITIVITY_MISFIT = 2.0
_FEW_CHIPS = 40
_MANY_CHIPS = 200
_SAME_COLOUR_DISTANCE = 0.5
_MIN_DISTINCT_SHARE = 0.6


@one_blas_thread()
def fit_calibration(
    chips: Chips | Samples,
    model: str = "default",
    *,
    device: str | None = None,
    settings: Mapping[str, Setting] | None = None,
    glare: "Glare | None" = None,
    rgb_max: float | None = None,
    quick: bool = False,
) -> Calibration:
    """Fit a calibration in memory. `calibrate` also saves it.

    Args:
        chips: `Chips`, or what `read_pairs` gives.
        model: "default", "network" or "network-rgb".
        device, settings: The device's make and model, and its settings, which images are checked against.
        glare: A scanner's glare. The chips' RGB must already be corrected for it.
        rgb_max: Full scale in the table that the chips came from. By default, that of `read_pairs`,
            or else 255.
        quick: Skip outlier screening and the leaf model, and approximate the errors.

    Example:
        >>> pairs = leaflab.read_pairs("demo/chips_rgb.csv", "demo/chips_spectra.csv", rgb_max=255)
        >>> leaflab.fit_calibration(pairs, quick=True).validation.mean < 2  # ΔE00, cross-validated
        True
    """
    if isinstance(chips, Samples):
        rgb_max = rgb_max or chips.rgb_max
        chips = Chips.from_samples(chips)
    if not isinstance(chips, Chips):
        raise wrong_type(chips, "chips", "Chips (for files, use `calibrate_table`)")
    check_model_name(model)
    left_out = () if quick else screen(chips)
    used = chips.without([chip.row for chip in left_out])
    fit = fit_layered(used)
    network = _NETWORKS[model](used) if model in _NETWORKS else None
    # Closed-form leave-one-out does not refit the trend and kernel. Among hundreds of chips, one hardly
    # affects them.
    is_closed_form = network is None and (quick or _are_many_and_distinct(used))
    validation = Validation.of(fit.held_out, used) if is_closed_form else cross_validate(used, model)
    calibration = Calibration(
        chips=chips,
        left_out=left_out,
        model_name=model,
        layered=fit.model,
        network=network,
        validation=validation,
        bound=fit_error_bound(validation, fit.held_out_variance),
        gamut=fit_gamut(fit.model.trend.lab(used.rgb)),
        device=device,
        settings=dict(settings or {}),
        glare=glare,
        rgb_max=float(rgb_max or 255),
        models_version=2,
    )
    return calibration if quick else with_leaf_models(calibration)


def check_model_name(model: str) -> None:
    if model not in MODELS:
        raise InputError(f"There is no model called '{model}'. Choose one of: {', '.join(MODELS)}.")


def cross_validate(chips: Chips, model: str) -> Validation:
    """Predict each chip with a model that was fitted from scratch without that chip or any repeat of it."""
    colours, colour_of = np.unique(_first_of_same_colour(chips), return_inverse=True)
    folds = len(colours) if len(colours) <= _FEW_CHIPS else 10 if len(chips) < _MANY_CHIPS else 4
    fold_of = np.random.default_rng(0).permutation(len(colours))[colour_of] % folds
    estimates = []
    for fold in range(folds):
        rest = chips.take(fold_of != fold)
        fitted = _NETWORKS[model](rest) if model in _NETWORKS else fit_layered(rest).model
        estimates.append(fitted.estimate(chips.rgb[fold_of == fold]))
    order = np.argsort(np.argsort(fold_of, kind="stable"))
    lab = np.concatenate([estimate.lab for estimate in estimates])[order]
    spectra = [estimate.spectra for estimate in estimates if estimate.spectra is not None]
    return Validation.of(Estimate(lab, np.concatenate(spectra)[order] if spectra else None), chips)


@one_blas_thread()
def compare_models(calibration: Calibration) -> dict[str, Validation]:
    """Cross-validate the default model and the network on the same folds, with at most 200 chips."""
    chips, known = calibration.used, {calibration.model_name: calibration.validation}
    if len(chips) > _MANY_CHIPS:
        chips, known = chips.take(np.random.default_rng(0).permutation(len(chips))[:_MANY_CHIPS]), {}
    network = calibration.model_name if calibration.network else "network"
    return {model: known.get(model) or cross_validate(chips, model) for model in ("default", network)}


def _first_of_same_colour(chips: Chips) -> NDArray[np.intp]:
    """Return, for each chip, the first row with nearly the same colour. Repeats must share a fold."""
    from scipy.spatial import KDTree

    return np.array(
        [min(rows) for rows in KDTree(chips.lab).query_ball_point(chips.lab, _SAME_COLOUR_DISTANCE)]
    )


def _are_many_and_distinct(chips: Chips) -> bool:
    colours = len(np.unique(_first_of_same_colour(chips)))
    return colours > max(_MANY_CHIPS, _MIN_DISTINCT_SHARE * len(chips))


def with_leaf_models(calibration: Calibration) -> Calibration:
    """Estimate the device's sensitivities and, if they fit well, fit a leaf model for each backing."""
    chips, trend = calibration.used, calibration.layered.trend
    if chips.spectra is None:
        return replace(calibration, leaf_models={})
    sensitivities = estimate_sensitivities(chips.rgb, chips.spectra)
    misfit = delta_e00(trend.lab(sensitivities.held_out_rgb), trend.lab(chips.rgb[sensitivities.rows])).mean()
    is_usable = calibration.network is None and misfit <= _MAX_SENSITIVITY_MISFIT
    leaf_models = {
        backing: fit_leaf_model(trend, sensitivities, backing, LeafPrior.shipped())
        for backing in BACKING_REFLECTANCE
        if is_usable
    }
    return replace(
        calibration,
        sensitivities=sensitivities.curves,
        sensitivity_misfit=float(misfit),
        leaf_models=leaf_models,
    )
