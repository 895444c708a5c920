"""Measuring one sheet, and making the record of the result."""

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
from leaflab.service.tasks.library_files import OpenLibrary, open_library
from leaflab.service.tasks.masks import store_labels
from leaflab.service.tasks.outlines import OutlinedLeaf, Outlines, no_outlines, stored_outlines, transform
from leaflab.service.tasks.stored import locate, taught_of, to_original_of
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
_MAX_SET_ASIDE = 200


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    capture: str
    calibration: str | None = None
    library: str | None = None
    taught: str | None = None
    options: MeasureOptions = field(default_factory=MeasureOptions)
    outlines: Outlines | None = None
    """The outlines of the last measurement, with any new correction."""
    finds_leaves: bool = True
    """Whether to find the leaves again, in place of `outlines`."""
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
            outlines=stored_outlines(workspace, last),
            finds_leaves=False,
            revision=last.revision + 1,
            history=History(**{name: getattr(last, name) for name in History.model_fields}),
            flags=tuple(flag for flag in last.flags if flag == CALIBRATION_UNSUITED),
        )

    def as_step_after(self, last: str, *, changes_options: bool = False) -> Self:
        """The same plan, recorded as a step that Undo can reverse."""
        step = History(edits=self.history.edits + 1, undo=last, undo_options=changes_options)
        return replace(self, history=step)

    def view(self, workspace: Workspace) -> Located:
        """The sheet with its automatic leaves, as the lesion model has corrected them."""
        view = locate(workspace, self.capture, self.calibration, self.options)
        background = taught_of(workspace, self.taught).background if self.taught else None
        return with_taught_background(view, background) if background else view


def measure_capture(workspace: Workspace, plan: Plan) -> Measurement:
    view, taught = plan.view(workspace), taught_of(workspace, plan.taught) if plan.taught else None
    outlines = _carried_over(plan, view)
    if plan.finds_leaves:
        outlines = outlines.with_found(view.leaves)
    outlined = _with_valid_ends(outlines)
    opened = open_library(workspace, plan.library) if plan.library else None
    settings = MeasureSettings(
        library=opened.library if opened and opened.library.species else None,
        backing=plan.options.backing,
        traits=plan.options.traits,
        ends=[
            LeafEnds(base=leaf.base, apex=leaf.apex) for leaf in outlined.values() if leaf.base or leaf.apex
        ],
        taught=taught,
        tissue_labels=outlines.strokes_on_leaves,
    )
    left_out, located = outlines.left_out(view), _with_stated_scale(view, plan.options)
    flags = [*located.flags, *outlines.flags, *plan.flags, *_calibration_flags(workspace, plan)]
    if outlines.corrected and not any(reason == POSSIBLE_LEAF for _, reason in left_out):
        flags = [flag for flag in flags if flag != LEAF_MISSED]
    located = replace(
        located,
        leaves=tuple(leaf.region for leaf in outlined.values()),
        flags=tuple(flags),
        outline_source=CORRECTED if outlines.corrected else located.outline_source,
    )
    with ThreadPoolExecutor(1) as background:
        mask = background.submit(outlines.store_mask, workspace)
        sheet = measure_located(located, settings)
    has_lesions = any(leaf.lesions for leaf in sheet.leaves)
    measurement = Measurement(
        **{name: getattr(plan, name) for name in ("capture", "calibration", "library", "taught", "options")},
        **plan.history.model_dump(exclude={"last_number"}),
        last_number=outlines.last_number,
        revision=plan.revision,
        library_version=opened.version if opened else None,
        name_changes=opened.name_changes if opened else 0,
        labels=mask.result(),
        width=view.image.width,
        height=view.image.height,
        to_original=tuple(to_original_of(view).ravel().tolist()),
        strokes=None if outlines.strokes is None else store_labels(workspace, outlines.strokes),
        tissue=store_labels(workspace, sheet.label_image()) if has_lesions else None,
        flags=located.flags + (() if sheet.leaves else ("no_leaves",)),
        leaves=tuple(
            _result(plan, number, outlined[number], leaf, opened)
            for number, leaf in zip(outlined, sheet.leaves, strict=True)
        ),
        set_aside=tuple(
            SetAside(reason=reason, path=outline_path(region, max(outlines.shape)))
            for region, reason in left_out[:_MAX_SET_ASIDE]
        ),
        corrected=outlines.corrected,
        removed_leaves=sum(region in view.leaves for region, _ in left_out) if outlines.corrected else 0,
    )
    cache_picture(workspace, measurement, view, THUMBNAIL_SIDE)
    return measurement


def _carried_over(plan: Plan, view: Located) -> Outlines:
    if plan.outlines is None:
        return no_outlines(view)
    if plan.finds_leaves and plan.outlines.to_original is None:
        return replace(no_outlines(view), last_number=plan.outlines.last_number)
    return plan.outlines.aligned_to(view)


def ends_fit(outlines: Outlines, number: int) -> bool:
    """Whether the base and apex that the user placed lie on this leaf."""
    leaf, regions = outlines.leaves[number], [each.region for each in outlines.leaves.values()]
    with suppress(InputError):
        matched = match_ends([LeafEnds(base=leaf.base, apex=leaf.apex)], regions)
        return matched[list(outlines.leaves).index(number)] is not None
    return False


def _with_valid_ends(outlines: Outlines) -> dict[int, OutlinedLeaf]:
    """Drop a base or apex that no longer lies on its leaf, as after a split."""
    return {
        number: leaf
        if not (leaf.base or leaf.apex) or ends_fit(outlines, number)
        else replace(leaf, base=None, apex=None)
        for number, leaf in outlines.leaves.items()
    }


def _with_stated_scale(view: Located, options: MeasureOptions) -> Located:
    if options.scale_line is None:
        return view
    *points, distance_mm = options.scale_line
    start, end = transform(np.reshape(points, (2, 2)), np.linalg.inv(to_original_of(view)))
    if not (pixels := float(np.hypot(*(end - start)))):
        raise InputError("The scale needs two different points.", options=["scale_line"])
    image = replace(view.image, scale=Scale(distance_mm / pixels, "two_points"))
    return replace(view, image=image, flags=tuple(flag for flag in view.flags if flag not in SCALE_FLAGS))


def _calibration_flags(workspace: Workspace, plan: Plan) -> tuple[str, ...]:
    """A flag, if the calibration failed its last verification before this sheet was captured."""
    if plan.calibration is None:
        return ()
    capture = workspace.get(Capture, plan.capture)
    check = last_verification(workspace, plan.calibration, capture.station, before=capture.created_at)
    return ("calibration_failed_verification",) if check and not check.entry.holds else ()


def _new_key(plan: Plan, region: Region) -> str:
    """Deterministic, so that two stations that find the same leaves on a sheet give them the same keys."""
    place = (
        f"{plan.capture} {plan.history.edits} {region.top} {region.left} {region.mask.shape} {region.area_px}"
    )
    return hashlib.sha256(place.encode()).hexdigest()[:32]


def _result(
    plan: Plan, number: int, outlined: OutlinedLeaf, leaf: MeasuredLeaf, opened: OpenLibrary | None
) -> LeafResult:
    candidates = (
        Candidate(
            species=each.species,
            probability=each.probability,
            examples=tuple(opened.leaf_ids[int(id)] for id in each.references) if opened else (),
        )
        for each in (leaf.identification.candidates if leaf.identification else ())
    )
    midline = leaf.form.midline if plan.options.traits == "all" else None
    return LeafResult(
        key=outlined.key or _new_key(plan, leaf.region),
        number=number,
        row={name: _plain(value) for name, value in leaf.row.items()} | {"leaf": number},
        spectrum=None if leaf.spectrum is None else leaf.spectrum.round(_DIGITS).tolist(),
        fourier=None
        if midline is None
        else tuple(leafid.elliptic_fourier(midline).T.ravel().round(_DIGITS).tolist()),
        candidates=tuple(candidates),
        outline_flags=leaf.region.flags,
        base=outlined.base,
        apex=outlined.apex,
    )


def _plain(value: Any) -> str | float | None:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return round(value, _DIGITS) if isfinite(value) else None
    return value
