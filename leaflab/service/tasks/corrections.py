"""Applying, undoing and redoing a user's corrections to one sheet."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import segmentation
from imaging import InputError
from leafid import Label
from leaflab.service import edits
from leaflab.service.tasks.context import JobContext
from leaflab.service.tasks.measuring import Plan, ends_fit, measure_capture
from leaflab.service.tasks.outlines import OutlinedLeaf, Outlines, holds_point, stored_outlines, transform
from leaflab.service.tasks.references import recording
from leaflab.workflows.locate import Located
from leaflab.workspace import ConflictError, History, Measurement, MeasureOptions, Record, State, Workspace

_SHORTEST_SCALE_PX = 20
_PIXEL_CENTRE = 0.5
_MARKS = {"lesion": Label.LESION, "healthy": Label.HEALTHY, "unmark": Label.NONE}


def correct(job: JobContext, request: edits.EditRequest) -> None:
    workspace = job.workspace
    job.set_message("Measuring the corrected sheet")
    seen = workspace.get(Measurement, request.measurement).entry
    while "measurement" not in job.result:  # again, if a batch measures the sheet meanwhile
        last = workspace.current(Measurement, seen.capture)
        assert last
        is_same_view = (last.entry.width, last.entry.height) == (seen.width, seen.height)
        if last.id != request.measurement and not (request.capture and is_same_view):
            raise ConflictError("This sheet changed before the correction was made. Reload it and try again.")
        measurement = measure_capture(workspace, _plan(workspace, last, request.edit))
        with recording(workspace, measurement, last) as added:
            if added:
                job.save(measurement=added)


def _plan(workspace: Workspace, last: Record[Measurement], edit: edits.Edit) -> Plan:
    plan = Plan.repeating(workspace, last.entry)
    if isinstance(edit, edits.Step):
        return _undone_or_redone(workspace, plan, last, edit.action)
    if isinstance(edit, edits.FindAgain):
        return replace(plan.as_step_after(last.id), finds_leaves=True)
    assert plan.outlines
    if isinstance(edit, edits.SetScale):
        options = _with_scale(plan.options, plan.outlines, edit)
        return replace(plan.as_step_after(last.id, changes_options=True), options=options)
    view = plan.view(workspace)
    confirmed = State(workspace).confirmed_species(last.entry.capture)
    outlines = _edited(plan.outlines.aligned_to(view), edit, view, confirmed)
    return replace(plan.as_step_after(last.id), outlines=outlines)


def _undone_or_redone(workspace: Workspace, plan: Plan, last: Record[Measurement], action: str) -> Plan:
    """Undo and redo bring back outlines and marks. The sheet keeps its calibration and library."""
    if not (target_id := getattr(last.entry, action)):
        raise InputError(f"There is nothing to {action}.")
    target, is_undo = workspace.get(Measurement, target_id).entry, action == "undo"
    outlines = stored_outlines(workspace, target)
    history = History(
        edits=last.entry.edits + 1,
        undo=target.undo,
        undo_options=target.undo_options,
        redo=last.id if is_undo else target.redo,
    )
    return replace(
        plan,
        outlines=replace(outlines, last_number=max(outlines.last_number, last.entry.last_number)),
        options=plan.options if is_undo and not last.entry.undo_options else target.options,
        history=history,
    )


def _with_scale(options: MeasureOptions, outlines: Outlines, edit: edits.SetScale) -> MeasureOptions:
    """Keep the other options, so that a photo that was rectified by its dots stays rectified."""
    if np.hypot(*np.subtract(*edit.points)) < _SHORTEST_SCALE_PX:
        raise InputError("Those two points are too close to give a scale. Choose points further apart.")
    points = transform(np.subtract(edit.points, _PIXEL_CENTRE), outlines.frame)
    return options.model_copy(update={"scale_line": (*points.ravel().tolist(), edit.distance_mm)})


def _edited(outlines: Outlines, edit: edits.Edit, view: Located, confirmed: Mapping[str, str]) -> Outlines:
    labels, new_number = outlines.labels, outlines.last_number + 1
    match edit:
        case edits.Remove():
            return outlines.redrawn(segmentation.remove_leaf(labels, edit.leaf))
        case edits.Erase():
            return outlines.redrawn(segmentation.erase(labels, edit.points, edit.radius))
        case edits.Join():
            joined = segmentation.join_leaves(labels, edit.leaves)
            joined[joined == min(edit.leaves)] = _number_of_joined(outlines, edit.leaves, confirmed)
            return outlines.redrawn(joined)
        case edits.Split():
            return outlines.redrawn(_split(labels, edit, new_number))
        case edits.Paint():
            stroke = _stroke(outlines, edit)
            covered = np.bincount(labels[stroke], minlength=2)[1:]
            touched = int(covered.argmax()) + 1 if covered.any() else None
            number = touched if edit.leaf == "touched" else edit.leaf
            if number:
                _leaf(outlines, number)
            return outlines.redrawn(np.where(stroke, np.uint16(number or new_number), labels))
        case edits.TakeBack():
            return _with_object(outlines, view, edit, new_number)
        case edits.MoveEnd():
            return _with_end(outlines, edit)
    assert isinstance(edit, edits.MarkTissue)
    stroke = _stroke(outlines, edit)
    if edit.action != "unmark" and not labels[stroke].any():
        raise InputError("That stroke is not on a leaf. Paint inside an outline.")
    before = np.uint8(Label.NONE) if outlines.strokes is None else outlines.strokes
    strokes = np.where(stroke, (labels > 0) * np.uint8(_MARKS[edit.action]), before)
    return replace(outlines, strokes=strokes if strokes.any() else None)


def _leaf(outlines: Outlines, number: int) -> OutlinedLeaf:
    if number not in outlines.leaves:
        raise InputError(f"This sheet has no leaf {number}.")
    return outlines.leaves[number]


def _stroke(outlines: Outlines, edit: edits.Paint | edits.MarkTissue) -> NDArray[np.bool_]:
    return segmentation.paint_leaf(np.zeros(outlines.shape, np.uint16), edit.points, edit.radius) > 0


def _number_of_joined(outlines: Outlines, numbers: list[int], confirmed: Mapping[str, str]) -> int:
    named = {
        number: confirmed[key]
        for number in numbers
        if (key := outlines.leaves[number].key or "") in confirmed
    }
    if len(set(named.values())) > 1:
        pieces = " and ".join(f"leaf {number} as {species}" for number, species in named.items())
        raise InputError(f"You confirmed {pieces}. Withdraw one confirmation, and then join them.")
    return min(named or numbers)


def _split(labels: NDArray[np.uint16], edit: edits.Split, new_number: int) -> NDArray[np.uint16]:
    parted = segmentation.split_leaf(labels, edit.points)
    number = labels[parted != labels][0]
    whole = labels == number
    _, piece_of, sizes = np.unique(parted[whole], return_inverse=True, return_counts=True)
    place_by_size = np.argsort(np.argsort(-sizes))
    parted[whole] = np.where(place_by_size == 0, number, new_number + place_by_size - 1)[piece_of]
    return parted


def _with_object(outlines: Outlines, view: Located, edit: edits.TakeBack, number: int) -> Outlines:
    x, y = np.floor(edit.point).astype(int)
    for region, _ in reversed(outlines.left_out(view)):
        if holds_point(region, x, y):
            labels = outlines.labels.copy()
            labels[region.box][region.mask & (labels[region.box] == 0)] = number
            return outlines.redrawn(labels)
    raise InputError("Nothing was set aside at that point. Paint the leaf instead.")


def _with_end(outlines: Outlines, edit: edits.MoveEnd) -> Outlines:
    point = edit.point and (edit.point[0] - _PIXEL_CENTRE, edit.point[1] - _PIXEL_CENTRE)
    leaf = _leaf(outlines, edit.leaf)
    leaf = replace(leaf, base=point) if edit.action == "base" else replace(leaf, apex=point)
    outlines = replace(outlines, leaves={**outlines.leaves, edit.leaf: leaf})
    if point and not ends_fit(outlines, edit.leaf):
        raise InputError(
            f"That point cannot be the {edit.action} of leaf {edit.leaf}. Click on the leaf's edge."
        )
    return outlines
