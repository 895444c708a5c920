"""`leaflab summarise`, `leaflab labels` and `leaflab example`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import say
from leaflab.cli.options import FolderOut, PdfOut, Petiole, SampleTable

if TYPE_CHECKING:
    from leaflab.workflows.summary import StudySummary


@app.command()
def summarise(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The folder that `measure` wrote.")],
    samples: SampleTable = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Group by this column of your table, or by folder. Repeatable."),
    ] = None,
    petiole: Petiole = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="FLAG", help="Leave out what has this flag. Repeatable.")
    ] = None,
    replicate: Annotated[
        Literal["sample", "leaf"], typer.Option(help="Choose leaf only if each is from a different plant.")
    ] = "sample",
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Where to write. [default: RESULTS]")
    ] = None,
) -> None:
    """Give group means with intervals, and plots.

    Writes samples.csv, summary.csv, summary.html, methods.txt and plots/. Nothing is measured again.

    Example: leaflab summarise results --samples masses.xlsx --by treatment
    """
    from leaflab.workflows.summary import summarise

    summary = summarise(
        results, samples, by=by or (), petiole=petiole, exclude=exclude or (), replicate=replicate, out=out
    )
    _print_main_traits(summary)
    for note in summary.notes:
        say(note)
    say(f"Every trait: {(out or results) / 'summary.csv'}. Report: {(out or results) / 'summary.html'}")


def _print_main_traits(summary: "StudySummary") -> None:
    from leaflab.workflows.summary.report import rounded
    from leaflab.workflows.summary.traits import MAIN_TRAITS

    rows = [["trait", *summary.by, "n", "mean", "95 % interval"]]
    rows += [
        [mean.trait, *mean.group, str(mean.n), *rounded(mean)[:2]]
        for mean in summary.means
        if mean.trait in MAIN_TRAITS
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@app.command()
def labels(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="CSV or .xlsx, with a `sample` column.")],
    out: PdfOut,
    copies: Annotated[int, typer.Option(min=1, metavar="N", help="Labels for each sample.")] = 1,
    paper: Annotated[str, typer.Option(metavar="a4|letter", help="The paper size.")] = "a4",
) -> None:
    """Make printable QR labels for the samples in a table.

    Lay a sample's label beside its leaves, and measure with --sample-from barcode.

    Example: leaflab labels masses.xlsx -o labels.pdf
    """
    from leaflab.workflows.samples import print_labels

    count = print_labels(table, out, paper=paper.lower(), copies=copies)
    say(f"Wrote {count} labels to {out}. Lay each one flat beside its leaves, touching none.")


@app.command()
def example(
    study: Annotated[
        Literal["sla", "disease", "shape", "chart"], typer.Argument(metavar="sla|disease|shape|chart")
    ],
    out: FolderOut,
) -> None:
    """Write a simulated study or colour chart to practise on.

    Example: leaflab example sla -o trial
    """
    from leaflab.workflows.practice.examples import write_example

    write_example(study, out)
    say(f"Wrote {'chart.tif' if study == 'chart' else 'scans/ and plants.csv'}, simulated, to {out}.")
