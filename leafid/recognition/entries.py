"""A leaf's pictures and features, ready to be added to a library."""

import hashlib
from dataclasses import dataclass

from leafid.recognition.description import Description, Features, describe
from leafid.recognition.packing import PackedSpecimen, pack_specimen
from leafid.recognition.specimen import Specimen


@dataclass(frozen=True, eq=False)
class Entry:
    packed: PackedSpecimen
    description: Description
    features: Features

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.packed.picture + (self.packed.coverage or b"")).hexdigest()[:32]


def make_entry(specimen: Specimen, features: Features) -> Entry:
    """The costly part of adding a leaf. It does not touch the library, so any process can do it."""
    return Entry(pack_specimen(specimen), describe(specimen, features), features)
