"""leaves.csv, spectra.csv, fourier.csv and lesions.csv."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from imaging.tables import write_csv
from leafid import HARMONICS, LESION_COLUMNS
from leaflab.batch.keeping import Writers
from leaflab.workflows.measure.sheet import MeasureSettings
from leaflab.workflows.measure.task import Record
from leaflab.workflows.samples.leaf_table import SPECTRUM_COLUMNS, fourier_columns

Records = Callable[[], Iterable[tuple[str, Record]]]
"""Each call gives a new iterator over the images' names and records."""

FIRST_COLUMNS = (
    "image", "leaf", "area_px", "area_mm2", "perimeter_mm", "length_mm", "width_mm", "scale_source",
    "L", "a", "b", "colour_source", "colour_model", "de00_p90", "species", "confidence", "flags",
)  # fmt: skip


def table_writers(records: Records, columns: Sequence[str], settings: MeasureSettings) -> Writers:
    """The function that writes each table, or None if these settings do not produce it."""

    def table(header: Sequence[str], rows: Iterable[list]) -> Callable[[Path], None]:
        return lambda path: write_csv(path, header, rows)

    leaves = (
        [name, *map(leaf["row"].get, columns[1:])] for name, record in records() for leaf in record["leaves"]
    )
    fourier = table(["image", "leaf", *fourier_columns(HARMONICS)], _vectors(records, "fourier"))
    lesions = table(["image", "leaf", *LESION_COLUMNS], _lesion_rows(records))
    return {
        "leaves.csv": table(columns, leaves),
        "spectra.csv": table(["image", "leaf", *SPECTRUM_COLUMNS], _vectors(records, "spectrum")),
        "fourier.csv": fourier if settings.traits == "all" else None,
        "lesions.csv": lesions if settings.measures_lesions else None,
    }


def _lesion_rows(records: Records) -> Iterator[list]:
    for name, record in records():
        for leaf in record["leaves"]:
            yield from ([name, leaf["row"]["leaf"], *lesion] for lesion in leaf["lesions"])


def _vectors(records: Records, key: str) -> Iterator[list]:
    for name, record in records():
        for leaf in record["leaves"]:
            if leaf[key] is not None:
                yield [name, leaf["row"]["leaf"], *leaf[key]]
