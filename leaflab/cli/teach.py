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
            help="A folder of label images. For scan.tif, it is scan.png, with the values 0 not labelled, "
            "1 background, 2 healthy and 3 lesion.",
        ),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="X.taught", help="The file to write.")],
    calibration: CalibrationFile = None,
    whole_frame: Annotated[
        bool, typer.Option("--whole-frame", help="The pictures are close-ups, each filled by one leaf.")
    ] = False,
) -> None:
    """Learn lesions and background from labelled pictures.

    A few brush strokes in each picture are enough. To show the accuracy, each picture is tested with a model
    that learned only from the others.

    Example: leaflab teach scans/ --labels painted/ -o blight.taught
    """
    from leaflab.workflows.teaching.teach import teach

    with progress("Learning") as advance:
        teaching = teach(
            images, labels, out, calibration=calibration, whole_frame=whole_frame, progress=advance
        )
    print(*teaching.summary(), sep="\n")
    say(f"Labelled pictures: {len(teaching.scores)}. Use the result with: leaflab measure ... --taught {out}")
