"""Finding the leaves in an image."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from imaging import Image, Region, ToLab
from segmentation.leaves.appearance import Appearance
from segmentation.leaves.colours import is_foreign
from segmentation.leaves.company import possible_needles
from segmentation.leaves.doubts import doubts_about, green_outside
from segmentation.leaves.edges import refine_edges
from segmentation.leaves.found import CLUTTERED, LEAF_MISSED, RULED_BACKGROUND, Found, flagged
from segmentation.leaves.overview import Overview, make_overview
from segmentation.leaves.pen_lines import without_pen_lines
from segmentation.leaves.scene import Scene, take_apart
from segmentation.leaves.sorting import (
    DUST,
    FRUIT,
    PEN_MARK,
    SCANNER_EDGE,
    SURROUNDINGS,
    WRONG_COLOUR,
    judged_as,
    reasons_to_set_aside,
)
from segmentation.leaves.touching import separate
from segmentation.thesis import thesis_leaves

_SMALLEST_MARKER = 5e-4  # of the image
_ROUGH_OUTLINE_WILL_DO = (DUST, SCANNER_EDGE, SURROUNDINGS)


def find_leaves(image: Image, to_lab: ToLab) -> Found:
    """Find every leaf in a scan or photo, and say what else is in it."""
    overview = make_overview(image, to_lab)
    scene = take_apart(overview.lab)
    judged, flags = _judge(scene, overview)
    exact = [(cells, reason) for cells, reason in judged if reason not in _ROUGH_OUTLINE_WILL_DO]
    regions = refine_edges(image, to_lab, overview, [cells for cells, _ in exact])
    outlined = [(region, reason) for region, (_, reason) in zip(regions, exact, strict=True)]
    outlined += [
        (overview.place(cells, overview.enlarge(cells)), reason)
        for cells, reason in judged
        if reason in _ROUGH_OUTLINE_WILL_DO
    ]
    return replace(
        _gather(outlined, overview),
        flags=flags,
        may_hold_markers=_may_hold_markers(scene, [reason for _, reason in judged]),
        evenly_lit=scene.evenly_lit,
    )


def _judge(scene: Scene, overview: Overview) -> tuple[list[tuple[Region, str | None]], tuple[str, ...]]:
    """Each object's flagged cells with the reason to set it aside, and the flags of the whole picture."""
    objects, pen_lines = without_pen_lines(scene.objects)
    reasons = dict(zip(objects, reasons_to_set_aside(objects, in_colour=overview.in_colour), strict=True))
    cells_of = {each: each.cells for each in objects}
    for flag, doubtful in doubts_about(judged_as(None, reasons)).items():
        cells_of |= {each: flagged(cells_of[each], flag) for each in doubtful}
    judged = [(cells_of[each], reason) for each, reason in reasons.items()]
    judged += [*scene.others, *((line, PEN_MARK) for line in pen_lines)]

    balanced = objects[0].lab if objects else overview.lab
    explained = (cells for cells, reason in judged if reason not in (SURROUNDINGS, WRONG_COLOUR))
    is_doubtful = FRUIT in reasons.values() or possible_needles(judged_as(PEN_MARK, reasons))
    flags = {
        CLUTTERED: scene.greenness,
        RULED_BACKGROUND: scene.is_ruled,
        LEAF_MISSED: not scene.greenness and (is_doubtful or green_outside(explained, balanced)),
    }
    return judged, tuple(flag for flag, applies in flags.items() if applies)


def _may_hold_markers(scene: Scene, reasons: list[str | None]) -> bool:
    if scene.greenness or any(reason not in (None, DUST, SCANNER_EDGE) for reason in reasons):
        return True
    # A card that touches a leaf, or corner marks seen at a slant, may have passed for leaves.
    large = [each for each in scene.objects if each.share > _SMALLEST_MARKER]
    has_blue = any(is_foreign(each.colours, 25).mean() > 0.01 for each in large)
    return (
        has_blue or sum(each.is_neutral and each.box_fill > 0.6 and each.elongation < 2 for each in large) > 2
    )


def find_leaves_as_in_thesis(image: Image, to_lab: ToLab) -> Found:
    """Outline objects by Huang's route. The thesis has one leaf a picture, so they are sorted as usual."""
    overview = make_overview(image, to_lab)
    outlined = [(region, _cells_of(region, overview)) for region in thesis_leaves(image)]
    outlined = [(region, cells) for region, cells in outlined if cells.area_px]
    looks = [Appearance(cells, overview.lab) for _, cells in outlined]
    reasons = reasons_to_set_aside(looks, in_colour=overview.in_colour)
    return _gather(zip((region for region, _ in outlined), reasons, strict=True), overview)


def _cells_of(region: Region, overview: Overview) -> Region:
    step, (rows, columns) = overview.step, overview.shape
    top, left = -(-region.top // step), -(-region.left // step)
    cells = region.mask[-region.top % step :: step, -region.left % step :: step][
        : rows - top, : columns - left
    ]
    return (
        Region.from_mask(np.ascontiguousarray(cells), top, left) if cells.any() else Region(top, left, cells)
    )


def _gather(outlined: Iterable[tuple[Region, str | None]], overview: Overview) -> Found:
    leaves, set_aside = [], []
    for region, reason in outlined:
        if reason is None:
            leaves += separate(region)
        else:
            set_aside.append((region, reason))
    return Found.arrange(leaves, set_aside, overview.image_shape)
