"""Teaching a lesion model from the strokes that people have painted, and importing one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import leafid
from imaging import InputError
from leaflab.service.requests import TeachRequest
from leaflab.service.tasks.context import JobContext
from leaflab.service.tasks.file_names import errors_naming
from leaflab.service.tasks.outlines import stored_outlines
from leaflab.service.tasks.stored import calibration_of, image_of, locate_options, view_of
from leaflab.workflows.teaching.teach import Example, teach_from
from leaflab.workspace import CaptureFilter, Measurement, TaughtEntry, Workspace, add_resource, all_captures


def import_file(workspace: Workspace, draft: Path, name: str) -> str:
    with errors_naming({draft: name}):
        leafid.Taught.open(draft)
    entry = TaughtEntry(name=Path(name).stem.strip() or "Lesion model", file=workspace.files.store(draft))
    return add_resource(workspace, entry)


def teach(job: JobContext, request: TeachRequest) -> None:
    if "taught" in job.result:
        return
    workspace = job.workspace
    job.set_message("Learning from the strokes")
    painted = all_captures(workspace, CaptureFilter(show="painted"))
    sheets = [sheet for sheet in painted if request.captures is None or sheet.id in request.captures]
    if not sheets:
        raise InputError(
            "There are no strokes to learn from. On the Review page, paint lesions and healthy tissue."
        )

    def examples() -> Iterator[Example]:
        for done, sheet in enumerate(sheets):
            job.progress(done, len(sheets))
            measurement = workspace.get(Measurement, sheet.measurement or "").entry
            view = view_of(workspace, measurement)
            outlines = stored_outlines(workspace, measurement).aligned_to(view)
            strokes = outlines.strokes_on_leaves
            assert strokes is not None
            yield Example(
                sheet.name,
                image_of(workspace, sheet.id),
                strokes,
                calibration_of(workspace, sheet.calibration) if sheet.calibration else None,
                replace(locate_options(measurement.options), labels=outlines.labels),
            )

    teaching = teach_from(examples(), progress=job.progress)
    with workspace.files.draft("lesions.taught") as draft:
        teaching.taught.save(draft)
        entry = TaughtEntry(
            name=request.name, file=workspace.files.store(draft), summary=tuple(teaching.summary())
        )
    with workspace.transaction():
        job.save(taught=add_resource(workspace, entry), summary=entry.summary)
