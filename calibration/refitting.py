"""Fitting a stored calibration again, with today's models, from the measurements that it holds."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from calibration.calibration import Calibration
from calibration.charts import known_cards
from calibration.fitting import add_measured_leaves, fit_calibration, with_assay_of
from calibration.measurements import Chips
from imaging.tables import StatedColours, in_d50


def refit_calibration(stored: Calibration) -> tuple[Calibration, list[str]]:
    """The new calibration, and what the user should hear of it. Measured leaves and assays carry over."""
    chips, notes = _with_sound_reference(stored.chips)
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


def _with_sound_reference(chips: Chips) -> tuple[Chips, list[str]]:
    """leaflab 0.2.0 took colours under D65 for D50, and every ColorChecker for the older edition."""
    if chips.spectra is None:
        colours = in_d50(StatedColours(Path("The stored reference"), chips.lab, None, set()), None)
        error = max(chips.reference_de00, colours.conversion_de00)
        return replace(chips, lab=colours.lab, reference_de00=error), list(colours.notes)
    for card in known_cards():
        for name, edition in card.editions.items():
            lab = dict(zip(edition.ids, np.asarray(edition.lab), strict=True))
            is_edition = lab.keys() >= set(chips.ids) and np.allclose(
                chips.lab, [lab[id] for id in chips.ids]
            )
            if is_edition and edition is next(iter(card.editions.values())) and not chips.reference_de00:
                note = f"The reference is {name}. The bound now allows for the card being of another edition."
                return replace(chips, reference_de00=edition.reference_de00), [note]
    return chips, []
