"""Naming the leaves in a batch of images."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imaging import Image, InputError, Progress, file_digest
from leafid.recognition import DESCRIPTION_VERSION, Features, Library, check_method, install_network
from leaflab.batch import FilePath, ImageInput, ImagePaths, Journal, Outcome, collect_images, run_batch
from leaflab.workflows.given_calibration import open_calibration
from leaflab.workflows.subjects import find_subjects

if TYPE_CHECKING:
    from calibration import Calibration

Row = dict[str, Any]
"""One leaf of `identify --json`."""

_NO_LEAF = (
    "No leaf was found. Show a whole leaf on a plain background, "
    "or for cluttered photos use a library with pretrained features."
)


@dataclass(frozen=True)
class _Settings:
    library: Library
    top: int
    method: str
    calibration: "Calibration | None"


def identify_image(
    library: Library,
    image: Image,
    *,
    top: int = 5,
    method: str = "default",
    calibration: "Calibration | FilePath | None" = None,
) -> list[Row]:
    """A row for each leaf, the largest first."""
    return [
        {"leaf": subject.leaf, **answer.as_json(), "flags": list(subject.flags)}
        for subject in find_subjects(image, open_calibration(calibration))
        if (answer := library.identify_specimen(subject.specimen, top, method)).candidates
    ]


def identify_images(
    library: Library,
    paths: ImagePaths,
    *,
    top: int = 5,
    method: str = "default",
    calibration: Path | None = None,
    weights: Path | None = None,
    resume_in: Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Outcome[ImageInput]]:
    """Each image's rows, in order. An image in which no leaf is found is a failure.

    With a folder to `resume_in`, a rerun skips what has not changed.
    """
    check_method(method)
    if not library.species:
        raise InputError(f"{library.path} has no leaves. Add some, or restore those that were removed.")
    inputs = collect_images(paths, skip=resume_in)
    if library.features is Features.PRETRAINED and method == "default":
        install_network(weights)
    settings = _Settings(library, top, method, open_calibration(calibration))
    journal = None
    if resume_in:
        state = [DESCRIPTION_VERSION, top, method, calibration and file_digest(calibration)]
        journal = Journal(resume_in, "identify", state, related=lambda _: [library.path])

    def outcomes() -> Iterator[Outcome[ImageInput]]:
        with journal or nullcontext():
            yield from run_batch(
                _identify, inputs, settings, jobs=jobs, cluster=cluster, progress=progress, journal=journal
            )

    return outcomes()


def _identify(item: ImageInput, settings: _Settings) -> list[Row]:
    rows = identify_image(
        settings.library,
        item.read(),
        top=settings.top,
        method=settings.method,
        calibration=settings.calibration,
    )
    if not rows:
        raise InputError(_NO_LEAF)
    return [{"image": item.name, **row} for row in rows]
