"""What a run of `measure` did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from leaflab.batch import ImageInput, Outcome
from leaflab.workflows.samples import Samples


@dataclass
class Measurements:
    """What a run did. The figures are in the folder's tables."""

    folder: Path
    sheets: int = 0
    reused: int = 0
    """Sheets that an earlier run had already measured in the same way."""
    leaves: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    """How many sheets have each flag."""
    resolutions: Counter[int] = field(default_factory=Counter)
    """How many sheets took their scale from a tag of each dpi."""
    failures: list[Outcome[ImageInput]] = field(default_factory=list)
    report: Path | None = None
    samples: Samples | None = None
    """None if the run measured nothing, and so left earlier results as they were."""
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> Path:
        return self.folder / "leaves.csv"
