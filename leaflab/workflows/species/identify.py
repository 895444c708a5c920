"""Naming the leaves in a batch of images."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imaging import (
    Image,
    ImageLike,
    InputError,
    Progress,
    as_image,
    encode_preview,
    file_digest,
    lab_to_srgb,
    to_uint8,
)
from imaging.tables import list_ids
from leafid.recognition import DESCRIPTION_VERSION, Features, Library, check_method, install_network
from leaflab.batch import FilePath, ImageInput, ImagePaths, Journal, Outcome, collect_images, run_batch
from leaflab.frames import to_frame
from leaflab.workflows.arguments import as_library, open_calibration
from leaflab.workflows.species.subjects import find_subjects

if TYPE_CHECKING:
    import pandas

    from calibration import Calibration

Row = dict[str, Any]
"""One leaf of `identify --json`."""

_PICTURE_SIDE = 240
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
    pictured: frozenset[str] = frozenset()
    """The names of the images whose leaves get a `picture`."""


class Identified(list[Row]):
    """The leaves of one picture, the largest first, each a dictionary as in `identify --json`.

    The keys are `leaf`, `unknown`, `novelty`, `flags` and `candidates`, each of which has a `species` and a
    `probability` from 0 to 1. The probabilities of all species add up to less than 1. The rest is the
    chance that the library lacks the leaf's species.

    Attributes:
        species: Each leaf's most probable species, or None if it is unlike all in the library.

    Example:
        >>> leaves = leaflab.identify_image("demo/flora.lib", "demo/species/lobed/lobed_1.png", top=2)
        >>> leaves
        Identified(lobed)
        >>> leaves.to_frame()["rank"].tolist()
        [1, 2]
    """

    @property
    def species(self) -> list[str | None]:
        return [None if leaf["unknown"] else leaf["candidates"][0]["species"] for leaf in self]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each candidate of each leaf."""
        rows = [
            (leaf["leaf"], rank, each["species"], each["probability"], leaf["unknown"], leaf["novelty"])
            for leaf in self
            for rank, each in enumerate(leaf["candidates"], 1)
        ]
        names = ("leaf", "rank", "species", "probability", "unknown", "novelty")
        return to_frame({name: [row[at] for row in rows] for at, name in enumerate(names)})

    def __repr__(self) -> str:
        return f"Identified({list_ids([species or 'unknown' for species in self.species])})"


def identify_image(
    library: Library | FilePath,
    image: ImageLike,
    *,
    top: int = 5,
    method: str = "default",
    calibration: "Calibration | FilePath | None" = None,
) -> Identified:
    """Name the species of each leaf in one picture.

    Args:
        library: A `Library` or its file.
        image: A file, an `Image` or an array of RGB.
        top: How many candidates to give for each leaf.
        method: "default" or "thesis".
        calibration: A `Calibration` of the device, or its file.

    Example:
        >>> leaflab.identify_image("demo/flora.lib", "demo/species/lobed/lobed_1.png").species
        ['lobed']
    """
    check_method(method)
    settings = _Settings(as_library(library), top, method, open_calibration(calibration))
    return Identified(_rows(as_image(image), settings))


def identify_images(
    library: Library,
    paths: ImagePaths,
    *,
    top: int = 5,
    method: str = "default",
    calibration: Path | None = None,
    weights: Path | None = None,
    resume_in: Path | None = None,
    pictures: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Outcome[ImageInput]]:
    """Each image's rows, in order. An image in which no leaf is found is a failure.

    With a folder to `resume_in`, a rerun skips what has not changed. In the first `pictures` images, each
    row also has a `picture` of its leaf, as a data URI.
    """
    check_method(method)
    if not library.species:
        raise InputError(f"{library.path} has no leaves. Add some, or restore those that were removed.")
    inputs = collect_images(paths, skip=resume_in)
    if library.features is Features.PRETRAINED and method == "default":
        install_network(weights)
    pictured = frozenset(item.name for item in inputs[:pictures])
    settings = _Settings(library, top, method, open_calibration(calibration), pictured)
    journal = None
    if resume_in:
        state = [DESCRIPTION_VERSION, top, method, pictures, calibration and file_digest(calibration)]
        journal = Journal(resume_in, "identify", state, related=lambda _: [library.path])

    def outcomes() -> Iterator[Outcome[ImageInput]]:
        with journal or nullcontext():
            yield from run_batch(
                _identify, inputs, settings, jobs=jobs, cluster=cluster, progress=progress, journal=journal
            )

    return outcomes()


def _identify(item: ImageInput, settings: _Settings) -> list[Row]:
    rows = _rows(item.read(), settings, with_pictures=item.name in settings.pictured)
    if found := [{"image": item.name, **row} for row in rows]:
        return found
    raise InputError(_NO_LEAF)


def _rows(image: Image, settings: _Settings, *, with_pictures: bool = False) -> Iterator[Row]:
    for subject in find_subjects(image, settings.calibration, settings.method):
        answer = settings.library.identify_specimen(subject.specimen, settings.top, settings.method)
        if not answer.candidates:
            continue
        row = {"leaf": subject.leaf, **answer.as_json(), "flags": list(subject.flags)}
        if with_pictures:
            from leaflab.pages import data_uri  # which loads the templating library

            row["picture"] = data_uri(
                encode_preview(to_uint8(lab_to_srgb(subject.specimen.lab)), _PICTURE_SIDE)
            )
        yield row
