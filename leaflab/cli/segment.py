"""`leaflab segment`, and the options that it shares with `leaflab compare`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from imaging.errors import InputError
from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say, warn_if_unverified
from leaflab.cli.options import CalibrationFile, Cluster, Jobs, assignments

Seeds = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="For supervised methods: a label image that marks a few pixels of each class, or a folder "
        "with one for each image.",
    ),
]
Training = Annotated[
    tuple[Path, Path] | None,
    typer.Option(
        metavar="IMAGE LABELS", help="For supervised methods: an example image and its label image."
    ),
]


@app.command()
def segment(
    images: Annotated[
        list[Path] | None,
        typer.Argument(metavar="IMAGE_OR_FOLDER", help="Images, or folders of them.", show_default=False),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", metavar="DIR", help="The folder for the label images.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="A method from --list. [default: learned-merge]")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Set a parameter of the method. May be repeated."),
    ] = None,
    calibration: CalibrationFile = None,
    seeds: Seeds = None,
    training: Training = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Also write pictures of the regions to previews/.")
    ] = False,
    list_methods: Annotated[
        bool,
        typer.Option(
            "--list", help="List the methods. With --method, describe that method and its parameters."
        ),
    ] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Divide images into regions of similar colour.

    Writes a 16-bit PNG for each image, in which each pixel holds the number of its region.

    Example: leaflab segment photos/ -o regions --set coarseness=0.3 --preview
    """
    if list_methods:
        print(_description(method) if method else _listing())
        return
    if not images or out is None:
        raise InputError("Give the images and an output folder, as in: leaflab segment photos/ -o regions")
    from leaflab.workflows.segmenting import segment_images

    with progress("Segmenting") as report:
        done = segment_images(
            images,
            out,
            method=method,
            params=dict(method_parameters(settings)),
            calibration=calibration,
            seeds=seeds,
            training=training,
            preview=preview,
            jobs=jobs,
            cluster=cluster,
            progress=report,
        )
    unchanged = f" ({done.reused} unchanged since the last run)" if done.reused else ""
    say(f"Images segmented into {out}: {done.count}{unchanged}. Regions in all: {done.regions}.")
    warn_if_unverified(done.unverified)
    finish_batch(done.failures)


def method_parameters(settings: Sequence[str] | None) -> list[tuple[str, str]]:
    return [(name.replace("-", "_"), value) for name, value in assignments(settings)]


def _listing() -> str:
    from segmentation import METHODS

    if not sys.stdout.isatty():
        return "\n".join(METHODS)
    return "\n".join(f"{name:32}{method.family:9}{method.summary}" for name, method in METHODS.items())


def _description(name: str) -> str:
    from segmentation import find_method

    method = find_method(name)
    source = f"{method.authors}; survey §{method.section}" if method.section else "the default"
    parameters = [
        f"  {f'{each.name}={each.default}':28}{each.allowed}" for each in method.parameters.values()
    ]
    return "\n".join([f"{method.name} ({source})", "", method.description, "", *parameters])
