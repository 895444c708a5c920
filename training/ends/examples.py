"""Data augmentation: one known leaf becomes many pictures, with other petioles, damage and poses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafid.curves import Curve, paint, to_curve, to_points
from leafid.traits.leaf_picture import Frame, leaf_picture
from simulators.bites import IRREGULAR, round_bite
from training.ends.drawn import drawn_leaf, strokes
from training.ends.leaf import KnownLeaf

Collections = Mapping[str, Sequence[KnownLeaf]]
Examples = tuple[NDArray[np.int8], NDArray[np.float32]]
"""Pictures times 127; and the base, apex and petiole's end of each, as (x, y) from -1 to 1."""

_SHARES = {"drawn": 0.38, "leafsnap": 0.2, "swedish": 0.19, "flavia_grey": 0.13, "grapevine": 0.1}
_USES_OF_A_LEAF = 2
_GRID = 24
_SMALLEST_LEAF_PX = 40


def draw_examples(collections: Collections, count: int, seed: int) -> Examples:
    rng = np.random.default_rng(seed)
    names = ["drawn", *collections]
    shares = np.array([_SHARES[name] for name in names])
    examples: list[tuple[NDArray, NDArray]] = []
    while len(examples) < count:
        name = rng.choice(names, p=shares / shares.sum())
        leaf = (
            drawn_leaf(rng)
            if name == "drawn"
            else collections[name][int(rng.integers(len(collections[name])))]
        )
        for _ in range(_USES_OF_A_LEAF):
            changed = _shortened(leaf, rng) if rng.random() < 0.05 else _with_other_petiole(leaf, rng)
            if example := _example(_posed(_damaged(changed, rng), rng), rng):
                examples.append(example)
    pictures, ends = zip(*examples[:count], strict=True)
    return np.stack(pictures), np.stack(ends)


def _with_other_petiole(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    choice = rng.random()
    if leaf.stalk is not None and choice < 0.3:
        return leaf
    if leaf.stalk is not None and choice < 0.45:
        kept = leaf.stalk[np.abs(leaf.stalk - leaf.base).argsort()]
        reach = abs(kept[-1] - leaf.base) * rng.random() ** 2
        rows, columns = np.ogrid[: leaf.mask.shape[0], : leaf.mask.shape[1]]
        near = (columns - leaf.base.real) ** 2 + (rows - leaf.base.imag) ** 2 < reach**2
        end = np.interp(reach, np.abs(kept - leaf.base), kept)
        return replace(leaf, mask=leaf.blade | (leaf.mask & near), stalk=np.array([end, leaf.base]))
    bare = replace(leaf, mask=leaf.blade, stalk=None)
    return _with_drawn_petiole(bare, rng) if choice > (0.6 if leaf.stalk is None else 0.9) else bare


def _with_drawn_petiole(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    depths = cv2.distanceTransform(np.pad(leaf.mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    axis = leaf.apex - leaf.base
    width = max(1.5, min(abs(axis) * np.exp(rng.uniform(-4.7, -2.8)), 0.35 * depths.max()))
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
    steps = np.exp(1j * (turn + rng.normal(0, 0.5) * along)) * -axis * np.exp(rng.uniform(-3.5, 0.3)) / 11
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
    loses_base, is_cut = rng.random() < 0.25, rng.random() < 0.4
    lost, kept = (leaf.base, leaf.apex) if loses_base else (leaf.apex, leaf.base)
    end = lost + (kept - lost) * rng.uniform(0.03, 0.5 if is_cut else 0.2)
    radius = 20 if is_cut or loses_base else rng.uniform(0.1, 0.25)
    outward = radius * (lost - kept) * np.exp(1j * rng.normal(0, 0.2))
    mask = (leaf.blade if loses_base else leaf.mask).copy()
    paint(end + outward * (1 - np.exp(2j * np.pi * np.linspace(0, 1, 400))), mask, False)
    if np.count_nonzero(leaf.blade & mask) < 10 * _SMALLEST_LEAF_PX:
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


def _posed(leaf: KnownLeaf, rng: Generator) -> KnownLeaf:
    """Turned, stretched and warped, at a random resolution."""
    contours, _ = cv2.findContours(leaf.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = to_curve(cv2.convexHull(np.concatenate(contours)).reshape(-1, 2))
    length, heading = abs(leaf.apex - leaf.base), np.exp(1j * np.angle(leaf.apex - leaf.base))
    stretch = complex(*rng.normal(0, (0.07, 0.04))) * heading**2
    waves = rng.uniform(1.5, 6, 3) / length * np.exp(2j * np.pi * rng.random(3))
    pushes = rng.uniform(0, 0.09) / np.abs(waves) * np.exp(2j * np.pi * rng.random(3))
    phases = rng.uniform(0, 2 * np.pi, 3)
    extent = np.abs(hull - hull[:, None]).max()
    side = min(np.exp(rng.uniform(3.9, 8)), 330, 1.2 * extent)
    turn = extent / side * np.exp(2j * np.pi * rng.random())

    def warp(points: Curve) -> Curve:
        ripples = np.sin((points[..., None] * waves).real + phases) @ pushes
        return ripples + stretch * np.conj(points - leaf.base)

    def unwarped(points: Curve) -> Curve:
        guess = points
        for _ in range(6):
            guess = points - warp(guess)
        return guess / turn

    bounds = unwarped(hull)
    corner = complex(bounds.real.min(), bounds.imag.min()) - 8 - 8j
    width, height = int(np.ptp(bounds.real)) + 17, int(np.ptp(bounds.imag)) + 17
    # The smooth warp is worked out on a coarse grid.
    cells = (np.arange(_GRID) + 0.5) / _GRID
    coarse = warp(turn * (corner + cells * width - 0.5 + 1j * (cells[:, None] * height - 0.5)))
    sources = cv2.resize(to_points(coarse.ravel()).reshape(_GRID, _GRID, 2), (width, height))
    sources += to_points(turn * (corner + np.arange(width)))
    sources += to_points(turn * 1j * np.arange(height))[:, None]
    grey, coverage = (
        cv2.remap(each, sources, None, cv2.INTER_LINEAR) for each in (leaf.grey, leaf.mask * np.uint8(255))
    )
    mask = coverage > rng.uniform(60, 150)
    base, apex, end = (
        unwarped(np.array([leaf.base, leaf.apex, leaf.base if leaf.stalk is None else leaf.stalk[0]]))
        - corner
    )
    return KnownLeaf(grey, mask, mask, base, apex, None if leaf.stalk is None else np.array([end, base]))


def _example(leaf: KnownLeaf, rng: Generator) -> tuple[NDArray[np.int8], NDArray[np.float32]] | None:
    """None if the leaf lost one of its ends on the way."""
    contours, _ = cv2.findContours(leaf.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < _SMALLEST_LEAF_PX:
        return None
    ends = np.array([leaf.base, leaf.apex, leaf.base if leaf.stalk is None else leaf.stalk[0]])
    outside = max(-cv2.pointPolygonTest(contour, (end.real, end.imag), True) for end in ends)
    if outside > 1.5 + 0.015 * abs(leaf.apex - leaf.base):
        return None
    mask = leaf.mask & cv2.drawContours(np.zeros(leaf.mask.shape, np.uint8), [contour], 0, 1, -1).view(bool)
    outline = to_curve(contour[:, 0])
    frame = Frame.around(outline)
    targets = (ends - frame.centre) / frame.radius
    beyond = np.abs(targets) > 0.97
    targets[beyond] = frame.visible(outline)[np.abs(outline - ends[beyond, None]).argmin(axis=1)]
    # Only its veins tell a shield from an ellipse, whose base is on the margin.
    is_shield = cv2.pointPolygonTest(contour, (leaf.base.real, leaf.base.imag), True) > 0.4 * frame.radius
    is_silhouette = rng.random() < 0.12 and not is_shield
    picture = leaf_picture(frame, mask, mask, None if is_silhouette else _photographed(leaf.grey, rng))
    picture[1] *= rng.choice([1, 1, 1, -1])
    return np.rint(127 * picture).astype(np.int8), to_points(targets)


def _photographed(grey: NDArray[np.uint8], rng: Generator) -> NDArray[np.uint8]:
    height, width = grey.shape
    seen = cv2.blur(grey, (int(rng.choice([1, 1, 3, 5])),) * 2).astype(np.float32)
    for grain in (rng.uniform(1.5, 4), rng.uniform(5, 30)):
        noise = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
        seen += cv2.resize(noise * np.float32(rng.random() ** 3 * 8 * grain**0.25), (width, height))
    return cv2.cvtColor(cv2.convertScaleAbs(seen), cv2.COLOR_GRAY2RGB)
