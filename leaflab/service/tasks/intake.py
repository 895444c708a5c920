"""Importing pictures as sheets. Importing a file again gives the same sheet, with its corrections."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from imaging import Image, InputError, Origin, count_pages, read_image
from leaflab.service.lanes import FILES, SCANS
from leaflab.service.requests import CaptureRequest, SheetRequest, Uploaded
from leaflab.service.tasks.file_names import errors_naming
from leaflab.service.tasks.stored import image_cache, view_cache
from leaflab.workflows import samples
from leaflab.workspace import (
    MAX_LABEL_LENGTH,
    MAX_NOTES_LENGTH,
    Capture,
    CaptureItem,
    Job,
    JobQueue,
    Stamp,
    WatchedFiles,
    Workspace,
    annotate,
    captures_of_file,
    stamp_of,
)


@dataclass(frozen=True)
class NewSheet:
    name: str
    origin: Origin
    sample: str
    page: int | None = None
    problem: str | None = None
    """Why no sample ID was found, if the request asked to find one."""


def import_file(workspace: Workspace, draft: Path, name: str, request: SheetRequest, folder: str) -> Uploaded:
    """Record an uploaded file, if it is a picture, together with the job that will measure it."""
    sheets = []
    with workspace.files.storing(draft) as store:
        for page, image in _pages(draft, name):
            sheets.append(describe_sheet(image, name, request, page, folder))
        file = _cache_image(workspace, store(), page, image)
    with workspace.transaction():
        return record_sheets(workspace, file, sheets, request, restores=True)


def import_watched(workspace: Workspace, path: Path, stamp: Stamp) -> Uploaded | None:
    """Record a file in a watched folder. If it has changed, only pages with new pixels are new sheets."""
    watched = WatchedFiles(workspace)
    request, known, new = SheetRequest.model_validate(watched.request), watched.pages(path), {}
    name, folder = (part.encode(errors="replace").decode() for part in (path.name, path.parent.name))
    with workspace.files.draft(name) as draft:
        shutil.copyfile(path, draft)
        if stamp_of(path) != stamp:
            return None
        for page, image in _pages(draft, name):
            digest = hashlib.sha256(np.ascontiguousarray(image.pixels).data).hexdigest()[:32]
            if digest not in known:
                new[digest] = describe_sheet(image, name, request, page, folder)
        file = _cache_image(workspace, workspace.files.store(draft), page, image) if new else None
    with workspace.transaction():
        watched.note(path, stamp, list(new))
        return record_sheets(workspace, file, list(new.values()), request, restores=False) if file else None


def set_watch_request(workspace: Workspace, request: SheetRequest) -> None:
    samples.SampleRule(request.sample_from or None)
    WatchedFiles(workspace).set_request(request.model_dump(mode="json", exclude_defaults=True))


def describe_sheet(
    image: Image, name: str, request: SheetRequest, page: int | None = None, folder: str = ""
) -> NewSheet:
    name = f"{name}#{page}" if page else name
    if request.sample or not request.sample_from:
        return NewSheet(name, image.origin, request.sample, page)
    rule = samples.SampleRule(request.sample_from)
    found: list[str] = []
    with suppress(InputError):  # the pattern finds nothing in this name
        found = samples.read_barcodes(image) if rule.reads_barcodes else rule.ids([name], [folder])
    if len(found) == 1 and found[0]:
        return NewSheet(name, image.origin, found[0][:MAX_LABEL_LENGTH], page)
    cause = "shows several barcodes" if len(found) > 1 else "gave no sample ID"
    return NewSheet(name, image.origin, "", page, f"{name} {cause}. Enter its sample ID on the Review page.")


def record_sheets(
    workspace: Workspace, file: str, sheets: list[NewSheet], request: SheetRequest, *, restores: bool
) -> Uploaded:
    held = [(item, workspace.get(Capture, item.id).entry) for item in captures_of_file(workspace, file)]
    captures, known = [], []
    for sheet in sheets:
        same = [
            item
            for item, first in held
            if first.page == sheet.page
            and (request.sample in ("", item.sample, first.sample.strip()) or not item.sample)
        ]
        if same:
            item = min(same, key=lambda item: (item.withdrawn, item.sample != sheet.sample))
            _update_known_sheet(workspace, item, sheet, request.notes, restores)
            known.append(item.id)
        captures.append(known[-1] if same else workspace.add(_capture(file, sheet, request.notes)))
    problems = [sheet.problem for sheet in sheets if sheet.problem]
    return Uploaded(captures=captures, known=known, notes=problems, job=_queue(workspace, request, captures))


def _pages(path: Path, name: str) -> Iterator[tuple[int | None, Image]]:
    image_cache.clear()
    view_cache.clear()
    with errors_naming({path: name}):
        count = count_pages(path)
        for page in range(1, count + 1) if count > 1 else [None]:
            yield page, read_image(path, page)


def _cache_image(workspace: Workspace, file: str, page: int | None, image: Image) -> str:
    """Keep the last decoded page in memory, for the job that measures it."""
    image_cache.put(
        (file, page), replace(image, origin=replace(image.origin, path=workspace.files.path(file)))
    )
    return file


def _capture(file: str, sheet: NewSheet, notes: str) -> Capture:
    known = {
        key: getattr(sheet.origin, key)
        for key in ("device", "settings", "captured_at", "latitude", "longitude")
    }
    return Capture(
        file=file,
        page=sheet.page,
        name=sheet.name[-MAX_LABEL_LENGTH:],
        sample=sheet.sample,
        notes=notes,
        **known,
    )


def _update_known_sheet(
    workspace: Workspace, item: CaptureItem, sheet: NewSheet, notes: str, restores: bool
) -> None:
    has_them = not notes or f"\n{notes}\n" in f"\n{item.notes}\n".replace("\r\n", "\n")
    joined = item.notes if has_them else f"{item.notes}\n{notes}".strip()[:MAX_NOTES_LENGTH]
    withdrawn = item.withdrawn and not restores
    annotate(workspace, item.id, sample=item.sample or sheet.sample, notes=joined, withdrawn=withdrawn)


def _queue(workspace: Workspace, request: SheetRequest, captures: list[str]) -> Job:
    asked = request.measuring(captures).model_dump(mode="json")
    lane = SCANS if isinstance(request, CaptureRequest) else FILES
    return JobQueue(workspace).submit_once("sheets.measure", [lane], asked)
