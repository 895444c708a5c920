"""The pages and tables of `identify` and `library evaluate`."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from imaging import check_output, output_path
from imaging.tables import write_csv
from leafid.recognition import Evaluation, Library
from leaflab.batch import ImageInput, Outcome, write_errors
from leaflab.pages import data_uri, render

REPORT = "report.html"
IMAGES_SHOWN = 100

_TABLE = "identifications.csv"
_MATRIX = "confusion.csv"
_COLUMNS = ("image", "leaf", "unknown", "novelty", "rank", "species", "probability", "flags")
_MAX_SPECIES_DRAWN = 50
_MAX_SUSPECTS_SHOWN = 50
_REFERENCE_SIDE = 120


def check_identification_folder(folder: Path) -> None:
    for name in (REPORT, _TABLE):
        check_output(folder / name)


def write_identifications(
    folder: Path, library: Library, outcomes: Iterable[Outcome[ImageInput]]
) -> list[Outcome[ImageInput]]:
    """Write a table of every candidate and a page of the leaves that have a picture. Return the failures."""
    shown: list[Outcome[ImageInput]] = []
    failures: list[Outcome[ImageInput]] = []
    total = 0

    def table() -> Iterator[list[object]]:
        nonlocal total
        for outcome in outcomes:
            total += bool(outcome.value)
            if outcome.error:
                failures.append(outcome)
            elif outcome.value and "picture" in outcome.value[0]:
                shown.append(outcome)
            for row in outcome.value or ():
                start = [row["image"], row["leaf"], str(row["unknown"]).lower(), round(row["novelty"], 3)]
                for rank, each in enumerate(row["candidates"], start=1):
                    yield [
                        *start,
                        rank,
                        each["species"],
                        round(each["probability"], 4),
                        ";".join(row["flags"]),
                    ]

    with output_path(folder / _TABLE) as temporary:
        write_csv(temporary, _COLUMNS, table())
    leaves = [row for outcome in shown for row in outcome.value]
    _write_page(folder, "identify_report.html", library, leaves=leaves, hidden=total - len(shown))
    return write_errors(folder, failures)


def write_evaluation(folder: Path, library: Library, evaluation: Evaluation) -> None:
    """The confusion matrix as a table, and a page that draws it and shows the suspect leaves."""
    check_output(folder / REPORT)
    names, counts = evaluation.species, evaluation.confusion
    with output_path(folder / _MATRIX) as temporary:
        rows = ([name, *row] for name, row in zip(names, counts.tolist(), strict=True))
        write_csv(temporary, ["species", *names], rows)
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    drawn = np.sort(np.argsort(-mistakes, kind="stable")[:_MAX_SPECIES_DRAWN])
    _write_page(
        folder,
        "library_report.html",
        library,
        evaluation=evaluation,
        matrix=[(names[row], counts[row, drawn].tolist(), int(counts[row].sum())) for row in drawn],
        suspects=evaluation.suspects[:_MAX_SUSPECTS_SHOWN],
        sources={leaf.id: leaf.source for leaf in library.leaves()},
    )


def _write_page(folder: Path, template: str, library: Library, **values: object) -> None:
    page = render(
        template,
        library=library,
        common_names={species.name: species.common_name for species in library.species},
        thumbnail=cache(lambda leaf: data_uri(library.thumbnail(leaf, _REFERENCE_SIDE))),
        **values,
    )
    with output_path(folder / REPORT) as temporary:
        temporary.write_text(page, encoding="utf-8")
