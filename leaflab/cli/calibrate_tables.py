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
        metavar="[REFERENCE]", help="Spectra, Lab or XYZ by id, unless TABLE holds them.", show_default=False
    ),
]
RgbMax = Annotated[
    float | None, typer.Option(metavar="N", help="Full scale of the table's RGB, such as 255 or 65535.")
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
        typer.Option(metavar="NAME", help="Make and model as its images give them; others are refused."),
    ] = None,
    illuminant: ReferenceIlluminant = None,
) -> None:
    """Fit a calibration to a table of chips.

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
    """Score a calibration on samples of known colour.

    Example: leaflab calibrate check scanner.cal other_rgb.csv other_spectra.csv
    """
    from leaflab.workflows.calibrate.predict import check_calibration
    from leaflab.workflows.calibrate.summary import describe_errors

    result = check_calibration(
        calibration,
        table,
        reference,
        rgb_max=rgb_max,
        subject=subject,
        backing=backing,
        illuminant=illuminant,
        notify=say,
    )
    if result.already_fitted:
        say(f"The calibration was fitted on {result.already_fitted} of these samples, which flatters it.")
    figures = result.to_json()
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    print(f"{figures['count']} samples: {describe_errors(result.errors)}.")
    print(f"{figures['coverage']:.0%} are within de00_p90; {figures['outside']} are outside the calibration.")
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
    """Refine the leaf model with your own measured leaves.

    Example: leaflab calibrate leaves scanner.cal leaf_rgb.csv leaf_spectra.csv -o refined.cal
    """
    from leaflab.workflows.calibrate.tables import calibrate_leaves

    done = calibrate_leaves(
        calibration,
        table,
        reference,
        out,
        rgb_max=rgb_max,
        backing=backing,
        illuminant=illuminant,
        notify=say,
    )
    print("\n".join(done.summary))


@calibrate_app.command()
def refit(calibration: Cal, out: CalOut) -> None:
    """Fit a stored calibration again, with this version's models.

    It uses the measurements inside the file. A calibration that it replaces is kept as a backup.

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
        int, typer.Option(min=12, max=1000, metavar="N", help="The most chips to train on.")
    ] = 126,
    illuminant: ReferenceIlluminant = None,
    jobs: Jobs = None,
) -> None:
    """Repeat the network study of Guerrero et al. (2010) on your chips.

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
