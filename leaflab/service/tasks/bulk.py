"""Choosing the sheets that a batch will change."""

from collections import defaultdict
from typing import Any

from imaging import InputError
from leaflab.service.requests import CHOICE_WORDS, MeasureRequest
from leaflab.service.tasks.sheets import origin_of
from leaflab.service.tasks.stored import calibration_of
from leaflab.workspace import (
    Batch,
    CalibrationEntry,
    Capture,
    CaptureItem,
    Job,
    JobQueue,
    Workspace,
    all_captures,
    get_capture,
)

_MAX_NAMED = 3
_DEVICE_UNKNOWN = "It is not known whether this calibration is for their device."


def preview(workspace: Workspace, request: MeasureRequest) -> dict[str, Any]:
    return _described(_grouped(workspace, request))


def sheets_to_measure(workspace: Workspace, job: Job) -> list[str]:
    groups = _grouped(workspace, MeasureRequest.model_validate(job.request))
    left_alone = [group for group in _described(groups)["groups"] if group["left_alone"]]
    JobQueue(workspace).save(job.id, left_alone=left_alone)
    return [sheet.id for (_, reason), sheets in groups.items() if not reason for sheet in sheets]


def sheets_to_undo(workspace: Workspace, job: Job) -> list[str]:
    return Batch(workspace, job.request["job"]).changed()


def _described(groups: dict[tuple[str, str | None], list[CaptureItem]]) -> dict[str, Any]:
    return {
        "sheets": sum(len(sheets) for (_, reason), sheets in groups.items() if not reason),
        "groups": [
            {
                "device": device,
                "sheets": len(sheets),
                "examples": [sheet.name for sheet in sheets[:_MAX_NAMED]],
                "left_alone": reason,
                "can_be_included": reason == _DEVICE_UNKNOWN,
            }
            for (device, reason), sheets in sorted(groups.items(), key=lambda group: bool(group[0][1]))
        ],
    }


def _grouped(
    workspace: Workspace, request: MeasureRequest
) -> dict[tuple[str, str | None], list[CaptureItem]]:
    """The sheets, grouped by their device and by the reason to skip them (None for those to measure)."""
    groups = defaultdict(list)
    checks_device = request.captures is None and request.calibration not in CHOICE_WORDS
    for sheet in _requested_sheets(workspace, request):
        reason = _reason_to_skip(workspace, sheet, request) if checks_device else None
        groups[sheet.device or "", reason].append(sheet)
    return groups


def _requested_sheets(workspace: Workspace, request: MeasureRequest) -> list[CaptureItem]:
    if request.captures:
        return [get_capture(workspace, capture) for capture in request.captures]
    return [
        sheet
        for sheet in all_captures(workspace, request.among)
        if request.measured_with in (None, sheet.calibration, sheet.library, sheet.taught)
    ]


def _reason_to_skip(workspace: Workspace, sheet: CaptureItem, request: MeasureRequest) -> str | None:
    """Why this sheet should not get the request's calibration, or None if it should."""
    chosen = workspace.get(CalibrationEntry, request.calibration)
    if sheet.calibration == chosen.id:
        return "They have this calibration already." if request.changes_only and not request.options else None
    if sheet.station not in (workspace.station, chosen.station):
        return "They come from another station, which has its own scanner or camera."
    try:
        origin = origin_of(workspace.get(Capture, sheet.id).entry)
        is_same_device = calibration_of(workspace, chosen.id).check_device(origin)
    except InputError as error:
        return str(error)
    # If the file names no device, assume the device of the calibration that the sheet already has.
    earlier = workspace.get(CalibrationEntry, sheet.calibration).entry.device if sheet.calibration else None
    if is_same_device or (chosen.entry.device and chosen.entry.device in (sheet.device, earlier)):
        return None
    if earlier and chosen.entry.device:
        return f"They have a calibration for '{earlier}'."
    return None if (sheet.device or "") in request.also_devices else _DEVICE_UNKNOWN
