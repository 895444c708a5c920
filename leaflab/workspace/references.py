"""The leaves that people have given to libraries. A library follows what becomes of each one."""

from typing import Any

from leaflab.workspace.entries import Capture, Determination, Measurement, Reference
from leaflab.workspace.state import State
from leaflab.workspace.store import Workspace


def library_references(workspace: Workspace, library: str) -> dict[str, Reference]:
    """The current reference of every leaf that has been given to a library, or taken out of it."""
    return {record.entry.leaf: record.entry for record in reversed(workspace.find(Reference, library))}


def leaf_references(workspace: Workspace, leaf: str) -> list[Reference]:
    """A leaf's reference in each library that holds it, or will when it is restored. Names are today's."""
    state, oldest_first = State(workspace), reversed(workspace.find_by_leaf(Reference, leaf))
    current = {record.entry.library: record.entry for record in oldest_first}
    return [
        reference.model_copy(update={"species": species})
        for reference in current.values()
        if (species := state.species_now(reference.species, reference, leaf))
    ]


def add_reference(workspace: Workspace, reference: Reference, **changes: Any) -> None:
    """Record a reference that supersedes the leaf's earlier ones."""
    with workspace.transaction():
        counts = {
            "revision": workspace.next_revision(Reference, reference.library),
            "name_changes": workspace.name_changes,
        }
        workspace.add(reference.model_copy(update=changes | counts))


def follow_sheet(workspace: Workspace, capture: str) -> None:
    """Take a sheet's removed leaves out of the libraries, and put its restored leaves back."""
    measurement = workspace.current(Measurement, capture)
    is_withdrawn = State(workspace).labelling(workspace.get(Capture, capture)).withdrawn
    present = {leaf.key for leaf in measurement.entry.leaves} if measurement and not is_withdrawn else set()
    for leaf in dict.fromkeys(record.entry.leaf for record in workspace.find(Determination, capture)):
        for reference in leaf_references(workspace, leaf):
            if reference.absent == (leaf in present):
                add_reference(workspace, reference, absent=leaf not in present)
