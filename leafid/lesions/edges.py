"""Apply taught background to a picture, and place the changed edges at full resolution."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import ToLab
from leafid.lesions.background import Overview, TaughtBackground
from leafid.lesions.masks import Mask, connected_to, grown, resized_mask

_BAND = 3
"""How far an edge in the overview may be from the true one, in its pixels."""


def taught_tissue(background: TaughtBackground, pixels: NDArray, to_lab: ToLab, found: Mask) -> Mask:
    """The found tissue, corrected by the teaching. Pixels away from a correction do not change."""
    overview = Overview.of(pixels, to_lab, found)
    wanted = background.corrected(overview)
    changed = wanted != overview.found
    if not changed.any():
        return found
    band = math.ceil(_BAND * len(found) / len(wanted))
    zone = grown(resized_mask(changed, found.shape), band)
    rough = resized_mask(wanted, found.shape)
    tissue = found.copy()
    _, _, stats, _ = cv2.connectedComponentsWithStats(zone.view(np.uint8))
    for left, top, width, height, _ in stats[1:]:
        margin = 4 * band
        box = np.s_[
            max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin
        ]
        np.copyto(tissue[box], _exact(to_lab(pixels[box]), rough[box], band), where=zone[box])
    # A correction must not leave small fragments, or change a nearby leaf.
    beside = found & ~connected_to(resized_mask(changed, found.shape), found | rough)
    return connected_to(rough, tissue) | beside


def _exact(lab: NDArray[np.float32], rough: Mask, band: int) -> Mask:
    """Along the rough edge, give each pixel to the side whose colour nearby is more like its own."""
    inner, outer = ~grown(~rough, band), ~grown(rough, band)
    window = (6 * band + 1,) * 2
    weights = [cv2.blur(side.astype(np.float32), window) for side in (inner, outer)]
    is_open = ~inner & ~outer & (np.minimum(*weights) > 1e-3)
    to_inner, to_outer = (
        np.linalg.norm(
            cv2.blur(lab * side[..., None], window)[is_open] / weight[is_open, None] - lab[is_open], axis=1
        )
        for side, weight in zip((inner, outer), weights, strict=True)
    )
    exact = rough.copy()
    exact[is_open] = to_inner < to_outer
    return exact
