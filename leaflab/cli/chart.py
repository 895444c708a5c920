"""`leaflab calibrate chart`."""

from pathlib import Path
from typing import Annotated

import typer

from leaflab.cli.app import calibrate_app
from leaflab.cli.options import CalOut, GlareScan, Model, ReferenceIlluminant


@calibrate_app.command()
def chart(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A scan or photo of the chart.")],
    out: CalOut,
    reference: Annotated[
        Path | None,
        typer.Argument(
            metavar="REFERENCE",
            help="The chart's reference file. A ColorChecker, SpyderCheckr or QPcard 201 needs none. For a "
            "ColorChecker you may give colorchecker-before-2014 or colorchecker-after-2014.",
        ),
    ] = None,
    model: Model = "default",
    corners: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,X,Y,X,Y,X,Y",
            help="Only if the chart is not found: the four outer corners of its colour patches, in pixels, "
            "in any order.",
        ),
    ] = None,
    glare: GlareScan = None,
    dpi: Annotated[
        float | None,
        typer.Option(metavar="N", help="The resolution, for --glare, if the scans do not record it."),
    ] = None,
    illuminant: ReferenceIlluminant = None,
) -> None:
    """Calibrate from a scan or photo of a colour chart.

    The chart may lie at any angle. Beside the calibration, a picture shows where each patch was read.

    Example: leaflab calibrate chart it8.tif R230122.txt -o scanner.cal
    """
    from leaflab.workflows.calibrate.chart import calibrate_chart, parse_corners

    points = None if corners is None else parse_corners(corners)
    calibrated = calibrate_chart(
        image, reference, out, model=model, corners=points, glare_path=glare, dpi=dpi, illuminant=illuminant
    )
    print("\n".join(calibrated.summary))
