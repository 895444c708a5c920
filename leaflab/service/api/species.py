"""Species: confirming a leaf's, and renaming, merging or removing one everywhere."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from leaflab import workspace as store
from leaflab.service.api.responses import page_of
from leaflab.service.station import CurrentStation
from leaflab.workspace import (
    Frozen,
    Job,
    LeafKey,
    Name,
    NameChange,
    Page,
    Paging,
    Record,
    RecordId,
    State,
    Strict,
)

router = APIRouter(tags=["species"])


class Confirmation(Strict):
    species: Name | None
    """Null withdraws the confirmation."""
    library: Literal["auto"] | RecordId | None = None
    """A library to add the leaf to. `auto` means the one in use, and creates one if there is none."""


class Confirmed(Frozen):
    species: str | None
    """The name, spelt as it is elsewhere in the workspace."""
    library: str | None
    job: Job | None
    """The job that adds the leaf to the library. Null if there is nothing to add."""


class NewName(Strict):
    old: Name
    new: Name | None
    """The new name. If that species exists, the two are merged. Null removes the species."""
    library: RecordId | None = None
    """The library that has the species, if it is not the one in use."""


class NameChangeItem(NameChange):
    id: str
    created_at: str
    withdrawn: bool


class Undoing(Strict):
    withdrawn: bool
    """True undoes the change, and false makes it again."""


def _describe(state: State, record: Record[NameChange]) -> NameChangeItem:
    stamp = {"id": record.id, "created_at": record.created_at, "withdrawn": state.is_withdrawn(record.id)}
    return NameChangeItem.model_validate(dict(record.entry) | stamp)


@router.get("/species")
def list_species(station: CurrentStation, paging: Annotated[Paging, Query()]) -> Page[str]:
    return page_of(store.species_names(station.workspace), paging)


@router.put("/captures/{capture_id}/leaves/{leaf}/species")
async def confirm_species(
    station: CurrentStation, capture_id: RecordId, leaf: LeafKey, confirmation: Confirmation
) -> Confirmed:
    """Confirm a leaf's species. Any library that has the leaf is updated."""
    species, library, job = await station.run_task(
        "species.confirm", capture_id, leaf, confirmation.species, confirmation.library, sheet=capture_id
    )
    station.runner.wake()
    return Confirmed(species=species, library=library, job=job)


@router.post("/species/changes", status_code=201)
async def change_species(station: CurrentStation, change: NewName) -> NameChangeItem:
    """Rename a species in all leaves and libraries. The old name can then be used for other leaves."""
    added = await station.run_task("species.change", change.old, change.new, change.library)
    return _describe(State(station.workspace), station.workspace.get(NameChange, added))


@router.get("/species/changes")
def list_species_changes(station: CurrentStation, paging: Annotated[Paging, Query()]) -> Page[NameChangeItem]:
    """Newest first. They include the leaves that were taken out of libraries."""
    state, records = State(station.workspace), station.workspace.find(NameChange, **paging.model_dump())
    return Page(items=[_describe(state, each) for each in records], total=station.workspace.count(NameChange))


@router.patch("/species/changes/{change_id}")
def undo_species_change(station: CurrentStation, change_id: RecordId, undoing: Undoing) -> NameChangeItem:
    record = station.workspace.get(NameChange, change_id)
    store.amend(station.workspace, record, withdrawn=undoing.withdrawn)
    return _describe(State(station.workspace), record)
