"""`leaflab convert`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import say


@app.command()
def convert(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE_OR_FOLDER", help="Spectrum files, or folders of them.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT.csv", help="The CSV file to write.")],
    unit: Annotated[
        Literal["percent", "fraction"] | None,
        typer.Option(help="The unit of reflectance, for files in which it is not clear."),
    ] = None,
) -> None:
    """Convert spectrometer files to one table of reflectance.

    Reads ASD, SVC, Spectral Evolution, Ocean Optics, Avantes, CRAIC, Konica Minolta, Nix, CGATS, CxF,
    JCAMP-DX, SPC, CSV and .xlsx files.

    Example: leaflab convert readings/*.ProcSpec -o spectra.csv
    """
    from leaflab.workflows.calibrate.convert import convert_spectra

    result = convert_spectra(files, out, unit)
    for note in result.notes:
        say(note)
    for refusal in result.refusals:
        say(f"Left out {refusal}")
    count, (first, last) = len(result.spectra), result.spectra.wavelengths[[0, -1]]
    say(f"Wrote {count} {'spectrum' if count == 1 else 'spectra'}, {first:g}-{last:g} nm, to {out}")
    if result.refusals:
        raise typer.Exit(1)
