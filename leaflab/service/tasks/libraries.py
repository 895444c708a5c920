"""Importing, reading and changing libraries."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from leafid import recognition
from leaflab import workspace as store
from leaflab.service.requests import LibraryRequest, ReferenceRequest
from leaflab.service.tasks.context import JobContext, known_as
from leaflab.service.tasks.references import cut_out
from leaflab.service.tasks.shelf import leaf_subject, library_lock, open_library
from leaflab.workspace import LibraryEntry, Measurement, NotFoundError, Reference, State, Workspace

_PICTURE_SIDE = 260
_MOST_LISTED = 50


def admit(workspace: Workspace, draft: Path, name: str) -> str:
    # Opening may bring a file up to date, and the file that is kept must be the one that was given.
    with workspace.files.draft(name) as trial, known_as({trial: name}):
        recognition.Library.open(shutil.copyfile(draft, trial)).leaves()
    entry = LibraryEntry(
        name=Path(name).stem.strip() or "Library",
        file=workspace.files.keep(draft),
        name_changes=workspace.name_changes,
    )
    return store.add_resource(workspace, entry)


def add_reference(job: JobContext, request: ReferenceRequest) -> None:
    """Add the leaf as it is now, which may be after further corrections."""
    workspace = job.workspace
    job.say("Updating the library")
    capture = workspace.get(Measurement, request.measurement).entry.capture
    measurement = workspace.get(Measurement, store.get_capture(workspace, capture).measurement or "").entry
    numbers = {leaf.key: leaf.number for leaf in measurement.leaves}
    if request.leaf in numbers and not job.result.get("recorded"):
        files = cut_out(workspace, measurement, numbers[request.leaf])
        with workspace.transaction():
            species = State(workspace).confirmed_species(capture).get(request.leaf)
            absent = store.get_capture(workspace, capture).withdrawn
            for library in request.libraries:
                reference = Reference(library=library, leaf=request.leaf, species=species, absent=absent)
                store.add_reference(workspace, reference, **files)
            job.save(recorded=True)
    for library in request.libraries:
        open_library(workspace, library)


def species(workspace: Workspace, library: str) -> list[dict[str, Any]]:
    return [asdict(each) for each in open_library(workspace, library).library.species]


def leaves(workspace: Workspace, library: str, species: str | None) -> list[tuple[str, str]]:
    shelved = open_library(workspace, library)
    held = [leaf for leaf in shelved.library.leaves() if species in (None, leaf.species)]
    return [(shelved.leaf_ids[leaf.id], leaf.species) for leaf in held if leaf.id in shelved.leaf_ids]


def picture(workspace: Workspace, library: str, leaf: str) -> bytes:
    shelved = open_library(workspace, library)
    numbers = {public_id: number for number, public_id in shelved.leaf_ids.items()}
    if leaf not in numbers:
        raise NotFoundError("The library has no such leaf.")
    return shelved.library.thumbnail(numbers[leaf], _PICTURE_SIDE)


def remove(workspace: Workspace, library: str, leaf: str) -> None:
    """Say that the leaf is not of its species. That also withdraws its confirmation, at every station."""
    if name := dict(leaves(workspace, library, None)).get(leaf):
        subject = leaf_subject(library, leaf)
        with workspace.transaction():
            held = {each.library: each.species for each in store.leaf_references(workspace, leaf)}
            store.change_name(workspace, held.get(library) or name, None, leaf=subject, library=library)
    elif leaf not in open_library(workspace, library).leaf_ids.values():
        raise NotFoundError("The library has no such leaf.")


def copy(workspace: Workspace, library: str) -> Path:
    """A snapshot, which cannot change while it is being sent. It lacks the leaves that were taken out."""
    source = open_library(workspace, library).library.path
    with workspace.files.draft() as snapshot:
        pass
    with library_lock(workspace, library):
        shutil.copyfile(source, snapshot)
    with recognition.edit_library(snapshot) as editor:
        editor.purge()
    return snapshot


def evaluate(job: JobContext, request: LibraryRequest) -> None:
    job.say("Evaluating the library")
    shelved = open_library(job.workspace, request.library)
    evaluation = recognition.evaluate_library(shelved.library, progress=job.progress)
    job.save(
        accuracy=float(evaluation.accuracy()),
        confusions=[
            {"species": true, "answer": answer, "leaves": int(count)}
            for true, answer, count in evaluation.confusions[:_MOST_LISTED]
        ],
        need_more_leaves=list(evaluation.need_more_leaves),
        suspects=[
            {
                "leaf": shelved.leaf_ids.get(trial.leaf),
                "species": trial.species,
                "looks_like": trial.looks_like,
            }
            for trial in evaluation.suspects[:_MOST_LISTED]
        ],
    )
