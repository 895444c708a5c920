"""The `calibrate` commands that take a table."""

import json
from pathlib import Path
from typing import Annotated

import typer

from leaflab.cli.app import calibrate_app
from leaflab.cli.console import progress, say
from leaflab.cli.options import (
    Backing,
    Cal,
    CalOut,
    FittedRgbMax,
    FolderOut,
    Jobs,
    Json,
    Model,
    ReferenceIlluminant,
    Subject,
    Table,
)

Reference = Annotated[
    Path | None,
    typer.Argument(
        metavar="REFERENCE",
        help="The measured spectra, Lab or XYZ of each id. Not needed if TABLE has them.",
        show_default=False,
    ),
]
RgbMax = Annotated[
    float | None,
    typer.Option(metavar="N", help="The largest possible RGB value in the table, such as 255 or 65535."),
]


@calibrate_app.command("table")
def calibrate_table(
    table: Table,
    out: CalOut,
    reference: Reference = None,
    rgb_max: RgbMax = None,
    model: Model = "default",
    device: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The device's make and model, as recorded in its images. Images from other devices are "
            "then refused.",
        ),
    ] = None,
    illuminant: ReferenceIlluminant = None,
) -> None:
    """Calibrate from a table of colour chips and their RGB values.

    Example: leaflab calibrate table rgb.csv spectra.csv --rgb-max 255 -o scanner.cal
    """
    from leaflab.workflows.calibrate import tables

    done = tables.calibrate_table(
        table, reference, out, rgb_max=rgb_max, model=model, device=device, illuminant=illuminant, notify=say
    )
    print("\n".join(done.summary))


@calibrate_app.command()
def check(
    calibration: Cal,
    table: Table,
    reference: Reference = None,
    rgb_max: FittedRgbMax = None,
    subject: Subject = "general",
    backing: Backing = "white",
    illuminant: ReferenceIlluminant = None,
    as_json: Json = False,
) -> None:
    """Test a calibration on other samples of known colour.

    Example: leaflab calibrate check scanner.cal other_rgb.csv other_spectra.csv
    """
    from leaflab.workflows.calibrate.predict import check_calibration
    from leaflab.workflows.calibrate.summary import describe_errors

    result = check_calibration(
        calibration, table, reference, rgb_max=rgb_max, subject=subject, backing=backing,
        illuminant=illuminant, notify=say,
    )  # fmt: skip
    if result.already_fitted:
        say(
            f"The calibration was fitted on {result.already_fitted} of these samples, so the errors below "
            "are too low."
        )
    figures = result.to_json()
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    print(f"{figures['count']} samples: {describe_errors(result.errors)}.")
    print(f"{figures['coverage']:.0%} are within their predicted error, de00_p90. About 90% should be.")
    print(f"{figures['outside']} have colours outside the range of the calibration.")
    print("Worst: " + ", ".join(f"{chip['id']} ({chip['de00']:.2f})" for chip in figures["worst"]))


@calibrate_app.command()
def leaves(
    calibration: Cal,
    table: Table,
    out: CalOut,
    reference: Reference = None,
    rgb_max: FittedRgbMax = None,
    backing: Backing = "white",
    illuminant: ReferenceIlluminant = None,
) -> None:
    """Improve a calibration with leaves of known colour.

    The table has the RGB of leaves that you also measured with a spectrometer.

    Example: leaflab calibrate leaves scanner.cal leaf_rgb.csv leaf_spectra.csv -o refined.cal
    """
    from leaflab.workflows.calibrate.tables import calibrate_leaves

    done = calibrate_leaves(
        calibration, table, reference, out, rgb_max=rgb_max, backing=backing, illuminant=illuminant,
        notify=say,
    )  # fmt: skip
    print("\n".join(done.summary))


@calibrate_app.command()
def refit(calibration: Cal, out: CalOut) -> None:
    """Update a calibration with this version's models.

    It uses the measurements saved in the file. If the output replaces a calibration, a backup is kept.

    Example: leaflab calibrate refit scanner.cal -o scanner.cal
    """
    from leaflab.workflows.calibrate import fit

    done, notes = fit.refit(calibration, out)
    print("\n".join([*notes, *done.summary]))


@calibrate_app.command()
def paper(
    table: Table,
    out: FolderOut,
    reference: Reference = None,
    rgb_max: RgbMax = None,
    train: Annotated[
        int, typer.Option(min=12, max=1000, metavar="N", help="The largest number of chips to train on.")
    ] = 126,
    illuminant: ReferenceIlluminant = None,
    jobs: Jobs = None,
) -> None:
    """Repeat a published comparison of networks on your chips.

    Guerrero et al. (2010) compared neural networks that estimate spectra from RGB.

    Example: leaflab calibrate paper rgb.csv spectra.csv --rgb-max 255 -o study
    """
    from imaging.tables import read_pairs
    from leaflab.workflows.calibrate.paper import run_study
    from leaflab.workflows.calibrate.rgb_tables import as_chips

    chips = as_chips(read_pairs(table, reference, rgb_max, illuminant=illuminant), say)
    with progress("Training") as advance:
        summary = run_study(
            chips, out, train=train, inputs=(table, reference or table), jobs=jobs, progress=advance
        )
    print("\n".join(summary))
