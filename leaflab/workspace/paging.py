"""Lists that come a page at a time."""

from typing import Annotated, Generic, TypeVar

from pydantic import Field

from leaflab.workspace.fields import Frozen, Strict

ItemT = TypeVar("ItemT")


class Paging(Strict):
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    offset: Annotated[int, Field(ge=0, le=2_000_000_000)] = 0


class Page(Frozen, Generic[ItemT]):
    items: list[ItemT]
    total: int
