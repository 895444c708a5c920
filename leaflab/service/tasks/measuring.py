"""One run of the measure workflow on a capture, as a record."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any, Self

import numpy as np

import leafid
from imaging import InputError, Region, Scale
from leaflab.service.pictures import THUMBNAIL_SIDE
from leaflab.service.tasks.drawing import (
    Drawing,
    DrawnLeaf,
    blank_drawing,
    keep_labels,
    keep_mask,
    stored_drawing,
    transform,
)
from leaflab.service.tasks.shelf import Shelved, open_library
from leaflab.service.tasks.stored import frame_of, locate, taught_of
from leaflab.service.tasks.views import cache_picture
from leaflab.workflows.locate import CORRECTED, SCALE_FLAGS, Located
from leaflab.workflows.measure import LeafEnds, MeasuredLeaf, MeasureSettings, match_ends
from leaflab.workflows.measure.preview import outline_path
from leaflab.workflows.measure.retouch import with_taught_background
from leaflab.workflows.measure.sheet import measure_located
from leaflab.workspace import (
    Candidate,
    Capture,
    History,
    LeafResult,
    Measurement,
    MeasureOptions,
    SetAside,
    Workspace,
    last_verification,
)
from segmentation import LEAF_MISSED, POSSIBLE_LEAF

CALIBRATION_UNSUITED = "calibration_unsuited"

_DIGITS = 6
_MOST_SET_ASIDE = 200


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    capture: str
    calibration: str | None = None
    library: str | None = None
    taught: str | None = None
    options: MeasureOptions = field(default_factory=MeasureOptions)
    drawing: Drawing | None = None
    """The leaves so far."""
    finds_leaves: bool = True
    """Whether automatic outlines replace those of the drawing."""
    revision: int = 0
    history: History = field(default_factory=History)
    flags: tuple[str, ...] = ()

    @classmethod
    def repeating(cls, workspace: Workspace, last: Measurement) -> Self:
        return cls(
            **{
                name: getattr(last, name)
                for name in ("capture", "calibration", "library", "taught", "options")
            },
            drawing=stored_drawing(workspace, last),
            finds_leaves=False,
            revision=last.revision + 1,
            history=History(**{name: getattr(last, name) for name in History.model_fields}),
            flags=tuple(flag for flag in last.flags if flag == CALIBRATION_UNSUITED),
        )

    def as_step_after(self, last: str, *, changes_options: bool = False) -> Self:
        """As a correction that Undo takes back."""
        step = History(edits=self.history.edits + 1, undo=last, undo_options=changes_options)
        return replace(self, history=step)

    def view(self, workspace: Workspace) -> Located:
        return locate(workspace, self.capture, self.calibration, self.options)


def measure_capture(workspace: Workspace, plan: Plan) -> Measurement:
    view, taught = plan.view(workspace), taught_of(workspace, plan.taught) if plan.taught else None
    drawing = _carried_over(plan, view)
    if plan.finds_leaves:
        view = with_taught_background(view, taught.background) if taught and taught.background else view
        drawing = drawing.with_found(view.leaves)
    drawn = _without_stray_ends(drawing)
    shelved = open_library(workspace, plan.library) if plan.library else None
    settings = MeasureSettings(
        library=shelved.library if shelved and shelved.library.species else None,
        backing=plan.options.backing,
        traits=plan.options.traits,
        ends=[LeafEnds(base=leaf.base, apex=leaf.apex) for leaf in drawn.values() if leaf.base or leaf.apex],
        taught=taught,
        tissue_labels=drawing.strokes_on_leaves,
    )
    left_out, located = drawing.left_out(view), _with_stated_scale(view, plan.options)
    flags = [*located.flags, *drawing.flags, *plan.flags, *_calibration_flags(workspace, plan)]
    if drawing.corrected and not any(reason == POSSIBLE_LEAF for _, reason in left_out):
        flags = [flag for flag in flags if flag != LEAF_MISSED]
    located = replace(
        located,
        leaves=tuple(leaf.region for leaf in drawn.values()),
        flags=tuple(flags),
        outline_source=CORRECTED if drawing.corrected else located.outline_source,
    )
    with ThreadPoolExecutor(1) as background:
        mask = background.submit(keep_mask, workspace, drawing)
        sheet = measure_located(located, settings)
    has_lesions = any(leaf.lesions for leaf in sheet.leaves)
    measurement = Measurement(
        **{name: getattr(plan, name) for name in ("capture", "calibration", "library", "taught", "options")},
        **plan.history.model_dump(exclude={"last_number"}),
        last_number=drawing.last_number,
        revision=plan.revision,
        library_version=shelved.version if shelved else None,
        name_changes=shelved.name_changes if shelved else 0,
        labels=mask.result(),
        width=view.image.width,
        height=view.image.height,
        to_original=tuple(frame_of(view).ravel().tolist()),
        strokes=None if drawing.strokes is None else keep_labels(workspace, drawing.strokes),
        tissue=keep_labels(workspace, sheet.label_image()) if has_lesions else None,
        flags=located.flags + (() if sheet.leaves else ("no_leaves",)),
        leaves=tuple(
            _result(plan, number, drawn[number], leaf, shelved)
            for number, leaf in zip(drawn, sheet.leaves, strict=True)
        ),
        set_aside=tuple(
            SetAside(reason=reason, path=outline_path(region, max(drawing.shape)))
            for region, reason in left_out[:_MOST_SET_ASIDE]
        ),
        corrected=drawing.corrected,
        removed_leaves=sum(region in view.leaves for region, _ in left_out) if drawing.corrected else 0,
    )
    cache_picture(workspace, measurement, view, THUMBNAIL_SIDE)
    return measurement


def _carried_over(plan: Plan, view: Located) -> Drawing:
    if plan.drawing is None:
        return blank_drawing(view)
    if plan.finds_leaves and plan.drawing.to_original is None:
        return replace(blank_drawing(view), last_number=plan.drawing.last_number)
    return plan.drawing.in_frame_of(view)


def ends_fit(drawing: Drawing, number: int) -> bool:
    """Whether the base and apex that a person gave lie on this leaf."""
    leaf, regions = drawing.leaves[number], [each.region for each in drawing.leaves.values()]
    with suppress(InputError):
        matched = match_ends([LeafEnds(base=leaf.base, apex=leaf.apex)], regions)
        return matched[list(drawing.leaves).index(number)] is not None
    return False


def _without_stray_ends(drawing: Drawing) -> dict[int, DrawnLeaf]:
    """A leaf that has been split or partly erased may have lost the place of its base or apex."""
    return {
        number: leaf
        if not (leaf.base or leaf.apex) or ends_fit(drawing, number)
        else replace(leaf, base=None, apex=None)
        for number, leaf in drawing.leaves.items()
    }


def _with_stated_scale(view: Located, options: MeasureOptions) -> Located:
    if options.scale_line is None:
        return view
    *points, distance_mm = options.scale_line
    start, end = transform(np.reshape(points, (2, 2)), np.linalg.inv(frame_of(view)))
    if not (pixels := float(np.hypot(*(end - start)))):
        raise InputError("The two points of the scale are the same. Choose two.", options=["scale_line"])
    image = replace(view.image, scale=Scale(distance_mm / pixels, "two_points"))
    return replace(view, image=image, flags=tuple(flag for flag in view.flags if flag not in SCALE_FLAGS))


def _calibration_flags(workspace: Workspace, plan: Plan) -> tuple[str, ...]:
    """A flag if the last check of the calibration before this capture found that it no longer held."""
    if plan.calibration is None:
        return ()
    capture = workspace.get(Capture, plan.capture)
    check = last_verification(workspace, plan.calibration, capture.station, before=capture.created_at)
    return ("calibration_failed_verification",) if check and not check.entry.holds else ()


def _new_key(plan: Plan, region: Region) -> str:
    """Not random, so that two stations which outline one capture alike mean the same leaves."""
    place = (
        f"{plan.capture} {plan.history.edits} {region.top} {region.left} {region.mask.shape} {region.area_px}"
    )
    return hashlib.sha256(place.encode()).hexdigest()[:32]


def _result(
    plan: Plan, number: int, drawn: DrawnLeaf, leaf: MeasuredLeaf, shelved: Shelved | None
) -> LeafResult:
    candidates = (
        Candidate(
            species=each.species,
            probability=each.probability,
            examples=tuple(shelved.leaf_ids[int(id)] for id in each.references) if shelved else (),
        )
        for each in (leaf.identification.candidates if leaf.identification else ())
    )
    midline = leaf.form.midline if plan.options.traits == "all" else None
    return LeafResult(
        key=drawn.key or _new_key(plan, leaf.region),
        number=number,
        row={name: _plain(value) for name, value in leaf.row.items()} | {"leaf": number},
        spectrum=None if leaf.spectrum is None else leaf.spectrum.round(_DIGITS).tolist(),
        fourier=None
        if midline is None
        else tuple(leafid.elliptic_fourier(midline).T.ravel().round(_DIGITS).tolist()),
        candidates=tuple(candidates),
        outline_flags=leaf.region.flags,
        base=drawn.base,
        apex=drawn.apex,
    )


def _plain(value: Any) -> str | float | None:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return round(value, _DIGITS) if isfinite(value) else None
    return value
