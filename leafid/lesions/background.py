"""Taught background: objects that the leaf finder mistook for leaves, and tissue that it missed.

The labelled pixels are clustered by colour and texture. Each cluster's centre is called a look. A look
changes outlines only if, in the labelled pictures, it corrects many more pixels than it makes wrong.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import ToLab
from leafid.lesions.labels import Label, LabelImage
from leafid.lesions.masks import Mask, connected_to, grown, opened, resized, resized_mask
from leafid.lesions.samples import Samples, squared_distances

LOOK_FEATURES = 4

_SIDE = 800
_RIM = 2
"""The width of an edge in the reduced picture. Colours mix there, and labels are not exact."""
_SAMPLES_A_PICTURE, _SAMPLES_FITTED = 1500, 6000
"""Of each kind."""
_LOOKS = 16
"""For each kind."""
_MIN_WRONG = 12
_MIN_REACH, _REACH_IN_SPREADS = 5.0, 2.5
_CLEARLY_NEARER = 0.6
_NEARLY_LIKE = 2.0
"""A multiple of a look's reach."""
_MIN_EDGE, _MIN_EDGE_OF_ISLAND = 12.0, 30.0
"""The least change of colour across a new outline. A hole needs more, since glare can look like one."""
_MIN_FIXED_PER_HARMED = 10
_WHOLE_OBJECT = 0.8
_PLAIN_BACKGROUND = 6.0
_CHUNK = 16384


class Kind(IntEnum):
    """What a pixel is, and whether the finder was right about it."""

    BACKGROUND = 0
    FALSE_LEAF = 1
    TISSUE = 2
    MISSED_TISSUE = 3


@dataclass(frozen=True, eq=False)
class Overview:
    """A reduced picture."""

    features: NDArray[np.float32]
    found: Mask
    """What the finder took for leaves."""

    @classmethod
    def of(cls, pixels: NDArray, to_lab: ToLab, found: Mask) -> Self:
        zoom = min(1, _SIDE / max(found.shape))
        shape = tuple(max(1, round(side * zoom)) for side in found.shape)
        lab = to_lab(resized(pixels, shape)) * np.array([0.6, 1, 1], np.float32)
        smooth = cv2.medianBlur(lab, 3)
        texture = cv2.medianBlur(cv2.blur(np.abs(lab - smooth)[..., 0], (3, 3)), 5)
        return cls(np.dstack([smooth, 4 * np.sqrt(texture.clip(0))]), resized_mask(found, shape))

    def samples(self, labels: LabelImage) -> Samples:
        """The finder is assumed to be right about plain backdrop, and about leaves with no stroke."""
        small = cv2.resize(labels, self.found.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        background, tissue, blank = small == Label.BACKGROUND, small >= Label.HEALTHY, small == Label.NONE
        background, tissue = background & ~grown(tissue, _RIM), tissue & ~grown(background, _RIM)
        inside, outside = ~grown(~self.found, _RIM), ~grown(self.found, _RIM)
        kinds = np.full(small.shape, -1, np.int8)
        kinds[blank & inside & ~connected_to(background & inside, self.found)] = Kind.TISSUE
        if (blank & outside).any():
            backdrop = np.median(self.features[blank & outside], axis=0)
            is_plain = np.linalg.norm(self.features - backdrop, axis=2) < _PLAIN_BACKGROUND
            kinds[blank & outside & ~connected_to(tissue & outside, is_plain) & is_plain] = Kind.BACKGROUND
        kinds[background & outside] = Kind.BACKGROUND
        kinds[background & inside] = Kind.FALSE_LEAF
        kinds[tissue & inside] = Kind.TISSUE
        kinds[tissue & outside] = Kind.MISSED_TISSUE
        is_known = kinds >= 0
        known = Samples(self.features[is_known], kinds[is_known], np.ones(np.count_nonzero(is_known)))
        return known.thinned(_SAMPLES_A_PICTURE)


@dataclass(frozen=True, eq=False)
class TaughtBackground:
    looks: NDArray[np.float32]
    reaches: NDArray[np.float32]
    """How far a pixel may be from each look and still resemble it."""
    kinds: NDArray[np.integer]

    @classmethod
    def fit(cls, samples: Samples) -> Self:
        from sklearn.cluster import KMeans

        samples = samples.thinned(_SAMPLES_FITTED)
        looks, reaches, kinds = [], [], []
        for kind in Kind:
            group = samples.features[samples.classes == kind]
            count = min(_LOOKS, len(np.unique(group.round(), axis=0)), len(group) // _MIN_WRONG)
            if not count:
                continue
            clusters = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(group)
            for number, look in enumerate(clusters.cluster_centers_):
                spread = np.sqrt(np.square(group[clusters.labels_ == number] - look).sum(axis=1).mean())
                looks.append(look)
                reaches.append(_MIN_REACH + _REACH_IN_SPREADS * spread)
                kinds.append(kind)
        every = cls(
            np.array(looks, np.float32).reshape(-1, LOOK_FEATURES),
            np.array(reaches, np.float32),
            np.array(kinds, int),
        )
        return every._without_harmful(samples)

    def _without_harmful(self, samples: Samples) -> Self:
        kinds = self.kinds.copy()
        for wrong, opposite, plain in (
            (Kind.FALSE_LEAF, Kind.TISSUE, Kind.BACKGROUND),
            (Kind.MISSED_TISSUE, Kind.BACKGROUND, Kind.TISSUE),
        ):
            _, to_opposite = self._nearest(samples.features, self._of_class(opposite))
            for look in np.flatnonzero(self.kinds == wrong):
                distance = np.linalg.norm(samples.features - self.looks[look], axis=1)
                acts = (distance < self.reaches[look]) & (distance < _CLEARLY_NEARER * to_opposite)
                fixed, harmed = (
                    samples.weights[acts & (samples.classes == k)].sum() for k in (wrong, opposite)
                )
                if fixed < max(_MIN_WRONG, _MIN_FIXED_PER_HARMED * harmed):
                    kinds[look] = plain
        return replace(self, kinds=kinds)

    def corrected(self, overview: Overview) -> Mask:
        """The overview's leaves, with taught background removed and missed tissue added."""
        found = overview.found
        removed = self._patches(overview.features, found, Kind.FALSE_LEAF, Kind.TISSUE)
        removed |= self._false_objects(overview)
        tissue = found & ~removed
        # An edge mixes two colours, so it resembles neither and must be removed separately.
        tissue &= ~grown(removed, 2 * _RIM) | opened(tissue, _RIM)
        added = self._patches(overview.features, ~found, Kind.MISSED_TISSUE, Kind.BACKGROUND)
        if not added.any():
            return tissue
        tissue |= added
        tissue |= grown(added, 2 * _RIM) & ~opened(~tissue, _RIM)
        # An area that an added patch encloses is a hole only if the background shows in it.
        frame = np.pad(np.zeros((len(found) - 2, found.shape[1] - 2), bool), 1, constant_values=True)
        gaps = connected_to(grown(added, 1), ~tissue) & ~connected_to(frame, ~tissue)
        shows_background = np.zeros_like(gaps)
        shows_background[gaps] = (
            self._nearest(overview.features[gaps], self._of_class(Kind.BACKGROUND))[0] < 1
        )
        return tissue | (gaps & ~connected_to(shows_background, gaps))

    def _patches(self, features: NDArray, where: Mask, wrong: Kind, opposite: Kind) -> Mask:
        """Patches that clearly have a look that the finder got wrong, extended over similar pixels."""
        seeds, like = np.zeros_like(where), np.zeros_like(where)
        if wrong in self.kinds and min(where.shape) > 2 * _RIM:
            points = features[where]
            in_reaches, distance = self._nearest(points, self.kinds == wrong)
            _, to_opposite = self._nearest(points, self._of_class(opposite))
            seeds[where] = (in_reaches < 1) & (distance < _CLEARLY_NEARER * to_opposite)
            in_reaches, distance = self._nearest(points, self._of_class(wrong))
            like[where] = (in_reaches < _NEARLY_LIKE) & (distance < to_opposite)
        patches = connected_to(opened(seeds, _RIM), opened(like, 1))
        return _with_visible_edges(patches, where, features) if patches.any() else patches

    def _false_objects(self, overview: Overview) -> Mask:
        """Whole objects that look like any taught background, and not like tissue."""
        count, objects = cv2.connectedComponents(overview.found.view(np.uint8))
        inside = ~grown(~overview.found, _RIM)
        points, owners = overview.features[inside], objects[inside]
        in_reaches, distance = self._nearest(points, self._of_class(Kind.BACKGROUND))
        to_tissue_in_reaches, to_tissue = self._nearest(points, self._of_class(Kind.TISSUE))
        is_background = (
            (in_reaches < 1) & (distance < _CLEARLY_NEARER * to_tissue) & (to_tissue_in_reaches > 1)
        )
        sizes = np.bincount(owners, minlength=count)
        return (np.bincount(owners, is_background, count) > _WHOLE_OBJECT * sizes)[objects]

    def _of_class(self, kind: Kind) -> Mask:
        """The looks of all tissue, or of all background."""
        return (self.kinds >= Kind.TISSUE) == (kind >= Kind.TISSUE)

    def _nearest(self, points: NDArray[np.float32], chosen: Mask) -> tuple[NDArray, NDArray]:
        """Each point's least distance to the chosen looks: relative to their reaches, and absolute."""
        parts = []
        for chunk in np.array_split(points, 1 + len(points) // _CHUNK):
            squares = squared_distances(chunk, self.looks[chosen])
            relative = squares / np.square(self.reaches[chosen, None])
            parts.append([each.min(axis=0, initial=np.inf) for each in (relative, squares)])
        in_reaches, distance = np.sqrt(np.hstack(parts))
        return in_reaches, distance


def _with_visible_edges(patches: Mask, where: Mask, features: NDArray[np.float32]) -> Mask:
    """The patches whose new outline would run along an edge in the picture, and not through even tissue."""
    count, numbers = cv2.connectedComponents(patches.view(np.uint8))
    change = cv2.morphologyEx(np.ascontiguousarray(features[..., :3]), cv2.MORPH_GRADIENT, np.ones((5, 5)))
    outline = patches & grown(opened(where & ~patches, _RIM), 1)
    owners, contrast = numbers[outline], np.linalg.norm(change[outline], axis=1)
    is_island = np.bincount(numbers[grown(~where, 2 * _RIM)], minlength=count) == 0
    is_weak = contrast < np.where(is_island, _MIN_EDGE_OF_ISLAND, _MIN_EDGE)[owners]
    is_kept = np.bincount(owners, is_weak, count) <= 0.3 * np.bincount(owners, minlength=count)
    return is_kept[numbers] & patches
