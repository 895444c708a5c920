"""Gathering the results of a run of `measure` into its tables and its report."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from imaging import InputError, check_output, remove_output
from imaging.tables import write_csv
from leaflab.batch import ImageInput, Journal, Outcome, TableKeeper, write_errors
from leaflab.batch.keeping import Writers
from leaflab.workflows.measure.measurements import MOST_PICTURES, Measurements
from leaflab.workflows.measure.sampling import Sampling
from leaflab.workflows.measure.tables import FIRST_COLUMNS, table_writers
from leaflab.workflows.measure.task import Record, SheetJob
from leaflab.workflows.samples import RUN_RECORD, ImageRecord, RunRecord, read_results, total_samples

_SECONDS_BETWEEN_TABLES = 2.0
_MAX_TIME_ON_TABLES = 0.02


class Collector:
    """Keeps the tables up to date as sheets come in. Their rows wait in the journal, not in memory."""

    def __init__(self, job: SheetJob, journal: Journal, sampling: Sampling) -> None:
        self.result = Measurements(job.folder)
        self._job, self._journal, self._sampling = job, journal, sampling
        self._keeper = TableKeeper(job.folder)
        self._measured: list[ImageInput] = []
        self._images: dict[str, ImageRecord] = {}
        self._columns = dict.fromkeys([*FIRST_COLUMNS, "sample"])
        self._has_earlier_results = self.result.table.exists()
        self._writes_samples = True

    def check_outputs(self) -> None:
        """Raise, before the long work, if a file that the run will write is not leaflab's to replace."""
        folder, sampling = self._job.folder, self._sampling
        names = [name for name, write in self._writers().items() if write]
        for name in [*names, "errors.csv", RUN_RECORD, *(["report.html"] if self._job.preview_side else [])]:
            check_output(folder / name)
        try:
            check_output(folder / "samples.csv", inputs=filter(None, [sampling.table_path]))
        except InputError:
            if sampling.was_asked_for:
                raise
            self._writes_samples = False
            self.result.notes.append("samples.csv was not written, because your own file has that name.")

    def collect(self, outcomes: Iterable[Outcome[ImageInput]], run: RunRecord) -> Measurements:
        due = time.monotonic() + _SECONDS_BETWEEN_TABLES
        for outcome in outcomes:
            self._add(outcome)
            if len(self._images) == 1 and self._job.preview_side:
                _prepare_report()
            if self._measured and not outcome.reused and (started := time.monotonic()) > due:
                if self._keeper.replace(self._writers(), only_if_nothing_goes=True):
                    self._write_record(run)
                due = started + max(
                    _SECONDS_BETWEEN_TABLES, (time.monotonic() - started) / _MAX_TIME_ON_TABLES
                )
        if self._measured or not self._has_earlier_results:
            self._finish(run)
        else:
            self.result.notes.append("Nothing was measured, so the earlier results were left as they were.")
        return self.result

    def _add(self, outcome: Outcome[ImageInput]) -> None:
        self._images[outcome.input.name] = self._sampling.image_record(outcome)
        if outcome.error:
            self.result.failures.append(outcome)
            return
        self._measured.append(outcome.input)
        if outcome.value["card"] and len(self.result.cards) < MOST_PICTURES:
            self.result.cards[outcome.input.name] = outcome.value["card"]
        self.result.sheets += 1
        self.result.reused += outcome.reused
        self.result.leaves += len(outcome.value["leaves"])
        self.result.flags.update(outcome.value["flags"])
        self.result.resolutions.update(filter(None, [outcome.value["tagged_dpi"]]))
        for leaf in outcome.value["leaves"]:
            self._columns |= dict.fromkeys(leaf["row"])

    def _finish(self, run: RunRecord) -> None:
        result, sampling = self.result, self._sampling
        self._keeper.replace(self._writers())
        self._write_record(run)
        leaves = read_results(result.folder, vectors=False)
        result.samples = total_samples(leaves, sampling.table, petiole=sampling.petiole)
        if self._writes_samples:
            self._keeper.replace({"samples.csv": result.samples.write})
        for failure in result.failures:
            self._job.remove_outputs(failure.input)
        if self._job.preview_side:
            self._write_report()
        else:
            remove_output(result.folder / "report.html")
        result.notes += [*result.samples.notes, *self._keeper.notes]
        if (result.folder / "summary.html").exists() and (self._keeper.kept or result.reused < result.sheets):
            result.notes.append("The summary in this folder is of an earlier run. Summarise again.")

    def _records(self) -> Iterator[tuple[str, Record]]:
        for item in self._measured:
            record = self._journal.value(item)
            for leaf in record["leaves"]:
                leaf["row"]["sample"] = self._images[item.name].sample
            yield item.name, record

    def _writers(self) -> Writers:
        writers = table_writers(self._records, list(self._columns), self._job.settings)
        return {
            **writers,
            "images.csv": lambda path: write_csv(path, ImageRecord._fields, self._images.values()),
        }

    def _write_record(self, run: RunRecord) -> None:
        result, sampling = self.result, self._sampling
        write_errors(result.folder, result.failures)
        replace(
            run,
            leaves=result.leaves,
            resolutions=[*run.resolutions, *result.resolutions],
            petiole=sampling.petiole,
            table=sampling.table,
            table_path=str(sampling.table_path) if sampling.table_path else None,
        ).write(result.folder)

    def _write_report(self) -> None:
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


def _prepare_report() -> None:
    """While the workers are busy. After the last image, the other cores would stand idle."""
    from leaflab.pages import prepare

    prepare("measure_report.html", "report_base.html", "plots.html")
