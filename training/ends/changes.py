"""Data augmentation: a known leaf gets another petiole, a hidden base, bites and disease."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafid.curves import Curve, paint, to_curve, to_points
from simulators.bites import IRREGULAR, round_bite
from training.ends.drawn import strokes
from training.ends.leaf import KnownLeaf

_SMALLEST_BLADE_PX = 400


def changed_leaf(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    if rng.random() < 0.07:
        return _damaged(_shortened(leaf, rng), rng)
    leaf = _with_other_petiole(leaf, rng)
    return _damaged(_with_basal_lobes(leaf, rng) if rng.random() < 0.15 else leaf, rng)


def smooth_noise(shape: tuple[int, ...], grain: float, rng: Generator) -> NDArray[np.float32]:
    """Random values of about unit size that change over `grain` pixels."""
    height, width = shape
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return cv2.resize(coarse, (width, height))


def _with_other_petiole(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    choice = rng.random()
    if leaf.stalk is not None and choice < 0.45:
        return leaf
    if leaf.stalk is not None and choice < 0.6:
        kept = leaf.stalk[np.abs(leaf.stalk - leaf.base).argsort()]
        reach = abs(kept[-1] - leaf.base) * rng.random() ** 2
        rows, columns = np.ogrid[: leaf.mask.shape[0], : leaf.mask.shape[1]]
        near = (columns - leaf.base.real) ** 2 + (rows - leaf.base.imag) ** 2 < reach**2
        end = np.interp(reach, np.abs(kept - leaf.base), kept)
        return replace(leaf, mask=leaf.blade | (leaf.mask & near), stalk=np.array([end, leaf.base]))
    bare = replace(leaf, mask=leaf.blade, stalk=None)
    return _with_drawn_petiole(bare, rng) if choice > (0.55 if leaf.stalk is None else 0.85) else bare


def _with_drawn_petiole(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    depths = cv2.distanceTransform(np.pad(leaf.mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    axis = leaf.apex - leaf.base
    width = max(1.5, min(abs(axis) * np.exp(rng.uniform(-4.7, -2.4)), 0.35 * depths.max()))
    if depths.max() < 6:
        return leaf
    # A tapering blade starts where it is as wide as its petiole.
    inward = leaf.base + axis / abs(axis) * np.arange(0.15 * abs(axis))
    rows, columns = (
        np.rint(at).astype(int).clip(0, most - 1)
        for at, most in zip((inward.imag, inward.real), depths.shape, strict=True)
    )
    is_wide = depths[rows, columns] >= 0.55 * width + 0.5
    if not is_wide.any():
        return leaf
    base = inward[max(0, int(is_wide.argmax() - width / 2))]

    along = np.linspace(0, 1, 12)
    turn = rng.normal(0, 1.2) if rng.random() < 0.2 else rng.normal(0, 0.25)
    steps = np.exp(1j * (turn + rng.normal(0, 0.5) * along)) * -axis * np.exp(rng.uniform(-3.9, 0.3)) / 11
    margin = int(abs(steps.sum()) + width) + 4
    shift = margin * (1 + 1j)
    line = shift + base + np.concatenate([[0], np.cumsum(steps[:11])])
    across = 1j * steps / np.abs(steps) * width / 2 * (1 + rng.uniform(0, 1) ** 3 * along**6)
    root = shift + inward[is_wide.argmax()]
    mask, stalk = np.pad(leaf.mask, margin), np.zeros(np.add(leaf.mask.shape, 2 * margin), bool)
    paint(
        np.concatenate([[root + across[0]], line + across, (line - across)[::-1], [root - across[0]]]),
        stalk,
        True,
    )
    grey = np.pad(leaf.grey, margin, "edge")
    grey[stalk & (~mask | (rng.random() < 0.5))] = np.clip(grey[mask].mean() * rng.uniform(0.6, 1.5), 0, 255)
    is_seen = not mask[round(line[-1].imag), round(line[-1].real)]
    return KnownLeaf(
        grey, mask | stalk, mask, base + shift, leaf.apex + shift, line[::-1] if is_seen else None
    )


def _shortened(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    """With its apex eaten or cut off, or its base cut off. That end moves to where the midrib now stops."""
    loses_base, is_cut = rng.random() < 0.3, rng.random() < 0.5
    lost, kept = (leaf.base, leaf.apex) if loses_base else (leaf.apex, leaf.base)
    end = lost + (kept - lost) * rng.uniform(0.03, 0.5 if is_cut else 0.2)
    radius = 20 if is_cut or loses_base else rng.uniform(0.1, 0.25)
    outward = radius * (lost - kept) * np.exp(1j * rng.normal(0, 0.2))
    mask = (leaf.blade if loses_base else leaf.mask).copy()
    paint(end + outward * (1 - np.exp(2j * np.pi * np.linspace(0, 1, 400))), mask, False)
    if np.count_nonzero(leaf.blade & mask) < _SMALLEST_BLADE_PX:
        return leaf
    if loses_base:
        return KnownLeaf(leaf.grey, mask, mask, end, leaf.apex)
    return replace(leaf, mask=mask, blade=leaf.blade & mask, apex=end)


def _damaged(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    """With bites, holes, spots, and dark patches where lobes overlap."""
    mask, grey = leaf.mask.copy(), leaf.grey.copy()
    places = cv2.findNonZero(leaf.blade[::3, ::3].astype(np.uint8)).reshape(-1, 2) @ (3, 3j)
    size = 3 * np.sqrt(len(places))
    cutters = (round_bite, *IRREGULAR)

    def patch(largest: float) -> list[Curve]:
        placing = size * largest * rng.uniform(0.35, 1) ** 2 * np.exp(2j * np.pi * rng.random())
        centre = rng.choice(places)
        shapes = [centre + placing * shape for shape in cutters[int(rng.integers(len(cutters)))](rng)]
        is_clear = min(abs(centre - leaf.base), abs(centre - leaf.apex)) > 1.3 * abs(placing)
        return shapes if is_clear else []

    for _ in range(rng.choice([0, 0, 0, 0, 0, 1, 2, 4, 10])):
        for shape in patch(0.25):
            paint(shape, mask, False)
    if rng.random() < 0.25:
        grey = _diseased(grey, leaf.blade, size, rng)
    tone = grey[leaf.blade].mean() * rng.uniform(0.3, 1.8)
    for _ in range(rng.choice([0, 0, 0, 1, 3, 8])):
        for shape in patch(0.2):
            paint(shape, spot := np.zeros(mask.shape, bool), True)
            grey[spot] = (grey[spot] / 2 + tone / 2).clip(0, 255)
    if rng.random() < 0.3:
        outward = (leaf.base - leaf.apex) * np.exp(1j * rng.choice([0, 0, 1.9, -1.9, 2.7, -2.7], 3))
        seams = [leaf.base + way * np.sort(rng.uniform(0.05, 0.9, 2)) for way in outward]
        grey[strokes(mask.shape, seams, max(1, int(size * rng.uniform(0.01, 0.09)))) > 127] //= 2
    return replace(leaf, mask=mask, grey=grey)


def _with_basal_lobes(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    """With a lobe on one or both sides of the base, as on elm and lime. It may cover part of the petiole."""
    axis = leaf.apex - leaf.base
    if np.count_nonzero(leaf.blade) < 0.25 * abs(axis) ** 2:
        return leaf
    margin = int(0.25 * abs(axis))
    leaf = leaf.padded(margin)
    lobes, grey = np.zeros(leaf.mask.shape, bool), leaf.grey.copy()
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 60))
    for side in rng.permutation([1, -1])[: rng.choice([1, 1, 2])]:
        radius, ripple = rng.uniform(0.04, 0.13), 1 + rng.uniform(0, 0.06) * rng.uniform(-1, 1, len(circle))
        centre = radius * complex(rng.uniform(-0.4, 0.5), side * rng.uniform(0.6, 1.2))
        lobe = centre + radius * circle * ripple
        # The hull joins the lobe to the blade.
        corners = to_points(leaf.base + axis * np.append(lobe, (0.3 + 0.15j * side, 0.3)))
        paint(to_curve(cv2.convexHull(corners)[:, 0]), lobes, True)
    if leaf.stalk is not None and lobes[round(leaf.stalk[0].imag), round(leaf.stalk[0].real)]:
        return leaf
    # The new tissue is copied from farther up the blade.
    step = 0.35 * axis
    tissue = np.where(leaf.blade, grey, np.uint8(grey[leaf.blade].mean()))
    tissue = np.roll(tissue, (-round(step.imag), -round(step.real)), (0, 1))
    covered = lobes & ~(leaf.blade if rng.random() < 0.5 else leaf.mask)
    grey[covered] = tissue[covered]
    return replace(leaf, grey=grey, mask=leaf.mask | lobes, blade=leaf.blade | lobes)


def _diseased(
    grey: NDArray[np.uint8], blade: NDArray[np.bool_], size: float, rng: Generator
) -> NDArray[np.uint8]:
    """With rough lesions on up to four fifths of the blade. They hide most of the veins."""
    grain = max(3, size * np.exp(rng.uniform(-3, 0)))
    field = smooth_noise(grey.shape, grain, rng) + 0.15 * smooth_noise(grey.shape, max(2, grain / 6), rng)
    depth = field - np.quantile(field[blade][::7], rng.uniform(0.2, 0.95))
    cover = np.clip(depth * np.exp(rng.uniform(1, 3.5)), 0, 1) * rng.uniform(0.6, 1)
    rings = rng.uniform(0, 0.2) * np.cos(depth * rng.uniform(3, 15))
    mottle = rng.uniform(0, 0.2) * smooth_noise(grey.shape, rng.uniform(2, 10), rng)
    lesion = grey[blade].mean() * rng.uniform(0.4, 1.8) * (1 + rings + mottle)
    return (grey + cover * (lesion - grey)).clip(0, 255).astype(np.uint8)
