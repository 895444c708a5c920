"""Commands that use a calibration: `predict`, `apply` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say, warn_if_unverified
from leaflab.cli.options import (
    Backing,
    Cal,
    Cluster,
    Dpi,
    FittedRgbMax,
    FolderOut,
    Images,
    Jobs,
    Subject,
    Table,
)

_NOTABLE_SHARE = 0.01
"""The user is told when more than this fraction of an image has colours outside the calibration."""


@app.command()
def predict(
    calibration: Cal,
    table: Table,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT.csv", help="The table to write.")],
    rgb_max: FittedRgbMax = None,
    subject: Subject = "general",
    backing: Backing = "white",
) -> None:
    """Predict Lab colours and spectra for a table of RGB values.

    Each row also gets de00_p90, the colour error (ΔE00) that nine in ten such predictions stay under.

    Example: leaflab predict scanner.cal rgb.csv -o colours.csv
    """
    from leaflab.workflows.calibrate.predict import predict_table

    count = predict_table(
        calibration, table, out, rgb_max=rgb_max, subject=subject, backing=backing, notify=say
    )
    say(f"Wrote {count} rows to {out}")


@app.command()
def apply(
    calibration: Cal,
    images: Images,
    out: FolderOut,
    to: Annotated[
        Literal["lab", "xyz", "srgb", "spectral"],
        typer.Option(
            case_sensitive=False,
            help="The colour space to write, or spectral for an ENVI cube of reflectance.",
        ),
    ] = "lab",
    illuminant: Annotated[
        str, typer.Option(metavar="NAME", help="The CIE illuminant for the colours, such as D65 or A.")
    ] = "D50",
    subject: Subject = "general",
    backing: Backing = "white",
    dpi: Dpi = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Convert images to calibrated Lab, XYZ, sRGB or spectra.

    Example: leaflab apply scanner.cal scans/ --to lab -o lab
    """
    from leaflab.workflows.calibrate.apply import apply_calibration

    with progress("Converting") as advance:
        applied = apply_calibration(
            calibration, images, out, to=to, illuminant=illuminant, subject=subject, backing=backing, dpi=dpi,
            jobs=jobs, cluster=cluster, progress=advance,
        )  # fmt: skip
    say(
        f"Images converted into {out}: {applied.count}"
        + (f" ({applied.reused} already done)" if applied.reused else "")
    )
    warn_if_unverified(applied.unverified)
    if shares := [share for share in applied.outside if share > _NOTABLE_SHARE]:
        say(
            f"In {len(shares)} of the images, up to {max(shares):.0%} of the pixels have colours outside the "
            "range of the calibration. Those colours are less accurate."
        )
    finish_batch(applied.failures)


@app.command()
def export(
    calibration: Cal,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="X.icc", help="An .icc, .icm or .ti3 file.")],
) -> None:
    """Export a calibration as an ICC profile, or as .ti3 data.

    A .ti3 file holds the measurements of the colour chips, for ArgyllCMS.

    Example: leaflab export scanner.cal -o scanner.icc
    """
    from leaflab.workflows.calibrate.export import export_calibration

    if export_calibration(calibration, out).glare:
        say(
            "This calibration corrects glare, which other programs cannot do. Their colours will be too "
            "light."
        )
    say(f"Wrote {out}")
