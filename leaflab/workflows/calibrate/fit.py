"""Fitting and saving a calibration, wherever its chips came from."""

import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from calibration import (
    Calibration,
    Chips,
    fit_calibration,
    load_calibration,
    refit_calibration,
    save_calibration,
)
from imaging import InputError, Setting, as_path, atomic_path, back_up, check_output
from leaflab.batch import FilePath
from leaflab.pages import write_text
from leaflab.workflows.calibrate.report import calibration_report
from leaflab.workflows.calibrate.summary import describe

if TYPE_CHECKING:
    from calibration.glare import Glare
    from imaging.tables import Samples


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    path: Path
    backup: Path | None
    """The backup of the calibration that this one replaced, if any."""
    report: Path | None

    @property
    def summary(self) -> list[str]:
        lines = describe(self.calibration)
        lines.append(
            f"Saved {self.path}" + (f". The previous calibration is now {self.backup}" if self.backup else "")
        )
        return lines + ([f"Report: {self.report}"] if self.report else [])


def calibrate(
    chips: "Chips | Samples",
    out: FilePath,
    *,
    model: str = "default",
    device: str | None = None,
    settings: Mapping[str, Setting] | None = None,
    glare: "Glare | None" = None,
    rgb_max: float | None = None,
    inputs: Iterable[FilePath] = (),
    report: bool = True,
    notes: Sequence[str] = (),
) -> Calibrated:
    """Fit a calibration to chips in memory, and save it with its report.

    Args:
        chips: `Chips`, or what `read_pairs` gives. For files, use `calibrate_table`.
        out: The .cal file to write. If it exists, the old calibration is kept as a backup.
        model, device, settings, glare, rgb_max: As for `fit_calibration`.
        inputs: Files that must not be replaced.
        report: Whether to write the report, whose name is that of `out` with .html added.
        notes: Sentences for the report.

    Returns:
        The `calibration`, its `path` and `report`, and a `summary` in sentences.

    Example:
        >>> pairs = leaflab.read_pairs("demo/chips_rgb.csv", "demo/chips_spectra.csv", rgb_max=255)
        >>> leaflab.calibrate(pairs, "mine.cal").report.name
        'mine.cal.html'
    """
    out = as_path(out, "out")
    check_calibration_output(out, [as_path(path, "inputs") for path in inputs], report=report)
    calibration = fit_calibration(
        chips, model, device=device, settings=settings, glare=glare, rgb_max=rgb_max
    )
    return store_calibration(calibration, out, report=report, notes=notes)


def refit(path: Path, out: Path) -> tuple[Calibrated, list[str]]:
    """Fit a stored calibration again with this version's models. Also returns notes for the user."""
    check_calibration_output(out)
    calibration, notes = refit_calibration(load_calibration(path))
    return store_calibration(calibration, out, notes=notes), notes


def check_calibration_output(out: Path, inputs: Iterable[Path] = (), *, report: bool = True) -> None:
    """Raise if the calibration or its report could not be written there."""
    inputs = list(inputs)
    if not _is_calibration(out) or any(source.exists() and out.samefile(source) for source in inputs):
        check_output(out, inputs=inputs)
    if report:
        check_output(_report_path(out), inputs=inputs)


def store_calibration(
    calibration: Calibration, out: Path, *, report: bool = True, notes: Sequence[str] = ()
) -> Calibrated:
    """Save it with its report. A different calibration that is already there is kept as a backup."""
    check_calibration_output(out, report=report)
    backup = None
    with atomic_path(out) as temporary:
        save_calibration(calibration, temporary)
        if out.exists() and out.read_bytes() != temporary.read_bytes():
            backup = back_up(out)
    if report:
        write_text(_report_path(out), calibration_report(calibration, out.name, notes))
    return Calibrated(calibration, out, backup, _report_path(out) if report else None)


def _report_path(out: Path) -> Path:
    return out.parent / f"{out.name}.html"


def _is_calibration(path: Path) -> bool:
    """Any calibration may be replaced, wherever it was made, because it is backed up."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    try:
        load_calibration(path)
    except InputError:
        return False
    return True
