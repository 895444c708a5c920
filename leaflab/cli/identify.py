"""`leaflab identify`, and the options that it shares with `leaflab library`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say
from leaflab.cli.options import CalibrationFile, Cluster, Images, Jobs, Json

if TYPE_CHECKING:
    from leaflab.batch import Outcome

LibraryFile = Annotated[Path, typer.Argument(metavar="LIB", help="The library's file.", show_default=False)]
Method = Annotated[
    str,
    typer.Option(metavar="NAME", help="default, or thesis for the less accurate method of Huang's thesis."),
]
Weights = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="For pretrained features offline: a folder with model.safetensors."),
]


@app.command()
def identify(
    library: LibraryFile,
    images: Images,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="Species to list for each leaf.")] = 5,
    method: Method = "default",
    as_json: Json = False,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="DIR", help="Also write a table, and a page of similar leaves."),
    ] = None,
    calibration: CalibrationFile = None,
    weights: Weights = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Name each leaf's species, or say that it is unknown.

    Example: leaflab identify flora.lib photos/ -o names
    """
    from leaflab.batch import start_workers_early

    if not cluster:
        start_workers_early("leaflab.workflows.species.identify", images, jobs)
    from leafid.recognition import Library
    from leaflab.workflows.species.identify import identify_images

    opened = Library.open(library)
    if out:
        from leaflab.workflows.species import reports

        reports.check_identification_folder(out)
    with progress("Identifying") as show:
        outcomes = identify_images(
            opened, images, top=top, method=method, calibration=calibration, weights=weights,
            resume_in=out, pictures=reports.IMAGES_SHOWN if out else 0,
            jobs=jobs, cluster=cluster, progress=show,
        )  # fmt: skip
        printed = _print_json(outcomes) if as_json else _print_lines(outcomes)
        if out:
            failures = reports.write_identifications(out, opened, printed)
            say(f"The report is {out / reports.REPORT}")
        else:
            failures = [outcome for outcome in printed if outcome.error]
    finish_batch(failures)


def _print_json(outcomes: Iterable["Outcome"]) -> Iterator["Outcome"]:
    """Print one list as its rows come, passing each outcome on."""
    opening = "["
    for outcome in outcomes:
        for row in outcome.value or ():
            fields = {name: value for name, value in row.items() if name != "picture"}
            print(opening, json.dumps(fields), sep="\n", end="")
            opening = ","
        yield outcome
    print("[]" if opening == "[" else "\n]")


def _print_lines(outcomes: Iterable["Outcome"]) -> Iterator["Outcome"]:
    for outcome in outcomes:
        for row in outcome.value or ():
            names = ", ".join(f"{each['species']} {each['probability']:.0%}" for each in row["candidates"])
            answer = f"unknown (nearest: {names})" if row["unknown"] else names
            flags = f"  [{', '.join(row['flags'])}]" if row["flags"] else ""
            print(f"{row['image']}, leaf {row['leaf']}: {answer}{flags}")
        yield outcome
