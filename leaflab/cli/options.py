"""The arguments and options that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

Images = Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER", help="Images, or folders of them.")]
FolderOut = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for the results.")]
PdfOut = Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The PDF to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes to use. [default: all cores]")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Dpi = Annotated[float | None, typer.Option(metavar="N", help="The resolution, in place of the file's.")]
SampleTable = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="Your CSV or .xlsx table, with a `sample` column, to join."),
]
Petiole = Annotated[
    Literal["include", "exclude"] | None,
    typer.Option(help="Whether the area in SLA has the petiole, as you weighed it. [default: include]"),
]

Cal = Annotated[Path, typer.Argument(metavar="X.cal", show_default=False)]
CalOut = Annotated[Path, typer.Option("--out", "-o", metavar="X.cal", help="The calibration to write.")]
CalibrationFile = Annotated[
    Path | None, typer.Option(metavar="X.cal", help="Take colour from this calibration of the device.")
]
Network = Annotated[bool, typer.Option("--network", help="Let SANE search the network for scanners.")]
Model = Annotated[str, typer.Option(metavar="NAME", help="default, network or network-rgb.")]
Subject = Annotated[
    Literal["general", "leaves"], typer.Option(case_sensitive=False, help="`leaves` uses the leaf model.")
]
Backing = Annotated[
    Literal["white", "black"], typer.Option(case_sensitive=False, help="What lay behind the leaves.")
]
Table = Annotated[
    Path, typer.Argument(metavar="TABLE", help="id,R,G,B as CSV, xlsx or CGATS.", show_default=False)
]
ReferenceIlluminant = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What the reference's Lab or XYZ is for, such as D65 or D65/10, if it does not say.",
    ),
]
FittedRgbMax = Annotated[
    float | None,
    typer.Option(metavar="N", help="Full scale of the table's RGB. [default: as in the fitted table]"),
]

GlareScan = Annotated[
    Path | None, typer.Option(metavar="SCAN", help="A scan of the sheet from `leaflab glare-sheet`.")
]
Tile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The white tile's own reflectance. [default: 1]")
]
FlatField = Annotated[
    Path | None, typer.Option(metavar="IMAGE", help="A photo of a blank sheet, to even out a camera's light.")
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
        raise typer.BadParameter("a camera's controls are whole numbers.", param_hint="--set") from None
