"""Messages and progress, which go to standard error so that standard output holds only data."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from imaging.progress import Progress

if TYPE_CHECKING:
    from leaflab.batch import ImageInput, Outcome

_SECONDS_BETWEEN_LOG_LINES = 5.0
_MAX_FAILURES_SHOWN = 20


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Yield a function of (done, total).

    It draws a bar on a terminal, and otherwise prints a line now and then.
    """
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    last_line = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            say(f"{label}: {done} of {total}")

    yield log


def warn_if_unverified(count: int) -> None:
    if count:
        say(
            f"Device unverified for {count} of the images: the image or the calibration does not record "
            "its device and settings. Check that they are the same."
        )


def finish_batch(failures: "Sequence[Outcome[ImageInput]]") -> None:
    """Name the images that failed, and exit 1 if there are any."""
    for failure in failures[:_MAX_FAILURES_SHOWN]:
        error = failure.error or ""
        say(
            f"Error: {error}" if failure.input.path.name in error else f"Error: {failure.input.name}: {error}"
        )
    if len(failures) > _MAX_FAILURES_SHOWN:
        say(f"... and {len(failures) - _MAX_FAILURES_SHOWN} more images failed.")
    if failures:
        raise typer.Exit(1)
