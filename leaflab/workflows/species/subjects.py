"""Finding the leaves of an image and cutting them out for recognition."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from imaging import Image
from leafid.recognition import Specimen, cut_specimen, whole_picture
from leaflab.workflows.locate import THESIS, LocateOptions, locate_leaves
from segmentation import has_plain_background, stand_in_for_leaf

if TYPE_CHECKING:
    from calibration import Calibration

NO_OUTLINE = "no_outline"

# A photo this small is taken to show one subject, however many pieces are found in it.
_SMALL_PHOTO_SIDE = 800
# A piece counts as a second leaf only if it has this share of the largest one's area.
_RIVAL_AREA = 0.3


@dataclass(frozen=True, eq=False)
class Subject:
    leaf: int
    """Its number in reading order, as `measure` gives it."""
    specimen: Specimen
    flags: tuple[str, ...]


def find_subjects(
    image: Image, calibration: "Calibration | None" = None, method: str = "default"
) -> list[Subject]:
    """An image's leaves, the largest first. Only a blank image has none.

    The user says that there is a leaf. So if the finder sees none, a silhouette or the largest object is
    used, and as a last resort the whole picture. The main leaf of a photo also gets the whole picture as its
    `scene`. The thesis's method of recognition finds the leaves in its own way.
    """
    is_thesis = method == THESIS
    located = locate_leaves(image, calibration, LocateOptions(method=THESIS if is_thesis else None))
    regions = located.leaves or stand_in_for_leaf(located.image, located.to_lab, located.set_aside)
    areas = np.array([region.area_px for region in regions])
    subjects = [
        Subject(
            int(index) + 1,
            cut_specimen(located.image, regions[index], located.to_lab, refine=not is_thesis),
            located.flags + regions[index].flags,
        )
        for index in np.argsort(-areas, kind="stable")
    ]
    is_small = max(image.height, image.width) <= _SMALL_PHOTO_SIDE
    has_rivals = np.count_nonzero(areas >= _RIVAL_AREA * areas.max(initial=0)) > 1
    if (has_rivals and not is_small) or has_plain_background(located.image, located.to_lab, regions):
        return subjects
    picture = whole_picture(located.image, located.to_lab)
    if not subjects:
        return [Subject(1, picture, (*located.flags, NO_OUTLINE))]
    return [replace(subjects[0], specimen=replace(subjects[0].specimen, scene=picture.scene)), *subjects[1:]]
