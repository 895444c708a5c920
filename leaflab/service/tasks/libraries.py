"""Importing, reading and changing libraries."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from leafid import recognition
from leaflab import workspace as store
from leaflab.service.requests import LibraryRequest, ReferenceRequest
from leaflab.service.tasks.context import JobContext
from leaflab.service.tasks.file_names import errors_naming
from leaflab.service.tasks.library_files import library_lock, open_library, qualified_leaf_id
from leaflab.service.tasks.references import cut_out
from leaflab.workspace import LibraryEntry, Measurement, NotFoundError, Reference, State, Workspace

_PICTURE_SIDE = 260
_MAX_LISTED = 50


def import_file(workspace: Workspace, draft: Path, name: str) -> str:
    # Check a copy, because opening a library may migrate it and the original must be stored unchanged.
    with workspace.files.draft(name) as trial, errors_naming({trial: name}):
        recognition.Library.open(shutil.copyfile(draft, trial)).leaves()
    entry = LibraryEntry(
        name=Path(name).stem.strip() or "Library",
        file=workspace.files.store(draft),
        name_changes=workspace.name_changes,
    )
    return store.add_resource(workspace, entry)


def add_reference(job: JobContext, request: ReferenceRequest) -> None:
    """Add the leaf as it is now, which may be after further corrections."""
    workspace = job.workspace
    job.set_message("Updating the library")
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
    opened = open_library(workspace, library)
    held = [leaf for leaf in opened.library.leaves() if species in (None, leaf.species)]
    return [(opened.leaf_ids[leaf.id], leaf.species) for leaf in held if leaf.id in opened.leaf_ids]


def picture(workspace: Workspace, library: str, leaf: str) -> bytes:
    opened = open_library(workspace, library)
    numbers = {public_id: number for number, public_id in opened.leaf_ids.items()}
    if leaf not in numbers:
        raise NotFoundError("The library has no such leaf.")
    return opened.library.thumbnail(numbers[leaf], _PICTURE_SIDE)


def remove(workspace: Workspace, library: str, leaf: str) -> None:
    """Record that the leaf's name is wrong. That also withdraws its confirmation, at every station."""
    if name := dict(leaves(workspace, library, None)).get(leaf):
        subject = qualified_leaf_id(library, leaf)
        with workspace.transaction():
            held = {each.library: each.species for each in store.leaf_references(workspace, leaf)}
            store.change_name(workspace, held.get(library) or name, None, leaf=subject, library=library)
    elif leaf not in open_library(workspace, library).leaf_ids.values():
        raise NotFoundError("The library has no such leaf.")


def copy(workspace: Workspace, library: str) -> Path:
    """Copy the library for download, without its removed leaves. The caller deletes the copy."""
    source = open_library(workspace, library).library.path
    with workspace.files.draft() as snapshot:
        pass
    with library_lock(workspace, library):
        shutil.copyfile(source, snapshot)
    with recognition.edit_library(snapshot) as editor:
        editor.purge()
    return snapshot


def evaluate(job: JobContext, request: LibraryRequest) -> None:
    job.set_message("Evaluating the library")
    opened = open_library(job.workspace, request.library)
    evaluation = recognition.evaluate_library(opened.library, progress=job.progress)
    job.save(
        accuracy=float(evaluation.accuracy()),
        confusions=[
            {"species": true, "answer": answer, "leaves": int(count)}
            for true, answer, count in evaluation.confusions[:_MAX_LISTED]
        ],
        need_more_leaves=list(evaluation.need_more_leaves),
        suspects=[
            {
                "leaf": opened.leaf_ids.get(trial.leaf),
                "species": trial.species,
                "looks_like": trial.looks_like,
            }
            for trial in evaluation.suspects[:_MAX_LISTED]
        ],
    )
