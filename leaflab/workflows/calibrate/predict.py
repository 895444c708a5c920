"""Predicting colours for a table of RGB, and testing a calibration on samples of known colour."""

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
    is_clipped,
    load_calibration,
    pigment_indices,
)
from imaging import WAVELENGTHS, check_output, output_path
from imaging.tables import write_csv
from leaflab.workflows.arguments import check_csv_name
from leaflab.workflows.calibrate.rgb_tables import (
    BYTE_RGB_MAX,
    Notify,
    note_assumptions,
    read_chips,
    read_rgb,
)

_ROWS_AT_ONCE = 1 << 14
_WORST_SHOWN = 5
_SAME_SAMPLE = 0.6
"""Samples that are this close in both 8-bit RGB and Lab are the same one, apart from a table's rounding."""


@dataclass(frozen=True, eq=False)
class Check:
    chips: Chips
    prediction: Prediction
    errors: Validation
    already_fitted: int
    """How many of the chips the calibration was fitted on.

    Their errors are lower than those of new samples.
    """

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
    chips = read_chips(table, reference, rgb_max, illuminant, calibration, notify)
    note_assumptions(calibration, subject, backing, notify)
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
    check_csv_name(out)
    check_output(out, inputs=(path, table))
    calibration = load_calibration(path)
    ids, rgb = read_rgb(table, rgb_max, calibration, notify)
    note_assumptions(calibration, subject, backing, notify)
    parts = [
        _columns(calibration, rgb[start : start + _ROWS_AT_ONCE], subject, backing)
        for start in range(0, len(rgb), _ROWS_AT_ONCE)
    ]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if subject == "general":
        others = ", and de00_p90_unlike to other materials" if "de00_p90_unlike" in columns else ""
        notify(
            f"The error bound de00_p90 applies to materials like the calibration's chips{others}. "
            "For leaves, set the subject to leaves."
        )
    if flagged := np.count_nonzero(columns["flags"]):
        notify(f"{flagged} of {len(ids)} rows are clipped or outside the calibration's colours: see `flags`.")
    with output_path(out, inputs=(path, table)) as temporary:
        write_csv(temporary, ["id", *columns], zip(ids, *columns.values(), strict=True))
    return len(ids)


def _count_fitted(chips: Chips, calibration: Calibration) -> int:
    from scipy.spatial import KDTree

    def points(group: Chips) -> NDArray:
        return np.hstack([group.rgb * BYTE_RGB_MAX, group.lab])

    leaves = [leaf.measured for leaf in calibration.leaf_models.values() if leaf.measured]
    fitted = np.vstack([points(group) for group in (calibration.used, *leaves)])
    return int(np.count_nonzero(KDTree(fitted).query(points(chips), p=np.inf)[0] < _SAME_SAMPLE))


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
