"""report.html: every image with its outlines. Those with the rarest flags come first."""

import heapq
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from imaging import WAVELENGTHS
from leaflab.batch import ImageInput, Outcome
from leaflab.pages import render, write_text
from leaflab.workflows.measure.flags import explain_flag
from leaflab.workflows.measure.sources import COLOUR_SOURCES, SCALE_SOURCES
from leaflab.workflows.measure.tables import Records
from leaflab.workflows.measure.task import Record
from leaflab.workflows.plots import Plot, Series, axis

if TYPE_CHECKING:
    from leafid.recognition import Library

MOST_SHEETS = 600
_MAX_FAILURES = 200
_MAX_ROWS = 60
_THUMBNAIL_SIDE = 64


def write_report(
    path: Path,
    records: Records,
    *,
    sheets: int,
    leaves: int,
    flag_counts: Counter[str],
    failures: Sequence[Outcome[ImageInput]],
    library: "Library | None",
) -> None:
    """`flag_counts` is the number of sheets with each flag."""
    # A flag that every sheet has does not help to choose which sheets to check.
    everywhere = {flag for flag, count in flag_counts.items() if count == sheets > 1}

    def rarest_flag(entry: tuple[str, Record]) -> int:
        return min(
            (flag_counts[flag] for flag in entry[1]["flags"] if flag not in everywhere), default=sheets + 1
        )

    shown = heapq.nsmallest(MOST_SHEETS, records(), key=rarest_flag)
    references = {
        candidate["reference"]
        for _, record in shown
        for leaf in record["card"]["leaves"][:_MAX_ROWS]
        for candidate in leaf["candidates"]
    }
    page = render(
        "measure_report.html",
        shown=shown,
        sheets=sheets,
        leaves=leaves,
        flag_counts=flag_counts,
        everywhere=everywhere,
        failures=failures[:_MAX_FAILURES],
        failure_count=len(failures),
        thumbnails={leaf: library.thumbnail(leaf, _THUMBNAIL_SIDE) for leaf in sorted(references) if library},
        most_rows=_MAX_ROWS,
        spectra_plot=_spectra_plot,
        explain=explain_flag,
        scales=SCALE_SOURCES,
        colours=COLOUR_SOURCES,
        flags_of_some_leaves=_flags_of_some_leaves,
        tally=Counter,
    )
    write_text(path, page)


def _flags_of_some_leaves(record: Record) -> set[str]:
    """These are shown beside each leaf. A flag that all the sheet's leaves have is shown once."""
    counts = Counter(flag for leaf in record["leaves"] for flag in leaf["row"]["flags"].split(";") if flag)
    return {flag for flag, count in counts.items() if count < len(record["leaves"])}


def _spectra_plot(record: Record) -> Plot:
    spectra = np.array([leaf["spectrum"] for leaf in record["leaves"][:_MAX_ROWS]])
    swatches = [leaf["swatch"] for leaf in record["card"]["leaves"][:_MAX_ROWS]]
    return Plot(
        "Each leaf's spectrum, in its colour",
        axis("Wavelength, nm", WAVELENGTHS[0], WAVELENGTHS[-1]),
        axis("Reflectance", 0, spectra.max()),
        [Series("line", WAVELENGTHS, *line) for line in zip(spectra, swatches, strict=True)],
    )
