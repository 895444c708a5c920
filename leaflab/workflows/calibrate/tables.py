"""Fitting a calibration to a table of chips, and adding measured or assayed leaves."""

from pathlib import Path

import numpy as np

from calibration import Backing, add_assay, add_measured_leaves, check_model_name, load_calibration
from calibration.charts import check_card_illuminant
from imaging import InputError, as_path, optional_path
from imaging.tables import Samples, read_pairs, read_table
from leaflab.batch import FilePath
from leaflab.workflows.calibrate.assays import assayed_amounts
from leaflab.workflows.calibrate.fit import Calibrated, calibrate, store_calibration
from leaflab.workflows.calibrate.rgb_tables import (
    BYTE_RGB_MAX,
    Notify,
    as_chips,
    note_assumptions,
    read_chips,
    read_rgb,
)
from leaflab.workflows.calibrate.summary import batch_note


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
        rgb_max: The largest possible RGB value, such as 255, if the file's format does not fix it.
        model: "default", "network" or "network-rgb".
        device: The device's make and model, which images are checked against.
        illuminant: The illuminant of the reference's Lab or XYZ, if the file does not say.
        notify: Called with each message about the tables.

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
        notify(batch_note(samples.batch))
    inputs = filter(None, (table, reference))
    return calibrate(
        as_chips(samples, notify), out, model=model, device=device, rgb_max=samples.rgb_max, inputs=inputs
    )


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
    leaves = read_chips(table, reference, rgb_max, illuminant, calibration, notify)
    refined = add_measured_leaves(calibration, leaves, backing)
    if calibration.assay and not refined.assay:
        notify("The chlorophyll fit depended on the old leaf model, so it was removed. Add it again.")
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
    if out.suffix.lower() == ".assay":
        raise InputError(f"{out}: this result is a calibration. Give a name that ends in .cal.")
    calibration = load_calibration(path)
    _, rgb = read_rgb(table, rgb_max, calibration, notify)
    note_assumptions(calibration, "general", backing, notify)
    cells = read_table(table)
    assayed, quantity, amounts = assayed_amounts(cells)
    rgb = rgb[np.isin(cells.line_numbers, assayed.line_numbers)]
    return store_calibration(add_assay(calibration, rgb, amounts, backing, quantity), out)


def _check_full_scale(table: Path, samples: Samples) -> None:
    """With too large a full scale, the fit looks just as good, but every image is then read wrongly."""
    assert samples.rgb is not None and samples.rgb_max is not None
    largest = samples.rgb.max() * samples.rgb_max
    if round(largest) <= BYTE_RGB_MAX < samples.rgb_max / 2:
        raise InputError(
            f"{table}: these values look 8-bit, since the largest is {largest:.0f}. Try a full scale of 255. "
            "Give the scale of the table, even if your scans have 16 bits.",
            options=["rgb_max"],
        )
