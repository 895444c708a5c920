"""Reading a table of RGB for use with a calibration."""

from collections.abc import Callable
from pathlib import Path

from numpy.typing import NDArray

from calibration import Backing, Calibration, Chips, Subject
from imaging import InputError
from imaging.tables import Samples, read_pairs, read_samples, read_table

Notify = Callable[[str], None]
"""Called with each message for the user."""

BYTE_RGB_MAX = 255


def as_chips(samples: Samples, notify: Notify) -> Chips:
    for note in samples.notes:
        notify(note)
    return Chips.from_samples(samples)


def read_rgb(
    table: Path, rgb_max: float | None, calibration: Calibration, notify: Notify
) -> tuple[tuple[str, ...], NDArray]:
    samples = read_samples(table, rgb_max, default_rgb_max=_default_rgb_max(table, calibration))
    assert samples.rgb is not None
    _check_scale(samples.rgb, calibration)
    for note in samples.notes:
        notify(note)
    return samples.ids, samples.rgb


def read_chips(
    table: Path,
    reference: Path | None,
    rgb_max: float | None,
    illuminant: str | None,
    calibration: Calibration,
    notify: Notify,
) -> Chips:
    """Read RGB together with its measured colours."""
    default = _default_rgb_max(table, calibration)
    chips = as_chips(
        read_pairs(table, reference, rgb_max, default_rgb_max=default, illuminant=illuminant), notify
    )
    _check_scale(chips.rgb, calibration)
    return chips


def _default_rgb_max(table: Path, calibration: Calibration) -> float:
    """The scale of the calibration's own table. But `measure` always writes RGB from 0 to 255."""
    is_from_measure = read_table(table).find("colour_source") is not None
    return BYTE_RGB_MAX if is_from_measure else calibration.rgb_max


def _check_scale(rgb: NDArray, calibration: Calibration) -> None:
    if rgb.max() < calibration.used.rgb.max(axis=1).min() / 4:
        raise InputError(
            "Every row is far darker than the calibration's darkest chip, so the table seems to be on "
            f"another scale than 0-{calibration.rgb_max:g}. Give its full scale, such as 255.",
            options=["rgb_max"],
        )


def note_assumptions(calibration: Calibration, subject: Subject, backing: Backing, notify: Notify) -> None:
    if calibration.glare:
        notify(
            "This calibration removes glare from images. The table's RGB must be corrected in the same way."
        )
    if subject == "leaves" and calibration.leaf_bound(backing) is None:
        notify("This calibration has no leaf model, so the general model is used.")
    elif subject == "leaves" and calibration.leaf_bound(backing) == "simulated":
        notify(
            "The error bound for leaves comes from a simulation. To confirm it, add leaves that you measured."
        )
