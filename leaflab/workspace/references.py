"""The leaves that users have added to libraries, kept up to date as their sheets change."""

from typing import Any

from leaflab.workspace.entries.measurements import Measurement
from leaflab.workspace.entries.resources import Reference
from leaflab.workspace.entries.sheets import Capture, Determination
from leaflab.workspace.state import State
from leaflab.workspace.store import Workspace


def library_references(workspace: Workspace, library: str) -> dict[str, Reference]:
    """The current reference of every leaf that has been given to a library, or taken out of it."""
    return {record.entry.leaf: record.entry for record in reversed(workspace.find(Reference, library))}


def leaf_references(workspace: Workspace, leaf: str) -> list[Reference]:
    """A leaf's reference, under its current species name, in each library that has it or will on restore."""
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


def update_sheet_references(workspace: Workspace, capture: str) -> None:
    """Take a sheet's removed leaves out of the libraries, and put its restored leaves back."""
    measurement = workspace.current(Measurement, capture)
    is_withdrawn = State(workspace).labelling(workspace.get(Capture, capture)).withdrawn
    present = {leaf.key for leaf in measurement.entry.leaves} if measurement and not is_withdrawn else set()
    for leaf in dict.fromkeys(record.entry.leaf for record in workspace.find(Determination, capture)):
        for reference in leaf_references(workspace, leaf):
            if reference.absent == (leaf in present):
                add_reference(workspace, reference, absent=leaf not in present)
