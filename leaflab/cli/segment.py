"""`leaflab segment`, and the options that it shares with `leaflab compare`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from imaging.errors import InputError
from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say
from leaflab.cli.options import (
    CalibrationFile,
    Cluster,
    Jobs,
    assignments,
)

Seeds = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="Marked pixels for supervised methods: a label image, or a folder with one for each image.",
    ),
]
Training = Annotated[
    tuple[Path, Path] | None,
    typer.Option(metavar="IMAGE LABELS", help="An image and its labels, for supervised methods."),
]


@app.command()
def segment(
    images: Annotated[
        list[Path] | None, typer.Argument(metavar="IMAGE_OR_FOLDER...", show_default=False)
    ] = None,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", metavar="DIR", help="Folder for the label images.")
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="[default: learned-merge]")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A parameter of the method.")
    ] = None,
    calibration: CalibrationFile = None,
    seeds: Seeds = None,
    training: Training = None,
    preview: Annotated[bool, typer.Option("--preview", help="Also draw the regions, in previews/.")] = False,
    list_methods: Annotated[
        bool, typer.Option("--list", help="List the methods. With --method, describe that one.")
    ] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Divide images into regions of colour, as 16-bit label images.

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


def warn_if_unverified(count: int) -> None:
    if count:
        say(
            f"Device unverified for {count} of the images: the image or the calibration does not record "
            "its device and settings. Check that they are the same."
        )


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
