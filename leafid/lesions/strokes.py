"""Extend a stroke that corrects the network to the whole patch that it marks.

A stroke lies inside a patch and does not show where the patch ends. Colour does.
"""

import numpy as np
from numpy.typing import NDArray

from leafid.lesions.labels import Label, LabelImage
from leafid.lesions.masks import Mask, connected_to, grown, opened, outlines, piece_at
from leafid.lesions.view import LeafView, blur_within

_LIGHTNESS_WEIGHT = 0.6
"""Shade changes lightness, so it counts less than colour."""
_MIN_STROKE, _MAX_STROKES = 6, 30
"""The pixels of one stroke, and the strokes of one class on one leaf."""
_VISIBLE_DIFFERENCE = 8.0
"""In Lab units."""
_TOLERANCE = 0.35
"""How far a patch's colours may stray, as a share of its difference from healthy tissue."""
_EDGE = 2
"""Pixels. A stroke that crosses an edge by this much is a slip of the hand."""


def with_strokes_extended(view: LeafView, labels: LabelImage) -> LabelImage:
    """Label all of each patch that a stroke corrects. `labels` lines up with the view."""
    is_blank = (labels == Label.NONE) & view.mask
    if not is_blank.any():
        return labels
    colour = blur_within(view.lab * np.array([_LIGHTNESS_WEIGHT, 1, 1], np.float32), view.mask, 0.8)
    answer = np.where(view.log_odds > 0, Label.LESION, Label.HEALTHY).astype(np.uint8)
    is_healthy = view.mask & (answer == Label.HEALTHY) & (labels != Label.LESION)
    healthy = np.median(colour[is_healthy if is_healthy.any() else view.mask], axis=0)
    extended = labels.copy()
    for label in (Label.HEALTHY, Label.LESION):
        is_other = view.mask & (answer != label)
        wrong = (labels == label) & is_other & ~grown(view.mask & (answer == label), _EDGE)
        pieces = sorted((piece_at(wrong, each) for each in outlines(wrong)), key=lambda piece: -piece.area_px)
        for piece in pieces[:_MAX_STROKES]:
            if piece.area_px < _MIN_STROKE:
                break
            stroke = np.zeros_like(wrong)
            stroke[piece.box] = piece.mask
            is_like = _is_like(colour, np.median(colour[stroke], axis=0), healthy, label)
            patch = connected_to(stroke, opened(is_like & is_other, 1) | stroke)
            patch = grown(patch, 1) & is_like & is_other
            if np.any(patch & (labels >= Label.HEALTHY) & (labels != label)):
                continue
            extended[patch & is_blank] = label
    # The healthy tissue around a new lesion shows where it ends.
    is_beside = grown((extended == Label.LESION) & is_blank, 2 * _EDGE) & is_healthy
    extended[is_beside & (extended == Label.NONE)] = Label.HEALTHY
    return extended


def _is_like(colour: NDArray[np.float32], stroke: NDArray, healthy: NDArray, label: Label) -> Mask:
    """Pixels with the stroke's colour, or with a mixture of it and healthy tissue, as at a patch's edge."""
    step = stroke - healthy
    length = float(np.linalg.norm(step))
    if length < _VISIBLE_DIFFERENCE:
        is_near = np.linalg.norm(colour - stroke, axis=2) < _VISIBLE_DIFFERENCE
        return is_near & (label == Label.HEALTHY)
    share = (colour - healthy) @ step / length**2
    nearest = healthy + share.clip(0, 1 + _TOLERANCE)[..., None] * step
    is_near = np.linalg.norm(colour - nearest, axis=2) < max(_VISIBLE_DIFFERENCE, _TOLERANCE * length)
    # A lesion ends where its colour is half-way to healthy.
    return is_near & (share > 0.5) if label == Label.LESION else is_near
