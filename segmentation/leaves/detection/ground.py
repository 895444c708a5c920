"""Modelling a plain background, and correcting the network's probabilities by their colour against it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.detection.shade import shade_and_tint
from segmentation.leaves.masks import Mask, Plane, filled, grow, pieces, quantile, sample, shrink, square

_SAMPLES = 28  # along the longer side
_TOLERANCES = (12, 6, 4, 3)  # L*
_MIN_PLAIN_SHARE = 0.5
_SILHOUETTE = 0.93  # of the cells
_WIDE = 0.03  # of the picture
_PALE, _NO_SHADOW = 0.88, 1.7  # Warm light tints a shadow, so a darker cell needs more tint.
# The tint allowed to a shadow: always, extra in full darkness, and extra as a share of the ground's chroma.
_TINT, _TINT_IN_DARK, _TINT_OF_GROUND = 5.0, 45.0, 0.3
_DEEPEST_SHADOW, _SMOOTH = 0.4, 0.04  # of the ground's brightness
# The odds of background fall by the first factor in a tinted cell, and rise by the second in a plain shadow.
_AGAINST, _FOR = 100, 30


@dataclass(frozen=True, eq=False)
class Ground:
    light_range: float
    """How much the light varies over it, in L*."""
    shade: Plane
    """Each cell's brightness over the ground's."""
    tint: Plane
    """How far each cell's a* and b* are from the ground's in that shade. Above 1, shade cannot explain it."""


def find_ground(lab: NDArray[np.float32], prediction: Prediction) -> Ground | None:
    """Fit a smooth surface to the background. None if under half of the background fits it."""
    stride = max(1, max(lab.shape) // _SAMPLES)
    some = np.s_[stride // 2 :: stride, stride // 2 :: stride]
    either = prediction.leaf[some] + prediction.other[some]
    is_background = either < max(0.1, 1 - either.max(initial=0))  # On an empty sheet, nothing is sure.
    if np.count_nonzero(is_background) < _SAMPLES:
        return Ground(0, *np.zeros((2, *prediction.leaf.shape), np.float32))
    y, x = np.indices(is_background.shape) / _SAMPLES
    terms = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])
    colours = lab[some][is_background]
    alike = np.abs(colours[:, 0] - colours[:: 1 + len(colours) // 60, :1]) < _TOLERANCES[1]
    fits = alike[alike.sum(axis=1).argmax()]
    known, fitted = terms[is_background], None
    for tolerance in _TOLERANCES:
        if fitted is None or (fitted != fits).any():
            weights, fitted = np.linalg.lstsq(known[fits], colours[fits], rcond=1e-3)[0], fits
            misfit = colours - known @ weights
        fits = np.abs(misfit[:, 0]) < tolerance
    if fits.mean() < _MIN_PLAIN_SHARE:
        return None
    surface = terms @ weights
    levels = np.sort(surface[is_background][fits, 0])
    least = (
        _TINT
        + 2.5 * quantile(np.hypot(*misfit[fits, 1:].T), 0.9)
        + _TINT_OF_GROUND * np.hypot(*surface.mean((0, 1))[1:])
    )

    planes = [cv2.resize(plane, lab.shape[1::-1]) for plane in cv2.split(surface.astype(np.float32))]
    shade, tint = shade_and_tint(cv2.split(lab), planes)
    darkness = 1 - np.minimum(shade, 1)
    tint /= float(least) + _TINT_IN_DARK * darkness * np.sqrt(darkness)
    return Ground(float(levels[-1 - len(levels) // 12] - levels[len(levels) // 12]), shade, tint)


def weigh_by_colour(prediction: Prediction, ground: Ground) -> Prediction:
    return _without_shadows(_with_faint_parts(prediction, ground), ground)


def _with_faint_parts(prediction: Prediction, ground: Ground) -> Prediction:
    """Add pale margins and faint stalks to the objects that they join."""
    either = prediction.leaf + prediction.other
    is_object, is_tinted = either > 0.5, ground.tint > 1
    is_tinted &= grow(is_tinted & (ground.shade > _PALE) & ~is_object) | (ground.tint > _NO_SHADOW)
    # Cells that an edge crosses are tinted too, and are left as they are.
    is_added = is_tinted & ~is_object & (shrink(is_tinted) | ~grow(is_object)) & (either > 1 / _AGAINST)
    if is_added.any():
        is_added &= ~filled(prediction.leaf > 0.5)  # Holes are judged later, each as a whole.
        is_added &= ~_second_grounds(is_tinted & ~is_object, either)
    if not is_added.any():
        return prediction
    leaf, other = prediction.leaf.copy(), prediction.other.copy()
    is_joined = _reaching(is_tinted | is_object, is_object)
    odds = np.where(is_joined[is_added], _AGAINST, _AGAINST / 20)
    total = odds * either[is_added] + 1 - either[is_added]
    leaf[is_added], other[is_added] = (odds * each[is_added] / total for each in (leaf, other))
    # Colour alone makes no new leaf, only a possible one.
    leaf[is_added & ~is_joined] = np.minimum(leaf[is_added & ~is_joined], 0.49)
    return replace(prediction, leaf=leaf, other=other)


def _second_grounds(is_tinted: Mask, either: Plane) -> Mask:
    """The wide tinted areas, such as a table beside the sheet, that are mostly sure to be background."""
    found = np.zeros_like(is_tinted)
    for area in pieces(is_tinted, _WIDE * is_tinted.size):
        found[area.box] |= area.mask & (np.median(sample(either[area.box], area.mask)) < 1 / _AGAINST)
    return found


def _without_shadows(prediction: Prediction, ground: Ground) -> Prediction:
    """Remove from each leaf any bare or shaded background that the network included at its edge."""
    is_leaf = prediction.leaf > 0.5
    is_colourless = ground.tint < 0.25
    if not (is_leaf & is_colourless).any():
        return prediction
    # A leaf's sheen is colourless too, but it is grainy.
    is_smooth = cv2.morphologyEx(ground.shade, cv2.MORPH_GRADIENT, square(1)) < _SMOOTH
    is_shadow = grow(
        is_smooth & shrink(is_colourless & (ground.shade > _DEEPEST_SHADOW) & (ground.shade < 1))
    )
    # A grey leaf looks like a shadow.
    is_shadow &= np.count_nonzero((ground.tint > 0.4) & is_leaf) > 0.6 * np.count_nonzero(is_leaf)
    is_shadow = _reaching(is_shadow, grow(~filled(is_leaf)))
    is_bare = is_colourless & (np.abs(ground.shade - 1) < _SMOOTH)
    reached = _reaching(is_shadow | is_bare | ~is_leaf, ~is_leaf) & is_leaf
    is_taken = reached | (grow(reached & is_shadow, 2) & is_leaf & (ground.tint < 0.5))
    leaf = prediction.leaf.copy()
    leaf[is_taken] /= leaf[is_taken] + _FOR * (1 - leaf[is_taken])
    return replace(prediction, leaf=leaf)


def sharpen_if_silhouette(lab: NDArray[np.float32], prediction: Prediction) -> Prediction:
    """In a picture of pure black and white, the network need only say which of them is the background."""
    some = lab[::5, ::5, 0]
    if np.mean((some < 0.5) | (some > 99.5)) < _SILHOUETTE or np.ptp(some) < 99:
        return prediction
    white, either = lab[..., 0] / 100, prediction.leaf + prediction.other + 1e-6
    cover = white if np.average(either, weights=white) > np.average(either, weights=1 - white) else 1 - white
    gain = (cover / either).astype(np.float32)
    return replace(prediction, leaf=gain * prediction.leaf, other=gain * prediction.other)


def _reaching(mask: Mask, seeds: Mask) -> Mask:
    """The connected parts of a mask that contain a seed."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), ltype=cv2.CV_16U)
    has_seed = np.zeros(count, bool)
    seeds = seeds & mask
    seeds[:, 1:] &= ~seeds[:, :-1]  # One seed in each run is enough, and far quicker to look up.
    has_seed.put(labels.take(np.flatnonzero(seeds)), True)
    return has_seed.take(labels)
