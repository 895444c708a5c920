"""A taught correction to the shipped network: kernel logistic regression on colour, texture and its answer.

Tissue unlike any that was labelled keeps the network's answer, so a few strokes cannot undo what it knows.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.lesions.labels import Label, LabelImage
from leafid.lesions.samples import Samples, squared_distances
from leafid.lesions.view import LeafView, blur_within

FEATURES = 15

_MOST_LOG_ODDS = 4.0
_SAMPLES_A_LEAF, _SAMPLES_FITTED = 3000, 6000
"""Of each class."""
_CENTRES = 48
"""For each class."""
_KERNEL_WIDTH = 1.2
_STRENGTH, _STRENGTH_A_WHOLE_PICTURE, _MOST_STRENGTH = 600, 1500, 20_000
"""How many independent pixels the labels count as. Strokes say less, since they avoid the hard pixels."""
_TRUST_IN_NETWORK = 100.0
"""How many pixels' worth of evidence says that the network is right elsewhere."""
_CHUNK = 8192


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
        from sklearn.cluster import KMeans
        from sklearn.linear_model import LogisticRegression

        samples = samples.thinned(_SAMPLES_FITTED)
        few = samples.thinned(25 * _CENTRES)
        groups = (np.unique(few.features[few.classes == value, 1:], axis=0) for value in set(few.classes))
        clusters = (
            KMeans(min(_CENTRES, len(group)), n_init=1, max_iter=10, random_state=0).fit(group)
            for group in groups
        )
        centres = np.vstack([each.cluster_centers_ for each in clusters])
        # Two imagined pixels, far from every centre, are lesions as often as the network says.
        imagined = np.zeros((2, 1 + len(centres)), np.float32)
        imagined[:, 0] = 2
        trust = _TRUST_IN_NETWORK / (1 + np.exp([-2, 2]))
        strength = min(_STRENGTH + _STRENGTH_A_WHOLE_PICTURE * whole_pictures, _MOST_STRENGTH)
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky").fit(
            np.vstack([_terms(samples.features, centres), imagined]).astype(float),
            np.append(samples.classes == Label.LESION, [True, False]),
            np.append(samples.weights * strength / samples.weights.sum(), trust),
        )
        return cls(centres.astype(np.float32), model.coef_[0].astype(np.float32))


def lesion_samples(view: LeafView, labels: LabelImage) -> Samples:
    """The labelled tissue of one leaf. `labels` lines up with the leaf's mask at full size."""
    small = cv2.resize(labels, view.mask.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)[view.mask]
    weights = np.full(len(small), labels.size / view.mask.size)
    return Samples(_features(view), small, weights)[small >= Label.HEALTHY].thinned(_SAMPLES_A_LEAF)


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
    log_odds = _MOST_LOG_ODDS * np.tanh(view.log_odds / _MOST_LOG_ODDS)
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
