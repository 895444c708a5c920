"""`leaflab summarise`: from a folder of results to the files of a summary."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imaging import InputError, as_path, check_output, remove_output
from leaflab.batch import FilePath, TableKeeper
from leaflab.pages import write_text
from leaflab.workflows.measure.flags import FLAGS
from leaflab.workflows.samples import (
    RUN_RECORD,
    SAMPLE_FLAGS,
    LeafTable,
    Petiole,
    RunRecord,
    as_sample_table,
    read_results,
    total_samples,
)
from leaflab.workflows.samples.results import results_folder
from leaflab.workflows.summary.groups import Replicate
from leaflab.workflows.summary.methods import Provenance
from leaflab.workflows.summary.study import StudySummary, summarise_samples

if TYPE_CHECKING:
    from leaflab.workflows.measure import Measurements


def summarise(
    results: "FilePath | Measurements",
    samples: Any = None,
    *,
    by: str | Sequence[str] = (),
    petiole: Petiole | None = None,
    exclude: str | Sequence[str] = (),
    replicate: Replicate = "sample",
    out: FilePath | None = None,
) -> StudySummary:
    """Calculate each trait's mean and 95 % confidence interval for each group of measured samples.

    It writes samples.csv, summary.csv, summary.html, methods.txt and plots/*.svg.

    Args:
        results: The folder that `measure` wrote, or what it returned.
        samples: Your table, with a `sample` column: a CSV or .xlsx file, a DataFrame or a dictionary of
            columns. By default, the one that was last joined to these results.
        by: The columns of that table that define the groups. `folder`, `device`, `species` and `sample`
            need no table.
        petiole: Whether to "include" or "exclude" petioles in the area for SLA. By default, the last choice.
        exclude: Leave out the leaves and samples that have any of these flags.
        replicate: "sample", or "leaf" where each leaf comes from a different plant.
        out: The folder to write to. By default, that of the results.

    Example:
        >>> result = leaflab.measure(["demo/species/round", "demo/species/lobed"], "results", jobs=1)
        >>> summary = leaflab.summarise(result, by="folder")
        >>> first = summary.means[0]
        >>> first.trait, first.ci95_low < first.mean < first.ci95_high
        ('mean_area_mm2', True)
    """
    folder = results_folder(results)
    target = folder if out is None else as_path(out, "out")
    by, exclude = ([names] if isinstance(names, str) else list(names) for names in (by, exclude))
    inputs = [Path(samples)] if isinstance(samples, str | PathLike) else []
    for name in ("samples.csv", "summary.csv", "summary.html", "methods.txt", RUN_RECORD):
        check_output(target / name, inputs=inputs)
    run, notes = _with_table(RunRecord.read(folder), samples)
    run = replace(run, petiole=petiole or run.petiole)
    leaves = read_results(folder)
    _check_flags(exclude, leaves)
    totals = total_samples(leaves, run.table, petiole=run.petiole, exclude=exclude)
    summary = summarise_samples(totals, by, replicate=replicate, provenance=_provenance(run, leaves))
    summary = replace(summary, notes=[*notes, *summary.notes], folder=target)

    keeper = TableKeeper(target)
    keeper.replace({"samples.csv": totals.write, "summary.csv": summary.write})
    _write_texts(summary, target)
    if out is None:
        run.write(folder)
    return replace(summary, notes=[*summary.notes, *keeper.notes])


def _with_table(run: RunRecord, samples: Any) -> tuple[RunRecord, list[str]]:
    """The run with its sample table, and any notes.

    The last table is read again, in case it was corrected.
    """
    if samples is None and run.table_path and not Path(run.table_path).is_file():
        return run, [
            f"{Path(run.table_path).name} has been moved or deleted, so the copy saved with the results was "
            "used."
        ]
    given = run.table_path if samples is None else samples
    if given is None:
        return run, []
    path = str(Path(given).absolute()) if isinstance(given, str | PathLike) else None
    return replace(run, table=as_sample_table(given), table_path=path), []


def _check_flags(flags: Sequence[str], leaves: LeafTable) -> None:
    present = {flag for cell in set(leaves.text["flags"]) for flag in cell.split(";") if flag}
    for flag in flags:
        if flag not in {*present, *FLAGS, *SAMPLE_FLAGS}:
            known = ", ".join(sorted(present)) or "none"
            raise InputError(
                f"There is no flag '{flag}'. The flags in these results are: {known}.", options=["exclude"]
            )


def _provenance(run: RunRecord, leaves: LeafTable) -> Provenance:
    return Provenance(
        versions=[run.leaflab] if run.leaflab else [],
        calibrations=[run.calibration] if run.calibration else [],
        libraries=[run.library] if run.library else [],
        resolutions=run.resolutions,
        settings=run.settings,
        deleted_leaves=max(0, (run.leaves or 0) - leaves.leaf_count),
    )


def _write_texts(summary: StudySummary, folder: Path) -> None:
    # A column that the user added to leaves.csv may have any name.
    plots = {
        folder / "plots" / (re.sub(r"\W", "_", name)[:100] + ".svg"): plot
        for name, plot in summary.plots.items()
    }
    for stale in set(folder.glob("plots/*.svg")) - plots.keys():
        remove_output(stale, folder)
    texts = {folder / "summary.html": summary.html(), folder / "methods.txt": summary.methods + "\n"}
    for path, text in (texts | {path: plot.svg() for path, plot in plots.items()}).items():
        write_text(path, text, root=folder)
