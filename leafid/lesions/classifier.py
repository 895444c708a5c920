"""A taught correction to the network: kernel logistic regression on colour, texture and its answer.

Where the user painted nothing, the network's own answer is the label. So strokes change only what they
contradict, and tissue unlike any in the pictures keeps the network's answer.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.lesions.labels import Label, LabelImage
from leafid.lesions.samples import Samples, squared_distances
from leafid.lesions.strokes import with_strokes_extended
from leafid.lesions.view import LeafView, blur_within

FEATURES = 15

_MAX_LOG_ODDS = 4.0
_CLEARLY_HEALTHY = -3.0
"""Log odds."""
_SAMPLES_A_LEAF, _SAMPLES_FITTED = 3000, 4000
"""Of each source."""
_CENTRES = 36
"""For each of three groups: healthy tissue, lesions, and the network's mistakes."""
_KERNEL_WIDTH = 1.2
_STRENGTH, _STRENGTH_A_WHOLE_PICTURE, _MAX_STRENGTH = 600, 1500, 20_000
"""How many independent pixels the labels count as. Neighbouring pixels are not independent."""
_STRENGTH_OF_BLANKS = 30
"""In total, unlabelled tissue counts at most this many times as much as the labels."""
_SURE_ENOUGH = 0.85
"""A label to which the network already gives this probability changes nothing."""
_VOTE_WIDTH, _VOTE_POWER, _VOTE_OF_BLANKS = 0.8, 10, 0.1
"""How similar the voters must be, how fast their doubt removes trust, and an unlabelled pixel's vote."""
_TRUST_IN_NETWORK = 100.0
"""How many pixels' worth of evidence says that the network is right on unfamiliar tissue."""
_CHUNK = 8192


class Source(IntEnum):
    """Where a sample's label comes from. Each is sampled by itself, so that rare ones are not lost."""

    PAINTED_HEALTHY = Label.HEALTHY
    PAINTED_LESION = Label.LESION
    EXTENDED_HEALTHY = 4
    EXTENDED_LESION = 5
    NETWORK_HEALTHY = 6
    NETWORK_OTHER = 7


@dataclass(frozen=True, eq=False)
class LesionClassifier:
    centres: NDArray[np.float32]
    weights: NDArray[np.float32]
    """For the network's answer, and then for each centre."""

    def log_odds(self, view: LeafView) -> NDArray[np.float32]:
        log_odds = np.zeros(view.mask.shape, np.float32)
        log_odds[view.mask] = self.predict(_features(view))
        return log_odds

    def predict(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        chunks = np.array_split(features, 1 + len(features) // _CHUNK)
        return np.concatenate([_terms(chunk, self.centres) @ self.weights for chunk in chunks])

    @classmethod
    def fit(cls, samples: Samples, whole_pictures: int) -> Self:
        """`whole_pictures` is how many of the pictures had all their tissue labelled."""
        from sklearn.linear_model import LogisticRegression

        samples = samples.thinned(_SAMPLES_FITTED)
        targets = _targets(samples)
        centres = _centres(samples, targets)
        weights = _weights(samples, whole_pictures) * _trust(samples, targets, centres)
        # One extra pixel, far from every centre, keeps the network's answer on unfamiliar tissue.
        terms = np.vstack([_terms(samples.features, centres), 2 * np.eye(1, 1 + len(centres))])
        targets, weights = np.append(targets, _probability(2)), np.append(weights, _TRUST_IN_NETWORK)
        # A pixel with a probability is given twice: as a lesion and as healthy.
        shares = np.stack([1 - targets, targets])
        is_lesion, rows = np.nonzero(shares)
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
        model.fit(terms[rows], is_lesion, shares[is_lesion, rows] * weights[rows])
        return cls(centres, model.coef_[0].astype(np.float32))


def lesion_samples(view: LeafView, labels: LabelImage) -> Samples:
    """One leaf's tissue, with each pixel's `Source`. `labels` lines up with the leaf's mask at full size."""
    painted = cv2.resize(labels, view.mask.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    extended = with_strokes_extended(view, painted)
    sources = np.select(
        [painted != Label.NONE, extended == Label.HEALTHY, extended == Label.LESION],
        [painted, Source.EXTENDED_HEALTHY, Source.EXTENDED_LESION],
        np.where(view.log_odds < _CLEARLY_HEALTHY, Source.NETWORK_HEALTHY, Source.NETWORK_OTHER),
    )[view.mask]
    weights = np.full(len(sources), labels.size / view.mask.size)
    return Samples(_features(view), sources, weights)[sources != Label.BACKGROUND].thinned(_SAMPLES_A_LEAF)


def painted_samples(samples: Samples) -> Samples:
    """Only the pixels that the user labelled."""
    return samples[samples.classes <= Source.PAINTED_LESION]


def _is_blank(samples: Samples) -> NDArray[np.bool_]:
    return samples.classes >= Source.NETWORK_HEALTHY


def _probability(log_odds: NDArray | float) -> NDArray:
    return 1 / (1 + np.exp(-log_odds))


def _targets(samples: Samples) -> NDArray[np.float64]:
    """Each sample's probability of being a lesion. It is the network's, unless a label says otherwise."""
    own = _probability(network_log_odds(samples).astype(float))
    is_lesion = np.isin(samples.classes, (Source.PAINTED_LESION, Source.EXTENDED_LESION))
    confirmed = np.where(is_lesion, own.clip(min=_SURE_ENOUGH), own.clip(max=1 - _SURE_ENOUGH))
    return np.select([_is_blank(samples), (own > 0.5) == is_lesion], [own, confirmed], is_lesion)


def _weights(samples: Samples, whole_pictures: int) -> NDArray[np.float64]:
    is_blank = _is_blank(samples)
    labelled, blank = samples.weights[~is_blank].sum(), samples.weights[is_blank].sum()
    strength = min(_STRENGTH + _STRENGTH_A_WHOLE_PICTURE * whole_pictures, _MAX_STRENGTH)
    discount = min(1, _STRENGTH_OF_BLANKS * labelled / max(blank, 1))
    return samples.weights * np.where(is_blank, discount, 1) * strength / labelled


def _trust(samples: Samples, targets: NDArray[np.float64], centres: NDArray[np.float32]) -> NDArray:
    """How far to believe each sample's label, from 0 to 1.

    Unlabelled tissue that resembles a corrected mistake is probably the same mistake. So the samples that
    resemble it, and that the network put in the same class, vote on whether the network is right there.
    """
    answer = network_log_odds(samples) > 0
    is_blank, is_wrong = _is_blank(samples), answer != (targets > 0.5)
    squares = squared_distances(samples.features[:, 1:], centres)
    nearest, likeness = squares.argmin(axis=0), np.exp(squares * np.float32(-0.5 / _VOTE_WIDTH**2))
    votes = samples.weights * np.where(is_blank, _VOTE_OF_BLANKS, 1)
    trust = np.ones(len(samples))
    for is_alike in (answer, ~answer):
        against, every = (
            np.bincount(nearest, votes * voters, len(centres)) @ likeness[:, is_alike & is_blank]
            for voters in (is_alike & is_wrong, is_alike)
        )
        trust[is_alike & is_blank] = (1 - against / (every + 1e-30)) ** _VOTE_POWER
    return trust


def _centres(samples: Samples, targets: NDArray[np.float64]) -> NDArray[np.float32]:
    from sklearn.cluster import KMeans

    is_lesion = targets > 0.5
    groups = np.where(is_lesion == (network_log_odds(samples) > 0), is_lesion, 2)
    few = Samples(samples.features[:, 1:], groups, samples.weights).thinned(25 * _CENTRES)
    distinct = (np.unique(few.features[few.classes == group], axis=0) for group in np.unique(groups))
    clusters = (
        KMeans(min(_CENTRES, len(points)), n_init=1, max_iter=10, random_state=0).fit(points)
        for points in distinct
    )
    return np.vstack([each.cluster_centers_ for each in clusters], dtype=np.float32)


def network_log_odds(samples: Samples) -> NDArray[np.float32]:
    return samples.features[:, 0]


def _terms(features: NDArray[np.float32], centres: NDArray[np.float32]) -> NDArray[np.float32]:
    likeness = np.exp(squared_distances(features[:, 1:], centres) * np.float32(-0.5 / _KERNEL_WIDTH**2))
    return np.vstack([features[:, 0], likeness]).T


def _features(view: LeafView) -> NDArray[np.float32]:
    """A row for each pixel of the mask. Changing these needs a new version of the taught file."""
    brightness = view.lab[..., :1].clip(0) + 16
    # Shading changes a logarithm by a constant, and a ratio to brightness not at all.
    colour = np.dstack([1.5 * np.log(brightness), 4 * view.lab[..., 1:] / (brightness + 10)])
    log_odds = _MAX_LOG_ODDS * np.tanh(view.log_odds / _MAX_LOG_ODDS)
    fine, middle, coarse = (blur_within(colour, view.mask, sigma) for sigma in (0.8, 2.5, 7))
    spread = np.sqrt(blur_within(np.square(colour - middle).sum(axis=2, keepdims=True), view.mask, 2.5))
    nearby_odds = blur_within(log_odds[..., None], view.mask, 4)
    on_leaf = fine[view.mask]
    greenest = on_leaf[on_leaf[:, 1] <= np.percentile(on_leaf[:, 1], 30)].mean(axis=0) if len(on_leaf) else 0
    planes = [
        log_odds[..., None],
        0.5 * fine,
        fine - greenest,
        0.7 * (middle - greenest),
        0.7 * (fine - coarse),
        2 * spread,
        0.15 * nearby_odds,
    ]
    return np.hstack([plane[view.mask] for plane in planes], dtype=np.float32)
