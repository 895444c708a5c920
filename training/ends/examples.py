"""Examples to learn from: pairs of pictures of one leaf, as two scans of it might differ."""

from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafid.curves import Curve, to_curve, to_points
from leafid.traits.leaf_picture import RIM, Frame, leaf_picture
from training.ends.changes import changed_leaf, smooth_noise
from training.ends.drawn import drawn_leaf
from training.ends.leaf import KnownLeaf

Collections = Mapping[str, Sequence[KnownLeaf]]
Examples = tuple[NDArray[np.int8], NDArray[np.float32]]
"""Pictures times 127; and the base, apex and petiole's end of each, as (x, y) from -1 to 1."""
Warp = Callable[[Curve], Curve]

_SHARES = {"drawn": 0.39, "leafsnap": 0.16, "swedish": 0.27, "flavia_grey": 0.1, "grapevine": 0.08}
_USES_OF_A_LEAF = 2
_GRID = 32
_SMALLEST_LEAF_PX = 40
_LARGEST_PICTURE_PX = 330


def draw_pairs(collections: Collections, count: int, seed: int) -> Examples:
    """The first two axes of each array are (count, 2)."""
    rng = np.random.default_rng(seed)
    names = ["drawn", *collections]
    shares = np.array([_SHARES[name] for name in names])
    pairs: list[Examples] = []
    while len(pairs) < count:
        name = rng.choice(names, p=shares / shares.sum())
        leaf = (
            drawn_leaf(rng)
            if name == "drawn"
            else collections[name][int(rng.integers(len(collections[name])))]
        )
        pairs += [pair for _ in range(_USES_OF_A_LEAF) if (pair := _pair(changed_leaf(leaf, rng), rng))]
    return _stacked(pairs[:count])


def _pair(leaf: KnownLeaf, rng: Generator) -> Examples | None:
    """Both pictures show the same shape. They differ in rotation, resolution, noise and the mask's edge."""
    contours, _ = cv2.findContours(leaf.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = to_curve(cv2.convexHull(np.concatenate(contours)).reshape(-1, 2))
    extent = np.abs(hull - hull[:, None]).max()
    side = min(np.exp(rng.uniform(4, 9)), _LARGEST_PICTURE_PX, 1.2 * extent)
    warp, has_veins, sign = _random_warp(leaf, rng), rng.random() > 0.12, rng.choice([1, 1, 1, -1])
    views = []
    for _ in range(2):
        turn = extent / side * rng.uniform(1, 1.2) * np.exp(2j * np.pi * rng.random())
        if not (view := _example(_posed(leaf, hull, warp, turn, rng), has_veins, rng)):
            return None
        view[0][1] *= sign
        views.append(view)
    return _stacked(views)


def _stacked(examples: list[Examples]) -> Examples:
    pictures, ends = zip(*examples, strict=True)
    return np.stack(pictures), np.stack(ends)


def _random_warp(leaf: KnownLeaf, rng: Generator) -> Warp:
    """How far each point moves: a stretch, gentle ripples, and sometimes a twist that skews the base."""
    length, heading = abs(leaf.apex - leaf.base), np.exp(1j * np.angle(leaf.apex - leaf.base))
    stretch = complex(*rng.normal(0, (0.07, 0.04))) * heading**2
    waves = rng.uniform(1.5, 6, 3) / length * np.exp(2j * np.pi * rng.random(3))
    pushes = rng.uniform(0, 0.09) / np.abs(waves) * np.exp(2j * np.pi * rng.random(3))
    phases = rng.uniform(0, 2 * np.pi, 3)
    twist, reach = rng.uniform(-0.45, 0.45) * (rng.random() < 0.3), length * rng.uniform(0.15, 0.35)

    def warp(points: Curve) -> Curve:
        ripples, offsets = np.sin((points[..., None] * waves).real + phases) @ pushes, points - leaf.base
        twisted = 1j * twist * offsets * np.exp(-((np.abs(offsets) / reach) ** 2))
        return ripples + stretch * np.conj(offsets) + twisted

    return warp


def _posed(leaf: KnownLeaf, hull: Curve, warp: Warp, turn: complex, rng: Generator) -> KnownLeaf:
    """The warped leaf, divided by `turn`, which rotates and shrinks it."""
    ends = np.array([leaf.base, leaf.apex, leaf.base if leaf.stalk is None else leaf.stalk[0]])
    points = moved = np.concatenate([ends, hull])
    for _ in range(10):
        moved = points - warp(moved)
    moved /= turn
    corner = complex(moved.real.min(), moved.imag.min()) - 8 - 8j
    width, height = int(np.ptp(moved.real)) + 17, int(np.ptp(moved.imag)) + 17
    # The smooth warp is worked out on a coarse grid.
    cells = (np.arange(_GRID) + 0.5) / _GRID
    coarse = warp(turn * (corner + cells * width - 0.5 + 1j * (cells[:, None] * height - 0.5)))
    sources = cv2.resize(to_points(coarse.ravel()).reshape(_GRID, _GRID, 2), (width, height))
    complex_sources = sources.view(np.complex64)[..., 0]
    complex_sources += (turn * (corner + np.arange(width))).astype(np.complex64)
    complex_sources += (turn * 1j * np.arange(height)).astype(np.complex64)[:, None]
    grey, coverage = (
        cv2.remap(each, sources, None, cv2.INTER_LINEAR) for each in (leaf.grey, leaf.mask * np.uint8(255))
    )
    mask = coverage > rng.uniform(70, 150)
    if rng.random() < 0.3 and max(width, height) > 150:
        # A shadow beside the leaf can add strips to its mask.
        shadow = np.roll(mask, rng.integers(-2, 3, 2), (0, 1))
        mask |= shadow & (smooth_noise(mask.shape, rng.uniform(5, 25), rng) > 0.3)
    base, apex, end = moved[:3] - corner
    return KnownLeaf(grey, mask, mask, base, apex, None if leaf.stalk is None else np.array([end, base]))


def _example(leaf: KnownLeaf, has_veins: bool, rng: Generator) -> Examples | None:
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
    beyond = np.abs(targets) > RIM
    if beyond.any():
        targets[beyond] = frame.visible(outline)[np.abs(outline - ends[beyond, None]).argmin(axis=1)]
    # Only its veins tell a shield from an ellipse, whose base is on the margin.
    is_shield = cv2.pointPolygonTest(contour, (leaf.base.real, leaf.base.imag), True) > 0.4 * frame.radius
    picture = leaf_picture(
        frame, mask, mask, _photographed(leaf.grey, rng) if has_veins or is_shield else None
    )
    return np.rint(127 * picture).astype(np.int8), to_points(targets)


def _photographed(grey: NDArray[np.uint8], rng: Generator) -> NDArray[np.uint8]:
    seen = cv2.blur(grey, (int(rng.choice([1, 1, 1, 3, 3, 5])),) * 2).astype(np.float32)
    for grain in (rng.uniform(2, 4), rng.uniform(5, 30)):
        seen += smooth_noise(grey.shape, grain, rng) * np.float32(rng.random() ** 4 * 8 * grain**0.25)
    return cv2.cvtColor(cv2.convertScaleAbs(seen), cv2.COLOR_GRAY2RGB)
