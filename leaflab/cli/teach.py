"""`leaflab teach`."""

from pathlib import Path
from typing import Annotated

import typer

from leaflab.cli.app import app
from leaflab.cli.console import progress, say
from leaflab.cli.options import CalibrationFile, Images


@app.command()
def teach(
    images: Images,
    labels: Annotated[
        Path,
        typer.Option(
            metavar="DIR",
            help="Label images named <image stem>.png: 0 not labelled, 1 background, 2 healthy, 3 lesion.",
        ),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="X.taught", help="The file to write.")],
    calibration: CalibrationFile = None,
    whole_frame: Annotated[
        bool, typer.Option("--whole-frame", help="The pictures are close-ups that one leaf fills.")
    ] = False,
) -> None:
    """Learn lesions and background from labelled pictures.

    A few strokes in each picture are enough. Prints the error on each picture when it is left out.

    Example: leaflab teach scans/ --labels painted/ -o blight.taught
    """
    from leaflab.workflows.teaching.teach import teach

    with progress("Learning") as advance:
        teaching = teach(
            images, labels, out, calibration=calibration, whole_frame=whole_frame, progress=advance
        )
    print(*teaching.summary(), sep="\n")
    say(f"Labelled pictures: {len(teaching.scores)}. Use the result with: leaflab measure ... --taught {out}")
