"""`leaflab compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaflab.cli.app import app
from leaflab.cli.console import finish_batch, progress, say, warn_if_unverified
from leaflab.cli.options import CalibrationFile, Cluster, FolderOut, Images, Jobs
from leaflab.cli.segment import Seeds, Training, method_parameters

if TYPE_CHECKING:
    from leaflab.workflows.segmenting import Row


@app.command()
def compare(
    images: Images,
    out: FolderOut,
    truth: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Ground truth: label images or BSDS .mat files, named after the images."
        ),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "--methods",
            metavar="NAME,...",
            help="Methods from `leaflab segment --list`, or whole families: pixel, area, edge, physics. "
            "[default: all]",
        ),
    ] = None,
    spaces: Annotated[
        list[str] | None,
        typer.Option(
            "--space",
            "--spaces",
            metavar="NAME,...",
            help="Colour spaces to try, in each method that has a choice.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE,...",
            help="Values to try for a parameter, in each method that has it.",
        ),
    ] = None,
    rank_by: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The score to rank by: pri (probabilistic Rand index), voi (variation of information), "
            "covering, boundary_f or pratt.",
        ),
    ] = "covering",
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time limit for one method on one image.")
    ] = 60,
    gallery: Annotated[int, typer.Option(min=0, metavar="N", help="How many images the report shows.")] = 4,
    calibration: CalibrationFile = None,
    seeds: Seeds = None,
    training: Training = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Show segmentation methods side by side, and rank them.

    Example: leaflab compare photos/ --truth labels/ -o comparison --method default,area --space rgb,lab
    """
    from leaflab.workflows.segmenting import compare_methods, plan_variants

    sweeps: dict[str, list[str]] = {}
    for name, values in [*method_parameters(settings), *(("space", values) for values in spaces or ())]:
        sweeps.setdefault(name, []).extend(_items([values]))
    variants = plan_variants(_items(methods or ()), sweeps)
    with progress("Comparing") as report:
        comparison = compare_methods(
            images,
            out,
            variants,
            truth=truth,
            rank_by=rank_by,
            timeout=timeout,
            gallery=gallery,
            calibration=calibration,
            seeds=seeds,
            training=training,
            jobs=jobs,
            cluster=cluster,
            progress=report,
        )
    if comparison.rows:
        print(_ranking(comparison.rows))
    if truth and comparison.without_truth:
        say(f"Images not scored, because {truth} has no ground truth for them: {comparison.without_truth}.")
    say(f"The table and gallery are in {comparison.report}.")
    warn_if_unverified(comparison.unverified)
    finish_batch(comparison.failures)


def _items(lists: Sequence[str]) -> list[str]:
    return [item.strip() for text in lists for item in text.split(",")]


def _ranking(rows: "Sequence[Row]") -> str:
    from segmentation.evaluation import MEASURES

    measures = MEASURES if any(row.scores for row in rows) else {}
    names = [f"{row.variant.method} {row.variant.setting}" for row in rows]
    width = max(map(len, names))
    lines = [
        "Method".ljust(width) + "".join(f"{heading:>11}" for heading in (*measures.values(), "ms", "Regions"))
    ]
    for name, row in zip(names, rows, strict=True):
        cells = [f"{getattr(row.scores, measure):.3f}" if row.scores else "" for measure in measures]
        if row.seconds is not None:
            cells += [f"{row.seconds * 1000:.0f}", f"{row.regions:.0f}"]
        status = f"  {row.failure}" if row.failure else ""
        lines.append(name.ljust(width) + "".join(f"{cell:>11}" for cell in cells) + status)
    return "\n".join(lines)
