"""The result of `measure`."""

import html
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from imaging import InputError
from leaflab.batch import ImageInput, Outcome
from leaflab.frames import read_frame
from leaflab.workflows.samples import Samples

if TYPE_CHECKING:
    import pandas

TableName = Literal["leaves", "samples", "spectra", "fourier", "lesions", "images", "errors"]

MOST_PICTURES = 4


@dataclass(repr=False)
class Measurements:
    """The result of `measure`. A notebook shows the first pictures with their outlines.

    Attributes:
        folder: Where the results are.
        table: The path of leaves.csv.
        report: The path of report.html, if it was written.
        leaves: How many leaves were measured.
        sheets: How many images were measured.
        reused: How many of those an earlier run had already measured in the same way.
        samples: The `Samples`. None if nothing was measured, and earlier results were left as they were.
        flags: How many images have each flag.
        resolutions: How many images took their scale from a resolution tag of each dpi.
        failures: The images that could not be measured, each with its `input.name` and `error`.
        notes: Messages about unmatched IDs, skipped files, and earlier tables that were kept.

    Example:
        >>> result = leaflab.measure("demo/species/round", "round", jobs=1)
        >>> result
        Measurements(6 leaves in 6 images and 6 samples, in round)
        >>> result.to_frame("samples")["sample"].tolist()[:2]
        ['round_1', 'round_2']
    """

    folder: Path
    sheets: int = 0
    reused: int = 0
    leaves: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    resolutions: Counter[int] = field(default_factory=Counter)
    failures: list[Outcome[ImageInput]] = field(default_factory=list)
    report: Path | None = None
    samples: Samples | None = None
    notes: list[str] = field(default_factory=list)
    cards: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The report's drawings of the first few images."""

    @property
    def table(self) -> Path:
        return self.folder / "leaves.csv"

    def to_frame(self, table: TableName = "leaves") -> "pandas.DataFrame":
        """One of the folder's tables as a pandas DataFrame. IDs stay text."""
        if table not in get_args(TableName) or not (self.folder / f"{table}.csv").is_file():
            written = [name for name in get_args(TableName) if (self.folder / f"{name}.csv").is_file()]
            raise InputError(f"These results have no table '{table}'. They have: {', '.join(written)}.")
        return read_frame(self.folder / f"{table}.csv")

    def __repr__(self) -> str:
        failed = f", {len(self.failures)} failed" if self.failures else ""
        notes = f", {len(self.notes)} notes" if self.notes else ""
        counts = f"{self.leaves} leaves in {self.sheets} images and {len(self.samples or ())} samples"
        return f"Measurements({counts}{failed}{notes}, in {self.folder.name})"

    def _repr_html_(self) -> str:
        flags = [f"{flag}, in {count} of {self.sheets} images" for flag, count in self.flags.most_common()]
        failures = [f"{failure.input.name}: {failure.error}" for failure in self.failures[:MOST_PICTURES]]
        items = "".join(f"<li>{html.escape(line[:1000])}</li>" for line in (*failures, *self.notes, *flags))
        pictures = "".join(_picture(name, card) for name, card in self.cards.items())
        return f"<p>{html.escape(repr(self))}</p><ul>{items}</ul>{pictures}"


def _picture(name: str, card: dict[str, Any]) -> str:
    size = f'width="{card["width"]}" height="{card["height"]}"'
    outlines = "".join(leaf["path"] for leaf in card["leaves"])
    return (
        f'<svg viewBox="0 0 {card["width"]} {card["height"]}" height="260"><title>{html.escape(name)}</title>'
        f'<image {size} href="data:image/jpeg;base64,{card["preview"]}"/>'
        f'<path d="{outlines}" fill="none" stroke="#ff2d95" vector-effect="non-scaling-stroke"/></svg> '
    )
