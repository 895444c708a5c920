"""Building a library file from the workspace's records.

The records hold an optional imported file, the leaves added or removed since, and the changes of name. So all
stations can add to one library without conflicts. The file that is built here is only a cache.
"""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from imaging import Region, atomic_path, lab_converter, read_image, read_labels
from leafid import recognition
from leaflab.workspace import LibraryEntry, Record, Reference, State, Workspace, library_references


@dataclass(frozen=True)
class OpenLibrary:
    library: "recognition.Library"
    version: str
    """The number of changes since the library was made or imported, and a digest of them."""
    name_changes: int
    leaf_ids: Mapping[int, str]
    """Maps each leaf's number in the file to the id that all stations use. Removed leaves come first."""


def library_lock(workspace: Workspace, library_id: str) -> FileLock:
    return FileLock(workspace.cache / "libraries" / f"{library_id}.lock", is_singleton=True)


def open_library(workspace: Workspace, library_id: str) -> OpenLibrary:
    with workspace.transaction(write=False):
        name_changes = tuple(record.id for record in State(workspace).name_changes)
        return _opened(workspace, library_id, workspace.count(Reference, library_id), name_changes)


def qualified_leaf_id(library_id: str, leaf: str) -> str:
    """A leaf's id in a name change. A number is unique only within its file, so it gets a prefix."""
    return f"{library_id[:12]}/{leaf}" if leaf.isdecimal() and len(leaf) < 32 else leaf


@lru_cache(maxsize=2)
def _opened(
    workspace: Workspace, library_id: str, _references: int, name_changes: tuple[str, ...]
) -> OpenLibrary:
    record = workspace.get(LibraryEntry, library_id)
    path = workspace.cache / "libraries" / f"{library_id}.lib"
    with library_lock(workspace, library_id):
        _apply_records(workspace, record, path)
        library = recognition.Library.open(path)
        leaves = [*library.leaves(removed=True), *library.leaves()]
    changes = sorted([*name_changes, *(each.id for each in workspace.find(Reference, library_id))])
    digest = hashlib.sha256("".join(changes).encode()).hexdigest()[:12]
    leaf_ids = {leaf.id: _public_id(library_id, leaf) for leaf in leaves}
    return OpenLibrary(library, f"{len(changes)}-{digest}", workspace.name_changes, leaf_ids)


def _imported_names(workspace: Workspace, entry: LibraryEntry, path: Path) -> dict[str, str]:
    """The species of each leaf in the imported file. The first call creates the cached library file."""
    listing = path.with_suffix(".json")
    if not (listing.exists() and path.exists()):
        with atomic_path(path) as partial:
            if entry.file:
                shutil.copyfile(workspace.files.path(entry.file), partial)
            names = {leaf.id: leaf.species for leaf in recognition.Library.create(partial).leaves()}
        with atomic_path(listing) as partial:
            partial.write_text(json.dumps(names))
    return json.loads(listing.read_text())


def _apply_records(workspace: Workspace, library: Record[LibraryEntry], path: Path) -> None:
    state, references = State(workspace), library_references(workspace, library.id)
    imported = _imported_names(workspace, library.entry, path)
    given = {_source(reference): reference for reference in references.values() if not reference.absent}

    def species_of(leaf: "recognition.ReferenceLeaf") -> str | None:
        if reference := given.pop(leaf.source, None):
            return state.species_now(reference.species, reference, reference.leaf)
        number = _public_id(library.id, leaf)
        name = None if number in references else imported.get(number)
        return state.species_now(name, library.entry, qualified_leaf_id(library.id, number))

    opened = recognition.Library.open(path)
    held, removed = opened.leaves(), opened.leaves(removed=True)
    wanted = {leaf.id: species_of(leaf) for leaf in (*held, *removed)}
    with recognition.edit_library(path) as editor:
        names = _rename_whole_species(editor, held, wanted)
        for leaf in held:
            if not (species := wanted[leaf.id]):
                editor.remove_leaf(leaf.id)
            elif species != names[leaf.species]:
                editor.move_leaf(leaf.id, species)
        for leaf in removed:
            if species := wanted[leaf.id]:
                editor.restore_leaf(leaf.id)
                editor.move_leaf(leaf.id, species)
        for source, reference in given.items():
            species = state.species_now(reference.species, reference, reference.leaf)
            if species and reference.picture and reference.mask:
                image = read_image(workspace.files.path(reference.picture))
                region = Region.from_mask(read_labels(workspace.files.path(reference.mask)) > 0)
                specimen = recognition.cut_specimen(image, region, lab_converter(image))
                editor.add(species, recognition.make_entry(specimen, editor.features), source=source)


def _rename_whole_species(
    editor: "recognition.LibraryEditor",
    held: list["recognition.ReferenceLeaf"],
    wanted: Mapping[int, str | None],
) -> dict[str, str]:
    """Rename each species whose leaves all get one new name, keeping its notes. Return the new names."""
    names = {leaf.species: leaf.species for leaf in held}
    for old in list(names):
        new = {name for leaf in held if leaf.species == old and (name := wanted[leaf.id])}
        others = [name for first, name in names.items() if first != old]
        if len(new) == 1 and old not in new and not recognition.matching_name(min(new), others):
            names[old] = min(new)
            editor.rename(old, names[old])
    return names


def _source(reference: Reference) -> str:
    return f"{reference.library[:12]}/{reference.leaf}/{''.join(name[:6] for name in reference.files)}"


def _public_id(library_id: str, leaf: "recognition.ReferenceLeaf") -> str:
    """A confirmed leaf's key, or the number of a leaf in the imported file."""
    return leaf.source.split("/")[1] if leaf.source.startswith(f"{library_id[:12]}/") else str(leaf.id)
