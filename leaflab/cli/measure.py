"""`leaflab measure`."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say
from leaflab.cli.help import Command
from leaflab.cli.options import (
    Backing,
    Cluster,
    Dpi,
    FolderOut,
    Images,
    Jobs,
    Petiole,
    SampleTable,
)
from leaflab.option_names import with_options


class _MeasureCommand(Command):
    sections: ClassVar = {
        "Scale (give one, unless the pictures are scans that record their resolution)": (
            "dpi", "ruler", "square", "dots", "card",
        ),
        "Samples": ("sample_from", "samples", "petiole"),
        "Colour and chlorophyll": ("calibration", "card_reference", "backing", "assay"),
        "Finding leaves and lesions": (
            "crop", "whole_frame", "min_area", "min_pixels", "all_objects", "taught", "method", "threshold",
            "lesion_method",
        ),
        "Your corrections": ("masks", "labels", "ends"),
    }  # fmt: skip


@app.command(cls=_MeasureCommand)
def measure(
    images: Images,
    out: FolderOut,
    calibration: Annotated[
        Path | None,
        typer.Option(
            metavar="X.cal", help="A calibration of the scanner or camera, for accurate colours and spectra."
        ),
    ] = None,
    library: Annotated[
        Path | None, typer.Option(metavar="LIB", help="Identify species with this library.")
    ] = None,
    dpi: Dpi = None,
    ruler: Annotated[
        Literal["mm", "inch"] | None, typer.Option(help="Use a ruler in the picture. Give its unit.")
    ] = None,
    square: Annotated[
        float | None,
        typer.Option(metavar="MM", help="Use a square in the picture. Give the length of its side."),
    ] = None,
    dots: Annotated[
        float | None,
        typer.Option(
            metavar="MM", help="Use four dots at the corners of a square. Give the length of its side."
        ),
    ] = None,
    card: Annotated[
        float | None,
        typer.Option(
            metavar="MM",
            help="Use a colour card. Give the distance between the centres of neighbouring patches.",
        ),
    ] = None,
    card_reference: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The reference values of a colour card in the photos: a file, or the name of a built-in "
            "card.",
        ),
    ] = None,
    traits: Annotated[
        Literal["basic", "all"],
        typer.Option(help="Choose all to add lobes, teeth, angles, herbivory, lesions and outlines."),
    ] = "basic",
    backing: Backing = "white",
    crop: Annotated[
        str | None,
        typer.Option(metavar="LEFT,TOP,RIGHT,BOTTOM", help="Measure only inside this box, in pixels."),
    ] = None,
    whole_frame: Annotated[
        bool, typer.Option("--whole-frame", help="Treat the whole picture as one leaf, as in a close-up.")
    ] = False,
    min_area: Annotated[
        float | None, typer.Option(metavar="MM2", help="The area of the smallest leaf to measure, in mm².")
    ] = None,
    min_pixels: Annotated[
        float | None,
        typer.Option(metavar="N", help="Like --min-area, but in pixels, for pictures with no scale."),
    ] = None,
    all_objects: Annotated[
        bool, typer.Option("--all-objects", help="Also measure objects that are not leaves.")
    ] = False,
    masks: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder of masks that you corrected. For scan.tif, the mask is scan.png."
        ),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder of lesion label images that you corrected, named like the masks."
        ),
    ] = None,
    taught: Annotated[
        Path | None,
        typer.Option(
            metavar="X.taught", help="Find lesions and background with a model from `leaflab teach`."
        ),
    ] = None,
    ends: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE",
            help="A copy of leaves.csv in which you corrected the base and apex of some leaves.",
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Find leaves with another method: threshold, thesis, or one from `leaflab segment --list`.",
        ),
    ] = None,
    threshold: Annotated[
        int | None,
        typer.Option(
            metavar="0-255", help="The grey level for --method threshold. [default: automatic, as in ImageJ]"
        ),
    ] = None,
    lesion_method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Find lesions with a method from `leaflab segment --list`."),
    ] = None,
    assay: Annotated[
        Path | None,
        typer.Option(
            metavar="X.assay",
            help="Estimate SPAD or chlorophyll with a file from `leaflab calibrate chlorophyll`.",
        ),
    ] = None,
    sample_from: Annotated[
        str | None,
        typer.Option(
            metavar="name|folder|barcode|REGEX",
            help="Where each picture's sample ID is. A regular expression takes its first group from the "
            "file name. [default: each file is one sample]",
        ),
    ] = None,
    samples: SampleTable = None,
    petiole: Petiole = None,
    report: Annotated[bool, typer.Option(help="Whether to write report.html.")] = True,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Measure leaves: size, shape, colour, spectrum and species.

    Writes leaves.csv, samples.csv, spectra.csv, masks and report.html. If you run it again, it measures only
    the pictures that changed.

    Example: leaflab measure scans/ -o results --calibration scanner.cal --library flora.lib
    """
    from leaflab.batch import start_workers_early

    if not cluster and not (out / "leaves.csv").exists():  # a rerun may have nothing to do
        start_workers_early("leaflab.workflows.measure.task", images, jobs)
    from leaflab.workflows.measure import explain_flag, flag_options, measure

    with progress("Measuring") as advance:
        result = measure(
            images, out, calibration=calibration, library=library, dpi=dpi, square_mm=square, dots_mm=dots,
            card_mm=card, all_objects=all_objects, method=method, masks=masks, backing=backing, traits=traits,
            card_reference=card_reference, ends=ends, lesion_method=lesion_method,
            labels=labels, taught=taught, ruler=ruler, crop=crop, whole_frame=whole_frame, min_area=min_area,
            min_pixels=min_pixels, threshold=threshold,
            report=report, jobs=jobs, cluster=cluster, progress=advance,
            sample_from=sample_from, samples=samples, petiole=petiole or "include", assay=assay,
        )  # fmt: skip
    reused = f" ({result.reused} unchanged since the last run)" if result.reused else ""
    if result.samples is not None:
        say(f"Leaves: {result.leaves}. Images: {result.sheets}{reused}. Table: {out / 'leaves.csv'}")
        if sample_from or samples:
            say(f"Samples: {len(result.samples)}. Table: {out / 'samples.csv'}")
    if result.resolutions:
        tags = ", ".join(f"{tag} dpi ({count})" for tag, count in result.resolutions.most_common())
        say(f"  Scale from the files' resolution tags: {tags}. If one is wrong, give --dpi.")
    for flag, count in result.flags.most_common():
        say(
            f"  {flag}, in {count} of {result.sheets}: {with_options(explain_flag(flag), flag_options(flag))}"
        )
    for note in result.notes:
        say(note)
    if result.report:
        say(f"Check the outlines in {out / 'report.html'}")
    finish_batch(result.failures)
