"""Removing a colour card, whose position is known, from the leaves that were found."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.found import COLOUR_CARD, TOUCHING, Found, flagged
from segmentation.leaves.masks import covered_by, pieces, share_within


def without_card(found: Found, outline: NDArray, shape: tuple[int, ...], *, is_uncovered: bool) -> Found:
    """Set aside what lies within a card's outline. A leaf that partly covers the card stays whole."""
    canvas = np.zeros(shape[:2], np.uint8)
    cv2.fillConvexPoly(canvas, np.rint(outline).astype(np.int32), 1)
    card = Region.from_mask(canvas.view(bool))
    leaves = []
    for leaf in found.leaves:
        overlap = share_within(leaf, card)
        if not overlap or (overlap < 0.5 and not is_uncovered):
            leaves.append(leaf)
        elif is_uncovered:
            rest = pieces(leaf.mask & ~covered_by(leaf, card), 1, leaf.top, leaf.left)
            # Thin remainders are the card's own border.
            broad = [
                part
                for part in rest
                if part.area_px > max(0.3 * part.mask.size, 0.1 * card.area_px * overlap)
            ]
            leaves += [flagged(replace(part, flags=leaf.flags), TOUCHING) for part in broad]
    others = [(region, reason) for region, reason in found.set_aside if share_within(region, card) < 0.5]
    return replace(found, leaves=tuple(leaves), set_aside=(*others, (card, COLOUR_CARD)))
