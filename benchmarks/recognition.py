"""The thesis's method of recognition on real leaves, and the speed of naming a leaf.

The default method's accuracy is scored where its prior is fitted, in `training/species`.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, chosen_sections, print_table
from imaging import read_image
from leafid.recognition import Features, Library
from leafid.recognition.description import Description, describe, describe_ratios
from leafid.recognition.examples import Example
from leafid.recognition.packing import pack, unpack
from leafid.recognition.recogniser import fit_recogniser
from leafid.recognition.thesis import fit_thesis
from leaflab.workflows.species.identify import identify_image
from leaflab.workflows.species.library import add_to_library
from leaflab.workflows.species.subjects import find_subjects

_THESIS_LEAVES = 20
_QUERIES_A_SPECIES = 15
_RETURNED_IMAGES = 15


def split(leaves: int) -> tuple[list[Path], list[Path]]:
    """Some Swedish leaves of each species for a library, and others as queries."""
    rng = np.random.default_rng(0)
    library, queries = [], []
    for folder in sorted((DATA / "leaves" / "swedish").iterdir()):
        files = sorted(folder.iterdir())
        shuffled = [files[index] for index in rng.permutation(len(files))]
        library += shuffled[:leaves]
        queries += shuffled[leaves : leaves + _QUERIES_A_SPECIES]
    return library, queries


@cache
def ratios(path: Path, method: str) -> Description:
    subjects = find_subjects(read_image(path), method=method)
    return describe_ratios(subjects[0].specimen) if subjects else {}


def thesis_figures(library_outline: str, *, two_stages: bool) -> NDArray:
    """As the thesis scores them: by the key images returned, not by distinct species."""
    library, queries = split(_THESIS_LEAVES)
    model = fit_thesis(
        [
            Example(number, path.parent.name, path.name, ratios(path, library_outline))
            for number, path in enumerate(library)
        ]
    )
    key_species = np.array(model.species)[model.images.key_labels]
    hits = np.zeros((len(queries), len(key_species)), bool)
    for row, path in zip(hits, queries, strict=True):
        if found := ratios(path, "thesis"):
            distances = model.images.key_distances(found["ratios"], two_stages=two_stages)
            row[:] = key_species[np.argsort(distances, kind="stable")] == path.parent.name
    recalls = hits[:, :_RETURNED_IMAGES].sum(axis=1) / np.maximum(hits.sum(axis=1), 1)
    return 100 * np.array([hits[:, 0].mean(), hits[:, :5].any(axis=1).mean(), recalls.mean()])


def thesis() -> None:
    """`identify` has two stages, and a library keeps the default finder's outlines."""
    rows = []
    for outline, stages in (("default", 2), ("thesis", 2), ("thesis", 1)):
        figures = thesis_figures(outline, two_stages=stages == 2)
        rows.append([outline, stages, *(f"{value:.1f}" for value in figures)])
    scores = ["Top-1, %", "Top-5, %", f"Recall in {_RETURNED_IMAGES} images, %"]
    print_table("The thesis's method", ["Library's outlines", "Stages", *scores], rows)


def cpu_milliseconds(work: Callable, items: Sequence) -> str:
    """The median over the items."""
    times = []
    for item in items:
        start = time.process_time()
        work(item)
        times.append(time.process_time() - start)
    return f"{1000 * np.median(times):.1f}"


def one_leaf(features: Features) -> list[str]:
    files, queries = split(5)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in files:
            (folder / path.parent.name).mkdir(exist_ok=True)
            (folder / path.parent.name / path.name).symlink_to(path)
        add_to_library(folder / "flora.lib", [folder], features=features, jobs=1)
        library = Library.open(folder / "flora.lib")
    specimens = [find_subjects(read_image(path))[0].specimen for path in queries[::8]]
    whole = cpu_milliseconds(lambda path: identify_image(library, path), queries[::8])
    return [whole, cpu_milliseconds(library.identify_specimen, specimens)]


def large_library(features: Features, species: int = 1000, each: int = 50) -> list[str]:
    """For timing alone: the species are real leaves' features with noise added."""
    rng = np.random.default_rng(0)
    real = [describe(find_subjects(read_image(path))[0].specimen, features) for path in split(1)[0]]

    def jittered(description: Description) -> Description:
        return {
            name: part + 0.1 * rng.standard_normal(len(part), np.float32)
            for name, part in description.items()
        }

    examples = []
    for number in range(species):
        typical = jittered(real[number % len(real)])
        examples += [Example(number * each + n, str(number), str(n), jittered(typical)) for n in range(each)]
    start = time.process_time()
    stored = pack(fit_recogniser(examples))
    fitting, model = time.process_time() - start, unpack(stored)
    query = cpu_milliseconds(lambda example: model.identify(example.description, 5), examples[::1000])
    return [query, f"{1000 * fitting:.0f}"]


def speed() -> None:
    work = (
        "One Swedish scan, from file to answer",
        "The same after finding the leaf",
        "A query after its features, against 1,000 species and 50,000 leaves",
        "Refitting that library",
    )
    columns = [one_leaf(features) + large_library(features) for features in Features]
    print_table("Processor time in ms, one thread", ["Work", *Features], zip(work, *columns, strict=True))


def main() -> None:
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for section in chosen_sections(thesis, speed):
            section()


if __name__ == "__main__":
    main()
