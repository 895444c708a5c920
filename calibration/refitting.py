"""Refitting a stored calibration with the current models, from the measurements that it holds."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from calibration.calibration import Calibration
from calibration.charts import known_cards
from calibration.fitting import fit_calibration
from calibration.measurements import Chips
from calibration.own_leaves import add_measured_leaves, with_assay_of
from imaging.tables import StatedColours, in_d50


def refit_calibration(stored: Calibration) -> tuple[Calibration, list[str]]:
    """Return the new calibration, and notes for the user. Measured leaves and assays are kept."""
    chips, notes = (
        _with_corrected_reference(stored.chips) if stored.models_version == 1 else (stored.chips, [])
    )
    calibration = fit_calibration(
        chips,
        stored.model_name,
        device=stored.device,
        settings=stored.settings,
        glare=stored.glare,
        rgb_max=stored.rgb_max,
    )
    for backing, leaf_model in stored.leaf_models.items():
        if leaf_model.measured is not None:
            calibration = add_measured_leaves(calibration, leaf_model.measured, backing)
    calibration = with_assay_of(stored, calibration)
    if stored.assay and not calibration.assay:
        notes.append("The file does not hold the assayed leaves themselves. Add the chlorophyll assay again.")
    return calibration, notes


def _with_corrected_reference(chips: Chips) -> tuple[Chips, list[str]]:
    """leaflab 0.2.0 read D65 colours as D50, and assumed that every ColorChecker is the older edition."""
    if chips.spectra is None:
        colours = in_d50(StatedColours(Path("The stored reference"), chips.lab, None, set()), None)
        return replace(chips, lab=colours.lab, reference_de00=colours.conversion_de00), list(colours.notes)
    older = known_cards()[0].editions["colorchecker-before-2014"]
    lab = dict(zip(older.ids, np.asarray(older.lab), strict=True))
    if lab.keys() >= set(chips.ids) and np.allclose(chips.lab, [lab[name] for name in chips.ids], atol=0.01):
        note = "The reference is the older ColorChecker's. The error bound now allows for a newer card."
        return replace(chips, reference_de00=older.reference_de00), [note]
    return chips, []
