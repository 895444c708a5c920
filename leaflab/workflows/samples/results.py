"""Reading a folder of results back, as leaflab wrote it or after the user has corrected leaves.csv."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from math import isnan, nan
from operator import itemgetter
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging import InputError
from imaging.tables import read_keyed_table
from imaging.tables.numbers import is_missing, parse_number
from imaging.tables.write import unescape_formula
from leaflab.batch.keeping import open_rows
from leaflab.workflows.samples.leaf_table import (
    SPECTRUM_COLUMNS,
    TEXT_COLUMNS,
    ImageRecord,
    LeafTable,
    fourier_columns,
    is_trait,
)
from leaflab.workflows.samples.naming import SampleRule, file_of

_ROWS_AT_ONCE = 200


def results_folder(results: object) -> Path:
    given = getattr(results, "folder", results)
    if not isinstance(given, str | PathLike):
        raise InputError(
            f"The results must be a folder, or what `measure` returned, not a {type(given).__name__}."
        )
    path = Path(given)
    return path.parent if path.name == "leaves.csv" else path


def read_results(folder: Path, *, vectors: bool = True) -> LeafTable:
    """Read leaves.csv and images.csv. With `vectors`, also read spectra.csv and fourier.csv."""
    if not (folder / "leaves.csv").is_file():
        raise InputError(f"{folder} holds no leaves.csv. Give the folder that `leaflab measure` wrote.")
    text, traits = _read_leaves(folder / "leaves.csv")
    images = _read_images(folder, text["image"])
    if unknown := set(text["image"]).difference(record.image for record in images):
        raise InputError(
            f"{folder / 'leaves.csv'}: '{min(unknown)}' is not an image that was measured. Correct the name "
            "or delete its row. If its letters look wrong, save the table as CSV UTF-8."
        )
    spectra = fourier = None
    if vectors:
        keys = text["image"], text["leaf"]
        spectra, fourier = (_read_vectors(folder / name, keys) for name in ("spectra.csv", "fourier.csv"))
    return LeafTable.with_images(text, traits, images, spectra, fourier)


def _read_leaves(path: Path) -> tuple[dict[str, list[str]], dict[str, NDArray[np.float64]]]:
    with _table(path) as (header, rows, mark):
        if missing := [name for name in ("image", "leaf", "area_mm2", "flags") if name not in header]:
            raise InputError(
                f"{path} has no column {missing[0]}. Keep the names that leaflab gave the columns."
            )
        text: dict[str, list[str]] = {name: [] for name in TEXT_COLUMNS}
        numbers: dict[str, list[NDArray]] = {name: [] for name in header if name and is_trait(name)}
        first_non_number: dict[str, str] = {}
        shared: dict[str, str] = {}  # equal cells share one string, which saves memory
        while part := list(islice(rows, _ROWS_AT_ONCE)):
            columns = dict(zip(header, zip(*part, strict=True), strict=True))
            for name, cells in text.items():
                column = columns.get(name, ("",) * len(part))
                shared.update((cell, unescape_formula(cell)) for cell in set(column).difference(shared))
                cells += map(shared.__getitem__, column)
            for name, arrays in numbers.items():
                values, non_number = _numbers(columns[name], mark)
                arrays.append(values)
                if non_number:
                    first_non_number.setdefault(name, non_number)
    if unnumbered := [cell for cell in set(text["leaf"]) if not cell.isdecimal()]:
        image = text["image"][text["leaf"].index(unnumbered[0])]
        raise InputError(f"{path}: the row '{image}' has no leaf number. Correct or delete it.")
    traits = {name: np.concatenate([np.empty(0), *numbers.pop(name)]) for name in list(numbers)}
    first_non_number |= {name: "inf" for name, values in traits.items() if np.isinf(values).any()}
    for name, cell in first_non_number.items():
        # A column with no numbers at all is text that the user added.
        if not np.isnan(traits.pop(name)).all():
            raise InputError(
                f"{path}: '{cell[:40]}' in the column {name} is not a number. Correct or delete it."
            )
    return text, traits


def _numbers(cells: Sequence[str], mark: str) -> tuple[NDArray[np.float64], str | None]:
    """The values, and the first cell that is neither a number nor empty."""
    if mark == ".":
        with suppress(ValueError):
            return np.fromiter(map(float, cells), float, len(cells)), None
        with suppress(ValueError):
            return np.array([float(cell) if cell else nan for cell in cells]), None
    parsed = {cell: parse_number(cell, mark) for cell in dict.fromkeys(cells)}
    non_numbers = (cell for cell, value in parsed.items() if isnan(value) and not is_missing(cell.strip()))
    return np.array([parsed[cell] for cell in cells]), next(non_numbers, None)


def _read_images(folder: Path, measured: Iterable[str]) -> list[ImageRecord]:
    if not (folder / "images.csv").is_file():  # leaflab 0.2.0 wrote none
        names = list(dict.fromkeys(measured))
        folders = [file_of(name).parent.name for name in names]
        samples = SampleRule().ids(names, folders)
        return [
            ImageRecord(*cells[:2], folder=cells[2]) for cells in zip(names, samples, folders, strict=True)
        ]
    with _table(folder / "images.csv") as (header, rows, _):
        if not set(ImageRecord._fields) <= set(header):
            raise InputError(
                f"{folder / 'images.csv'} lacks some of its columns. Move it away and measure again."
            )
        records = map(ImageRecord._make, map(itemgetter(*map(header.index, ImageRecord._fields)), rows))
        return [
            ImageRecord._make(map(unescape_formula, each)) if "'" in "".join(each) else each
            for each in records
        ]


def _read_vectors(path: Path, keys: tuple[list[str], list[str]]) -> NDArray[np.float32] | None:
    """The table's rows in the order of these images and leaf numbers, with NaN for a leaf that has none."""
    if not path.is_file():
        return None
    with open_rows(path) as rows:
        header, first = next(rows, []), next(rows, None)
    if first is None or not keys[0]:
        return None
    if header[2:] not in (SPECTRUM_COLUMNS, fourier_columns(len(header[2:]) // 4)):
        raise InputError(f"The columns of {path} have been changed. Move it away and measure again.")
    try:
        layout = [("image", object), ("leaf", object), ("values", np.float32, (len(header) - 2,))]
        table = np.loadtxt(
            path, layout, comments=None, delimiter=",", skiprows=1, quotechar='"', encoding="utf-8", ndmin=1
        )
    except ValueError as error:
        raise InputError(
            f"{path} has been changed and cannot be read ({error}). Move it away and measure again."
        ) from None
    if table["image"].tolist() == keys[0] and table["leaf"].tolist() == keys[1]:
        return table["values"]
    places = {
        key: at
        for at, key in enumerate(zip(map(unescape_formula, table["image"]), table["leaf"], strict=True))
    }
    order = np.array([places.get(key, -1) for key in zip(*keys, strict=True)])
    values = table["values"][order]
    values[order < 0] = np.nan
    return values


@contextmanager
def _table(path: Path) -> Iterator[tuple[Sequence[str], Iterator[Sequence[str]], str]]:
    """The header, the rows and the decimal mark."""
    try:
        with open_rows(path) as rows:
            if "image" in (header := next(rows, [])) and header == [name.strip() for name in header]:
                yield header, _checked_rows(path, rows, len(header)), "."
                return
    except csv.Error as error:
        raise InputError(f"{path} is not a readable table ({error}). Look for an unclosed quote.") from None
    table = read_keyed_table(path, ["image"])  # slower, but reads what any spreadsheet program saves
    yield table.header, iter(table.rows), table.decimal_mark or "."


def _checked_rows(path: Path, rows: Iterator[list[str]], width: int) -> Iterator[list[str]]:
    for line, row in enumerate(rows, 2):
        if any(map(str.strip, row)):
            if len(row) != width:
                raise InputError(f"{path}, row {line}: it has {len(row)} cells where the header has {width}.")
            yield row
