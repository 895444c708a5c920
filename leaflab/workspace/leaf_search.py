"""Finding leaves in the catalogue."""

import json
from collections.abc import Iterator
from sqlite3 import Row
from typing import Any, Literal

from leaflab.workspace.fields import Frozen, Strict, Trimmed, Value
from leaflab.workspace.paging import Page, Paging
from leaflab.workspace.sheet_search import matching_words
from leaflab.workspace.store import Workspace

_LEAF_COLUMNS = """key, captures.id AS capture, measurement, name, leaves.sample, captured_at, number,
    species, confirmed, leaves.checked, row"""
_LEAF_JOINS = "CROSS JOIN leaf_values USING (id) CROSS JOIN captures ON position = leaves.capture"


class LeafFilter(Strict):
    search: Trimmed = ""
    """Part of a file name, sample ID, note or species."""
    species: Trimmed | None = None
    sample: Trimmed | None = None
    """Exactly this sample ID."""
    status: Literal["any", "confirmed", "unconfirmed", "flagged", "unflagged", "checked", "unchecked"] = "any"


class SortedLeaves(LeafFilter):
    sort: Literal["newest", "name", "species", "sample", "area_mm2", "length_mm", "width_mm"] = "newest"
    descending: bool = False

    @property
    def order(self) -> str:
        """The ORDER BY clause. Within a sheet, higher leaf numbers have lower ids."""
        direction, opposite = ("DESC", "ASC") if self.descending else ("ASC", "DESC")
        if self.sort == "newest":
            return f"leaves.id {opposite}"
        if self.sort == "name":
            return f"(SELECT name FROM captures WHERE position = leaves.capture) {direction}, leaves.id DESC"
        return f"leaves.{self.sort} {direction}, leaves.id {direction}"


class LeafQuery(SortedLeaves, Paging):
    pass


class LeafItem(Frozen):
    key: str
    capture: str
    measurement: str
    name: str
    sample: str
    captured_at: str
    """The picture's date, or else when it was stored. `row` has only the picture's own date."""
    number: int
    species: str
    """The confirmed species, or else the library's suggestion. `row` always has the suggestion."""
    confirmed: bool
    checked: bool
    row: dict[str, Value]


def list_leaves(workspace: Workspace, query: LeafQuery) -> Page[LeafItem]:
    with workspace.transaction(write=False) as database:
        where, values = _where(workspace, query)
        total = database.execute(f"SELECT count(*) FROM leaves {where}", values).fetchone()[0]
        order = query.order
        if query.sort == "newest" and not where:  # the same order, from an index far smaller than the table
            order = f"{order.replace('.id', '.capture')}, {order}"
        rows = database.execute(
            f"SELECT {_LEAF_COLUMNS} FROM leaves {_LEAF_JOINS} WHERE leaves.id IN "
            f"(SELECT id FROM leaves {where} ORDER BY {order} LIMIT ? OFFSET ?) ORDER BY {query.order}",
            (*values, query.limit, query.offset),
        ).fetchall()
    return Page[LeafItem](items=[{**row, "row": json.loads(row["row"])} for row in rows], total=total)  # type: ignore[misc]


def count_leaves(workspace: Workspace, chosen: LeafFilter) -> int:
    where, values = _where(workspace, chosen)
    return workspace.database.execute(f"SELECT count(*) FROM leaves {where}", values).fetchone()[0]


def each_leaf(workspace: Workspace, chosen: SortedLeaves) -> Iterator[Row]:
    """Every leaf that passes the filter, with its notes, spectrum and Fourier coefficients."""
    where, values = _where(workspace, chosen)
    return workspace.database.execute(
        f"SELECT {_LEAF_COLUMNS}, notes, device, spectrum, fourier FROM leaves {_LEAF_JOINS} {where} "
        f"ORDER BY {chosen.order}",
        values,
    )


def count_groups(workspace: Workspace, chosen: LeafFilter, by: Literal["species", "sample"]) -> list[Row]:
    """Each name and how many leaves have it, the commonest first."""
    where, values = _where(workspace, chosen)
    query = f"SELECT {by}, count(*) FROM leaves {where} GROUP BY 1 ORDER BY 2 DESC, 1"
    return workspace.database.execute(query, values).fetchall()


def trait_names(
    workspace: Workspace, chosen: LeafFilter, *, numbers_only: bool = False, max_leaves: int = -1
) -> list[str]:
    """The columns that the newest leaves have."""
    where, values = _where(workspace, chosen)
    rows = workspace.database.execute(
        f"SELECT DISTINCT trait.key FROM (SELECT row FROM leaves CROSS JOIN leaf_values USING (id) {where} "
        "ORDER BY leaves.id DESC LIMIT ?), json_each(row) AS trait "
        "WHERE NOT ? OR type IN ('integer', 'real')",
        (*values, max_leaves, numbers_only),
    )
    return [row[0] for row in rows]


def trait_values(workspace: Workspace, chosen: LeafFilter, trait: str) -> list[Row]:
    """Each leaf's value of a trait, and its spectrum as float64 bytes."""
    where, values = _where(workspace, chosen)
    return workspace.database.execute(
        "SELECT json_extract(row, '$.' || ?), spectrum "
        f"FROM leaves CROSS JOIN leaf_values USING (id) {where}",
        (trait, *values),
    ).fetchall()


def species_names(workspace: Workspace) -> list[str]:
    # This skips from name to name in the index, whereas DISTINCT would read every leaf.
    rows = workspace.database.execute(
        """WITH RECURSIVE names (name) AS (
            SELECT '' UNION ALL
            SELECT (SELECT min(species) FROM leaves WHERE species > name) FROM names WHERE name IS NOT NULL)
        SELECT json_group_array(name) FROM names WHERE name > ''"""
    )
    return json.loads(rows.fetchone()[0])


def _where(workspace: Workspace, chosen: LeafFilter) -> tuple[str, list[Any]]:
    terms, values = [], []
    for column, value in (("species", chosen.species), ("sample", chosen.sample)):
        if value is not None:
            terms.append(f"leaves.{column} = ?")
            values.append(value)
    if chosen.status != "any":
        column = chosen.status.removeprefix("un")
        terms.append(f"leaves.{column} = {int(column == chosen.status)}")
    if chosen.search:
        captures, words = matching_words(chosen.search)
        names = [name for name in species_names(workspace) if chosen.search.casefold() in name.casefold()]
        by_species = "OR species IN (SELECT value FROM json_each(?))" if names else ""
        terms.append(f"(leaves.capture IN ({captures}) {by_species})")
        values += [*words, json.dumps(names)] if names else words
    return ("WHERE " + " AND ".join(terms) if terms else ""), values
