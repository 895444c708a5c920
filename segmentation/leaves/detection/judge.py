"""A second opinion on each whole object, by a small network that sees its shape, colour and company.

The first network sees only a little around each cell. It cannot tell a true circle from a round leaf, or a
pen line from a needle that tapers, nor see that a yellow speck is shaped like forty green leaves beside it.
"""

from math import log
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, run_network
from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.masks import (
    Mask,
    Plane,
    frame_contact,
    grow,
    mean_within,
    sample,
    shrink,
    square,
    widened,
)
from segmentation.leaves.outline.band import Colours

WEIGHTS = Path(__file__).with_name("objects.onnx")

_VOTE, _SIZE, _SHAPE, _COLOUR = 0, 1, slice(2, 5), slice(5, 8)  # of an object's own cues
# The differences in size, shape and colour at which two objects stop being alike.
_ALIKE = (0.7, 0.25, 0.25)
_MOST_COMPANIONS = 300
_REACH = 6  # cells


def judge_objects(objects: list[Region], lab: NDArray[np.float32], prediction: Prediction) -> NDArray:
    """Two chances for each: that it is a leaf, and if so, that its outline is over 4 % of its area off."""
    if not objects:
        return np.empty((0, 2))
    return (1 + np.tanh(run_network(WEIGHTS, describe_objects(objects, lab, prediction))[0] / 2)) / 2


def describe_objects(objects: list[Region], lab: NDArray[np.float32], prediction: Prediction) -> NDArray:
    """A row of cues for each."""
    own = np.array([_own_cues(cells, lab, prediction) for cells in objects], np.float32)
    vote, size = (1 + np.tanh(own[:, _VOTE] / 2)) / 2, own[:, _SIZE]
    company = np.argsort(-size, kind="stable")[:_MOST_COMPANIONS]
    in_size, in_shape, in_colour = (
        np.exp(-(((part[:, None] - part[company]) / unit) ** 2).sum(axis=2) / 2)
        * (np.arange(len(own))[:, None] != company)
        for part, unit in zip((size[:, None], own[:, _SHAPE], own[:, _COLOUR]), _ALIKE, strict=True)
    )
    is_no_speck = np.minimum(np.exp(size[company] - size[:, None]), 1)
    likenesses = in_size * in_shape, in_colour * is_no_speck, in_size * in_shape * in_colour, is_no_speck
    support = [np.log(0.05 + alike @ votes[company]) for alike in likenesses for votes in (vote, 1 - vote)]
    largest_leaf = np.log(1 + np.max(np.exp(size) * vote))
    return np.column_stack([own, *support, size - largest_leaf, size - size.max(), size - log(lab.size)])


def _log_odds(chance: float) -> float:
    return log((chance + 0.003) / (1.003 - chance))


def _own_cues(cells: Region, lab: NDArray[np.float32], prediction: Prediction) -> list[float]:
    near = widened(cells, _REACH, lab.shape)
    leaf, other, colours = prediction.leaf[near.box], prediction.other[near.box], lab[near.box]
    core = inner if (inner := shrink(near.mask)).any() else near.mask
    touched = grow(near.mask)
    ring = grow(touched, 2) & ~touched
    inside = sample(colours, core, 150)
    low, colour, high = np.sort(inside, axis=0)[[len(inside) // 6, len(inside) // 2, -1 - len(inside) // 6]]
    around = np.array(cv2.mean(colours, ring.view(np.uint8))[:3])
    tint = float(np.hypot(*(colour[1:] - around[1:] * min(1, (colour[0] + 16) / (around[0] + 16)))))
    says_leaf, says_other = (mean_within(chances, core) for chances in (leaf, other))
    # Cells that the edge crosses count in part, which places a small outline between the cells.
    cover = np.minimum(leaf + other, 1) * touched
    slenderness, bulge, taper, *finer = _shape_cues(cells, np.maximum(cover, near.mask * np.float32(0.2)))
    return [
        _log_odds(says_leaf), log(cells.area_px), slenderness, bulge, taper, *(colour / 40), *finer,
        _log_odds(says_other), _log_odds(mean_within(np.minimum(leaf, other), core)),
        *(_log_odds(mean_within(chances, ring)) for chances in (leaf, other)),
        *np.log(0.3 + high - low), *np.tanh(colour[1:] / 8), *(around / 40),
        log(1 + tint), np.tanh((colour[0] - around[0]) / 25), *prediction.classes(cells),
        log(0.01 + frame_contact(cells, lab.shape) / cells.area_px**0.5),
        *_outline_cues(near.mask, core, leaf, colours, inside, around),
    ]  # fmt: skip


def _outline_cues(
    mask: Mask, core: Mask, leaf: Plane, lab: Colours, inside: Colours, around: Colours
) -> list[float]:
    """Signs of a wrong outline: doubt away from the edge, an edge that hardly shows, and colourless parts."""
    doubt = np.minimum(leaf, 1 - leaf)
    doubt *= doubt > 0.1
    area, beyond = np.count_nonzero(mask), grow(mask, _REACH) & ~grow(mask)
    steps = cv2.transform(cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, square(2)), np.ones((1, 3)))
    edge = np.sort(steps[mask & ~core] if core is not mask else steps[mask])
    edge = edge if len(edge) else np.zeros(1)
    is_colourless = np.hypot(*inside[:, 1:].T) < 4
    is_like_ground = np.abs(inside - around).sum(axis=1) < 15
    return [
        *(log(0.002 + doubt[part].sum() / area) for part in (core, beyond)),
        *np.log(2 + edge[[len(edge) // 25, len(edge) // 6, len(edge) // 2]]),
        *(log(0.01 + np.mean(part)) for part in (is_colourless, ~is_colourless, is_like_ground)),
    ]


def _shape_cues(cells: Region, cover: NDArray[np.float32]) -> list[float]:
    moments = cv2.moments(cover)
    area, spread = moments["m00"], (moments["mu20"] + moments["mu02"]) / moments["m00"] + 0.1
    stretch = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / area
    length, width = ((2 * (spread + sign * abs(stretch))) ** 0.5 for sign in (1, -1))
    contours, _ = cv2.findContours(cells.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    outline = np.concatenate(contours)
    hull, sides = cv2.convexHull(outline), cv2.minAreaRect(outline)[1]
    # The outline runs through the centres of cells, so each figure around it is half a cell too small.
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, closed=True) / 2 + 1
    radius = cv2.minEnclosingCircle(hull)[1] + 0.5
    return [
        log(length / width),
        2 * log(np.pi * length * width / area),
        4 * log((max(sides) + 1) / length),  # An even bar is shorter, for its spread, than one that tapers.
        log(0.01 + log(length / width)),
        log(0.003 + abs(np.pi * length * width / area - 1)),
        log(0.01 + abs(1 - cells.area_px / hull_area)),
        log(0.01 + abs(1 - cells.area_px / (sides[0] + 1) / (sides[1] + 1))),
        log(0.01 + abs(1 - cells.area_px / np.pi / radius**2)),
        log(cells.area_px / len(outline)),
        log(len(contours)),
    ]
