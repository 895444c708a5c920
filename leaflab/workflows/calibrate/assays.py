"""Fitting chlorophyll or SPAD to the user's assays, from leaves that have been measured."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibration import DeviceAssay, fit_assay
from imaging import InputError, as_path, output_path
from imaging.tables import Table
from imaging.tables.numbers import is_missing
from leaflab.batch import FilePath
from leaflab.workflows.samples import LeafTable, RunRecord, read_results
from leaflab.workflows.samples.matching import match_ids
from leaflab.workflows.samples.results import results_folder
from leaflab.workflows.samples.sample_table import ID_COLUMNS, as_table

_COLUMNS = {
    "spad": ("spad", "spad value", "spad reading"),
    "chlorophyll": ("chlorophyll", "chl", "chlorophyll_ug_cm2"),
}
_MICROGRAMS_PER_CM2 = r"([uµμ]|micro)g\w*\W*(per\s*)?cm\W*[2²]"


def fit_chlorophyll(
    assays: Any, results: Any = None, *, out: FilePath | None = None, notify: Callable[[str], None] = print
) -> DeviceAssay:
    """Learn to estimate SPAD or chlorophyll from colour, using ten or more leaves that you have assayed.

    No calibration is needed. Give the result to `measure` as `assay`.

    Args:
        assays: A CSV or .xlsx file, a DataFrame or a dictionary, with a column `spad` or `chlorophyll`
            (µg/cm²). Repeated readings are averaged. With `results`, it needs a column `sample`, or the
            columns `image` and `leaf`. Without, it needs the leaves' `L`, `a` and `b`.
        results: The folder in which those leaves were measured, or what `measure` returned.
        out: The .assay file to write.
        notify: Called with a message if some readings match no measured leaf.

    Example:
        >>> leaves = {"L": range(30, 50), "a": [-12] * 20, "b": [18] * 20, "spad": range(60, 20, -2)}
        >>> fitted = leaflab.fit_chlorophyll(leaves)
        >>> fitted.assay.count, fitted.assay.rmse < 1
        (20, True)
    """
    if out is not None and as_path(out, "out").suffix.lower() == ".cal":
        raise InputError(f"{out}: this fit is not a calibration. Give a name that ends in .assay.")
    table = as_table(assays, [*_COLUMNS["spad"], *_COLUMNS["chlorophyll"]], "assays")
    table, quantity, amounts = assayed_amounts(table)
    if results is None:
        lab, texts, greens = _own_colours(table), _own_texts(table), None
    else:
        folder = results_folder(results)
        leaves, greens = read_results(folder, vectors=False), RunRecord.read(folder).calibration_greens
        members, amounts = _match(table, amounts, leaves, notify)
        colours = np.column_stack([leaves.traits[name] for name in "Lab"])
        lab = np.array([colours[rows].mean(axis=0) for rows in members]).reshape(-1, 3)
        texts = {
            name: [leaves.text[name][row] for rows in members for row in rows]
            for name in ("device", "colour_source")
        }
    device, source = (_only(texts[name], name) for name in ("device", "colour_source"))
    fitted = DeviceAssay(fit_assay(lab, amounts, quantity), device, source, greens)
    if out is not None:
        inputs = [Path(assays)] if isinstance(assays, str | PathLike) else []
        with output_path(Path(out), inputs=inputs, durable=True) as temporary:
            fitted.save(temporary)
    return fitted


def assay_column(table: Table) -> tuple[str, int]:
    """The quantity, "spad" or "chlorophyll", and the index of its column."""
    found = {quantity: at for quantity, names in _COLUMNS.items() if (at := table.find(*names)) is not None}
    if len(found) != 1:
        raise table.error("it needs one column of readings, called either spad or chlorophyll (in µg/cm²).")
    ((quantity, column),) = found.items()
    unit = re.search(r"[(\[](.*\w.*)[)\]]", table.header[column])
    if unit and unit[1].strip().casefold().startswith("spad"):
        return "spad", column
    if quantity == "chlorophyll" and unit and not re.fullmatch(_MICROGRAMS_PER_CM2, unit[1].strip(), re.I):
        raise table.error(f"it gives chlorophyll in {unit[1]}. Convert it to µg/cm².")
    return quantity, column


def assayed_amounts(table: Table) -> tuple[Table, str, NDArray[np.float64]]:
    """The table without its empty readings, the quantity, and the readings."""
    quantity, column = assay_column(table)
    kept = [row for row, cells in enumerate(table.rows) if not is_missing(cells[column])]
    table = replace(
        table, rows=[table.rows[row] for row in kept], line_numbers=[table.line_numbers[row] for row in kept]
    )
    return table, quantity, table.numbers([column])[:, 0]


def _own_colours(table: Table) -> NDArray[np.float64]:
    columns = [table.header.index(name) for name in "Lab" if name in table.header]
    if len(columns) < 3:
        raise table.error(
            "it has no columns L, a and b. Also give the folder in which the leaves were measured."
        )
    return table.numbers(columns)


def _own_texts(table: Table) -> dict[str, list[str]]:
    columns = {name: table.find(name) for name in ("device", "colour_source")}
    return {name: [] if at is None else list(table.text(at)) for name, at in columns.items()}


def _match(
    table: Table, amounts: NDArray, leaves: LeafTable, notify: Callable[[str], None]
) -> tuple[list[list[int]], NDArray[np.float64]]:
    """For each assayed leaf or sample: its rows among the leaves, and its mean reading."""
    if not {"L", "a", "b"} <= leaves.traits.keys():
        raise InputError("These results have no columns L, a and b. Measure colour pictures first.")
    keys = [name for name in ("image", "leaf") if table.find(name) is not None]
    if keys == ["leaf"] and table.find(*ID_COLUMNS) is not None:
        keys = []  # the user numbered the leaves within each sample, and those are not leaflab's numbers
    columns = [table.find(name) for name in keys] if "image" in keys else [table.find(*ID_COLUMNS)]
    if None in columns:
        raise table.error(
            "it must say which leaves were assayed. Add a column sample, or the columns image and leaf."
        )
    listed = list(map(" #".join, zip(*(table.text(at or 0) for at in columns), strict=True)))
    rows_of = defaultdict(list)
    for row in np.flatnonzero(~np.isnan(leaves.traits["L"])).tolist():
        rows_of[" #".join(leaves.text[name][row] for name in keys or ["sample"])].append(row)
    matches, unmatched = match_ids(filter(None, rows_of), listed)
    if unmatched:
        notify(f"Assayed, but not among the measured leaves: {', '.join(listed[row] for row in unmatched)}")
    assayed = [match for match in matches if match.table_rows]
    members = [[row for spelling in match.spellings for row in rows_of[spelling]] for match in assayed]
    return members, np.array([amounts[match.table_rows].mean() for match in assayed])


def _only(cells: Sequence[str], column: str) -> str | None:
    kinds = sorted(set(cells) - {""})
    if len(kinds) > 1:
        raise InputError(
            f"The assayed leaves differ in {column} ({', '.join(kinds)}). Fit each kind separately."
        )
    return kinds[0] if kinds else None
