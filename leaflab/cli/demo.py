"""`leaflab demo` and `leaflab example`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import progress, say
from leaflab.cli.options import FolderOut


@app.command()
def demo(out: FolderOut = Path("demo")) -> None:
    """Try leaflab on a simulated scanner and leaves.

    It calibrates the scanner, builds a species library, and measures a sheet of leaves.

    Example: leaflab demo -o demo
    """
    from leaflab.workflows.practice.demo import run_demo

    with progress("Chips") as report:
        result = run_demo(out, say, report)
    print("\nMean errors, compared with the simulator's true values")
    print(f"{'':14}{'Unseen chips':>20}{'Leaves':>22}")
    print(f"{'Model':14}{'ΔE00':>6}{'Spectral RMS':>14}{'ΔE00':>8}{'Spectral RMS':>14}")
    for model, errors in result.by_model.items():
        print(
            f"{model:14}{errors.chips_de00:6.2f}{errors.chips_rms:14.4f}"
            f"{errors.leaves_de00:8.2f}{errors.leaves_rms:14.4f}"
        )
    print(f"{'uncalibrated':34}{result.uncalibrated_de00:8.2f}\n")
    print(
        f"Found {result.found} of {result.leaves} leaves and identified {result.identified} correctly. "
        f"Their areas are within {result.worst_area_error:.2%}."
    )
    print(
        "These figures show that the parts work together, not how accurate a real scanner is. The simulator "
        "draws its\nleaves from the same physics as the leaf model, so the errors on leaves are optimistic."
    )
    print(f"The report is {result.report}")


@app.command()
def example(
    study: Annotated[
        Literal["sla", "disease", "shape", "chart"],
        typer.Argument(
            metavar="sla|disease|shape|chart",
            help="Scans and a table for a study of specific leaf area, disease or shape; or a scan of a "
            "colour chart.",
        ),
    ],
    out: FolderOut,
) -> None:
    """Write simulated scans to practise on.

    Example: leaflab example sla -o trial
    """
    from leaflab.workflows.practice.examples import write_example

    write_example(study, out)
    say(f"Wrote a simulated {'chart.tif' if study == 'chart' else 'study, scans/ and plants.csv,'} to {out}.")
