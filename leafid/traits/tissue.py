"""Sampling a leaf's colour from tissue alone: no edge pixels, holes, petiole or highlights."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import ToLab

_MAX_SAMPLES = 6000
_MIN_SAMPLES = 12
_EDGE = 0.012
"""Of the square root of the area: the rim in which blur and shadow mix leaf with background."""
_MIN_EDGE_PX = 2
_HIGHLIGHT_RISE = 10.0
_HIGHLIGHT_SATURATION = 0.6
_MAX_HIGHLIGHT = 0.25
"""A larger pale share is variegation, not glare."""
_FEW_PATCHES = 0.01
_VISIBLE_CHANGE = 1.0
"""Pale patches on a smaller share of the leaf, which change its Lab by less, are not searched for lesions."""


@dataclass(frozen=True)
class Tissue:
    """An even sample of pixels."""

    pixels: NDArray
    lab: NDArray[np.float32]

    def colour_groups(self, by_lightness: int = 8, by_hue: int = 4) -> tuple[NDArray[np.float64], NDArray]:
        """The mean pixel value of each of a few groups of like colour, and each group's share of the leaf.

        Averaging first keeps sensor noise from being bent into a bias by a calibration's curvature.
        """
        count = len(self.lab)
        band = np.empty(count, int)
        band[np.argsort(self.lab[:, 0], kind="stable")] = np.arange(count) * by_lightness // count
        ordered = self.pixels[np.lexsort((self.lab[:, 1], band))].astype(np.float64)
        starts = np.unique(np.arange(by_lightness * by_hue) * count // (by_lightness * by_hue))
        sizes = np.diff(starts, append=count)
        return np.add.reduceat(ordered, starts) / sizes[:, None], sizes / count


def sample_tissue(
    pixels: NDArray,
    mask: NDArray[np.bool_],
    to_lab: ToLab,
    find_lesions: Callable[[], NDArray[np.bool_] | None] | None = None,
) -> Tissue:
    """`pixels` is the part of the image that the mask covers.

    A pale lesion looks like a highlight, but is tissue. `find_lesions` is called only if it matters.
    Its mask covers the same box, at any resolution.
    """
    stride = _stride(int(np.count_nonzero(mask)))
    inner = interior(mask, stride)
    # Much of a narrow leaf is rim.
    if stride > 1 and (count := int(np.count_nonzero(inner))) < _MAX_SAMPLES / 2:
        stride = _stride(count * stride**2) if count >= _MIN_SAMPLES else 1
        inner = interior(mask, stride)
    grid = np.s_[::stride, ::stride]
    rows, columns = np.nonzero(inner)
    sample = pixels[grid][rows, columns]
    lab = to_lab(sample)
    left_out = highlights(lab)
    if find_lesions and _may_be_lesions(left_out, lab, inner) and (lesions := find_lesions()) is not None:
        height, width = np.divide(lesions.shape, mask.shape) * stride
        left_out &= ~lesions[(rows * height).astype(int), (columns * width).astype(int)]
    return Tissue(sample.compress(~left_out, axis=0), lab.compress(~left_out, axis=0))


def _may_be_lesions(pale: NDArray[np.bool_], lab: NDArray[np.float32], sampled: NDArray[np.bool_]) -> bool:
    """Most leaves have some pale veins and hairs, and a search would double the time to measure them."""
    if not pale.any():
        return False
    picture = np.zeros(sampled.shape, np.uint8)
    picture[sampled] = pale
    patches = cv2.morphologyEx(picture, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    change = np.linalg.norm(
        np.subtract(cv2.mean(lab[None]), cv2.mean(lab[None], (~pale[None]).view(np.uint8)))
    )
    return bool(np.count_nonzero(patches) > _FEW_PATCHES * len(lab) or change > _VISIBLE_CHANGE)


def _stride(area: int) -> int:
    return max(1, round((area / _MAX_SAMPLES) ** 0.5))


def interior(mask: NDArray[np.bool_], stride: int = 1) -> NDArray[np.bool_]:
    """The mask less its rim, at every `stride` rows and columns. A needle gives up what rim it can spare."""
    sampled = mask[::stride, ::stride]
    count = np.count_nonzero(sampled)
    rim = max(_MIN_EDGE_PX, round(_EDGE * stride * np.sqrt(count)))
    while rim:
        inner = _eroded(mask, rim, stride)
        if np.count_nonzero(inner) >= count / 10:
            return inner
        rim //= 2
    return sampled


def _eroded(mask: NDArray[np.bool_], rim: int, stride: int) -> NDArray[np.bool_]:
    """Erosion by a square. Only the rows that are sampled are worked out."""
    rows = np.zeros(mask[::stride].shape, bool)
    first = -(-rim // stride)
    start, stop = first * stride, len(mask) - rim
    if start < stop:
        clear = rows[first : first + len(range(start, stop, stride))]
        clear[:] = True
        for shift in range(-rim, rim + 1):
            clear &= mask[start + shift : stop + shift : stride]
    kernel = np.ones((1, 2 * rim + 1), np.uint8)
    eroded = cv2.erode(rows.view(np.uint8), kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return eroded.view(bool)[:, ::stride]


def highlights(lab: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Glare adds white: it is lighter and less saturated than the leaf. A vein is only lighter."""
    lightness = lab[:, 0]
    saturation = np.hypot(lab[:, 1], lab[:, 2]) / (lightness + 16)
    washed_out = saturation < _HIGHLIGHT_SATURATION * np.median(saturation)
    glaring = washed_out & (lightness > np.median(lightness) + _HIGHLIGHT_RISE)
    return glaring if glaring.mean() <= _MAX_HIGHLIGHT else np.zeros_like(glaring)
