"""The messages of `leaflab library add` and `leaflab library evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING

from leaflab.cli.console import say

if TYPE_CHECKING:
    from leafid.recognition import Evaluation
    from leaflab.workflows.species.library import AddReport

_MAX_LISTED = 20
_MAX_SPECIES_DRAWN = 32


def leaf_count(count: int) -> str:
    return "1 leaf" if count == 1 else f"{count} leaves"


def say_added(report: "AddReport", library: Path) -> None:
    from leafid.recognition import species_key

    notes = [
        f"'{offered}' was added to '{stored}': names that differ only in case or spaces are one species."
        for offered, stored in report.respelled.items()
    ]
    notes += [f"{item.name} was skipped: it is not in the folder of a species." for item in report.strays]
    notes += [f"No leaf was found in {item.path}." for item in report.leafless]
    notes += [
        f"{item.name} was not added as {offered}: it is a duplicate of leaf {stored.leaf}, {stored.species}."
        for item, offered, stored in report.duplicates
        if species_key(offered) != species_key(stored.species)
    ]
    notes += [
        f"{item.name} was added, and seems to be another picture of leaf {added.same_leaf_as}."
        for item, added in report.repeats
    ]
    notes += [
        f"{item.name} is a duplicate of leaf {stored.leaf}."
        for item, offered, stored in report.duplicates
        if species_key(offered) == species_key(stored.species)
    ]
    for note in notes[:_MAX_LISTED]:
        say(note)
    if len(notes) > _MAX_LISTED:
        say(f"... and {len(notes) - _MAX_LISTED} more.")
    skipped = f" Skipped {len(report.duplicates)} that it already had." if report.duplicates else ""
    if report.added or report.duplicates:
        say(f"Added {leaf_count(report.added.total())} of {len(report.added)} species to {library}.{skipped}")


def evaluation_lines(evaluation: "Evaluation", sources: dict[int, str]) -> list[str]:
    lines = [
        f"Cross-validated accuracy on {len(evaluation.trials)} leaves of {len(evaluation.species)} species: "
        f"top-1 {evaluation.accuracy():.1%}, top-5 {evaluation.accuracy(5):.1%}"
    ]
    recalls = {name: f"{share:.0%} correct" for name, share in evaluation.recalls.items()}
    sections = {
        "Confusion matrix (rows are the labels, columns are the answers)": _matrix(evaluation),
        "Most common mistakes": [
            f"{count:>4}  {true} identified as {answer}"
            for true, answer, count in evaluation.confusions[:_MAX_LISTED]
        ],
        "Species that need more leaves": [
            f"  {name}: {leaf_count(evaluation.individuals[name])}, {recalls.get(name, 'not tested')}"
            for name in evaluation.need_more_leaves
        ],
        "Leaves that look mislabelled": [
            f"  leaf {trial.leaf} ({sources[trial.leaf]}) is labelled {trial.species}"
            f" and looks like {'no species in the library' if trial.answer.unknown else trial.predicted}"
            for trial in evaluation.suspects
        ],
    }
    for title, section in sections.items():
        lines += ["", title, *section] if section else []
    return lines


def _matrix(evaluation: "Evaluation") -> list[str]:
    if len(evaluation.species) > _MAX_SPECIES_DRAWN:
        return ["  Too large to print here. Use -o DIR to draw it."]
    counts = evaluation.confusion
    width = max(len(str(counts.max())), 2) + 1
    lines = ["   " + "".join(f"{number:>{width}}" for number in range(1, len(counts) + 1))]
    for number, (name, row) in enumerate(zip(evaluation.species, counts.tolist(), strict=True), start=1):
        lines.append(f"{number:>3}" + "".join(f"{count or '.':>{width}}" for count in row) + f"  {name}")
    return lines
