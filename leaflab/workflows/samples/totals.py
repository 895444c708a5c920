"""One row for each sample: totals and means of its leaves, joined with the user's table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, get_args

import numpy as np
from numpy.typing import NDArray

from imaging import InputError
from imaging.tables import write_columns
from leaflab.frames import to_frame
from leaflab.workflows.samples.averages import group_counts, group_means, group_sums
from leaflab.workflows.samples.flags import SAMPLE_FLAGS
from leaflab.workflows.samples.leaf_table import LeafTable
from leaflab.workflows.samples.masses import Petiole, mass_traits
from leaflab.workflows.samples.matching import Match, match_ids
from leaflab.workflows.samples.missing_ids import likely_samples
from leaflab.workflows.samples.naming import file_of
from leaflab.workflows.samples.sample_table import Cell, SampleTable

if TYPE_CHECKING:
    import pandas

Column = NDArray | list[Any]

NOT_LEAVES = {"not_a_leaf", "maybe_not_a_leaf"}
"""Rows with these flags can be excluded from a total. Any other row is tissue that was weighed."""

_OTHER_TOTALS = ("blade_area_mm2", "area_px")
_MASSES = ("dry_mass_g", "fresh_mass_g")
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """The table that samples.csv holds: a row for each sample.

    `rows()` gives each as a dictionary, `to_frame()` gives a DataFrame, and `write(path)` a CSV file.

    Attributes:
        columns: Each column by name. Measured columns are arrays, with NaN for an empty cell. The others are
            lists, with None for an empty cell.
        notes: Messages about what to check, such as IDs that do not match and unlikely masses.

    Example:
        >>> samples = leaflab.measure("demo/species/round", "round", jobs=1).samples
        >>> len(samples), samples.to_frame().columns[:4].tolist()
        (6, ['sample', 'images', 'leaves', 'area_mm2'])
    """

    columns: Mapping[str, Column]
    notes: Sequence[str]
    leaves: LeafTable
    sample_of_row: NDArray[np.intp]
    """For each row of `leaves`, the index of its sample."""
    sample_of_leaf: NDArray[np.intp]
    """For each leaf, the index of its sample, or -1 if the leaf was excluded."""
    lacks_images: NDArray[np.bool_]
    """For each sample, whether one of its images failed or may have no ID."""
    user_columns: Sequence[str]
    petiole: Petiole
    exclude: Sequence[str]

    def __len__(self) -> int:
        return len(self.columns["sample"])

    def __repr__(self) -> str:
        return f"Samples({len(self)} samples, {len(self.columns)} columns)"

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each sample's cells by column, with None for an empty one."""
        for cells in self._cells():
            yield {
                name: cell if cell == cell else None for name, cell in zip(self.columns, cells, strict=True)
            }

    def write(self, destination: Path | TextIO) -> None:
        write_columns(destination, self.columns)

    def to_frame(self) -> "pandas.DataFrame":
        return to_frame(self.columns)

    def _cells(self) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            parts = (column[start : start + _ROWS_AT_ONCE] for column in self.columns.values())
            yield from zip(
                *(part if isinstance(part, list) else part.tolist() for part in parts), strict=True
            )


def total_samples(
    leaves: LeafTable,
    table: SampleTable | None = None,
    *,
    petiole: Petiole = "include",
    exclude: Sequence[str] = (),
) -> Samples:
    """Group leaves into samples. Leaves with a flag in `exclude` do not count.

    A total is divided by the mass of the whole sample, so it is left empty if any leaf may be missing.
    """
    check_petiole(petiole)
    matches, unmatched_rows, sample_of_row = _find_samples(leaves, table)
    count, leaf_count = len(matches), leaves.leaf_count
    is_excluded = leaves.has_flag(exclude)[:leaf_count]
    sample_of_leaf = np.where(is_excluded, -1, sample_of_row[:leaf_count])
    sizes = group_counts(sample_of_leaf, count)

    def samples_with(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return group_counts(sample_of_row[: len(rows)][rows], count) > 0

    images, merged = _count_images(leaves, matches, sample_of_row)
    lacks_id = np.array([not sample for sample in leaves.text["sample"]], bool)
    is_real_leaf = ~leaves.has_flag(NOT_LEAVES & set(exclude))[:leaf_count]
    flags = {
        "no_sample_id": samples_with(lacks_id),
        "may_be_incomplete": samples_with(_may_lack_an_image(leaves, lacks_id, exclude)),
        "ids_merged": merged,
        "leaves_excluded": samples_with(is_excluded & is_real_leaf),
        "image_failed": samples_with(leaves.has_flag(["image_failed"])),
    }
    lacks_images = flags["may_be_incomplete"] | flags["image_failed"]
    is_whole = (sizes > 0) & ~lacks_images & ~flags["leaves_excluded"]

    def total(trait: str) -> NDArray[np.float64]:
        values = leaves.traits.get(trait, np.full(leaf_count, np.nan))
        return np.where(is_whole, group_sums(sample_of_leaf, count, values), np.nan)

    names = [match.spellings[0] for match in matches]
    columns: dict[str, Column] = {"sample": names, "images": images, "leaves": sizes}
    columns |= {"area_mm2": total("area_mm2"), "mean_area_mm2": np.full(count, np.nan), "flags": []}
    columns |= {
        f"mean_{name}": group_means(sample_of_leaf, count, values) for name, values in leaves.traits.items()
    }
    columns |= {name: total(name) for name in _OTHER_TOTALS if name in leaves.traits}
    if any(leaves.text["species"]):
        columns["identified_species"] = shared_text(leaves.text["species"], sample_of_leaf, count)

    joined = _join(table, matches) if table else {}
    joined = {f"user_{name}" if name in columns else name: cells for name, cells in joined.items()}
    if table:
        row_counts = np.array([len(match.table_rows) for match in matches], int)
        flags["not_in_table"] = (row_counts == 0) & ~flags["no_sample_id"]
        flags["repeated_in_table"] = row_counts > 1
    if "dry_mass_g" in joined:
        masses = {name: np.array(joined[name], float) for name in _MASSES if name in joined}
        area = total("area_mm2" if petiole == "include" else "blade_area_mm2")
        traits, mass_flags = mass_traits(area, masses["dry_mass_g"], masses.get("fresh_mass_g"))
        flags |= {flag: has & (row_counts == 1) for flag, has in mass_flags.items()}
        derived = traits | {"sla_petiole": [f"{petiole}d"] * count}
        joined = {f"user_{name}" if name in derived else name: cells for name, cells in joined.items()}
        columns |= joined | masses | derived
    else:
        columns |= joined
    columns["flags"] = _flag_cells(leaves, sample_of_row, count, flags)

    warnings = {f"{flag}: {SAMPLE_FLAGS[flag]} Samples": has for flag, has in flags.items()}
    has_empty_image = is_whole & samples_with(leaves.has_flag(["no_leaves"]))
    warnings["Samples with an image in which no leaf was found. Check that it is blank"] = has_empty_image
    if "dry_mass_g" in joined:
        unscaled = samples_with(leaves.has_flag(["no_scale"])[:leaf_count])
        warnings["Samples with no scale, and so no area and no SLA"] = unscaled
    notes = [
        _note(warning, [" = ".join(matches[at].spellings) for at in np.flatnonzero(has).tolist()])
        for warning, has in warnings.items()
        if has.any()
    ]
    if table:
        notes = [*table.notes, *notes, *_unmatched_notes(table, unmatched_rows)]
    return Samples(
        columns,
        notes,
        leaves,
        sample_of_row,
        sample_of_leaf,
        lacks_images,
        list(joined),
        petiole,
        list(exclude),
    )


def check_petiole(petiole: str) -> None:
    if petiole not in get_args(Petiole):
        raise InputError(f"For the petiole, choose include or exclude, not '{petiole}'.", options=["petiole"])


def shared_text(cells: Sequence[str], groups: NDArray[np.intp], count: int) -> list[str | None]:
    """For each group, the text that all its rows have, or `mixed` if they differ."""
    shared: list[str | None] = [None] * count
    for group, cell in set(zip(groups.tolist(), cells, strict=False)):
        if cell and group >= 0:
            shared[group] = cell if shared[group] is None else "mixed"
    return shared


def _find_samples(
    leaves: LeafTable, table: SampleTable | None
) -> tuple[list[Match], list[int], NDArray[np.intp]]:
    """The samples, the table's unmatched rows, and each row's sample.

    An image with no ID is its own sample.
    """
    ids, images = leaves.text["sample"], leaves.text["image"]
    matches, unmatched_rows = match_ids(filter(None, ids), table.ids if table else [])
    by_id = {spelling: at for at, match in enumerate(matches) for spelling in match.spellings}
    unnamed = dict.fromkeys(image for image, sample in zip(images, ids, strict=True) if not sample)
    by_image = {image: at for at, image in enumerate(unnamed, len(matches))}
    matches += [Match([image]) for image in unnamed]
    rows = [by_id[sample] if sample else by_image[image] for image, sample in zip(images, ids, strict=True)]
    return matches, unmatched_rows, np.array(rows, np.intp)


def _may_lack_an_image(
    leaves: LeafTable, lacks_id: NDArray[np.bool_], exclude: Sequence[str]
) -> NDArray[np.bool_]:
    """For each row, whether an image with no ID is likely to belong to the same sample."""
    images, ids = leaves.text["image"], leaves.text["sample"]
    without_id = set(compress(images, lacks_id & ~leaves.has_flag(["no_leaves"])))
    if not without_id or "no_sample_id" in exclude:
        return np.zeros(len(leaves), bool)
    # After the user's edits, only some of an image's leaves may have an ID.
    edited = {sample for image, sample in zip(images, ids, strict=True) if sample and image in without_id}
    likely = edited | likely_samples(dict(zip(images, ids, strict=True)), without_id)
    return np.array([sample in likely for sample in ids], bool)


def _count_images(
    leaves: LeafTable, matches: Sequence[Match], sample_of_row: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """How many images each sample has, and whether they may belong to different samples."""
    pairs = dict.fromkeys(zip(sample_of_row.tolist(), leaves.text["image"], strict=True))
    counts = group_counts(np.array([sample for sample, _ in pairs], np.intp), len(matches))
    merged = np.array([len(match.spellings) > 1 for match in matches], bool)
    first_of_stem: dict[tuple[int, str], object] = {}
    has_several = (counts > 1).tolist()
    for sample, image in pairs:
        if has_several[sample]:
            file = file_of(image)
            merged[sample] |= first_of_stem.setdefault((sample, file.stem), file) != file
    return counts, merged


def _join(table: SampleTable, matches: Sequence[Match]) -> dict[str, list[Cell]]:
    """The table's columns, with a cell for each sample.

    A sample with several rows gets the cells that they agree on. It gets no mass, because the rows could be
    parts of the sample or copies of one row.
    """

    def cell(name: str, cells: list[Cell], rows: list[int]) -> Cell:
        if len(rows) == 1:
            return cells[rows[0]]
        values = {cells[row] for row in rows}
        return values.pop() if len(values) == 1 and name not in _MASSES else None

    return {
        name: [cell(name, cells, match.table_rows) for match in matches]
        for name, cells in table.columns.items()
    }


def _flag_cells(
    leaves: LeafTable, sample_of_row: NDArray[np.intp], count: int, own: Mapping[str, NDArray[np.bool_]]
) -> list[str]:
    found: dict[int, list[str]] = defaultdict(list)
    for sample, cell in dict.fromkeys(zip(sample_of_row.tolist(), leaves.text["flags"], strict=True)):
        if cell:
            found[sample] += filter(None, cell.split(";"))
    for flag, has in own.items():
        for sample in np.flatnonzero(has).tolist():
            found[sample].append(flag)
    return [";".join(dict.fromkeys(found.get(sample, ()))) for sample in range(count)]


def _unmatched_notes(table: SampleTable, rows: Sequence[int]) -> list[str]:
    ids = [table.ids[row] for row in rows]
    repeated = [match.spellings[0] for match in match_ids(ids, ids)[0] if len(match.table_rows) > 1]
    lists = {
        f"Samples in {table.name}, but in no image": list(dict.fromkeys(ids)),
        f"Of those, listed more than once in {table.name}": repeated,
    }
    return [_note(what, listed) for what, listed in lists.items() if listed]


def _note(what: str, ids: Sequence[str]) -> str:
    return f"{what} ({len(ids)}): {', '.join(ids)}"
