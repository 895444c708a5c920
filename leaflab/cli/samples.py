"""`leaflab summarise`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import say
from leaflab.cli.options import Petiole, SampleTable

if TYPE_CHECKING:
    from leaflab.workflows.summary import StudySummary


@app.command()
def summarise(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The folder that `measure` wrote.")],
    samples: SampleTable = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Group by this column of your table, or by folder, device, species or sample. May be "
            "repeated.",
        ),
    ] = None,
    petiole: Petiole = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FLAG", help="Leave out the leaves or samples that have this flag. May be repeated."
        ),
    ] = None,
    replicate: Annotated[
        Literal["sample", "leaf"],
        typer.Option(
            help="The unit that is counted as n. Choose leaf only if each leaf is from a different plant."
        ),
    ] = "sample",
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="The folder to write to. [default: RESULTS]"),
    ] = None,
) -> None:
    """Calculate and plot group means with confidence intervals.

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
