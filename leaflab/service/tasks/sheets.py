"""One sheet of a batch: measuring it, or undoing an earlier batch's change to it."""

from dataclasses import replace
from typing import Any

from imaging import InputError, Origin
from leaflab.service.requests import MODEL_TYPES, MeasureRequest
from leaflab.service.tasks.measuring import CALIBRATION_UNSUITED, Plan, measure_capture
from leaflab.service.tasks.references import recording
from leaflab.service.tasks.stored import calibration_of
from leaflab.workspace import (
    SCALE_OPTIONS,
    Batch,
    BatchSheet,
    CalibrationEntry,
    Capture,
    ConflictError,
    Measurement,
    MeasureOptions,
    Record,
    State,
    Workspace,
    earlier_requests,
    in_use,
)

_SETTINGS = (*MODEL_TYPES, "options")


def measure(workspace: Workspace, sheet: BatchSheet, asked: dict[str, Any]) -> None:
    request, batch = MeasureRequest.model_validate(asked), Batch(workspace, sheet.job)
    while not batch.is_finished(sheet):  # again, if someone corrects the sheet meanwhile
        last = workspace.current(Measurement, sheet.capture)
        settings = _settings(workspace, sheet, last.entry if last else None, request)
        is_same = last and all(settings[name] == getattr(last.entry, name) for name in _SETTINGS)
        if last and is_same and request.changes_only:
            batch.finish(sheet, last.id, last.id)
        else:
            plan = _plan(workspace, sheet.capture, last, settings)
            _record(workspace, sheet, measure_capture(workspace, plan), last)


def undo(workspace: Workspace, sheet: BatchSheet, asked: dict[str, Any]) -> None:
    """Bring the earlier figures back. A sheet that has been corrected since keeps its corrections."""
    before_id, after_id = Batch(workspace, asked["job"]).change_of(sheet.capture)
    before, after = workspace.get(Measurement, before_id), workspace.get(Measurement, after_id).entry
    changed = [name for name in _SETTINGS if getattr(before.entry, name) != getattr(after, name)]
    while not Batch(workspace, sheet.job).is_finished(sheet):
        last = workspace.current(Measurement, sheet.capture)
        assert last
        if any(getattr(last.entry, name) != getattr(after, name) for name in changed):
            raise ConflictError("Its settings have been changed again since, so it was skipped.")
        if last.id == after_id:
            counts = {"revision": after.revision + 1, "edits": after.edits, "last_number": after.last_number}
            measured_by = before.entry.measured_by or before.software
            measurement = before.entry.model_copy(update=counts | {"measured_by": measured_by})
        else:
            settings = {
                name: getattr(before.entry if name in changed else last.entry, name) for name in _SETTINGS
            }
            measurement = measure_capture(workspace, _plan(workspace, sheet.capture, last, settings))
        _record(workspace, sheet, measurement, last)


def _record(
    workspace: Workspace, sheet: BatchSheet, new: Measurement, last: Record[Measurement] | None
) -> None:
    with recording(workspace, new, last) as added:
        if added:
            Batch(workspace, sheet.job).finish(sheet, last.id if last else None, added)


def _plan(
    workspace: Workspace, capture: str, last: Record[Measurement] | None, settings: dict[str, Any]
) -> Plan:
    """Find the leaves again only if they are uncorrected and a setting that affects them has changed."""
    if last is None:
        return Plan(capture=capture, **settings)
    earlier, options = last.entry, settings["options"]
    plan = replace(replace(Plan.repeating(workspace, earlier), flags=()), **settings)
    if options != earlier.options:
        plan = plan.as_step_after(last.id, changes_options=True)
    has_same_outline_settings = (
        options.for_outlines() == earlier.options.for_outlines() and plan.taught == earlier.taught
    )
    return replace(plan, finds_leaves=not (earlier.corrected or has_same_outline_settings))


def _settings(
    workspace: Workspace, sheet: BatchSheet, last: Measurement | None, request: MeasureRequest
) -> dict[str, Any]:
    """The calibration, library, lesion model and options that a request means for this sheet."""
    options = last.options if last else _options_given_before(workspace, sheet)
    if request.options:
        options = options.updated(request.options) if request.changes_only else request.options
    settings: dict[str, Any] = {"options": options}
    for kind, entry_type in MODEL_TYPES.items():
        choice, own = getattr(request, kind), getattr(last, kind, None)
        if choice not in ("auto", "keep"):
            settings[kind] = None if choice == "none" else choice
        elif (last and choice == "keep") or (own and not State(workspace).is_withdrawn(own)):
            settings[kind] = own
        elif kind == "calibration":
            settings |= _calibration_in_use(workspace, workspace.get(Capture, sheet.capture))
        else:
            settings[kind] = in_use(workspace, entry_type)
    if last and request.calibration == "keep" and CALIBRATION_UNSUITED in last.flags:
        settings["flags"] = (CALIBRATION_UNSUITED,)
    return settings


def _options_given_before(workspace: Workspace, sheet: BatchSheet) -> MeasureOptions:
    """A sheet whose first measurement failed keeps the scale and backing that it came with.

    Other options, such as a crop, may have caused the failure.
    """
    options = MeasureOptions()
    for request in earlier_requests(workspace, sheet):
        given = request.get("options") or {}
        kept = {name: given[name] for name in (*SCALE_OPTIONS, "backing") if name in given}
        options = options.updated(MeasureOptions(**kept))
    return options


def _calibration_in_use(workspace: Workspace, capture: Record[Capture]) -> dict[str, Any]:
    """The default calibration for a sheet's device.

    Sheets from other stations get none, because their scanner may be another unit of the same model.
    """
    chosen = in_use(workspace, CalibrationEntry, capture.entry.device)
    if chosen is None or capture.station != workspace.station:
        return {"calibration": None}
    try:
        calibration_of(workspace, chosen).check_device(origin_of(capture.entry))
    except InputError:
        return {"calibration": None, "flags": (CALIBRATION_UNSUITED,)}
    return {"calibration": chosen}


def origin_of(capture: Capture) -> Origin:
    return Origin(device=capture.device, settings=capture.settings)  # type: ignore[arg-type]
