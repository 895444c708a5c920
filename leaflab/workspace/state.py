"""The current state of sheets, species and resources, derived from all their records.

It does not depend on the order in which the records arrived, so stations with the same records agree.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from leaflab.workspace.entries.base import NamesSpecies
from leaflab.workspace.entries.measurements import Candidate, LeafResult, Measurement
from leaflab.workspace.entries.resources import Amendment, NameChange
from leaflab.workspace.entries.sheets import Annotation, Capture, Check, Determination
from leaflab.workspace.log import RecordLog
from leaflab.workspace.records import Record

_UNKNOWN_SPECIES = "unknown_species"


@dataclass(frozen=True)
class Labelling:
    name: str
    sample: str
    notes: str
    withdrawn: bool


@dataclass(frozen=True)
class State:
    """It caches what it reads, so make a new one after adding records."""

    log: RecordLog

    @cached_property
    def _amended(self) -> dict[str, dict[str, Any]]:
        amended: dict[str, dict[str, Any]] = {}
        query = "SELECT text FROM records WHERE kind = 'amendment' ORDER BY rank, created_at, id"
        for (text,) in self.log.database.execute(query).fetchall():
            amendment = Record[Amendment].parse(text).entry
            changes = amendment.model_dump(include={"name", "withdrawn"}, exclude_none=True)
            amended.setdefault(amendment.target, {}).update(changes)
        return amended

    def is_withdrawn(self, record_id: str | None) -> bool:
        return self._amended.get(record_id or "", {}).get("withdrawn", False)

    def name_of(self, resource: Record[Any]) -> str:
        return self._amended.get(resource.id, {}).get("name", resource.entry.name)

    @cached_property
    def name_changes(self) -> list[Record[NameChange]]:
        """The name changes that have not been undone, oldest first."""
        return [record for record in reversed(self.log.find(NameChange)) if not self.is_withdrawn(record.id)]

    def species_now(self, name: str | None, named_in: NamesSpecies, leaf: str) -> str | None:
        """The current name of the species that a record called `name`, or None if it has been removed."""
        for record in self.name_changes:
            change = record.entry
            if (
                change.old == name
                and change.revision >= named_in.name_changes
                and change.leaf in (None, leaf)
            ):
                name = change.new
        return name

    def labelling(self, capture: Record[Capture]) -> Labelling:
        fields = {"name", "sample", "notes", "withdrawn"}
        values: dict[str, Any] = {"withdrawn": False} | capture.entry.model_dump(include=fields)
        for annotation in reversed(self.log.find(Annotation, capture.id)):
            values |= annotation.entry.model_dump(include=fields, exclude_none=True)
        return Labelling(**values | {"sample": values["sample"].strip()})

    def confirmed_species(self, capture: str) -> dict[str, str]:
        """The species that people have confirmed on a sheet, by leaf key."""
        latest = {
            record.entry.leaf: record.entry for record in reversed(self.log.find(Determination, capture))
        }
        names = {leaf: self.species_now(entry.species, entry, leaf) for leaf, entry in latest.items()}
        return {leaf: name for leaf, name in names.items() if name}

    def is_checked(self, measurement: Record[Measurement]) -> bool:
        """A sheet stays checked until its outlines change or it gets a new flag."""
        check = self.log.current(Check, measurement.entry.capture)
        if not (check and check.entry.measurement):
            return False
        seen, now = self.log.get(Measurement, check.entry.measurement).entry, measurement.entry
        return seen.labels == now.labels and now.all_flags <= seen.all_flags

    def up_to_date(self, measurement: Measurement, confirmed: dict[str, str]) -> Measurement:
        """A measurement as it is shown and exported, with current species names and flags."""
        removed = [
            kind for kind in ("calibration", "taught") if self.is_withdrawn(getattr(measurement, kind))
        ]
        added = tuple(f"{kind}_removed" for kind in removed)
        leaves = tuple(
            self._leaf(leaf, measurement, added, leaf.key in confirmed) for leaf in measurement.leaves
        )
        return measurement.model_copy(update={"leaves": leaves, "flags": measurement.flags + added})

    def _leaf(
        self, leaf: LeafResult, measurement: Measurement, added: tuple[str, ...], is_confirmed: bool
    ) -> LeafResult:
        has_no_library = self.is_withdrawn(measurement.library)

        def renamed(name: str) -> str | None:
            return None if has_no_library else self.species_now(name, measurement, leaf.key)

        flags = [
            flag for flag in leaf.flags if flag != _UNKNOWN_SPECIES or not (is_confirmed or has_no_library)
        ]
        row = leaf.row | {"flags": ";".join([*flags, *added])}
        if row.get("species"):
            row["species"] = renamed(str(row["species"]))
            row["confidence"] = row["species"] and row.get("confidence")
        candidates: dict[str, Candidate] = {}
        for each in leaf.candidates:
            if name := renamed(each.species):
                merged = candidates.get(name) or Candidate(
                    species=name, probability=0, examples=each.examples
                )
                candidates[name] = merged.model_copy(
                    update={"probability": merged.probability + each.probability}
                )
        return leaf.model_copy(update={"row": row, "candidates": tuple(candidates.values())})
