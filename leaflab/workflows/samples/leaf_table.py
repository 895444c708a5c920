"""Measured leaves, stored by column so that 100,000 of them need little memory and are quick to total."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from imaging import WAVELENGTHS

SPECTRUM_COLUMNS = [f"{nm:.0f}" for nm in WAVELENGTHS]
TEXT_COLUMNS = (
    "image", "sample", "flags", "species", "scale_source", "colour_source", "colour_model", "lesion_source",
    "device", "folder", "leaf",
)  # fmt: skip
"""The text columns that samples and summaries use."""

_NOT_TRAITS = {
    "confidence", "de00_p90", "latitude", "longitude", "rgb_r", "rgb_g", "rgb_b", "leaf_id",
    "library_version", "captured_at", "notes", "capture", "measurement",
}  # fmt: skip
_NOT_TRAIT_ENDINGS = ("_x", "_y", "_x_px", "_y_px", "_doubt", "_rmse", "_source", "_basis")


class ImageRecord(NamedTuple):
    """What is known of an image besides its leaves. `sample` is empty where no ID was found."""

    image: str
    sample: str = ""
    flags: str = ""
    error: str = ""
    """Why it could not be measured."""
    folder: str = ""
    device: str = ""


def fourier_columns(harmonics: int) -> list[str]:
    return [f"{letter}{harmonic}" for letter in "ABCD" for harmonic in range(1, harmonics + 1)]


def is_trait(column: str) -> bool:
    """Whether a column is worth averaging over leaves. Positions, IDs and error estimates are not."""
    return not (column in _NOT_TRAITS or column in TEXT_COLUMNS or column.endswith(_NOT_TRAIT_ENDINGS))


@dataclass(frozen=True, eq=False)
class LeafTable:
    """A row for each leaf, and then one for each image that has none. An unknown number is NaN."""

    text: Mapping[str, list[str]]
    """Has all of TEXT_COLUMNS."""
    traits: Mapping[str, NDArray[np.float64]]
    """`traits`, `spectra` and `fourier` have no rows for the images without leaves."""
    leaf_count: int
    spectra: NDArray[np.float32] | None = field(default=None, repr=False)
    fourier: NDArray[np.float32] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.text["image"])

    def __repr__(self) -> str:
        return f"LeafTable({self.leaf_count} leaves, {len(self.traits)} traits)"

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, Any]], images: Iterable[ImageRecord] = ()) -> Self:
        """Build it from rows of leaves.csv, which may also hold a `spectrum` and the `fourier` coefficients.

        `images` adds the images that have no leaf, and gives a sample to rows that name none.
        """
        text: dict[str, list[str]] = {name: [] for name in TEXT_COLUMNS}
        trait_columns: dict[tuple[str, ...], list[str]] = {}
        numbers: dict[str, tuple[list[int], list[float]]] = {}
        vectors: dict[str, dict[int, NDArray]] = {"spectrum": {}, "fourier": {}}
        for index, row in enumerate(rows):
            for name, cells in text.items():
                cells.append("" if (cell := row.get(name)) is None else str(cell))
            if (header := tuple(row)) not in trait_columns:
                trait_columns[header] = list(filter(is_trait, header))
            for name in trait_columns[header]:
                value = row[name]
                if type(value) in (float, int) or (isinstance(value, Real) and not isinstance(value, bool)):
                    at, values = numbers.get(name) or numbers.setdefault(name, ([], []))
                    at.append(index)
                    values.append(float(value))
            for name, found in vectors.items():
                if (vector := row.get(name)) is not None and len(vector):
                    found[index] = np.asarray(vector, np.float32)
        count = len(text["image"])
        traits = {name: _scatter(count, at, np.array(values)) for name, (at, values) in numbers.items()}
        spectra, fourier = (
            _scatter(count, list(found), np.array(list(found.values()))) if found else None
            for found in vectors.values()
        )
        return cls.with_images(text, traits, images, spectra, fourier)

    @classmethod
    def with_images(
        cls,
        text: dict[str, list[str]],
        traits: Mapping[str, NDArray[np.float64]],
        images: Iterable[ImageRecord],
        spectra: NDArray[np.float32] | None = None,
        fourier: NDArray[np.float32] | None = None,
    ) -> Self:
        """Build it from the leaves' columns, and add what is known of their images."""
        count = len(text["image"])
        records = {record.image: record for record in images}
        own = [records.get(image) for image in text["image"]]
        for name in ("sample", "folder", "device"):
            text[name] = [
                cell or (getattr(record, name) if record else "")
                for cell, record in zip(text[name], own, strict=True)
            ]
        for at, record in enumerate(own):
            if record and "several_barcodes" in record.flags:
                text["flags"][at] += ";several_barcodes"
        with_leaves = set(text["image"])
        for record in records.values():
            if record.image not in with_leaves:
                flags = f"{'image_failed' if record.error else 'no_leaves'};{record.flags}"
                cells = record._asdict() | {"flags": flags}
                for name in TEXT_COLUMNS:
                    text[name].append(cells.get(name, ""))
        return cls(text, traits, count, spectra, fourier)

    def has_flag(self, flags: Iterable[str]) -> NDArray[np.bool_]:
        """For each row, whether it has any of these flags."""
        wanted = set(flags)
        matches = {cell: not wanted.isdisjoint(cell.split(";")) for cell in set(self.text["flags"])}
        return np.array([matches[cell] for cell in self.text["flags"]], bool)


def _scatter(count: int, rows: Sequence[int] | NDArray, values: NDArray) -> NDArray:
    """An array of `count` rows, with these values at these rows and NaN elsewhere."""
    array = np.full((count, *values.shape[1:]), np.nan, values.dtype)
    array[rows] = values
    return array
