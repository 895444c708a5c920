"""Reading a table of RGB for use with a calibration."""

from collections.abc import Callable
from pathlib import Path

from numpy.typing import NDArray

from calibration import (
    Backing,
    Calibration,
    Chips,
    Subject,
)
from imaging import InputError
from imaging.tables import Samples, read_samples, read_table

Notify = Callable[[str], None]
"""Receives what the user should hear about how a table was read."""

BYTE_RGB_MAX = 255


def as_chips(samples: Samples, notify: Notify) -> Chips:
    for note in samples.notes:
        notify(note)
    return Chips.from_samples(samples)


def read_rgb(
    table: Path, rgb_max: float | None, calibration: Calibration, notify: Notify
) -> tuple[tuple[str, ...], NDArray]:
    samples = read_samples(table, rgb_max, default_rgb_max=usual_rgb_max(table, calibration))
    assert samples.rgb is not None
    for note in samples.notes:
        notify(note)
    return samples.ids, samples.rgb


def usual_rgb_max(table: Path, calibration: Calibration) -> float:
    """That of the fitted table, except for the rows that `measure` writes."""
    is_from_measure = read_table(table).find("colour_source") is not None
    return BYTE_RGB_MAX if is_from_measure else calibration.rgb_max


def note_assumptions(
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
