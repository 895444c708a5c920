"""Disease severity through `measure` and `teach`, on pictures that the network was not fitted to."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, chosen_sections, print_table
from imaging import read_image
from leafid import Label, read_label_image
from leaflab import LocateOptions, MeasureSettings, measure_sheet
from leaflab.workflows.teaching.teach import Example, teach_from
from training.lesions.leaves import is_held_out, labelled_pictures
from training.lesions.scoring import TAUGHT_ON, as_strokes, concordance

LESIONS = MeasureSettings(lesions=True)
LESION_FLAGS = {"uncertain_lesions", "no_green_tissue"}

_FAR_OFF = 2
"""Points of severity."""


def severity() -> None:
    rows = []
    for study, options in (("coffee", LocateOptions()), ("rust", LocateOptions(whole_frame=True))):
        pairs = [pair for pair in labelled_pictures(study) if is_held_out(pair[0])]
        settings = replace(LESIONS, locate=options)
        rows.append([study, "None", *_score(pairs, settings), ""])
        rng = np.random.default_rng(0)
        pairs = [pairs[index] for index in rng.permutation(len(pairs))]
        whole = [
            Example(path.name, read_image(path), read_label_image(labels))
            for path, labels in pairs[:TAUGHT_ON]
        ]
        rows.append([study, "None, on the others", *_score(pairs[TAUGHT_ON:], settings), ""])
        strokes = [replace(example, labels=as_strokes(example.labels, rng)) for example in whole]
        for name, examples in (("Ten whole label images", whole), ("Strokes on ten", strokes)):
            start = time.process_time()
            taught = teach_from(examples, options=options).taught
            seconds = f"{time.process_time() - start:.1f}"
            rows.append([study, name, *_score(pairs[TAUGHT_ON:], replace(settings, taught=taught)), seconds])
    header = ["Pictures", "Teaching", "Leaves", "Concordance", "Mean error, points", "Flagged"]
    print_table("Severity", [*header, f"Over {_FAR_OFF} points off (flagged)", "Teaching, CPU s"], rows)


def _score(pairs: Sequence[tuple[Path, Path]], settings: MeasureSettings) -> list[object]:
    results = []
    for picture, label_file in pairs:
        labels = read_label_image(label_file)
        leaf = max(measure_sheet(read_image(picture), settings).leaves, key=lambda leaf: leaf.row["area_px"])
        truth = 100 * np.sum(labels == Label.LESION) / np.sum(labels >= Label.HEALTHY)
        results.append((truth, leaf.row["lesion_percent"], bool(LESION_FLAGS & set(leaf.flags))))
    truth, found, is_flagged = np.transpose(results)
    is_far_off = np.abs(found - truth) > _FAR_OFF
    scores = f"{concordance(truth, found):.3f}", f"{np.abs(found - truth).mean():.2f}"
    return [
        len(pairs),
        *scores,
        f"{is_flagged.sum():.0f}",
        f"{is_far_off.sum()} ({is_flagged[is_far_off].sum():.0f})",
    ]


def arabidopsis() -> None:
    rows = []
    for path in sorted(DATA.glob("leaves/studies/arabidopsis/images/*")):
        leaves = [leaf.row for leaf in measure_sheet(read_image(path), LESIONS).leaves]
        mean = np.mean([row["lesion_percent"] for row in leaves])
        rows.append([path.stem, len(leaves), f"{mean:.1f}", ", ".join(str(row["lesions"]) for row in leaves)])
    print_table(
        "Mould on Arabidopsis", ["Treatment", "Leaves", "Mean lesion_percent", "Lesions on each leaf"], rows
    )


def healthy() -> None:
    """Few of the Swedish leaves are diseased. Those that read over 2 % are named, to be looked at."""
    leaves = {
        path.stem: max(
            measure_sheet(read_image(path), LESIONS).leaves, key=lambda leaf: leaf.row["area_px"]
        ).row
        for path in sorted(DATA.glob("leaves/swedish/*/*.jpg"))
        if is_held_out(path)
    }
    percents = [row["lesion_percent"] for row in leaves.values()]
    over = [
        f"{name} ({row['lesion_percent']:.1f})" for name, row in leaves.items() if row["lesion_percent"] > 2
    ]
    flagged = sum(bool(LESION_FLAGS & set(row["flags"].split(";"))) for row in leaves.values())
    row = [len(leaves), f"{np.mean(percents):.2f}", flagged, ", ".join(over) or "None"]
    print_table("Swedish leaves", ["Leaves", "Mean lesion_percent", "Flagged", "Over 2 %"], [row])


if __name__ == "__main__":
    for section in chosen_sections(severity, arabidopsis, healthy):
        section()
