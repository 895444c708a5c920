"""Finding a reference square."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, Region, ToLab, paint_labels
from segmentation.leaves.detection.overview import make_overview, usual_step
from segmentation.leaves.found import COLOUR_CARD, DUST, PRINTED_SQUARE, RULER, Found
from segmentation.leaves.masks import filled, frame_contact, grow, outlines, pieces, widened
from segmentation.leaves.outline.edges import refine_edges

_MAX_SKEW = 1.25
_SMALLEST_SQUARE = 150  # cells or pixels
_EVEN_COLOUR = 7.0  # the change in L*, a* and b* across three cells


@dataclass(frozen=True)
class Square:
    side_px: float
    """The square root of its area."""
    skew: float
    """1 when it is seen from straight above."""


def find_squares(image: Image, to_lab: ToLab, found: Found) -> list[Square]:
    """The printed squares. If there are none, any leaves that were cut to a square."""
    printed = [region for region, reason in found.set_aside if reason == PRINTED_SQUARE]
    return (
        _as_squares(_even_patches(image, to_lab, found), image)
        or _as_squares(printed, image)
        or _as_squares(found.leaves, image)
    )


def _even_patches(image: Image, to_lab: ToLab, found: Found) -> list[Region]:
    """The patches of one colour within what was set aside, such as a red square on a white label."""
    overview = make_overview(image, to_lab, max(1, 2 * usual_step(image) // 3))
    change = cv2.morphologyEx(cv2.blur(overview.lab, (3, 3)), cv2.MORPH_GRADIENT, None)
    is_even = np.linalg.norm(change, axis=2) < _EVEN_COLOUR
    others = [region for region, reason in found.set_aside if reason not in (COLOUR_CARD, RULER, DUST)]
    is_other = (paint_labels(others, image.height, image.width) > 0)[:: overview.step, :: overview.step]
    patches = []
    for patch in pieces(is_even, _SMALLEST_SQUARE):
        solid = filled(patch.mask)
        if patch.area_px > 0.9 * solid.sum() and is_other[patch.box][patch.mask].mean() > 0.5:
            patch = widened(Region(patch.top, patch.left, solid), 2, overview.shape)
            patches.append(Region(patch.top, patch.left, grow(patch.mask, 2)))
    return refine_edges(
        image, to_lab, overview, patches, (paint_labels(patches, *overview.shape) > 0) * np.float32(1)
    )


def _as_squares(regions: Iterable[Region], image: Image) -> list[Square]:
    squares = []
    for region in regions:
        if region.area_px < _SMALLEST_SQUARE or frame_contact(region, image.pixels.shape):
            continue
        outline = max(outlines(region.mask), key=len)
        hull = cv2.convexHull(outline).astype(np.float32)
        corners = cv2.approxPolyN(hull, 4).reshape(-1, 2) if len(hull) > 3 else np.zeros((4, 2), np.float32)
        if cv2.contourArea(outline) > 0.92 * cv2.contourArea(corners) > 0 and skew_of(corners) < _MAX_SKEW:
            squares.append(Square(float(np.count_nonzero(filled(region.mask))) ** 0.5, skew_of(corners)))
    return squares


def skew_of(corners: NDArray) -> float:
    """How far four corners are from a square, for which it is 1.

    It is the ratio of the longest to the shortest among the sides, and the diagonals divided by √2.
    """
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    diagonals = np.linalg.norm(corners[:2] - corners[2:], axis=1) / np.sqrt(2)
    lengths = np.concatenate([sides, diagonals])
    return float(lengths.max() / max(lengths.min(), 1e-9))
