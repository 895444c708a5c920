"""The sample of each image in a run of `measure`, and the user's table of samples."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from leaflab.batch import ImageInput, Outcome
from leaflab.workflows.samples import ImageRecord, Petiole, SampleRule, as_sample_table
from leaflab.workflows.samples.totals import check_petiole


class Sampling:
    """Checks the rule and reads the table at once, so that a mistake is found before any measuring."""

    def __init__(self, inputs: Sequence[ImageInput], rule: str | None, table: Any, petiole: Petiole) -> None:
        check_petiole(petiole)
        self.rule, self.petiole = SampleRule(rule), petiole
        self.table = None if table is None else as_sample_table(table)
        self.table_path = Path(table).absolute() if isinstance(table, str | PathLike) else None
        self.was_asked_for = rule is not None or table is not None
        names = [item.name for item in inputs]
        self._ids = dict(
            zip(names, self.rule.ids(names, [item.path.parent.name for item in inputs]), strict=True)
        )

    def image_record(self, outcome: Outcome[ImageInput]) -> ImageRecord:
        item, record = outcome.input, outcome.value
        sample, folder = self._ids[item.name], item.path.parent.name
        if outcome.error:
            return ImageRecord(item.name, sample, error=outcome.error, folder=folder)
        codes, flags = record["barcodes"], record["flags"]
        sample = codes[0] if len(codes) == 1 else sample
        flags = [*flags, "several_barcodes"] if len(codes) > 1 else flags
        return ImageRecord(item.name, sample, ";".join(flags), folder=folder, device=record["device"] or "")
