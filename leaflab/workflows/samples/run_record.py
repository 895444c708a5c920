"""leaflab-run.json: how a folder of results was measured, and which sample table was joined to it."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from imaging import InputError, output_path
from leaflab.workflows.samples.masses import Petiole
from leaflab.workflows.samples.sample_table import SampleTable

RUN_RECORD = "leaflab-run.json"
_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """leaflab 0.2.0 wrote no record. For its results, every field has its default."""

    leaflab: str | None = None
    leaves: int | None = None
    calibration: str | None = None
    """A short description, for the methods paragraph."""
    calibration_greens: list[float] | None = None
    """The calibration's Lab for a few greens. An assay uses them to recognise the same calibration later."""
    library: str | None = None
    resolutions: list[float] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    petiole: Petiole = "include"
    table_path: str | None = None
    table: SampleTable | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / RUN_RECORD
        if not path.is_file():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > _VERSION:
                raise InputError(f"{path} was made by a newer leaflab. Upgrade leaflab to open it.")
            stored["table"] = stored["table"] and SampleTable.from_json(stored["table"])
            return cls(**{each.name: stored[each.name] for each in fields(cls)})
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it and measure again.") from None

    def write(self, folder: Path) -> None:
        stored = {
            "format": "leaflab run",
            "version": _VERSION,
            **vars(self),
            "table": self.table and self.table.to_json(),
        }
        with output_path(folder / RUN_RECORD) as temporary:
            temporary.write_text(json.dumps(stored, default=str))
