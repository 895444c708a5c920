"""`leaflab calibrate chlorophyll`."""

from pathlib import Path
from typing import Annotated

import typer

from leaflab.cli.app import calibrate_app
from leaflab.cli.console import say
from leaflab.cli.options import Backing, FittedRgbMax


@calibrate_app.command()
def chlorophyll(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="RESULTS|X.cal",
            help="A folder that `measure` wrote, or a calibration.",
            show_default=False,
        ),
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="The .assay or .cal file to write.")
    ],
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="TABLE",
            help="Your readings, in a column called spad or chlorophyll (µg/cm²).",
            show_default=False,
        ),
    ] = None,
    rgb_max: FittedRgbMax = None,
    backing: Backing = "white",
) -> None:
    """Learn SPAD or chlorophyll from leaves that you have assayed.

    With a RESULTS folder, the table needs a column sample, or the columns image and leaf. Give the output to
    `leaflab measure --assay`. No calibration is needed. If the table has the columns L, a and b, leave out
    the folder.

    With a calibration, the table needs each leaf's R, G and B. The output is a calibration that also
    estimates chlorophyll.

    Example: leaflab calibrate chlorophyll results spad.csv -o ivy.assay
    """
    if table is not None and not source.is_dir() and source.name != "leaves.csv":
        from leaflab.workflows.calibrate.tables import calibrate_chlorophyll

        done = calibrate_chlorophyll(source, table, out, rgb_max=rgb_max, backing=backing, notify=say)
        print("\n".join(done.summary))
        return
    if table is None and (source.is_dir() or source.suffix == ".cal"):
        raise typer.BadParameter("also give your table of SPAD or chlorophyll readings.", param_hint="TABLE")
    from leaflab.workflows.calibrate.assays import fit_chlorophyll

    print(fit_chlorophyll(table or source, source if table else None, out=out, notify=say).describe())
    say(f"Wrote {out}. Give it to `leaflab measure` with --assay.")
