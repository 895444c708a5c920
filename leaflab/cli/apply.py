"""Commands that put a calibration to use: `predict`, `apply` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say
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


@app.command()
def predict(
    calibration: Cal,
    table: Table,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT.csv", help="The table to write.")],
    rgb_max: FittedRgbMax = None,
    subject: Subject = "general",
    backing: Backing = "white",
) -> None:
    """Give Lab, an error bound and a spectrum for each row of RGB.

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
        Literal["lab", "xyz", "srgb", "spectral"], typer.Option(case_sensitive=False, help="What to write.")
    ] = "lab",
    illuminant: Annotated[
        str, typer.Option(metavar="NAME", help="A CIE illuminant, such as D65 or A.")
    ] = "D50",
    subject: Subject = "general",
    backing: Backing = "white",
    dpi: Dpi = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Turn images into Lab, XYZ, sRGB or spectral cubes.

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
    if applied.unverified:
        say(f"Nothing confirms that {applied.unverified} of them came from the calibrated device.")
    if shares := [share for share in applied.outside if share > _NOTABLE_SHARE]:
        say(
            f"In {len(shares)} of them, up to {max(shares):.0%} of the pixels have colours outside the "
            "calibration's chips, which are less accurate."
        )
    finish_batch(applied.failures)


@app.command()
def export(
    calibration: Cal,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="X.icc", help="An .icc, .icm or .ti3 file.")],
) -> None:
    """Write an ICC profile, or the chips as .ti3 for ArgyllCMS.

    Example: leaflab export scanner.cal -o scanner.icc
    """
    from leaflab.workflows.calibrate.export import export_calibration

    if export_calibration(calibration, out).glare:
        say("This calibration removes glare first, which other programs do not: they will read too light.")
    say(f"Wrote {out}")
