"""A species library as it was when opened. Changes go through `edit_library`."""

import os
import shutil
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from imaging import Image, InputError, Region, ToLab, as_path, encode_preview
from leafid.recognition.description import Features, describe, describe_ratios
from leafid.recognition.editing import edit_library
from leafid.recognition.names import existing_name
from leafid.recognition.packing import decode_picture, unpack
from leafid.recognition.recogniser import Recogniser
from leafid.recognition.results import INCOMPARABLE, Identification
from leafid.recognition.specimen import Specimen, cut_specimen
from leafid.recognition.store import decoding, read_settings, transaction
from leafid.recognition.thesis import ThesisRecogniser

METHODS = ("default", "thesis")


@dataclass(frozen=True)
class Species:
    name: str
    common_name: str
    notes: str
    leaf_count: int


@dataclass(frozen=True)
class ReferenceLeaf:
    id: int
    """Never given to another leaf of this library."""
    species: str
    source: str
    individual: str


@dataclass(frozen=True, eq=False)
class Library:
    """Reference leaves of known species. `Library.open(path)` reads one, and `add_to_library` fills one.

    It can be sent to another machine and identify leaves there. Only `leaves` and `thumbnail` need the file.

    Attributes:
        path: Its file.
        features: "classical" or "pretrained".
        species: Each with its `name` and its `leaf_count`.

    Example:
        >>> leaflab.Library.open("demo/flora.lib")
        Library(flora.lib, 6 species)
    """

    path: Path
    features: Features
    species: tuple[Species, ...]
    models: Mapping[str, Recogniser | ThesisRecogniser]
    file: Path
    """The file that is read: `path`, or an upgraded copy if that is an older library and is read-only."""

    def __repr__(self) -> str:
        return f"Library({self.path.name}, {len(self.species)} species)"

    @classmethod
    def open(cls, path: str | os.PathLike) -> Self:
        """Read the stored models. A library from an earlier version of leaflab is upgraded first.

        That happens once, unless the file is read-only.
        """
        path = as_path(path, "path")
        with transaction(path) as database, decoding(path):
            features, is_current = read_settings(database)
            if is_current:
                species = database.execute(
                    "SELECT name, common_name, notes, count(*) FROM species JOIN leaves ON species = name "
                    "WHERE removal IS NULL GROUP BY name ORDER BY name"
                )
                models = {method: unpack(data) for method, data in database.execute("SELECT * FROM models")}
                listed = tuple(Species(*row) for row in species)
                return cls(path.absolute(), features, listed, models, file=path.absolute())
        if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
            with edit_library(path):
                pass
            return cls.open(path)
        folder = TemporaryDirectory(prefix="leaflab-")
        upgraded = replace(
            cls.open(shutil.copyfile(path, Path(folder.name, path.name))), path=path.absolute()
        )
        weakref.finalize(upgraded, folder.cleanup)
        return upgraded

    @classmethod
    def create(cls, path: str | os.PathLike, features: str = Features.CLASSICAL) -> Self:
        """Open the library at this path, making an empty one if there is none."""
        with edit_library(Path(path), create=Features(features)):
            pass
        return cls.open(path)

    def identify(
        self, image: Image, regions: Sequence[Region], to_lab: ToLab, top: int = 5, method: str = "default"
    ) -> list[Identification]:
        return [
            self.identify_specimen(cut_specimen(image, region, to_lab), top, method) for region in regions
        ]

    def identify_specimen(self, specimen: Specimen, top: int = 5, method: str = "default") -> Identification:
        check_method(method)
        model = self.models.get(method)
        if model is None:
            return INCOMPARABLE
        if not isinstance(model, Recogniser):
            return model.identify(describe_ratios(specimen), top)
        if specimen.coverage is not None and "scene" not in model.metrics:
            specimen = replace(specimen, scene=None)
        return model.identify(describe(specimen, self.features, is_query=True), top)

    def leaves(self, species: str | None = None, *, removed: bool = False) -> list[ReferenceLeaf]:
        """The leaves of one species or of all, the oldest first: those in use, or else the removed ones."""
        query = (
            "SELECT id, species, source, individual FROM leaves WHERE (removal IS NOT NULL) = ? ORDER BY id"
        )
        with transaction(self.file) as database:
            leaves = [ReferenceLeaf(*row) for row in database.execute(query, (removed,))]
        if not species:
            return leaves
        names = sorted({leaf.species for leaf in leaves})
        name = existing_name(species, names, kind="removed species" if removed else "species")
        return [leaf for leaf in leaves if leaf.species == name]

    def thumbnail(self, leaf: int, max_side: int = 160) -> bytes:
        """A reference leaf as a JPEG."""
        with transaction(self.file) as database:
            row = database.execute("SELECT picture FROM pictures WHERE leaf = ?", (str(leaf),)).fetchone()
        if row is None:
            raise InputError(f"{self.path} has no leaf {leaf}.")
        with decoding(self.path):
            return encode_preview(decode_picture(row[0], "RGB"), max_side)


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(
            f"There is no recognition method '{method}'. Choose {' or '.join(METHODS)}.", options=["method"]
        )
