"""Averaging each variant's results over the images, and ranking the variants."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from leaflab.workflows.segmenting.plan import Variant
from segmentation import METHODS
from segmentation.evaluation import MEASURES, Scores, mean_scores

COLUMNS = ("rank", "method", "family", "setting", *MEASURES, "seconds", "regions", "images", "status")


@dataclass(frozen=True, kw_only=True)
class Row:
    variant: Variant
    scores: Scores | None
    seconds: float | None
    """Mean processor time for an image."""
    regions: float | None
    images: int
    """How many images it finished."""
    failure: str | None
    """On how many images it failed, and the first error."""

    @property
    def is_ranked(self) -> bool:
        """False if the variant failed on any image, because its mean cannot be compared with the others."""
        return self.scores is not None and not self.failure

    @property
    def status(self) -> str:
        return self.failure or "ok"

    def cells(self, rank: int) -> list[Any]:
        """Values for `COLUMNS`."""
        method = self.variant.method
        described = [rank if self.is_ranked else None, method, METHODS[method].family, self.variant.setting]
        return [*described, *measure_cells(self.scores), self.seconds, self.regions, self.images, self.status]


@dataclass
class Tally:
    """Running totals for one variant, which stay the same size however many images there are."""

    variant: Variant
    scores: Scores | None = None
    seconds: float = 0.0
    regions: int = 0
    finished: int = 0
    failed: int = 0
    first_error: str = ""

    def add(self, trial: dict[str, Any]) -> None:
        if "error" in trial:
            self.failed += 1
            self.first_error = self.first_error or trial["error"]
            return
        self.finished += 1
        self.seconds += trial["seconds"]
        self.regions += trial["regions"]
        if scores := trial_scores(trial):
            self.scores = mean_scores([self.scores, scores]) if self.scores else scores

    def row(self) -> Row:
        total = self.failed + self.finished
        return Row(
            variant=self.variant,
            scores=self.scores,
            seconds=round(self.seconds / self.finished, 4) if self.finished else None,
            regions=round(self.regions / self.finished, 1) if self.finished else None,
            images=self.finished,
            failure=f"failed on {self.failed} of {total}: {self.first_error}" if self.failed else None,
        )


def trial_scores(trial: dict[str, Any]) -> Scores | None:
    return Scores(**trial["scores"]) if trial.get("scores") else None


def measure_cells(scores: Scores | None) -> list[float | None]:
    return [round(getattr(scores, name), 4) if scores else None for name in MEASURES]


def ranked(rows: Iterable[Row], measure: str) -> list[Row]:
    """Best first, with those that failed last."""
    sign = 1 if measure == "voi" else -1
    return sorted(
        rows, key=lambda row: (bool(row.failure), sign * getattr(row.scores, measure) if row.is_ranked else 0)
    )
