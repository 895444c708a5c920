"""`leaflab calibrate chlorophyll`."""

from pathlib import Path
from typing import Annotated

import typer

from leaflab.cli.app import calibrate_app
from leaflab.cli.console import say
from leaflab.cli.options import Backing, FittedRgbMax


@calibrate_app.command()
def chlorophyll(
    source: Annotated[Path, typer.Argument(metavar="RESULTS|X.cal", show_default=False)],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="The .assay or .cal file to write.")
    ],
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="TABLE", help="With a column spad, or chlorophyll in µg/cm².", show_default=False
        ),
    ] = None,
    rgb_max: FittedRgbMax = None,
    backing: Backing = "white",
) -> None:
    """Fit SPAD or chlorophyll to your own assayed leaves.

    With a folder of RESULTS, the table names each sample, or each image and leaf. The fit needs no
    calibration, and goes to `measure --assay`. A table that holds L, a and b can be given alone.

    With a calibration, the table holds each leaf's R, G and B, and the fit goes into the calibration.

    Example: leaflab calibrate chlorophyll results spad.csv -o ivy.assay
    """
    if table is not None and not source.is_dir() and source.name != "leaves.csv":
        from leaflab.workflows.calibrate.tables import calibrate_chlorophyll

        done = calibrate_chlorophyll(source, table, out, rgb_max=rgb_max, backing=backing, notify=say)
        print("\n".join(done.summary))
        return
    if table is None and (source.is_dir() or source.suffix == ".cal"):
        raise typer.BadParameter("give the table of assays too.", param_hint="TABLE")
    from leaflab.workflows.calibrate.assays import fit_chlorophyll

    print(fit_chlorophyll(table or source, source if table else None, out=out, notify=say).describe())
    say(f"Wrote {out}. Give it to `leaflab measure` with --assay.")
