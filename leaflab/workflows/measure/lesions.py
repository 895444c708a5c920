"""One leaf's lesions: from the shipped model or a taught one, overruled by any labels that the user gave."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import leafid
import segmentation
from imaging import Encoding, Image, Region
from leafid import Label
from leaflab.workflows.locate import Located

TAUGHT_IN_OTHER_COLOUR = "taught_in_other_colour"

_SMALLEST_REGION = 1e-4
"""Of the leaf's bounding box."""
_WHOLLY_LABELLED = 0.98


@dataclass(frozen=True, eq=False)
class LeafLesions:
    mask: NDArray[np.bool_]
    """Lines up with the leaf's mask."""
    source: str
    flags: tuple[str, ...] = ()


def leaf_lesions(
    region: Region,
    blade: NDArray[np.bool_],
    located: Located,
    taught: "leafid.Taught | None",
    labels: NDArray[np.integer] | None,
    method: str | None,
) -> LeafLesions | None:
    """None if the picture has no colour to judge by. `labels` covers the whole image."""
    given = np.zeros(blade.shape, np.uint8) if labels is None else labels[region.box]
    is_given = (given != Label.NONE) & blade
    given_lesions = (given == Label.LESION) & blade
    if np.count_nonzero(is_given) > _WHOLLY_LABELLED * np.count_nonzero(blade):
        return LeafLesions(given_lesions, "labels")
    if not has_colour(located):
        return None
    classifier = taught.lesions if taught else None
    view = leafid.view_leaf(located.image.pixels[region.box], region.mask, located.to_lab)
    found = leafid.find_lesions(view, blade, classifier, _partition(method) if method else None)
    flags = found.flags
    if taught and classifier and taught.is_calibrated != (located.calibration is not None):
        flags += (TAUGHT_IN_OTHER_COLOUR,)
    source = ("taught" if classifier else "model") + ("+labels" if is_given.any() else "")
    return LeafLesions((found.mask & ~is_given) | given_lesions, source, flags)


def lesions_for_colour(
    lesions: LeafLesions | None, region: Region, located: Located
) -> NDArray[np.bool_] | None:
    """The lesions that must not be taken for glare. They are the same with basic traits and with all."""
    if lesions and lesions.source != "model":
        return lesions.mask
    if not has_colour(located):
        return None
    return leafid.rough_lesions(located.image.pixels[region.box], region.mask, located.to_lab)


def lesion_rows(lesions: LeafLesions, region: Region, located: Located) -> list[dict[str, float | None]]:
    """The leaf's rows of lesions.csv."""
    image = located.image
    return leafid.describe_lesions(
        lesions.mask,
        image.pixels[region.box],
        located.to_lab if has_colour(located) else None,
        image.scale.mm_per_px if image.scale else None,
        (region.left, region.top),
    )


def has_colour(located: Located) -> bool:
    is_uncalibrated_raw = located.calibration is None and located.image.origin.settings.get("raw")
    return not (located.image.is_grey or is_uncalibrated_raw)


def _partition(method: str) -> "leafid.Partition":
    fine: dict[str, Any] = (
        {"coarseness": 0.0} if "coarseness" in segmentation.find_method(method).parameters else {}
    )
    return lambda lab: (
        segmentation.segment(Image(lab, Encoding.LAB), method, min_area=_SMALLEST_REGION, **fine).labels
    )
