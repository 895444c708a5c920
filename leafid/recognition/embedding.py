"""Pretrained features of a cut-out leaf or of a whole picture."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import lab_to_srgb
from leafid.recognition.network import load_network
from leafid.recognition.specimen import resize, solid
from leafid.recognition.tone import BLACK_OFFSET

_PATCH = 14
# The network's time follows the number of patches.
_LEAF_PATCHES = 230
_SCENE_PATCHES = 230
_MAX_PATCHES_ALONG = 20
_TYPICAL_LIGHTNESS = 45
_CLOSEST_IN_FRAME = 6
_CENTRE_SPREAD = 0.55
_CHANNEL_MEANS = np.array([0.485, 0.456, 0.406], np.float32)
_CHANNEL_DEVIATIONS = np.array([0.229, 0.224, 0.225], np.float32)


def embed_leaf(lightness: NDArray[np.float32], coverage: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Features of an upright blade, shown in grey on white at a standard exposure.

    Only patches on or beside the blade are computed, so a narrow leaf can be shown larger than a round one.
    """
    brightness = np.maximum(lightness, 0) + BLACK_OFFSET
    exposed = brightness * ((_TYPICAL_LIGHTNESS + BLACK_OFFSET) / np.median(brightness[solid(coverage)]))
    share = coverage.astype(np.float32) / 255
    grey = np.minimum(exposed - BLACK_OFFSET, 100) / 100 * share + (1 - share)
    length = max(grey.shape)
    rows, columns = ((gap // 2, gap - gap // 2) for gap in length - np.array(grey.shape))
    grey, share = np.pad(grey, (rows, columns), constant_values=1), np.pad(share, (rows, columns))

    for side in range(_MAX_PATCHES_ALONG, 0, -1):
        weights = cv2.resize(share, (side, side), interpolation=cv2.INTER_AREA)
        shown = cv2.dilate((weights > 0).view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        if shown.sum() <= _LEAF_PATCHES:
            break
    picture = cv2.resize(grey.astype(np.float32), (side * _PATCH, side * _PATCH))
    halfway, final = _tokens(picture[..., None], shown.view(np.bool_))
    return _pooled(halfway, final, weights[shown > 0])


def embed_scene(lab: NDArray[np.float32]) -> NDArray[np.float32]:
    """Features of a whole picture, in colour."""
    zoom = np.sqrt(_SCENE_PATCHES / (lab.shape[0] * lab.shape[1]))
    rows, columns = (int(np.clip(round(side * zoom), 1, 2 * _MAX_PATCHES_ALONG)) for side in lab.shape[:2])
    picture = cv2.resize(resize(lab, zoom * _PATCH), (columns * _PATCH, rows * _PATCH))
    halfway, final = _tokens(lab_to_srgb(picture), np.ones((rows, columns), bool))
    return _pooled(halfway, final, _prominence(final[1:], rows, columns))


def _prominence(tokens: NDArray, rows: int, columns: int) -> NDArray:
    """How likely each patch is to show the subject: it is near the centre, and unlike those at the frame."""
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    directions = tokens / np.linalg.norm(tokens, axis=1, keepdims=True)
    frame = directions[np.maximum(np.abs(x), np.abs(y)).ravel() == 1]
    likeness = np.sort(directions @ frame.T, axis=1)[:, -_CLOSEST_IN_FRAME:].mean(axis=1)
    centrality = np.exp(-(x**2 + y**2).ravel() / (2 * _CENTRE_SPREAD**2))
    return (likeness.max() - likeness + 1e-3) ** 2 * centrality


def _tokens(picture: NDArray, shown: NDArray[np.bool_]) -> list[NDArray[np.float32]]:
    rows, columns = shown.shape
    scaled = ((picture - _CHANNEL_MEANS) / _CHANNEL_DEVIATIONS).astype(np.float32)
    patches = scaled.reshape(rows, _PATCH, columns, _PATCH, 3).transpose(0, 2, 4, 1, 3)[shown]
    inputs = {"patches": patches.reshape(len(patches), -1), "positions": _positions(rows, columns)[shown]}
    return load_network()[0].run(None, inputs)


def _pooled(halfway: NDArray, final: NDArray, weights: NDArray) -> NDArray[np.float32]:
    """The class token, and the patches' weighted mean at the network's end and halfway through it."""
    shares = weights / weights.sum()
    return np.concatenate([final[0], shares @ final[1:], shares @ halfway[1:]])


@cache
def _positions(rows: int, columns: int) -> NDArray[np.float32]:
    trained = load_network()[1]
    planes = trained.T.reshape(trained.shape[1], -1, round(len(trained) ** 0.5))
    return np.dstack([cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC) for plane in planes])
