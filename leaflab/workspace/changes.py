"""Users' changes to sheets and species. Each change adds a record, and can be undone."""

from typing import Any

from leaflab.workspace.entries.measurements import Measurement
from leaflab.workspace.entries.resources import NameChange
from leaflab.workspace.entries.sheets import Annotation, Capture, Check, Determination
from leaflab.workspace.errors import ConflictError, NotFoundError
from leaflab.workspace.references import add_reference, leaf_references, update_sheet_references
from leaflab.workspace.state import State
from leaflab.workspace.store import Workspace


def annotate(workspace: Workspace, capture: str, **wanted: Any) -> None:
    """Set a sheet's `name`, `sample`, `notes` or `withdrawn`. Only what differs is recorded."""
    with workspace.transaction():
        now = State(workspace).labelling(workspace.get(Capture, capture))
        changes = {name: value for name, value in wanted.items() if value not in (None, getattr(now, name))}
        if changes:
            revision = workspace.next_revision(Annotation, capture)
            workspace.add(Annotation(capture=capture, revision=revision, **changes))
            update_sheet_references(workspace, capture)


def add_measurement(workspace: Workspace, measurement: Measurement) -> str:
    with workspace.transaction():
        added = workspace.add(measurement)
        update_sheet_references(workspace, measurement.capture)
    return added


def mark_checked(workspace: Workspace, capture: str, measurement: str | None) -> None:
    """Mark the measurement that a user has looked at as checked. None removes the mark."""
    with workspace.transaction():
        workspace.get(Capture, capture)
        current, last = workspace.current(Measurement, capture), workspace.current(Check, capture)
        if measurement and not (current and current.id == measurement):
            raise ConflictError("This sheet has changed since it was opened. Reload it and try again.")
        if measurement != (last.entry.measurement if last else None):
            revision = workspace.next_revision(Check, capture)
            workspace.add(Check(capture=capture, measurement=measurement, revision=revision))


def confirm_species(workspace: Workspace, capture: str, leaf: str, species: str | None) -> None:
    """Record or withdraw a leaf's species, and update the libraries that have the leaf."""
    with workspace.transaction():
        measurement = workspace.current(Measurement, capture)
        if not (measurement and any(each.key == leaf for each in measurement.entry.leaves)):
            raise NotFoundError("This sheet no longer has that leaf. Reload the sheet.")
        if species == State(workspace).confirmed_species(capture).get(leaf):
            return
        workspace.add(
            Determination(
                capture=capture,
                leaf=leaf,
                species=species,
                revision=workspace.next_revision(Determination, capture),
                name_changes=workspace.name_changes,
            )
        )
        for reference in leaf_references(workspace, leaf):
            add_reference(workspace, reference, species=species)


def change_name(
    workspace: Workspace, old: str, new: str | None, *, leaf: str | None = None, library: str | None = None
) -> str:
    """Rename, merge or remove a species, or remove it from one leaf. Return the change's id."""
    with workspace.transaction():
        return workspace.add(
            NameChange(old=old, new=new, leaf=leaf, library=library, revision=workspace.name_changes)
        )
