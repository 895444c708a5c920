"""The work that takes a table of RGB values: fitting, checking, predicting, and adding leaves."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from calibration import (
    Backing,
    Calibration,
    Chips,
    Prediction,
    Subject,
    Validation,
    add_assay,
    add_measured_leaves,
    check_model_name,
    is_clipped,
    load_calibration,
    pigment_indices,
)
from calibration.charts import check_card_illuminant
from imaging import WAVELENGTHS, InputError, as_path, check_output, optional_path, output_path
from imaging.tables import Samples, read_pairs, read_samples, read_table, write_csv
from leaflab.batch import FilePath
from leaflab.workflows.assays import assayed_amounts
from leaflab.workflows.calibrate.fit import Calibrated, calibrate, store_calibration

Notify = Callable[[str], None]
"""Receives what the user should hear about how a table was read."""

_ROWS_AT_ONCE = 1 << 14
_WORST_SHOWN = 5
_BYTE_RGB_MAX = 255
_SAME_SAMPLE = 0.6
"""In 8-bit RGB and in Lab, so that a table's rounding does not hide that it was fitted on."""


@dataclass(frozen=True, eq=False)
class Check:
    chips: Chips
    prediction: Prediction
    errors: Validation
    already_fitted: int
    """How many of the chips the calibration was fitted on. Their errors flatter it."""

    def to_json(self) -> dict:
        worst = np.argsort(-self.errors.de00)[:_WORST_SHOWN]
        return {
            "count": len(self.chips),
            "mean_de00": self.errors.mean,
            "median_de00": float(np.median(self.errors.de00)),
            "p90_de00": self.errors.p90,
            "max_de00": self.errors.max,
            "spectral_rms": self.errors.spectral_rms,
            "coverage": float(np.mean(self.errors.de00 <= self.prediction.de00_p90)),
            "outside": int(self.prediction.outside.sum()),
            "already_fitted": self.already_fitted,
            "worst": [{"id": self.chips.ids[row], "de00": float(self.errors.de00[row])} for row in worst],
        }


def calibrate_table(
    table: FilePath,
    reference: FilePath | None,
    out: FilePath,
    *,
    rgb_max: float | None = None,
    model: str = "default",
    device: str | None = None,
    illuminant: str | None = None,
    notify: Notify = print,
) -> Calibrated:
    """Fit a calibration to a table of a device's RGB, and save it with its report.

    Args:
        table: `id,R,G,B` as CSV, .xlsx or CGATS.
        reference: The chips' spectra, Lab or XYZ, or None if the table holds them.
        out: The .cal file to write.
        rgb_max: Full scale of the RGB, such as 255, where the format does not say.
        model: "default", "network" or "network-rgb".
        device: The device's make and model, which images are checked against.
        illuminant: The white that the reference's Lab or XYZ is for, where the file does not say.
        notify: Called with each remark on the tables.

    Returns:
        The same as `calibrate`.

    Example:
        >>> tables = "demo/chips_rgb.csv", "demo/chips_spectra.csv"
        >>> done = leaflab.calibrate_table(*tables, "table.cal", rgb_max=255)
        >>> done.calibration.has_spectra
        True
    """
    table, reference = as_path(table, "table"), optional_path(reference, "reference")
    check_model_name(model)
    samples = read_pairs(table, reference, rgb_max, illuminant=illuminant)
    if illuminant is None:
        check_card_illuminant(samples)
    assert samples.rgb_max is not None
    _check_full_scale(table, samples)
    if samples.batch:
        # Another batch from the same maker fits about as well, so only the user can tell.
        notify(f"The reference is for '{samples.batch}'. Check that the chart bears this batch.")
    inputs = filter(None, (table, reference))
    return calibrate(
        as_chips(samples, notify), out, model=model, device=device, rgb_max=samples.rgb_max, inputs=inputs
    )


def check_calibration(
    path: Path,
    table: Path,
    reference: Path | None = None,
    *,
    rgb_max: float | None = None,
    subject: Subject = "general",
    backing: Backing = "white",
    illuminant: str | None = None,
    notify: Notify = print,
) -> Check:
    calibration = load_calibration(path)
    chips = as_chips(
        read_pairs(
            table,
            reference,
            rgb_max,
            default_rgb_max=_usual_rgb_max(table, calibration),
            illuminant=illuminant,
        ),
        notify,
    )
    _note_assumptions(calibration, chips.rgb, subject, backing, notify)
    prediction = calibration.predict(chips.rgb, subject, backing)
    return Check(chips, prediction, Validation.of(prediction, chips), _count_fitted(chips, calibration))


def predict_table(
    path: Path,
    table: Path,
    out: Path,
    *,
    rgb_max: float | None = None,
    subject: Subject = "general",
    backing: Backing = "white",
    notify: Notify = print,
) -> int:
    """Write a prediction for each row, and return how many there are."""
    check_output(out, inputs=(path, table))
    calibration = load_calibration(path)
    ids, rgb = _read_rgb(table, rgb_max, calibration, notify)
    _note_assumptions(calibration, rgb, subject, backing, notify)
    parts = [
        _columns(calibration, rgb[start : start + _ROWS_AT_ONCE], subject, backing)
        for start in range(0, len(rgb), _ROWS_AT_ONCE)
    ]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if subject == "general":
        others = ", and de00_p90_unlike for others" if "de00_p90_unlike" in columns else ""
        notify(f"de00_p90 holds for materials like the chips{others}. For leaves, set the subject to leaves.")
    if flagged := np.count_nonzero(columns["flags"]):
        notify(f"{flagged} of {len(ids)} rows are clipped or outside the calibration's colours: see `flags`.")
    with output_path(out, inputs=(path, table)) as temporary:
        write_csv(temporary, ["id", *columns], zip(ids, *columns.values(), strict=True))
    return len(ids)


def calibrate_leaves(
    path: Path,
    table: Path,
    reference: Path | None,
    out: Path,
    *,
    rgb_max: float | None = None,
    backing: Backing = "white",
    illuminant: str | None = None,
    notify: Notify = print,
) -> Calibrated:
    calibration = load_calibration(path)
    leaves = as_chips(
        read_pairs(
            table,
            reference,
            rgb_max,
            default_rgb_max=_usual_rgb_max(table, calibration),
            illuminant=illuminant,
        ),
        notify,
    )
    refined = add_measured_leaves(calibration, leaves, backing)
    if calibration.assay and not refined.assay:
        notify("The chlorophyll assay belonged to the earlier leaf model. Add it again.")
    return store_calibration(refined, out)


def calibrate_chlorophyll(
    path: Path,
    table: Path,
    out: Path,
    *,
    rgb_max: float | None = None,
    backing: Backing = "white",
    notify: Notify = print,
) -> Calibrated:
    calibration = load_calibration(path)
    _, rgb = _read_rgb(table, rgb_max, calibration, notify)
    _note_assumptions(calibration, rgb, "general", backing, notify)
    cells = read_table(table)
    assayed, quantity, amounts = assayed_amounts(cells)
    rgb = rgb[np.isin(cells.line_numbers, assayed.line_numbers)]
    return store_calibration(add_assay(calibration, rgb, amounts, backing, quantity), out)


def as_chips(samples: Samples, notify: Notify) -> Chips:
    for note in samples.notes:
        notify(note)
    return Chips.from_samples(samples)


def _count_fitted(chips: Chips, calibration: Calibration) -> int:
    from scipy.spatial import KDTree

    def points(group: Chips) -> NDArray:
        return np.hstack([group.rgb * _BYTE_RGB_MAX, group.lab])

    leaves = [leaf.measured for leaf in calibration.leaf_models.values() if leaf.measured]
    fitted = np.vstack([points(group) for group in (calibration.used, *leaves)])
    return int(np.count_nonzero(KDTree(fitted).query(points(chips), p=np.inf)[0] < _SAME_SAMPLE))


def _check_full_scale(table: Path, samples: Samples) -> None:
    """Too large a full scale fits the chips just as well, and then misreads every image."""
    assert samples.rgb is not None and samples.rgb_max is not None
    largest = samples.rgb.max() * samples.rgb_max
    if round(largest) <= _BYTE_RGB_MAX < samples.rgb_max / 2:
        raise InputError(
            f"{table}: these values look 8-bit, since the largest is {largest:.0f}. Try a full scale of 255. "
            "It is the table's own full scale that counts, whatever the depth of the scans.",
            options=["rgb_max"],
        )


def _read_rgb(
    table: Path, rgb_max: float | None, calibration: Calibration, notify: Notify
) -> tuple[tuple[str, ...], NDArray]:
    samples = read_samples(table, rgb_max, default_rgb_max=_usual_rgb_max(table, calibration))
    assert samples.rgb is not None
    for note in samples.notes:
        notify(note)
    return samples.ids, samples.rgb


def _usual_rgb_max(table: Path, calibration: Calibration) -> float:
    """That of the fitted table, except for the rows that `measure` writes."""
    is_from_measure = read_table(table).find("colour_source") is not None
    return _BYTE_RGB_MAX if is_from_measure else calibration.rgb_max


def _note_assumptions(
    calibration: Calibration, rgb: NDArray, subject: Subject, backing: Backing, notify: Notify
) -> None:
    if rgb.max() < calibration.used.rgb.max(axis=1).min() / 4:
        raise InputError(
            "Every row is far darker than the darkest chip, so the table is on another scale than the one "
            f"that was fitted (0-{calibration.rgb_max:g}). Give its full scale.",
            options=["rgb_max"],
        )
    if calibration.glare:
        notify(
            "This calibration removes glare from images. The table's RGB must be corrected in the same way."
        )
    if subject == "leaves" and calibration.leaf_bound(backing) is None:
        notify("This calibration has no leaf model, so the general model is used.")
    elif subject == "leaves" and calibration.leaf_bound(backing) == "simulated":
        notify("The error bound for leaves rests on simulation until you add leaves that you measured.")


def _columns(
    calibration: Calibration, rgb: NDArray, subject: Subject, backing: Backing
) -> dict[str, NDArray]:
    prediction = calibration.predict(rgb, subject, backing)
    columns = dict(zip("Lab", prediction.lab.T.round(4), strict=True))
    columns["de00_p90"] = prediction.de00_p90.round(3)
    if prediction.spectra is not None:
        columns |= dict(zip((f"{nm:.0f}" for nm in WAVELENGTHS), prediction.spectra.T.round(6), strict=True))
    if subject == "general" and calibration.metamerism_de00 is not None:
        columns["de00_p90_unlike"] = np.hypot(prediction.de00_p90, calibration.metamerism_de00).round(3)
    if subject == "leaves":
        columns["leaf_weight"] = prediction.leaf_weight.round(3)
    if subject == "leaves" and prediction.spectra is not None:
        columns |= {name: values.round(4) for name, values in pigment_indices(prediction.spectra).items()}
    if subject == "leaves" and (assay := calibration.assay):
        columns[assay.column] = assay.estimate(prediction.lab, prediction.spectra).round(1)
    flags = np.array(["", "outside_calibration", "clipped", "outside_calibration;clipped"])
    return columns | {"flags": flags[prediction.outside + 2 * is_clipped(rgb)]}
