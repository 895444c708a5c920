"""The result of a batch, and errors.csv."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from imaging import output_path, remove_output
from leaflab.batch.inputs import ImageInput
from leaflab.batch.runner import Outcome
from leaflab.frames import to_frame

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Summary:
    values: list[Any]
    """What the task returned for each image that it finished."""
    reused: int
    failures: list[Outcome[ImageInput]]
    names: list[str]
    """The name of the image for each of the `values`."""

    @classmethod
    def gather(cls, outcomes: Iterable[Outcome[ImageInput]], folder: Path) -> Self:
        """Run a batch to its end, and list its failures in the folder."""
        ended = list(outcomes)
        values = [outcome.value for outcome in ended if not outcome.error]
        names = [outcome.input.name for outcome in ended if not outcome.error]
        return cls(values, sum(outcome.reused for outcome in ended), write_errors(folder, ended), names)

    @property
    def count(self) -> int:
        return len(self.values)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each finished image."""
        return to_frame(
            [{"image": name, **value} for name, value in zip(self.names, self.values, strict=True)]
        )

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self.count} images, {self.reused} reused, {len(self.failures)} failed)"
        )


def write_errors(folder: Path, outcomes: Iterable[Outcome[ImageInput]]) -> list[Outcome[ImageInput]]:
    """List the failures in errors.csv, or remove an earlier run's list if there are none. Return them."""
    from imaging.tables import write_csv

    path = folder / "errors.csv"
    failures = [outcome for outcome in outcomes if outcome.error]
    if failures:
        with output_path(path) as temporary:
            write_csv(
                temporary, ["image", "error"], [[failed.input.name, failed.error] for failed in failures]
            )
    else:
        remove_output(path)
    return failures
