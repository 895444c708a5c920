"""Filling a species library from folders of images."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from imaging import InputError, Progress, as_path, optional_path
from leafid.recognition import (
    Addition,
    Entry,
    Features,
    Library,
    clean_name,
    edit_library,
    install_network,
    make_entry,
)
from leaflab.batch import FilePath, ImageInput, ImagePaths, Outcome, as_paths, collect_images, run_batch
from leaflab.workflows.arguments import open_calibration
from leaflab.workflows.species.subjects import find_subjects

if TYPE_CHECKING:
    from calibration import Calibration

# Saving after this many images limits the memory used, and the work lost in an interruption.
_IMAGES_A_SAVE = 2500


@dataclass(frozen=True)
class AddReport:
    added: Counter[str] = field(default_factory=Counter)
    """The number of new leaves of each species."""
    duplicates: list[tuple[ImageInput, str, Addition]] = field(default_factory=list)
    """Leaves that the library had already: the image, the species it was offered as, and the stored leaf."""
    repeats: list[tuple[ImageInput, Addition]] = field(default_factory=list)
    """New images of a physical leaf that the library had already."""
    respelled: dict[str, str] = field(default_factory=dict)
    """The library's spelling of each name that differed from it only in letter case or spaces."""
    leafless: list[ImageInput] = field(default_factory=list)
    strays: list[ImageInput] = field(default_factory=list)
    """Images that lie beside the species' folders, and so have no species."""
    failures: list[Outcome[ImageInput]] = field(default_factory=list)

    def __repr__(self) -> str:
        added = f"{self.added.total()} leaves of {len(self.added)} species added"
        return f"AddReport({added}, {len(self.duplicates)} duplicates, {len(self.failures)} failed)"


def add_to_library(
    path: Library | FilePath,
    folders: ImagePaths,
    *,
    features: str | None = None,
    species: str | None = None,
    same_leaf: str | None = None,
    calibration: "Calibration | FilePath | None" = None,
    weights: FilePath | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> AddReport:
    """Add every leaf in some folders to a species library, which is made if there is none.

    Args:
        path: The library's file, or an open `Library`. Open it again to use the new leaves.
        folders: A folder or a list of them. A subfolder's name is the species of its images.
        features: "classical", the default for a new library, or "pretrained".
        species: One species for all the images.
        same_leaf: A regular expression. Files of one species in whose names it matches the same text show one
            physical leaf.
        calibration: A `Calibration` of the device, or its file.
        weights: A folder with the pretrained network, for a computer with no internet.
        jobs: How many processes to use. By default, one for each core.
        progress: Called with (done, total).

    Returns:
        A report, with the leaves `added` of each species, and the `duplicates`, `leafless` images and
        `failures`.

    Example:
        >>> leaflab.add_to_library("mine.lib", "demo/species/round/round_1.png", species="Populus").added
        Counter({'Populus': 1})
    """
    path, report = path.path if isinstance(path, Library) else as_path(path, "path"), AddReport()
    pattern = _compile(same_leaf) if same_leaf else None
    chosen = _choose_features(path, None if features is None else _parse_features(features))
    shared = chosen, open_calibration(calibration)
    names = _name_images(as_paths(folders), species, report.strays)
    if chosen is Features.PRETRAINED:
        install_network(optional_path(weights, "weights"))
    outcomes = run_batch(_prepare, list(names), shared, jobs=jobs, progress=progress)
    while group := list(islice(outcomes, _IMAGES_A_SAVE)):
        report.failures.extend(outcome for outcome in group if outcome.error)
        report.leafless.extend(outcome.input for outcome in group if outcome.value == [])
        if found := [outcome for outcome in group if outcome.value]:
            _save(path, chosen, found, names, pattern, report)
    return report


def change_features(
    path: Path, features: str, *, weights: Path | None = None, progress: Progress | None = None
) -> None:
    chosen = _parse_features(features)
    with edit_library(path) as editor:
        if chosen is Features.PRETRAINED:
            install_network(weights)
        editor.recompute(chosen, progress)


def _prepare(item: ImageInput, shared: "tuple[Features, Calibration | None]") -> list[Entry]:
    features, calibration = shared
    subjects = find_subjects(item.read(), calibration)
    # The rest of a photo of one leaf is fragments and clutter.
    others = [] if subjects and subjects[0].specimen.scene is not None else subjects[1:]
    chosen = subjects[:1] + [subject for subject in others if "cut_by_frame" not in subject.flags]
    entries = (make_entry(subject.specimen, features) for subject in chosen)
    return [entry for entry in entries if entry.description]


def _save(
    path: Path,
    features: Features,
    outcomes: Sequence[Outcome[ImageInput]],
    names: dict[ImageInput, str],
    pattern: re.Pattern | None,
    report: AddReport,
) -> None:
    with edit_library(path, create=features) as editor:
        for outcome in outcomes:
            item, species = outcome.input, names[outcome.input]
            match = pattern and pattern.search(Path(item.name).name)
            for entry in outcome.value:
                addition = editor.add(
                    species, entry, source=item.name, individual=match[0] if match else None
                )
                if addition.is_duplicate:
                    report.duplicates.append((item, species, addition))
                    continue
                report.added[addition.species] += 1
                if addition.species != species:
                    report.respelled[species] = addition.species
                if addition.same_leaf_as:
                    report.repeats.append((item, addition))


def _parse_features(name: str) -> Features:
    if name not in tuple(Features):
        raise InputError(
            f"There are no '{name}' features. Choose {' or '.join(Features)}.", options=["features"]
        )
    return Features(name)


def _choose_features(path: Path, wanted: Features | None) -> Features:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return wanted or Features.CLASSICAL
    existing = Library.open(path).features
    if wanted not in (None, existing):
        raise InputError(
            f"{path} uses {existing} features. Add the leaves with those, or first recompute the library.",
            options=["features"],
        )
    return existing


def _name_images(
    folders: Sequence[Path], species: str | None, strays: list[ImageInput]
) -> dict[ImageInput, str]:
    """Each image's species. A folder with no images in subfolders is itself one species."""
    if species is not None:
        return dict.fromkeys(collect_images(folders), clean_name(species))
    names = {}
    for folder in folders:
        if not folder.is_dir():
            if folder.exists():
                raise InputError(f"{folder} is a file, so its species must be given.", options=["species"])
            raise InputError(f"{folder} is not a folder. Check the name.")
        root = Path(os.path.abspath(folder))  # noqa: PTH100 - as collect_images does
        parts = {item: item.path.relative_to(root).parts for item in collect_images([root])}
        if filed := {item: clean_name(steps[0]) for item, steps in parts.items() if len(steps) > 1}:
            names.update(filed)
            strays += [item for item in parts if item not in filed]
        else:
            names.update(dict.fromkeys(parts, clean_name(root.name)))
    return names


def _compile(pattern: str) -> re.Pattern:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(
            f"'{pattern}' is not a regular expression ({error}). Try one like '^[^_]+'.",
            options=["same_leaf"],
        ) from None
