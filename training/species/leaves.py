"""The real leaves that the species prior is fitted to and scored on, with their features."""

import shelve
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from imaging import Image, paint_labels, read_image
from leafid.recognition import Features
from leafid.recognition.description import DESCRIPTION_VERSION, Description, describe
from leafid.recognition.examples import Example
from leafid.recognition.metric import EMBEDDINGS
from leaflab.workflows.locate import locate_leaves
from leaflab.workflows.species.subjects import find_subjects
from simulators.phone_photos import phone_photo
from training.common import DATA

Collection = Mapping[str, list[Path]]
"""The pictures of each species."""
Form = Literal["original", "silhouette", "photo"]
"""A picture as it is, as a black and white mask, or as a simulated phone photo."""

LEAFSNAP_TUNING, LEAFSNAP_REPORTING = "Leafsnap, tuning half", "Leafsnap, reporting half"
LEAFSNAP = (LEAFSNAP_TUNING, LEAFSNAP_REPORTING)
SCANNED = ("Swedish", "Flavia")

_MAX_PICTURES = 25
# How many of a species' pictures are used in each form. The pretrained network is slow, so it sees fewer.
_PICTURES_USED = {
    Features.CLASSICAL: {"original": _MAX_PICTURES, "silhouette": 6, "photo": 10},
    Features.PRETRAINED: {"original": 15, "silhouette": 3, "photo": 3},
}


def collections() -> dict[str, Collection]:
    """Leafsnap's species go alternately into two halves. No setting was chosen by scores on the second."""
    leafsnap = list(_read_collection("studies/leafsnap").items())
    return {
        LEAFSNAP_TUNING: dict(leafsnap[0::2]),
        LEAFSNAP_REPORTING: dict(leafsnap[1::2]),
        "Swedish": _read_collection("swedish"),
        "Flavia": _read_collection("flavia_grey"),
    }


@dataclass(frozen=True)
class Describer:
    """Describes pictures as `library add` and `identify` do, each only once."""

    cache: shelve.Shelf
    features: Features = Features.CLASSICAL

    def __call__(self, path: Path, form: Form = "original") -> Description:
        """Empty if no leaf is found."""
        keys = {each: f"{DESCRIPTION_VERSION} {each} {form} {'/'.join(path.parts[-3:])}" for each in Features}
        if keys[self.features] not in self.cache:
            subjects = find_subjects(_picture(path, form))
            groups = describe(subjects[0].specimen, self.features) if subjects else {}
            self.cache[keys[self.features]] = groups
            # Pretrained features include the classical ones.
            self.cache[keys[Features.CLASSICAL]] = {
                name: values for name, values in groups.items() if name not in EMBEDDINGS
            }
        return self.cache[keys[self.features]]

    def usable(self, collection: Collection, form: Form = "original") -> Collection:
        return {name: paths[: _PICTURES_USED[self.features][form]] for name, paths in collection.items()}

    def examples(self, paths: Iterable[Path], form: Form = "original") -> list[Example]:
        described = ((path, self(path, form)) for path in paths)
        return [
            Example(number, species_of(path), path.name, description)
            for number, (path, description) in enumerate(described)
            if description
        ]


def all_pictures(collection: Collection) -> list[Path]:
    return [path for paths in collection.values() for path in paths]


def species_of(path: Path) -> str:
    return "/".join(path.parts[-3:-1])


@contextmanager
def open_describers(cache_file: str | None) -> Iterator[dict[Features, Describer]]:
    """A describer for each kind of features. With a file, their results are kept between runs."""
    with shelve.open(cache_file, writeback=True) if cache_file else shelve.Shelf({}, writeback=True) as cache:
        yield {features: Describer(cache, features) for features in (Features.PRETRAINED, Features.CLASSICAL)}


def _read_collection(name: str) -> dict[str, list[Path]]:
    rng = np.random.default_rng(0)
    pictures = {}
    for folder in sorted((DATA / "leaves" / name).iterdir()):
        files = sorted(folder.iterdir())
        pictures[species_of(files[0])] = [files[n] for n in rng.permutation(len(files))[:_MAX_PICTURES]]
    return pictures


def _picture(path: Path, form: Form) -> Image:
    image = read_image(path)
    if form == "photo":
        return phone_photo(image, np.random.default_rng(zlib.crc32(path.name.encode())))
    if form == "silhouette":
        mask = paint_labels(locate_leaves(image).leaves, image.height, image.width) > 0
        return Image(np.dstack([mask * np.uint8(255)] * 3), is_grey=True)
    return image
