"""The main job: measure many images into one folder of results."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import leafid
from imaging import InputError, Progress, check_output, file_digest, remove_output
from leaflab.batch import (
    FilePath,
    ImageInput,
    ImagePaths,
    Journal,
    Outcome,
    collect_images,
    run_batch,
    write_errors,
)
from leaflab.workflows.given_calibration import open_calibration
from leaflab.workflows.locate import LocateOptions
from leaflab.workflows.measure.ends import read_ends
from leaflab.workflows.measure.sheet import MeasureSettings, Traits
from leaflab.workflows.measure.tables import FIRST_COLUMNS, write_tables
from leaflab.workflows.measure.task import Record, SheetJob, measure_file

if TYPE_CHECKING:
    from calibration import Backing


_FEW_SHEETS = 30
_LARGE_PREVIEW_PX, _SMALL_PREVIEW_PX = 1100, 520
_SECONDS_BETWEEN_TABLES = 2.0
_MOST_TIME_ON_TABLES = 0.02


@dataclass
class Measurements:
    """What a run did. The figures are in the folder's tables."""

    folder: Path
    sheets: int = 0
    reused: int = 0
    """Sheets that an earlier run had already measured in the same way."""
    leaves: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    """How many sheets have each flag."""
    resolutions: Counter[int] = field(default_factory=Counter)
    """How many sheets took their scale from a tag of each dpi."""
    failures: list[Outcome[ImageInput]] = field(default_factory=list)
    report: Path | None = None

    @property
    def table(self) -> Path:
        return self.folder / "leaves.csv"


def measure(
    images: ImagePaths,
    out: FilePath,
    *,
    calibration: FilePath | None = None,
    library: FilePath | None = None,
    dpi: float | None = None,
    square_mm: float | None = None,
    dots_mm: float | None = None,
    card_mm: float | None = None,
    all_objects: bool = False,
    method: str | None = None,
    masks: FilePath | None = None,
    ends: FilePath | None = None,
    backing: "Backing" = "white",
    traits: Traits = "basic",
    lesion_method: str | None = None,
    report: bool = True,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Measurements:
    """Do what `leaflab measure` does. Images that fail are listed in the result, and in errors.csv."""
    folder = Path(out).absolute()
    locate = LocateOptions(
        dpi=dpi, square_mm=square_mm, dots_mm=dots_mm, card_mm=card_mm, all_objects=all_objects, method=method
    )
    settings = MeasureSettings(
        calibration=open_calibration(calibration),
        library=None if library is None else leafid.Library.open(Path(library)),
        locate=locate,
        backing=backing,
        traits=traits,
        lesion_method=lesion_method,
    )
    corrected = None if masks is None else Path(masks).absolute()
    inputs = collect_images(images, skip=folder)
    inputs = inputs if corrected is None else _check_masks(corrected, folder, inputs)
    preview_side = _LARGE_PREVIEW_PX if len(inputs) <= _FEW_SHEETS else _SMALL_PREVIEW_PX
    ends_table = None if ends is None else Path(ends).absolute()
    if ends_table and ends_table.resolve() == (folder / "leaves.csv").resolve():
        raise InputError(f"{ends_table} is about to be replaced. Correct a copy of it.", options=["ends"])
    job = SheetJob(
        settings=settings,
        folder=folder,
        corrected_masks=corrected,
        preview_side=preview_side if report else None,
        ends_table=ends_table,
        ends=read_ends(ends_table, {item.name for item in inputs}) if ends_table else {},
    )
    made = {"leaves.csv": True, "spectra.csv": True, "fourier.csv": traits == "all", "report.html": report}
    for name in [name for name, is_made in made.items() if is_made] + ["errors.csv"]:
        check_output(folder / name)

    stored = [path and file_digest(Path(path)) for path in (calibration, library)]
    identity = [stored, vars(locate), backing, traits, lesion_method, job.preview_side]
    with Journal(
        folder, "measure", identity, lambda item: job.outputs(item) + job.corrections(item)
    ) as journal:
        outcomes = run_batch(
            measure_file, inputs, job, jobs=jobs, cluster=cluster, progress=progress, journal=journal
        )
        collector = _Collector(job, journal)
        collector.collect(outcomes)
        for name, is_made in made.items():
            if not is_made:
                remove_output(folder / name)
        if report:
            collector.write_report()
    return collector.result


class _Collector:
    """Keeps the tables up to date as sheets come in. Their rows wait in the journal, not in memory."""

    def __init__(self, job: SheetJob, journal: Journal) -> None:
        self.result = Measurements(job.folder)
        self._job, self._journal = job, journal
        self._measured: list[ImageInput] = []
        self._columns = dict.fromkeys(FIRST_COLUMNS)

    def collect(self, outcomes: Iterable[Outcome[ImageInput]]) -> None:
        due = time.monotonic() + _SECONDS_BETWEEN_TABLES
        for outcome in outcomes:
            self._add(outcome)
            if not outcome.reused and (started := time.monotonic()) > due:
                self._write_tables()
                due = started + max(
                    _SECONDS_BETWEEN_TABLES, (time.monotonic() - started) / _MOST_TIME_ON_TABLES
                )
        self._write_tables()

    def write_report(self) -> None:
        from leaflab.workflows.measure.report import write_report

        result = self.result
        result.report = result.folder / "report.html"
        write_report(
            result.report,
            self._records,
            sheets=result.sheets,
            leaves=result.leaves,
            flag_counts=result.flags,
            failures=result.failures,
            library=self._job.settings.library,
        )

    def _add(self, outcome: Outcome[ImageInput]) -> None:
        if outcome.error:
            self.result.failures.append(outcome)
            self._job.remove_outputs(outcome.input)
            return
        self._measured.append(outcome.input)
        self.result.sheets += 1
        self.result.reused += outcome.reused
        self.result.leaves += len(outcome.value["leaves"])
        self.result.flags.update(outcome.value["flags"])
        self.result.resolutions.update(filter(None, [outcome.value["tagged_dpi"]]))
        for leaf in outcome.value["leaves"]:
            self._columns |= dict.fromkeys(leaf["row"])

    def _records(self) -> Iterator[tuple[str, Record]]:
        return ((item.name, self._journal.value(item)) for item in self._measured)

    def _write_tables(self) -> None:
        write_tables(
            self._job.folder, self._records, list(self._columns), fourier=self._job.settings.traits == "all"
        )
        write_errors(self._job.folder, self.result.failures)


def _check_masks(corrected: Path, folder: Path, inputs: list[ImageInput]) -> list[ImageInput]:
    """The inputs, without the masks themselves where those lie inside an input folder."""
    if corrected.resolve() == (folder / "masks").resolve():
        raise InputError(
            f"New masks are written to {corrected}. Move the corrected ones to a folder of their own."
        )
    inputs = [item for item in inputs if item.path.parent != corrected]
    if not any((corrected / f"{item.stem}.png").is_file() for item in inputs):
        raise InputError(f"{corrected} holds no mask for these images. Name each one <image stem>.png.")
    return inputs
