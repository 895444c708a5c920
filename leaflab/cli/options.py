"""The arguments and options that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

Images = Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER", help="Images, or folders of them.")]
FolderOut = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for the results.")]
PdfOut = Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The PDF to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="How many processes to run. [default: one for each core]"),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on a Dask cluster. Give the address of its scheduler."),
]
Dpi = Annotated[
    float | None,
    typer.Option(metavar="N", help="The resolution in dots per inch, if the file's own is missing or wrong."),
]
SampleTable = Annotated[
    Path | None,
    typer.Option(
        metavar="TABLE",
        help="Your CSV or .xlsx table of samples: a column `sample`, and others such as treatment or "
        "dry_mass_g.",
    ),
]
Petiole = Annotated[
    Literal["include", "exclude"] | None,
    typer.Option(
        help="Exclude petioles from the area for SLA if you weighed the leaves without them. [default: "
        "include]"
    ),
]

Cal = Annotated[Path, typer.Argument(metavar="X.cal", help="A calibration file.", show_default=False)]
CalOut = Annotated[Path, typer.Option("--out", "-o", metavar="X.cal", help="The calibration to write.")]
CalibrationFile = Annotated[
    Path | None,
    typer.Option(metavar="X.cal", help="Correct the colours with this calibration of the scanner or camera."),
]
Network = Annotated[bool, typer.Option("--network", help="Also search the network for scanners.")]
Model = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="The model to fit: default, or the neural networks of Guerrero et al. (2010), network and "
        "network-rgb.",
    ),
]
Subject = Annotated[
    Literal["general", "leaves"],
    typer.Option(
        case_sensitive=False,
        help="What was scanned. Choose leaves to use the calibration's more accurate model for leaves.",
    ),
]
Backing = Annotated[
    Literal["white", "black"],
    typer.Option(case_sensitive=False, help="The colour behind the leaves when they were scanned."),
]
Table = Annotated[
    Path,
    typer.Argument(
        metavar="TABLE",
        help="A CSV, .xlsx or CGATS table with the columns id, R, G and B.",
        show_default=False,
    ),
]
ReferenceIlluminant = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The illuminant of the reference's Lab or XYZ, such as D65 or D65/10, if the file does not say.",
    ),
]
FittedRgbMax = Annotated[
    float | None,
    typer.Option(
        metavar="N",
        help="The largest possible RGB value in the table, such as 255. [default: the same as when "
        "calibrating]",
    ),
]

GlareScan = Annotated[
    Path | None,
    typer.Option(
        metavar="SCAN",
        help="Correct the scanner's glare, using a scan of the sheet from `leaflab glare-sheet`.",
    ),
]
Tile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="The reflectance spectrum of the white tile. [default: 1 at every wavelength]"
    ),
]
FlatField = Annotated[
    Path | None, typer.Option(metavar="IMAGE", help="A photo of a blank sheet, to correct uneven light.")
]


def assignments(settings: Sequence[str] | None) -> list[tuple[str, str]]:
    """The name and value of each `--set KEY=VALUE`."""
    parts = [setting.partition("=") for setting in settings or ()]
    for name, sign, _ in parts:
        if not sign:
            raise typer.BadParameter(f"write it as KEY=VALUE, not {name!r}.", param_hint="--set")
    return [(name.strip(), value.strip()) for name, _, value in parts]


def camera_controls(settings: Sequence[str] | None) -> dict[str, int]:
    try:
        return {name: int(value) for name, value in assignments(settings)}
    except ValueError:
        raise typer.BadParameter(
            "the value of a camera control must be a whole number.", param_hint="--set"
        ) from None
