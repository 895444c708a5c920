"""The `calibrate chart` and `glare-sheet` commands."""

from pathlib import Path
from typing import Annotated

import typer

from leaflab.cli.app import app, calibrate_app
from leaflab.cli.console import say
from leaflab.cli.options import (
    CalOut,
    GlareScan,
    Model,
    PdfOut,
    ReferenceIlluminant,
)


@calibrate_app.command()
def chart(
    image: Annotated[Path, typer.Argument(help="A scan or photo of the chart.")],
    out: CalOut,
    reference: Annotated[
        Path | None,
        typer.Argument(
            help="The chart's reference file. A ColorChecker, SpyderCheckr or QPcard 201 needs none; for a "
            "ColorChecker you may give colorchecker-before-2014 or colorchecker-after-2014."
        ),
    ] = None,
    model: Model = "default",
    corners: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,X,Y,X,Y,X,Y",
            help="The outer corners of the block of colour patches, in pixels and in any order.",
        ),
    ] = None,
    glare: GlareScan = None,
    dpi: Annotated[
        float | None, typer.Option(metavar="N", help="The resolution, which --glare needs.")
    ] = None,
    illuminant: ReferenceIlluminant = None,
) -> None:
    """Calibrate from a scan or photo of a colour chart.

    Finds the chart at any angle, and writes a picture of where it sampled beside the calibration.

    Example: leaflab calibrate chart it8.tif R230122.txt -o scanner.cal
    """
    from leaflab.workflows.calibrate.chart import calibrate_chart, parse_corners

    points = None if corners is None else parse_corners(corners)
    calibrated = calibrate_chart(
        image, reference, out, model=model, corners=points, glare_path=glare, dpi=dpi, illuminant=illuminant
    )
    print("\n".join(calibrated.summary))


@app.command()
def glare_sheet(out: PdfOut) -> None:
    """Write the printable sheet for measuring a scanner's glare.

    Example: leaflab glare-sheet -o glare.pdf
    """
    from leaflab.workflows.calibrate.glare import print_glare_sheet

    print_glare_sheet(out)
    say(f"Wrote {out}. Print it, scan it, and give the scan to --glare when you calibrate.")
