"""Find a leaf's lesions from the network's answer, and flag a doubtful result."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.lesions.classifier import LesionClassifier
from leafid.lesions.masks import outlines, piece_at, resized, resized_mask
from leafid.lesions.view import LeafView

Partition = Callable[[NDArray[np.float32]], NDArray[np.integer]]
"""A function that divides a Lab picture into numbered regions."""

UNCERTAIN_LESIONS = "uncertain_lesions"
NO_GREEN_TISSUE = "no_green_tissue"

ERROR_PER_DOUBT = 0.71
"""On nine leaves in ten, severity is off by less than this share of the doubtful tissue. Training fits it."""

_SURE = 1.1
"""Log odds, for a probability of three quarters. Tissue between -_SURE and _SURE is doubtful."""
_ERROR_ALLOWED, _RELATIVE_ERROR_ALLOWED = 2.0, 0.2
"""Points of severity, or a share of the lesions (of the healthy tissue, if there is less of that)."""
_EDGE, _MARGIN = 0.06, 0.2
"""Distances from the outline, as shares of the median distance."""
_LARGE_LESION = 0.01
"""A share of the blade."""
_SMALLEST_LESION = 6
"""Pixels of the view: about a ten-thousandth of the leaf."""
_BROWN_HUES, _YELLOW_HUES = (25, 78), (25, 97)
_MIN_YELLOW_LIGHTNESS = 45
"""A dark yellow is olive, which healthy leaves often are."""
_MIN_HEALTHY = 0.02
"""A share of the blade. With less, there is nothing to compare the lesions with."""
_MAX_COLOUR_SAMPLES = 4000


@dataclass(frozen=True, eq=False)
class Lesions:
    mask: NDArray[np.bool_]
    """Lines up with the leaf's mask."""
    flags: tuple[str, ...] = ()
    doubtful_percent: float = 0.0
    """The share of the blade that could be healthy or diseased."""


def find_lesions(
    view: LeafView,
    blade: NDArray[np.bool_],
    classifier: LesionClassifier | None = None,
    partition: Partition | None = None,
) -> Lesions:
    """The lesions of a blade, at its full size. With a partition, each region is judged as a whole."""
    small_blade = resized_mask(blade, view.mask.shape) & view.mask
    if not small_blade.any():
        return Lesions(np.zeros_like(blade))
    log_odds = view.log_odds if classifier is None else classifier.log_odds(view)
    if partition:
        log_odds = _by_region(log_odds, partition(view.lab), small_blade)
    mask = np.zeros_like(blade)
    if (log_odds[small_blade] > 0).any():
        log_odds = _without_false_patches(log_odds, small_blade)
        mask = (resized(_spread_outwards(log_odds, small_blade), blade.shape) > 0) & blade
        _erase_fragments(mask, _SMALLEST_LESION * blade.size / small_blade.size)

    on_blade = log_odds[small_blade]
    severity, doubtful = (100 * float(np.mean(each)) for each in (on_blade > 0, np.abs(on_blade) < _SURE))
    allowed = max(_ERROR_ALLOWED, _RELATIVE_ERROR_ALLOWED * min(severity, 100 - severity))
    flags = [UNCERTAIN_LESIONS] if ERROR_PER_DOUBT * doubtful > allowed else []
    healthy = np.flatnonzero(small_blade & (log_odds <= 0))
    colours = view.lab.reshape(-1, 3)[healthy[:: 1 + len(healthy) // _MAX_COLOUR_SAMPLES]]
    if classifier is None and (len(healthy) < _MIN_HEALTHY * len(on_blade) or _looks_dead(colours)):
        flags.append(NO_GREEN_TISSUE)
    return Lesions(mask, tuple(flags), doubtful)


def _by_region(log_odds: NDArray, regions: NDArray[np.integer], blade: NDArray[np.bool_]) -> NDArray:
    totals = np.bincount(regions[blade], log_odds[blade].clip(-4, 4), regions.max() + 1)
    return (totals / np.bincount(regions[blade], minlength=len(totals)).clip(1))[regions].astype(np.float32)


def _without_false_patches(log_odds: NDArray, blade: NDArray[np.bool_]) -> NDArray:
    """Turn patches that are tiny, or doubtful on average, into doubtful healthy tissue.

    A large patch always keeps its sure pixels. A small one must be sure inside the margin, since on the
    margin it is usually backdrop or a cut petiole.
    """
    is_lesion = (log_odds > 0) & blade
    count, numbers = cv2.connectedComponents(is_lesion.view(np.uint8))
    patches, values = numbers[is_lesion], log_odds[is_lesion]
    areas = np.bincount(patches, minlength=count)
    is_large = (areas > _LARGE_LESION * np.count_nonzero(blade))[patches]
    depth = cv2.distanceTransform(np.pad(blade, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    is_inside = depth[is_lesion] > np.where(is_large, _EDGE, _MARGIN) * np.median(depth[blade][::7])
    is_sure = values > _SURE
    is_patch = (np.bincount(patches[is_sure & is_inside], minlength=count) > 0) & (areas >= _SMALLEST_LESION)
    is_sure_on_average = np.bincount(patches, values, count) > _SURE * areas
    is_kept = is_patch[patches] & (is_sure_on_average[patches] | (is_large & is_sure))
    cleaned = log_odds.copy()
    cleaned[is_lesion] = np.where(is_kept, values, -0.5)
    return cleaned


def _spread_outwards(log_odds: NDArray, blade: NDArray[np.bool_]) -> NDArray:
    """Give the pixels just outside the blade their neighbours' values, because enlarging uses them."""
    inside = np.where(blade, log_odds, np.float32(-10))
    return np.where(blade, log_odds, cv2.dilate(inside, np.ones((3, 3), np.uint8)))


def _erase_fragments(mask: NDArray[np.bool_], least_area: float) -> None:
    """At full size, a ragged margin or a narrow neck can cut a fragment off a lesion."""
    for outline in outlines(mask):
        if cv2.contourArea(outline) < least_area and (piece := piece_at(mask, outline)).area_px < least_area:
            mask[piece.box] &= ~piece.mask


def _looks_dead(lab: NDArray[np.float32]) -> bool:
    """Whether the greenest part of this tissue is brown or yellow, as in a dried or wholly diseased leaf."""
    hue = np.percentile(np.degrees(np.arctan2(lab[:, 2], lab[:, 1])), 70)
    least, most = _YELLOW_HUES if np.median(lab[:, 0]) > _MIN_YELLOW_LIGHTNESS else _BROWN_HUES
    return bool(least < hue < most)
