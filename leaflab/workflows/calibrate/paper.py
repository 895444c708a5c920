"""Running the study of Guerrero et al. (2010) and writing its tables and figures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calibration import Chips, Validation, screen
from calibration.study import (
    ARCHITECTURES,
    PAPER_CHOICE,
    PAPER_TRAINING_CHIPS,
    Architecture,
    error_floor,
    run_trial,
    split_by_hue,
)
from imaging import LeaflabError, Progress, check_output, output_path
from imaging.tables import write_csv
from leaflab.batch import run_batch
from leaflab.pages import render, write_text
from leaflab.workflows.plots import Plot, error_histogram, spectrum_plot

_FLOOR, _DEFAULT = "six components", "default"
_COLUMNS = ("model", "group", "chips", "rms_mean", "rms_sd", "rms_max", "de00_mean", "de00_sd", "de00_max")
_OUTPUTS = ("report.html", "errors_by_model.csv", "split.csv")


def run_study(
    chips: Chips,
    out: Path,
    *,
    train: int = PAPER_TRAINING_CHIPS,
    inputs: tuple[Path, ...] = (),
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write the study into the folder `out`, and return a summary."""
    report_path, errors_path, split_path = paths = [out / name for name in _OUTPUTS]
    for path in paths:
        check_output(path, inputs=inputs)
    left_out = screen(chips)
    groups = split_by_hue(chips.without([chip.row for chip in left_out]), train)

    trials = {_FLOOR: error_floor(groups)}
    models: list[Architecture | str] = [*ARCHITECTURES, _DEFAULT]
    for outcome in run_batch(run_trial, models, groups, jobs=jobs, progress=progress):
        if outcome.error:
            raise LeaflabError(f"The {outcome.input} model could not be trained: {outcome.error}")
        trials[str(outcome.input)] = outcome.value
    scores = {model: dict(_statistics(trial)) for model, trial in trials.items()}

    with output_path(errors_path) as temporary:
        rows = ([model, group, *row.values()] for model in scores for group, row in scores[model].items())
        write_csv(temporary, _COLUMNS, rows)
    with output_path(split_path) as temporary:
        write_csv(
            temporary, ["id", "group"], ((name, group) for group in groups for name in groups[group].ids)
        )
    chosen = trials[str(PAPER_CHOICE)]
    largest = max(errors.max for errors in chosen.values())
    page = render(
        "paper_report.html",
        groups=groups,
        left_out=left_out,
        floor=scores[_FLOOR],
        scores={model: score for model, score in scores.items() if model != _FLOOR},
        choice=PAPER_CHOICE,
        histograms=[error_histogram(group.title(), errors.de00, largest) for group, errors in chosen.items()],
        spectra=[_typical_spectrum(group, groups[group], errors) for group, errors in chosen.items()],
    )
    write_text(report_path, page)
    return [
        *(f"Left out {chip.id}: {chip.reason}." for chip in left_out),
        "Mean ΔE00 on " + ", ".join(f"{group} ({len(groups[group])} chips)" for group in groups) + ":",
        *(
            f"  {model:<15}" + "".join(f"{errors.mean:8.2f}" for errors in trial.values())
            for model, trial in trials.items()
        ),
        f"Report: {report_path}",
    ]


def _statistics(trial: dict[str, Validation]) -> Iterator[tuple[str, dict[str, float]]]:
    errors = {
        group: np.column_stack([each.rms, each.de00]) for group, each in trial.items() if each.rms is not None
    }
    errors["all"] = np.vstack(list(errors.values()))
    for group, pairs in errors.items():
        figures = np.column_stack([pairs.mean(axis=0), pairs.std(axis=0), pairs.max(axis=0)]).ravel()
        yield group, dict(zip(_COLUMNS[2:], [len(pairs), *figures], strict=True))


def _typical_spectrum(group: str, chips: Chips, errors: Validation) -> Plot:
    assert chips.reflectance is not None and errors.spectra is not None and errors.rms is not None
    row = np.argsort(errors.rms)[len(chips) // 2]
    title = f"{group.title()}: {chips.ids[row]}, RMS {errors.rms[row]:.3f}"
    return spectrum_plot(title, chips.reflectance[row], errors.spectra[row])
