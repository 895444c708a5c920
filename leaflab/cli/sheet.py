"""The commands that make a PDF to print: `sheet`, `labels` and `glare-sheet`."""

from pathlib import Path
from typing import Annotated

import typer

from leaflab.cli.app import app
from leaflab.cli.console import say
from leaflab.cli.options import PdfOut

Paper = Annotated[str, typer.Option(metavar="a4|letter", help="The paper size.")]


@app.command()
def sheet(out: PdfOut, paper: Paper = "a4") -> None:
    """Make a printable field sheet for photographing leaves.

    Photograph leaves on it. `leaflab measure` uses its corner marks to find the scale, and corrects
    perspective and uneven light.

    Example: leaflab sheet -o sheet.pdf --paper letter
    """
    from leaflab.workflows.locate.field_sheet import print_field_sheet

    print_field_sheet(out, paper.lower())
    say(f"Wrote {out}. Print it at actual size on matt paper, and check its 100 mm line with a ruler.")


@app.command()
def labels(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="A CSV or .xlsx table with a column `sample`.")
    ],
    out: PdfOut,
    copies: Annotated[int, typer.Option(min=1, metavar="N", help="How many labels for each sample.")] = 1,
    paper: Paper = "a4",
) -> None:
    """Make printable QR labels for the samples in a table.

    Lay a sample's label beside its leaves, and measure with --sample-from barcode.

    Example: leaflab labels masses.xlsx -o labels.pdf
    """
    from leaflab.workflows.samples import print_labels

    count = print_labels(table, out, paper=paper.lower(), copies=copies)
    say(f"Wrote {count} labels to {out}. Lay each one flat beside its leaves, without touching them.")


@app.command()
def glare_sheet(out: PdfOut) -> None:
    """Make a printable sheet for measuring a scanner's glare.

    Glare is stray light from bright areas, which makes dark areas nearby look lighter.

    Example: leaflab glare-sheet -o glare.pdf
    """
    from leaflab.workflows.calibrate.glare import print_glare_sheet

    print_glare_sheet(out)
    say(f"Wrote {out}. Print it, scan it, and give the scan to --glare when you calibrate.")
