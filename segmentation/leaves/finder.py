"""Finding the leaves in an image: a network decides on a reduced copy, and the edges are then refined."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from imaging import Image, ToLab
from segmentation.leaves.detection.border import framed_photo, without_border
from segmentation.leaves.detection.ground import Ground, find_ground, sharpen_if_silhouette, weigh_by_colour
from segmentation.leaves.detection.network import Prediction, predict
from segmentation.leaves.detection.objects import find_objects
from segmentation.leaves.detection.overview import make_overview, usual_step
from segmentation.leaves.found import DUST, LEAF_MISSED, POSSIBLE_LEAF, SCANNER_EDGE, Found
from segmentation.leaves.outline.edges import refine_edges

_THIN = 3.0  # leaves' area over their outlines' length, in cells
_ROUGH_OUTLINE_WILL_DO = (DUST, SCANNER_EDGE)


def look_at(lab: NDArray[np.float32]) -> tuple[Prediction, Ground | None]:
    prediction = sharpen_if_silhouette(lab, predict(lab))
    ground = find_ground(lab, prediction)
    return weigh_by_colour(prediction, ground) if ground else prediction, ground


def find_leaves(image: Image, to_lab: ToLab, *, keep_small: bool = False) -> Found:
    """Find every leaf in a scan or photo, and say what else is in it. `keep_small` counts dust as leaves."""
    for step in (usual_step(image), (usual_step(image) + 1) // 2):
        overview = make_overview(image, to_lab, step)
        lab = overview.lab
        prediction, ground = look_at(lab)
        if (photo := framed_photo(lab, prediction.leaf)) is not None:
            lab = without_border(lab, photo)
            prediction, ground = look_at(lab)
        objects = find_objects(lab, prediction, keep_small=keep_small)
        if step == 1 or objects.thickness > _THIN:  # Needles and tiny leaves get a closer look.
            break

    exact = [entry for entry in objects.others if entry[1] not in _ROUGH_OUTLINE_WILL_DO]
    leaves = refine_edges(image, to_lab, overview, objects.leaves, objects.prediction.leaf)
    things = refine_edges(
        image,
        to_lab,
        overview,
        [cells for cells, _ in exact],
        objects.prediction.other,
        avoiding=objects.leaves,
    )
    set_aside = [(region, reason) for region, (_, reason) in zip(things, exact, strict=True)]
    set_aside += [
        (overview.place(cells, overview.enlarge(cells)), reason)
        for cells, reason in objects.others
        if reason in _ROUGH_OUTLINE_WILL_DO
    ]
    flags = (LEAF_MISSED,) if any(reason == POSSIBLE_LEAF for _, reason in set_aside) else ()
    return replace(
        Found.arrange(leaves, set_aside, overview.image_shape, flags),
        light_range=ground.light_range if ground else None,
    )
