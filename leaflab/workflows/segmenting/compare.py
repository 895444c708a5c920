"""Comparing segmentation methods on a batch of images, to give a ranking, scores and a gallery."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imaging import InputError, Progress, check_output, output_path
from imaging.tables import write_csv
from leaflab.batch import ImageInput, ImagePaths, Journal, Outcome, collect_images, run_batch, write_errors
from leaflab.pages import render, write_text
from leaflab.workflows.segmenting.method_inputs import MethodInputs
from leaflab.workflows.segmenting.plan import Variant
from leaflab.workflows.segmenting.ranking import COLUMNS, Row, Tally, measure_cells, ranked, trial_scores
from leaflab.workflows.segmenting.trials import TrialSetup, end_trials, run_trials
from segmentation import METHODS
from segmentation.evaluation import MEASURES

_LONGEST_TIMEOUT = 86400
_SCORE_COLUMNS = ("image", "method", "setting", *MEASURES, "seconds", "regions", "status", "flags")


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    """Best first."""
    images: int
    without_truth: int
    unverified: int
    """How many images could not be confirmed to come from the calibrated device."""
    report: Path
    failures: list[Outcome[ImageInput]]
    """Images that could not be read. A method's failure is in its row."""


def compare_methods(
    images: ImagePaths,
    out: Path,
    variants: Sequence[Variant],
    *,
    truth: Path | None = None,
    rank_by: str = "covering",
    timeout: float = 60.0,
    gallery: int = 4,
    calibration: Path | None = None,
    seeds: Path | None = None,
    training: tuple[Path, Path] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Write ranking.csv, scores.csv and report.html, which shows the first `gallery` images.

    `truth` is a folder of label images or BSDS files named after the images, or one such file. Each
    variant has `timeout` seconds for each image. Running it again redoes only the images that changed.
    """
    if rank_by not in MEASURES:
        raise InputError(f"Rank by one of {', '.join(MEASURES)}, not {rank_by!r}.", options=["rank_by"])
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(
            f"The time-out must be above 0 and at most {_LONGEST_TIMEOUT} s, not {timeout}.",
            options=["timeout"],
        )
    extras = MethodInputs.load(calibration, seeds, training)
    truth = truth and truth.resolve()
    inputs = _images_to_segment(
        collect_images(images, skip=out), TrialSetup([], extras, truth, timeout, frozenset())
    )
    setup = TrialSetup(
        list(variants), extras, truth, timeout, frozenset(item.stem for item in inputs[:gallery])
    )
    ranking_path, scores_path, report_path = (
        out / name for name in ("ranking.csv", "scores.csv", "report.html")
    )
    for path in (ranking_path, scores_path, report_path):
        check_output(path)

    tallies = [Tally(variant) for variant in variants]
    failures, pictured, unverified = [], [], []

    def score_rows(outcomes: Iterable[Outcome[ImageInput]]) -> Iterator[list[Any]]:
        for outcome in outcomes:
            if outcome.error:
                failures.append(outcome)
                continue
            if outcome.value["pictures"]:
                pictured.append(outcome)
            flags = "device_unverified" if outcome.value["device_unverified"] else ""
            unverified.append(bool(flags))
            for tally, trial in zip(tallies, outcome.value["trials"], strict=True):
                tally.add(trial)
                yield [*_score_row(outcome.input, tally.variant, trial), flags]

    settings = [variants, extras.fingerprint, timeout, sorted(setup.pictured)]
    with ExitStack() as stack:
        stack.callback(end_trials)
        journal = stack.enter_context(Journal(out, "compare", settings, setup.related))
        outcomes = run_batch(
            run_trials, inputs, setup, jobs=jobs, cluster=cluster, progress=progress, journal=journal
        )
        with output_path(scores_path) as temporary:
            write_csv(temporary, _SCORE_COLUMNS, score_rows(outcomes))
        rows = ranked((tally.row() for tally in tallies), rank_by) if len(failures) < len(inputs) else []
        with output_path(ranking_path) as temporary:
            write_csv(temporary, COLUMNS, [row.cells(rank) for rank, row in enumerate(rows, start=1)])
        used = set(inputs) - {failure.input for failure in failures}
        unscored = sum(setup.truth_of(item) is None for item in used)
        write_errors(out, failures)
        comparison = Comparison(rows, len(used), unscored, sum(unverified), report_path, failures)
        write_text(report_path, _report(comparison, setup, pictured, rank_by))
    return comparison


def _images_to_segment(inputs: list[ImageInput], setup: TrialSetup) -> list[ImageInput]:
    """Skip inputs that are ground-truth or seed files, and check that some ground truth is found."""
    if setup.truth and not setup.truth.exists():
        raise InputError(f"{setup.truth}: There is no such ground-truth file or folder. Check the name.")
    related = {path.resolve() for item in inputs for path in setup.related(item)}
    images = [item for item in inputs if item.path.resolve() not in related] or inputs
    if setup.truth and setup.truth.is_file() and len(images) > 1:
        raise InputError(
            "For several images, give a folder of ground-truth files named after the images.",
            options=["truth"],
        )
    image_of: dict[Path, ImageInput] = {}
    for item in images:
        path = setup.truth_of(item)
        # Copies of one picture in one folder, such as a.jpg and a.tif, may share their ground truth.
        if path and (other := image_of.setdefault(path, item)).path.parent != item.path.parent:
            raise InputError(
                f"{path} could be the ground truth of {other.name} or of {item.name}. "
                f"Give each its own file, such as {item.stem}{path.suffix}."
            )
    if setup.truth and not image_of:
        stem = images[0].stem
        raise InputError(
            f"{setup.truth} has no ground truth for these images. Expected {stem}.png or {stem}.mat."
        )
    return images


def _score_row(item: ImageInput, variant: Variant, trial: dict[str, Any]) -> list[Any]:
    costs = [None, None] if "error" in trial else [round(trial["seconds"], 4), trial["regions"]]
    measures = measure_cells(trial_scores(trial))
    return [item.name, variant.method, variant.setting, *measures, *costs, trial.get("error", "ok")]


def _report(
    comparison: Comparison, setup: TrialSetup, pictured: list[Outcome[ImageInput]], rank_by: str
) -> str:
    galleries = [
        {
            "name": outcome.input.name,
            "pictures": outcome.value["pictures"],
            "trials": {
                variant: trial | {"scores": trial_scores(trial)}
                for variant, trial in zip(setup.variants, outcome.value["trials"], strict=True)
            },
        }
        for outcome in pictured
    ]
    return render(
        "compare.html",
        comparison=comparison,
        galleries=galleries,
        measures=MEASURES,
        methods=METHODS,
        rank_by=rank_by,
    )
