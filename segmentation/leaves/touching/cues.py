"""The cues that tell a neck between two leaves from a neck between lobes, leaflets or bites.

A leaf is symmetric about an axis with its stalk on it, and its lobes and leaflets join it at their base. Two
leaves have no common axis and meet at any point. Each alone looks more like a leaf than both do together.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region
from segmentation.leaves.ellipse import Ellipse
from segmentation.leaves.masks import Mask, Plane, depth, outlines, square
from segmentation.leaves.touching.necks import Margin, Neck, Points, as_pixels, as_points, cosine

Cues = dict[str, float]
"""No cue depends on a leaf's angle. Most are logarithms, offset so that tiny values count as equal."""

CONTACT_CUES = 5
"""How many cues describe the contact that the U-Net sees. They come last."""

_SKETCH_SIZE = 64  # the square root of a sketch's area, in its pixels
_CONVEX, _ONE_STALK = 0.03, 0.05  # shares of the hull and of the area
_NEEDLE, _EVEN = 25, 1.2  # slenderness and sprawl
_RINGS, _RAYS = 16, 64
_RING_AREAS = np.arange(_RINGS, dtype=np.float32)
_ALONG_NECK = np.linspace(0.06, 0.94, 12)
_SAME_NOTCH, _ON_AXIS, _AT_NECK = 4, 6, 16  # pixels of the sketch
_SHARP_TURN, _DEEP_TURN = 0.8, 1.2  # radians


class _Blade:
    """The shape of a sketch or of a part of it, without stalks."""

    def __init__(self, mask: Mask) -> None:
        self.mask, self.ellipse = mask, Ellipse.of(mask)
        self.area, self.centre = self.ellipse.area, self.ellipse.centre
        margins = outlines(mask) or [np.zeros((1, 2), np.int32)]
        self.hull = cv2.convexHull(np.concatenate(margins))
        self.hollowness = 1 - sum(map(cv2.contourArea, margins)) / max(cv2.contourArea(self.hull), 1)

    @cached_property
    def _mirrored(self) -> NDArray[np.float32]:
        """The share that overlaps its mirror image, for each axis through the centre."""
        radius = np.abs(as_points(self.hull) - self.centre).max() + 1
        centre, how = (self.centre.real, self.centre.imag), cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        polar = cv2.warpPolar(self.mask.astype(np.float32), (_RINGS, _RAYS), centre, radius, how)
        # A ring convolved with itself is compared with all of its reflections at once.
        overlaps = np.fft.irfft(np.fft.rfft(polar, axis=0) ** 2 @ _RING_AREAS)
        return overlaps / max((polar**2 @ _RING_AREAS).sum(), 1)

    @cached_property
    def mirror_axis(self) -> complex:
        return np.exp(1j * np.pi * self._mirrored.argmax() / _RAYS)

    def cues(self, name: str, neck: complex) -> Cues:
        to_neck, ellipse = neck - self.centre, self.ellipse
        return {
            f"{name} asymmetry": log(1.01 - self._mirrored.max()),
            f"{name} hollowness": log(0.02 + self.hollowness),
            f"{name} sprawl": log(max(ellipse.sprawl - 0.99, 0.01)),
            f"{name} slenderness": log(ellipse.slenderness),
            f"{name} neck off axis": log(0.05 + abs((to_neck / self.mirror_axis).imag) / self.area**0.5),
            f"{name} neck towards end": min(
                abs((to_neck / ellipse.long_axis).real) / ellipse.half_length, 1.5
            ),
        }


@dataclass(frozen=True, eq=False)
class Sketch:
    """A region redrawn small, so that describing it costs the same at any resolution."""

    leaf: Region
    is_tissue: Mask
    contact: Plane
    lab: NDArray[np.float32]

    @cached_property
    def zoom(self) -> float:
        return _SKETCH_SIZE / self.leaf.area_px**0.5

    @cached_property
    def tissue(self) -> Mask:
        return self._redrawn(self.leaf.mask.view(np.uint8)).view(bool)

    @cached_property
    def colours(self) -> NDArray[np.float32]:
        return self._redrawn(self.lab)

    @cached_property
    def contact_nearby(self) -> Plane:
        return cv2.dilate(self.contact * self.leaf.mask, square(2))

    def _redrawn(self, values: NDArray) -> NDArray:
        size = [int(side * self.zoom) + 2 for side in self.leaf.mask.shape[::-1]]
        return cv2.warpAffine(values, np.eye(2, 3) * self.zoom, size)

    @cached_property
    def blade(self) -> _Blade:
        return _Blade(self._opened(1))

    @property
    def is_one_plain_blade(self) -> bool:
        return self.blade.hollowness < _CONVEX and self.blade.area > (1 - _ONE_STALK) * _SKETCH_SIZE**2

    @property
    def is_one_needle(self) -> bool:
        """Long, straight and even. The steps of its pixels would pass for notches."""
        ellipse = Ellipse.of(self.tissue)
        return ellipse.slenderness > _NEEDLE and ellipse.sprawl < _EVEN

    @cached_property
    def thickness(self) -> Plane:
        return depth(self.tissue)

    @cached_property
    def stalks(self) -> Points:
        rows, columns = np.divmod(np.flatnonzero(self.tissue & ~self._opened(2)), self.tissue.shape[1])
        return columns + 1j * rows

    def _opened(self, reach: int) -> Mask:
        return cv2.morphologyEx(self.tissue.view(np.uint8), cv2.MORPH_OPEN, square(reach)).view(bool)


def describe_necks(sketch: Sketch, margin: Margin, necks: list[Neck]) -> list[list[float]]:
    if not necks:
        return []
    whole = _whole_cues(sketch, margin)
    described = (
        whole
        | _notch_cues(margin, neck)
        | _part_cues(sketch, margin, neck)
        | _seen_cues(sketch, margin, neck)
        for neck in necks
    )
    return [list(cues.values()) for cues in described]


def _seen_cues(sketch: Sketch, margin: Margin, neck: Neck) -> Cues:
    """What the U-Net sees along the neck."""
    start, stop = margin.points[[neck.start, neck.stop]]
    columns, rows = as_pixels(start + (stop - start) * _ALONG_NECK).T
    contact = sketch.contact_nearby[rows, columns]
    return {
        "neck on tissue": sketch.is_tissue[rows, columns].mean(),
        "contact on neck": log(0.003 + contact.mean()),
        "least contact on neck": log(0.003 + contact.min()),
        "most contact on neck": log(0.003 + contact.max()),
        "most contact": log(0.003 + sketch.contact_nearby.max()),
        "all contact": log(0.01 + sketch.contact[sketch.leaf.mask].sum() / margin.size),
    }


def _whole_cues(sketch: Sketch, margin: Margin) -> Cues:
    centred = margin.points - margin.points.mean()
    mirrored = np.abs(np.fft.ifft(np.fft.fft(centred) ** 2)).max() / (np.abs(centred) ** 2).sum()
    off_axis = np.abs(((sketch.stalks - sketch.blade.centre) / sketch.blade.mirror_axis).imag)
    return {
        "margin asymmetry": log(1.002 - mirrored),
        "perimeter": log(np.abs(np.diff(centred)).sum() / margin.size),
        "notches": log(len(margin.notches)),
        "size": log(margin.size),
        "stalk on axis": log(0.003 + np.count_nonzero(off_axis < _ON_AXIS) / _SKETCH_SIZE**2),
    }


def _notch_cues(margin: Margin, neck: Neck) -> Cues:
    ends = sorted((neck.start, neck.stop), key=lambda end: margin.turns[0, end])
    points = margin.points[ends]
    distances = np.abs(margin.points[margin.notches, None] - points).min(axis=1)
    others = margin.notches[distances > _SAME_NOTCH / _SKETCH_SIZE * margin.size]
    cues = {
        "width": neck.width,
        "share": log(neck.share),
        "other sharp notches": log(1 + np.count_nonzero(margin.turns[0, others] > _SHARP_TURN)),
        "other deep notches": log(1 + np.count_nonzero(margin.turns[1, others] > _DEEP_TURN)),
        "deepest other notch": log(0.03 + margin.depth[others].max(initial=0)),
    }
    aims = cosine(points[::-1] - points, margin.inwards[ends])
    for name, end, aim in zip(("blunter", "sharper"), ends, aims, strict=True):
        close, broad, wide = margin.turns[:, end]
        cues |= {f"{name} turn": close, f"{name} broad turn": broad, f"{name} wide turn": wide}
        cues |= {f"{name} aim": aim, f"{name} depth": log(0.03 + margin.depth[end])}
    return cues


def _part_cues(sketch: Sketch, margin: Margin, neck: Neck) -> Cues:
    steps = np.arange((neck.stop - neck.start) % len(margin.points) + 1)
    outline = margin.points.take(neck.start + steps, mode="wrap") * sketch.zoom
    middle, chord = (outline[0] + outline[-1]) / 2, outline[-1] - outline[0]
    smaller = cv2.fillPoly(np.zeros(sketch.tissue.shape, np.uint8), [as_pixels(outline)], 1).view(bool)
    cues = sketch.blade.cues("whole", middle)
    thicknesses, colours = [], []
    for name, side in (("smaller", smaller), ("larger", ~smaller)):
        part = _Blade(sketch.blade.mask & side)
        thicknesses.append(0.5 + cv2.minMaxLoc(sketch.thickness, side.view(np.uint8))[1])
        colours.append(np.array(cv2.mean(sketch.colours, part.mask.view(np.uint8))))
        cues |= part.cues(name, middle)
        cues[f"{name} thickness"] = log(thicknesses[-1] / part.area**0.5)
        cues[f"{name} stalk"] = log(0.01 + np.count_nonzero(sketch.tissue & side & ~part.mask) / part.area)
    columns, rows = as_pixels(outline[0] + chord * _ALONG_NECK).T
    at_neck = np.count_nonzero(np.abs(sketch.stalks - middle) < _AT_NECK)
    return cues | {
        "neck thickness": log(0.1 + sketch.thickness[rows, columns].max() / min(thicknesses)),
        "change of lightness": log(1 + abs(colours[0] - colours[1])[0]),
        "change of colour": log(1 + np.linalg.norm((colours[0] - colours[1])[1:])),
        "neck over gap": 1 - sketch.tissue[rows, columns].mean(),
        "neck along axis": abs(np.cos(np.angle(chord / sketch.blade.mirror_axis))),
        "stalk at neck": log(0.003 + at_neck / _SKETCH_SIZE**2),
    }
