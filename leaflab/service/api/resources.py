"""The routes that calibrations, libraries, lesion models and sample tables have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Query

from leaflab import workspace as store
from leaflab.service.api.responses import page_of
from leaflab.service.station import CurrentStation
from leaflab.workspace import Frozen, Name, Page, Paging, Record, RecordId, Resource, State, Strict, Workspace


class ResourceItem(Frozen):
    id: str
    name: str
    created_at: str
    automatic: bool
    """True if it is in use, which makes it this station's default."""
    withdrawn: bool
    sheets: int
    """How many sheets are measured with it now."""


class ResourceQuery(Paging):
    withdrawn: bool = False
    """List only the removed ones."""


class Change(Strict):
    name: Name | None = None
    withdrawn: bool | None = None
    """True removes it, and false restores it. Nothing is deleted."""


ItemT = TypeVar("ItemT", bound=ResourceItem)


@dataclass(frozen=True)
class Resources(Generic[ItemT]):
    entry_type: type[Resource]
    item_type: type[ItemT]
    extra_fields: Callable[[Workspace, Record[Any]], dict[str, Any]] = lambda *_: {}
    """Gives the fields of an item that are not in its record."""

    def describe(self, workspace: Workspace, record_id: str) -> ItemT:
        record, state = workspace.get(self.entry_type, record_id), State(workspace)
        now = {
            "id": record.id,
            "name": state.name_of(record),
            "created_at": record.created_at,
            "automatic": store.is_in_use(workspace, record),
            "withdrawn": state.is_withdrawn(record.id),
            "sheets": store.count_measured_with(workspace, record.id),
        }
        return self.item_type.model_validate(dict(record.entry) | now | self.extra_fields(workspace, record))

    def add_routes(self, router: APIRouter) -> None:
        kind, item_type = store.kind_of(self.entry_type), self.item_type

        @router.get("", name=f"list_{kind}", response_model=Page[item_type])  # type: ignore[valid-type]
        def list_all(station: CurrentStation, query: Annotated[ResourceQuery, Query()]) -> Any:
            """Newest first."""
            state = State(station.workspace)
            ids = [each.id for each in station.workspace.find(self.entry_type)]
            page = page_of([each for each in ids if state.is_withdrawn(each) == query.withdrawn], query)
            return {
                "items": [self.describe(station.workspace, each) for each in page.items],
                "total": page.total,
            }

        @router.get("/{record_id}", name=f"get_{kind}", response_model=item_type)
        def get(station: CurrentStation, record_id: RecordId) -> Any:
            return self.describe(station.workspace, record_id)

        @router.patch("/{record_id}", name=f"change_{kind}", response_model=item_type)
        def amend(station: CurrentStation, record_id: RecordId, change: Change) -> Any:
            """Rename, remove or restore it."""
            store.amend(station.workspace, station.workspace.get(self.entry_type, record_id), **dict(change))
            return get(station, record_id)

        @router.put("/{record_id}/automatic", name=f"use_{kind}", response_model=item_type)
        def use(station: CurrentStation, record_id: RecordId) -> Any:
            """Use it from now on. Sheets that have been measured stay as they are."""
            store.use(station.workspace, station.workspace.get(self.entry_type, record_id))
            return get(station, record_id)

        @router.delete("/{record_id}/automatic", name=f"stop_using_{kind}", response_model=item_type)
        def stop_using(station: CurrentStation, record_id: RecordId) -> Any:
            store.stop_using(station.workspace, station.workspace.get(self.entry_type, record_id).id)
            return get(station, record_id)
