"""`leaflab measure`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say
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


@app.command()
def measure(
    images: Images,
    out: FolderOut,
    calibration: Annotated[
        Path | None, typer.Option(metavar="X.cal", help="Gives true colour and spectra.")
    ] = None,
    library: Annotated[Path | None, typer.Option(metavar="LIB", help="Names the species.")] = None,
    dpi: Dpi = None,
    ruler: Annotated[
        Literal["mm", "inch"] | None, typer.Option(help="Read the scale from a ruler's ticks.")
    ] = None,
    square: Annotated[
        float | None, typer.Option(metavar="MM", help="The side of a reference square in the picture.")
    ] = None,
    dots: Annotated[
        float | None, typer.Option(metavar="MM", help="The side of the square that four dots mark out.")
    ] = None,
    card: Annotated[
        float | None, typer.Option(metavar="MM", help="The distance between a colour card's patch centres.")
    ] = None,
    card_reference: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The colour card's own reference, or a built-in one's name."),
    ] = None,
    traits: Annotated[
        Literal["basic", "all"], typer.Option(help="All adds margin, herbivory, lesions and outlines.")
    ] = "basic",
    backing: Backing = "white",
    crop: Annotated[
        str | None,
        typer.Option(metavar="LEFT,TOP,RIGHT,BOTTOM", help="Measure only inside this box, in pixels."),
    ] = None,
    whole_frame: Annotated[
        bool, typer.Option("--whole-frame", help="Take the whole picture for one leaf, as in a close-up.")
    ] = False,
    min_area: Annotated[
        float | None, typer.Option(metavar="MM2", help="The area of the smallest leaf.")
    ] = None,
    min_pixels: Annotated[
        float | None, typer.Option(metavar="N", help="The same in pixels, for pictures with no scale.")
    ] = None,
    all_objects: Annotated[
        bool, typer.Option("--all-objects", help="Also measure what is not a leaf.")
    ] = False,
    masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Corrected masks, named <image stem>.png.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Corrected label images, named <image stem>.png.")
    ] = None,
    taught: Annotated[
        Path | None, typer.Option(metavar="X.taught", help="Find lesions and background as `teach` learned.")
    ] = None,
    ends: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Corrected bases and apexes, as in an edited copy of leaves.csv."),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Outline leaves with 'threshold', 'thesis' or a method of `segment`."
        ),
    ] = None,
    threshold: Annotated[
        int | None,
        typer.Option(metavar="0-255", help="The threshold method's grey level. [default: ImageJ's]"),
    ] = None,
    lesion_method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Find lesions with a method of `segment`.")
    ] = None,
    assay: Annotated[
        Path | None,
        typer.Option(metavar="X.assay", help="Gives SPAD or chlorophyll: see `calibrate chlorophyll`."),
    ] = None,
    sample_from: Annotated[
        str | None,
        typer.Option(
            metavar="name|folder|barcode|REGEX",
            help="Where a sample's ID is. In a regular expression, it is the first group. [default: name]",
        ),
    ] = None,
    samples: SampleTable = None,
    petiole: Petiole = None,
    report: Annotated[bool, typer.Option(help="Write report.html.")] = True,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Measure leaves: size, shape, colour, spectrum and species.

    Writes leaves.csv, samples.csv, spectra.csv, masks and report.html. A rerun measures only what changed.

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
