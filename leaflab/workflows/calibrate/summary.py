"""Describing a calibration to the user."""

from calibration import Calibration, Validation

_MAX_CHIPS_NAMED = 20
_POOR_DE00 = 2.5


def describe(calibration: Calibration, *, with_left_out: bool = True) -> list[str]:
    """Lines of text on its model, its accuracy and its limits."""
    kind = (
        "colour and spectra"
        if calibration.has_spectra
        else "colour only, because the reference has no spectra"
    )
    lines = [
        f"Fitted the {calibration.model_name} model on {len(calibration.used)} chips: {kind}.",
        f"Cross-validated error: {describe_errors(calibration.validation)}.",
    ]
    if calibration.validation.mean > _POOR_DE00:
        lines.append(
            "That is poor. Check that the reference file belongs to these chips, and that the light was even."
            + (
                " A camera's RAW files do better than its JPEGs."
                if calibration.layered.trend.rendering
                else ""
            )
        )
    if error := calibration.chips.reference_de00:
        lines.append(f"The reference itself may be off by ΔE00 {error:.1f}. The error bound includes that.")
    lines += _describe_left_out(calibration) if with_left_out else []
    lines += _describe_leaves(calibration)
    if assay := calibration.assay:
        device = f"'{calibration.device}'" if calibration.device else "the calibrated device"
        lines.append(f"{assay.describe()}. It is valid only for {device}.")
    return lines


def batch_note(batch: str) -> str:
    """The reference of another batch fits about as well, so only the user can notice the mistake."""
    return f"The reference is for the batch '{batch}'. Check that the same batch is printed on the chart."


def describe_errors(errors: Validation) -> str:
    spectral = "" if errors.spectral_rms is None else f"; spectral RMS {errors.spectral_rms:.4f}"
    return f"mean ΔE00 {errors.mean:.2f}, 90 % under {errors.p90:.2f}, worst {errors.max:.2f}{spectral}"


def _describe_left_out(calibration: Calibration) -> list[str]:
    lines = [f"Left out {chip.id}: {chip.reason}." for chip in calibration.left_out[:_MAX_CHIPS_NAMED]]
    if (more := len(calibration.left_out) - _MAX_CHIPS_NAMED) > 0:
        lines.append(f"Left out {more} more, which the report names.")
    return lines


def _describe_leaves(calibration: Calibration) -> list[str]:
    measured = [
        f"Leaf model on {backing}, refined by {len(leaf.validation.de00)} measured leaves. "
        f"Cross-validated: {describe_errors(leaf.validation)}."
        for backing, leaf in calibration.leaf_models.items()
        if leaf.validation
    ]
    if measured:
        return measured
    if calibration.leaf_models:
        return [
            "Leaf model: fitted on built-in leaf spectra, as this device would see them. To add leaves "
            "that you "
            "measured, run `leaflab calibrate leaves`."
        ]
    if calibration.network is None and calibration.sensitivity_misfit is not None:
        return [
            "No leaf model, because the device's RGB cannot be predicted well enough from the chips' spectra "
            f"(ΔE00 {calibration.sensitivity_misfit:.1f}). The general model is used for leaves."
        ]
    reason = "only the default model has one" if calibration.has_spectra else "it needs spectra"
    return [f"No leaf model, because {reason}. The error on leaves may be 2 or 3 ΔE00 higher than on chips."]
