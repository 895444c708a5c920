"""`leaflab sheet`."""

from typing import Annotated

import typer

from leaflab.cli.app import app
from leaflab.cli.console import say
from leaflab.cli.options import (
    PdfOut,
)


@app.command()
def sheet(
    out: PdfOut,
    paper: Annotated[str, typer.Option(metavar="a4|letter", help="The paper size.")] = "a4",
) -> None:
    """Make a printable field sheet for photographing leaves.

    `measure` finds its corner marks in a photo, and corrects perspective, scale and uneven light.

    Example: leaflab sheet -o sheet.pdf --paper letter
    """
    from leaflab.workflows.locate.field_sheet import print_field_sheet

    print_field_sheet(out, paper.lower())
    say(f"Wrote {out}. Print it at actual size on matt paper, and check its 100 mm line with a ruler.")
