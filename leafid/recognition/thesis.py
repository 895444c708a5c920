"""The recognition method of Huang's thesis (§3.2.6, §3.3): five ratios, key images and two stages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafid.recognition.confidence import Comparison, Confidence, fit_confidence
from leafid.recognition.description import Description
from leafid.recognition.examples import Example, enough_folds, labels_of, rows_by_label, species_of
from leafid.recognition.prior import Prior, shipped_prior
from leafid.recognition.results import INCOMPARABLE, Identification, rank_species

# The first stage looks at aspect, rectangularity and circularity.
_FILTERED = slice(0, 3)
# A new leaf falls outside the range of n others 2 / (n + 1) of the time, so ranges are widened: by this
# many standard deviations of a ratio within a species, and by at least the second figure.
_RANGE_MARGIN = 1.0
_MIN_MARGIN = 0.01
# The thesis gives neither MBSAS's threshold, here in normalised city-block units, nor its number of seeds.
_CLUSTER_RADIUS = 0.5
_SEEDS = 2
_MAX_PASSES = 20
# Added to a distance, it puts the species that the first stage ruled out behind all the others.
_RULED_OUT = 5.0


@dataclass(frozen=True, eq=False)
class KeyImages:
    deciles: NDArray
    """Two rows: the mean of each ratio's lowest tenth, and of its highest."""
    ranges: NDArray
    """The widened least and greatest of the first stage's ratios, shaped (species, 2, 3)."""
    keys: NDArray
    """The normalised ratios of the key images."""
    key_labels: NDArray[np.int64]
    key_ids: NDArray[np.int64]

    def key_distances(self, ratios: NDArray, *, two_stages: bool = True) -> NDArray:
        """The city-block distance to each key image. If no species passes the first stage, all do."""
        distances = np.abs(_normalise(ratios, self.deciles) - self.keys).sum(axis=1)
        inside = (self.ranges[:, 0] <= ratios[_FILTERED]) & (ratios[_FILTERED] <= self.ranges[:, 1])
        possible = np.asarray(inside.all(axis=1))
        return (
            distances + _RULED_OUT * ~possible[self.key_labels]
            if two_stages and possible.any()
            else distances
        )

    def scores(self, to_keys: NDArray) -> NDArray:
        """For each species, from 1 at one of its key images to 0 far from them all."""
        starts = np.searchsorted(self.key_labels, range(len(self.ranges)))
        return np.exp(-np.minimum.reduceat(to_keys, starts) / _CLUSTER_RADIUS)


@dataclass(frozen=True, eq=False)
class ThesisRecogniser:
    species: tuple[str, ...]
    images: KeyImages
    confidence: Confidence

    def identify(self, description: Description, top: int) -> Identification:
        if "ratios" not in description:
            return INCOMPARABLE
        images = self.images
        to_keys = images.key_distances(description["ratios"])
        scores, nearest_first = images.scores(to_keys), np.argsort(to_keys, kind="stable")
        # The thesis ranks by distance alone, so the probabilities must keep that order.
        log_odds = np.empty(len(scores))
        log_odds[np.argsort(scores, kind="stable")] = np.sort(
            self.confidence.log_odds(Comparison(scores[None]), [description])[0]
        )
        ids, labels = images.key_ids[nearest_first], images.key_labels[nearest_first]
        return rank_species(self.species, log_odds, top, lambda label: ids[labels == label])


def fit_thesis(examples: Sequence[Example], prior: Prior | None = None) -> ThesisRecogniser | None:
    """None if no leaf has an outline. The thesis only ranks, so the probabilities are our addition."""
    examples = [example for example in examples if "ratios" in example.description]
    if not examples:
        return None
    species, held_out = species_of(examples), []
    for kept, held in enough_folds(examples):
        trial = _fit_keys(kept)
        for label, example in zip(labels_of(held, species), held, strict=True):
            held_out.append((label, trial.scores(trial.key_distances(example.description["ratios"]))[label]))
    confidence = fit_confidence("thesis", examples, species, held_out, prior or shipped_prior())
    return ThesisRecogniser(species, _fit_keys(examples), confidence)


def key_images(points: NDArray) -> NDArray[np.intp]:
    """Cluster by the thesis's form of MBSAS, and give the index of the point nearest each centroid."""
    seeds = np.random.default_rng(0).permutation(len(points))[:_SEEDS]
    centres, clusters = points[seeds], np.full(len(points), -1)
    for _ in range(_MAX_PASSES):
        distances = _city_block(points, centres)
        while (far := np.flatnonzero(distances.min(axis=1) > _CLUSTER_RADIUS)).size:
            distances = np.hstack([distances, _city_block(points, points[far[:1]])])
        previous, clusters = clusters, np.unique(distances.argmin(axis=1), return_inverse=True)[1]
        membership = clusters == np.arange(clusters.max() + 1)[:, None]
        centres = membership @ points / membership.sum(axis=1, keepdims=True)
        if np.array_equal(previous, clusters):
            break
    return np.where(membership, _city_block(centres, points), np.inf).argmin(axis=1)


def _fit_keys(examples: Sequence[Example]) -> KeyImages:
    species = species_of(examples)
    labels = labels_of(examples, species)
    ratios = np.array([example.description["ratios"] for example in examples], np.float64)
    ordered, tenth = np.sort(ratios, axis=0), max(len(ratios) // 10, 1)
    deciles = np.array([ordered[:tenth].mean(axis=0), ordered[-tenth:].mean(axis=0)])
    normalised = _normalise(ratios, deciles)

    members = rows_by_label(labels)
    shapes = [ratios[rows, _FILTERED] for rows in members]
    spread = np.sqrt(np.mean([shape.var(axis=0) for shape in shapes], axis=0))
    margin = np.maximum(_RANGE_MARGIN * spread, _MIN_MARGIN)
    ranges = np.array([(shape.min(axis=0) - margin, shape.max(axis=0) + margin) for shape in shapes])
    keys = np.concatenate([rows[key_images(normalised[rows])] for rows in members])
    ids = np.array([examples[key].id for key in keys], np.int64)
    return KeyImages(deciles, ranges, normalised[keys], labels[keys], ids)


def _normalise(ratios: NDArray, deciles: NDArray) -> NDArray:
    """A ratio that is the same for the whole library becomes 0, and so counts for nothing."""
    low, high = deciles
    return np.clip(np.divide(ratios - low, high - low, out=np.zeros(ratios.shape), where=high > low), 0, 1)


def _city_block(first: NDArray, second: NDArray) -> NDArray:
    return np.abs(first[:, None] - second).sum(axis=2)
