"""Finding a leaf's lesions, and saying when they are in doubt."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.lesions.classifier import LesionClassifier
from leafid.lesions.masks import grown, outlines, piece_at, resized, resized_mask
from leafid.lesions.view import LeafView

Partition = Callable[[NDArray[np.float32]], NDArray[np.integer]]
"""From a Lab picture to labels of its regions."""

UNCERTAIN_LESIONS = "uncertain_lesions"
NO_GREEN_TISSUE = "no_green_tissue"

_SURE = 1.1
"""Log odds, for a probability of three quarters."""
_VERY_SURE = 2.75
"""On the fitted coffee leaves, most patches that nowhere reached this were false."""
_RIM = 2
"""Pixels of the view. A patch that is sure only on the rim is mostly shadow or an error of outline."""
_SMALLEST_LESION = 6
"""Pixels of the view: about a ten-thousandth of the leaf."""
_DOUBT_ALLOWED, _DOUBT_ALLOWED_OF_LESIONS = 0.02, 0.3
"""The doubtful tissue may be this share of the blade, plus this share of the lesions."""
_BROWN_HUES, _YELLOW_HUES = (25, 78), (25, 97)
_LEAST_YELLOW_LIGHTNESS = 45
"""A dark yellow is olive, which healthy leaves often are."""
_LEAST_HEALTHY = 0.02
"""Of the blade. With less, there is nothing to compare the lesions with."""
_MOST_COLOUR_SAMPLES = 4000


@dataclass(frozen=True, eq=False)
class Lesions:
    mask: NDArray[np.bool_]
    """Lines up with the leaf's mask."""
    flags: tuple[str, ...] = ()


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
        log_odds = _without_specks(log_odds, small_blade, _SURE if classifier or partition else _VERY_SURE)
        mask = (resized(_spread_outwards(log_odds, small_blade), blade.shape) > 0) & blade
        _erase_crumbs(mask, _SMALLEST_LESION * blade.size / small_blade.size)

    on_blade = log_odds[small_blade]
    allowed = _DOUBT_ALLOWED + _DOUBT_ALLOWED_OF_LESIONS * min(np.mean(on_blade > 0), np.mean(on_blade <= 0))
    flags = [UNCERTAIN_LESIONS] if np.mean(np.abs(on_blade) < _SURE) > allowed else []
    healthy = np.flatnonzero(small_blade & (log_odds <= 0))
    colours = view.lab.reshape(-1, 3)[healthy[:: 1 + len(healthy) // _MOST_COLOUR_SAMPLES]]
    if classifier is None and (len(healthy) < _LEAST_HEALTHY * len(on_blade) or _looks_dead(colours)):
        flags.append(NO_GREEN_TISSUE)
    return Lesions(mask, tuple(flags))


def _by_region(log_odds: NDArray, regions: NDArray[np.integer], blade: NDArray[np.bool_]) -> NDArray:
    totals = np.bincount(regions[blade], log_odds[blade].clip(-4, 4), regions.max() + 1)
    return (totals / np.bincount(regions[blade], minlength=len(totals)).clip(1))[regions].astype(np.float32)


def _without_specks(log_odds: NDArray, blade: NDArray[np.bool_], sure: float) -> NDArray:
    """Drop each patch that is tiny or nowhere sure. It stays just short of being a lesion."""
    is_lesion = (log_odds > 0) & blade
    count, numbers = cv2.connectedComponents(is_lesion.view(np.uint8))
    patches, values = numbers[is_lesion], log_odds[is_lesion]
    inner = ~grown(~blade, _RIM)
    # A needle or a finely divided leaf is mostly rim.
    is_inside = inner[is_lesion] | (2 * np.count_nonzero(inner) < np.count_nonzero(blade))
    is_sure = np.bincount(patches[(values > sure) & is_inside], minlength=count) > 0
    is_kept = is_sure & (np.bincount(patches, minlength=count) >= _SMALLEST_LESION)
    cleaned = log_odds.copy()
    cleaned[is_lesion] = np.where(is_kept[patches], values, -0.5)
    return cleaned


def _spread_outwards(log_odds: NDArray, blade: NDArray[np.bool_]) -> NDArray:
    """Give the pixels just outside the blade their neighbours' values, since enlarging reads them."""
    inside = np.where(blade, log_odds, np.float32(-10))
    return np.where(blade, log_odds, cv2.dilate(inside, np.ones((3, 3), np.uint8)))


def _erase_crumbs(mask: NDArray[np.bool_], least_area: float) -> None:
    """At full size, a ragged margin or a narrow neck can cut a crumb off a lesion."""
    for outline in outlines(mask):
        if cv2.contourArea(outline) < least_area and (crumb := piece_at(mask, outline)).area_px < least_area:
            mask[crumb.box] &= ~crumb.mask


def _looks_dead(lab: NDArray[np.float32]) -> bool:
    """Whether the greenest part of this tissue is brown or yellow, as in a dried or wholly diseased leaf."""
    hue = np.percentile(np.degrees(np.arctan2(lab[:, 2], lab[:, 1])), 70)
    least, most = _YELLOW_HUES if np.median(lab[:, 0]) > _LEAST_YELLOW_LIGHTNESS else _BROWN_HUES
    return bool(least < hue < most)
