"""Confirming and renaming species. A typed name gets the spelling that the workspace already uses."""

from leafid import recognition
from leaflab import workspace as store
from leaflab.service.lanes import REVIEW
from leaflab.service.requests import ReferenceRequest
from leaflab.service.tasks.library_files import open_library
from leaflab.workspace import Job, JobQueue, LibraryEntry, NotFoundError, State, Workspace

_FIRST_LIBRARY = "My library"


def confirm(
    workspace: Workspace, capture: str, leaf: str, species: str | None, library: str | None
) -> tuple[str | None, str | None, Job | None]:
    """Return the species as it is spelt, the library that gets the leaf, and the job that adds it."""
    sheet, chosen = store.get_capture(workspace, capture), None if library == "auto" else library
    species = species and _spelling(species, _names(workspace, chosen, sheet.library))
    with workspace.transaction():
        store.confirm_species(workspace, capture, leaf, species)
        if not (species and library and sheet.measurement):
            return species, None, None
        chosen = store.usable(workspace, LibraryEntry, chosen or _library_in_use(workspace)).id
        if any(reference.library == chosen for reference in store.leaf_references(workspace, leaf)):
            return species, chosen, None
        request = ReferenceRequest(measurement=sheet.measurement, leaf=leaf, libraries=[chosen]).model_dump()
        return species, chosen, JobQueue(workspace).submit_once("libraries.add_reference", [REVIEW], request)


def change(workspace: Workspace, old: str, new: str | None, library: str | None) -> str:
    """Rename, merge or remove a species, and return the change's id."""
    names = _names(workspace, library)
    new = new and _spelling(new, [name for name in names if name != old])
    with workspace.transaction():
        for last in State(workspace).name_changes[-1:]:
            is_repeated = (last.entry.old, last.entry.new, last.entry.leaf) == (old, new, None)
            if is_repeated and old not in store.species_names(workspace):
                return last.id
        if old not in names:
            raise NotFoundError(f"There is no species called {old}.", options=["old"])
        return store.change_name(workspace, recognition.clean_name(old), new)


def _names(workspace: Workspace, *libraries: str | None) -> list[str]:
    chosen = dict.fromkeys(filter(None, (*libraries, store.in_use(workspace, LibraryEntry))))
    in_libraries = [each.name for id in chosen for each in open_library(workspace, id).library.species]
    return [*in_libraries, *store.species_names(workspace)]


def _spelling(name: str, names: list[str]) -> str:
    return recognition.matching_name(name, names) or recognition.clean_name(name)


def _library_in_use(workspace: Workspace) -> str:
    if library := store.in_use(workspace, LibraryEntry):
        return library
    library = store.add_resource(workspace, LibraryEntry(name=_FIRST_LIBRARY))
    store.use(workspace, workspace.get(LibraryEntry, library))
    return library
