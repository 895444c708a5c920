"""Filling a workspace quickly, with records whose figures are made up."""

import random
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from leaflab.service.batch import BatchRun
from leaflab.service.workers import Pool
from leaflab.workspace import Capture, JobQueue, LeafResult, Measurement, Workspace


def keep(workspace: Workspace, content: bytes, like: str = "sheet.png") -> str:
    with workspace.files.draft(like) as draft:
        draft.write_bytes(content)
        return workspace.files.store(draft)


def measure_all(workspace: Workspace, **request: Any) -> dict[str, Any]:
    """Run a batch with no service, and return its result."""
    queue, pool = JobQueue(workspace), Pool(workspace, max_idle=1)
    job = queue.submit("sheets.measure", [], request)
    with closing(pool):
        BatchRun(workspace, pool, job).run()
    return queue.get(job.id).result


def add_sheet(
    workspace: Workspace,
    file: str,
    rows: Sequence[Mapping[str, Any]] = ({"area_mm2": 1.0},),
    *,
    labels: str | None = None,
    width: int = 1,
    height: int = 1,
    **described: Any,
) -> str:
    """Record a capture and a measurement with these rows, and return the capture's id."""
    capture = workspace.add(Capture(**{"file": file, "name": "sheet.png"} | described))
    chance = random.Random(capture)
    leaves = (
        LeafResult(
            key=chance.randbytes(16).hex(), number=number, row=row, spectrum=[round(chance.random(), 6)] * 31
        )
        for number, row in enumerate(rows, start=1)
    )
    workspace.add(
        Measurement(capture=capture, labels=labels or file, width=width, height=height, leaves=tuple(leaves))
    )
    return capture
