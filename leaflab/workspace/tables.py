"""Exporting leaves as tables in the layout of `leaflab measure`, with columns for their provenance."""

import json
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from imaging import WAVELENGTHS, Progress, ignore_progress
from imaging.tables import write_csv
from leaflab.workflows.measure.tables import FIRST_COLUMNS
from leaflab.workspace.entries.measurements import Measurement
from leaflab.workspace.leaf_search import SortedLeaves, count_leaves, each_leaf, trait_names
from leaflab.workspace.store import Workspace

_STATION_COLUMNS = (
    "species_source", "library_species", "sample", "notes", "device", "captured_at", "corrected", "leaf_id",
    "capture", "measurement", "calibration", "library", "library_version", "software", "checked", "taught",
)  # fmt: skip
_FROM_CATALOGUE = ("sample", "notes", "device", "capture", "measurement", "species")


@dataclass(frozen=True)
class Selection:
    workspace: Workspace
    chosen: SortedLeaves
    progress: Progress = ignore_progress

    def traits(self) -> list[str]:
        return trait_names(self.workspace, self.chosen)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each leaf's columns by name, and its `spectrum` and `fourier`."""
        provenance = cache(self._provenance)
        total = count_leaves(self.workspace, self.chosen)
        for done, leaf in enumerate(each_leaf(self.workspace, self.chosen), start=1):
            row = json.loads(leaf["row"])
            yield {
                **row,
                **{name: leaf[name] for name in _FROM_CATALOGUE},
                **provenance(leaf["measurement"]),
                "image": leaf["name"],
                "leaf": leaf["number"],
                "leaf_id": leaf["key"],
                "species_source": "confirmed" if leaf["confirmed"] else leaf["species"] and "library",
                "library_species": row.get("species"),
                # The library's confidence in one name says nothing about another that a person gave.
                "confidence": row.get("confidence") if row.get("species") == leaf["species"] else None,
                "checked": bool(leaf["checked"]),
                **{name: leaf[name] and array("d", leaf[name]) for name in ("spectrum", "fourier")},
            }
            self.progress(done, total)

    def _provenance(self, measurement: str) -> dict[str, Any]:
        record = self.workspace.get(Measurement, measurement)
        made_with = record.entry.model_dump(
            include={"calibration", "library", "library_version", "taught", "corrected"}
        )
        return made_with | {"software": record.entry.measured_by or record.software}


def write_leaves(path: Path, leaves: Selection) -> None:
    columns = list(dict.fromkeys([*FIRST_COLUMNS, *leaves.traits(), *_STATION_COLUMNS]))
    write_csv(path, columns, ([leaf.get(name) for name in columns] for leaf in leaves))


def write_spectra(path: Path, leaves: Selection) -> int:
    """Return how many leaves were left out for having no spectrum."""
    left_out = 0

    def rows() -> Iterator[list[Any]]:
        nonlocal left_out
        for leaf in leaves:
            if leaf["spectrum"]:
                yield [leaf["image"], leaf["leaf"], *leaf["spectrum"], leaf["leaf_id"]]
            else:
                left_out += 1

    write_csv(path, ["image", "leaf", *(f"{nm:.0f}" for nm in WAVELENGTHS), "leaf_id"], rows())
    return left_out
