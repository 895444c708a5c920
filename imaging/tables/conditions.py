"""Files that measure each sample under several conditions: with and without gloss, or with and without UV."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from imaging.tables.samples import Samples
from imaging.tables.table import Table

_CONDITIONS = ("SCE", "SPEX", "M2", "M0", "M1", "M3", "SCI", "SPIN")
"""In order of preference. A scanner sees no specular reflection, and its lamp has no UV."""
_WITH_GLOSS = {"SCI", "SPIN"}
_CONDITION_COLUMNS = ("measurement mode", "measurement condition", "condition", "mode", "m condition")


def split_conditions(table: Table) -> tuple[Table, list[str]]:
    """Return the table with an id on every row, and each row's measurement condition, if it has any.

    Konica Minolta's software may name only the first of a sample's rows.
    """
    named = {column for name in _CONDITION_COLUMNS for column in table.find_all(name)}
    for column, first in enumerate(table.rows[0]):
        # M1 and M2 are also likely names for samples, so their column must say what it holds.
        if first.upper() in _CONDITIONS and (first.upper().startswith("S") or column in named):
            conditions = [row[column].upper() for row in table.rows]
            if set(conditions) <= set(_CONDITIONS) and column != table.id_column():
                return _with_ids_filled(table, conditions), conditions
    return table, []


def by_condition(path: Path, samples: Samples, conditions: Sequence[str], *, keep_one: bool) -> Samples:
    """Keep the samples of the preferred condition, or keep all and add the condition to each id."""
    present = set(conditions)
    # In a long table the rows are wavelengths, not samples.
    if not present or len(conditions) != len(samples):
        return samples
    if keep_one:
        chosen = next((name for name in _CONDITIONS if name in present), conditions[0])
        notes = samples.notes
        if len(present) > 1:
            notes += (f"{path} has several measurement conditions; {chosen} is used.",)
        if chosen in _WITH_GLOSS:
            notes += (f"{path} includes gloss ({chosen}), which a scanner does not see. SCE is better.",)
        return replace(samples, notes=notes).take(np.array(conditions) == chosen)
    if len(present) == 1:
        return samples
    ids = tuple(map(" ".join, zip(samples.ids, conditions, strict=True)))
    return replace(samples, ids=ids, spectra=samples.spectra and replace(samples.spectra, ids=ids))


def _with_ids_filled(table: Table, conditions: Sequence[str]) -> Table:
    column, rows = table.id_column() or 0, [list(row) for row in table.rows]
    for previous, row, condition in zip(rows, rows[1:], conditions[1:], strict=False):
        if not row[column] and condition != conditions[0]:
            row[column] = previous[column]
    return replace(table, rows=rows)
