"""Classifying each whole object with a small network, by its shape, its colour and the other objects.

The U-Net sees best close to each cell. It cannot well tell a true circle from a round leaf, or a pen line
from a needle that tapers. Nor does it see that a yellow speck has the shape of forty green leaves beside it.
"""

from math import log
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, run_network
from segmentation.leaves.detection.network import Prediction
from segmentation.leaves.detection.shade import shade_and_tint
from segmentation.leaves.ellipse import Ellipse
from segmentation.leaves.masks import Mask, frame_contact, grow, shrink, widened

WEIGHTS = Path(__file__).with_name("objects.onnx")

_VOTE, _SIZE, _SHAPE, _COLOUR, _TEXTURE = 0, 1, slice(2, 5), slice(5, 8), 8  # of an object's own cues
SLENDERNESS, _FAINTEST_EDGE, _COLOURLESS = 2, 46, 49
_COLOUR_UNIT, _VIVID, _VISIBLE_EDGE = 40, 28, 5  # in CIELAB
_MAX_COLOURLESS = 0.12
# The differences in size, shape and colour at which two objects stop being alike.
_ALIKE = (0.7, 0.25, 0.25)
_MAX_COMPANIONS = 300
_REACH = 6  # cells
_MAX_SAMPLES = 300  # cells
_LARGEST_BLURRED = 10_000  # cells in a box


def judge_objects(objects: list[Region], lab: NDArray[np.float32], prediction: Prediction) -> NDArray:
    """Two probabilities for each: that it is a leaf, and that its outline is over 4 % of its area wrong."""
    if not objects:
        return np.empty((0, 2))
    cues = describe_objects(objects, lab, prediction)
    probabilities = (1 + np.tanh(run_network(WEIGHTS, cues)[0] / 2)) / 2
    probabilities[_has_doubtful_outline(cues), 1] = 1
    return probabilities


def _has_doubtful_outline(cues: NDArray) -> NDArray[np.bool_]:
    """Two signs that are too rare to be learned: an edge that fades away, and grey on a vivid leaf."""
    is_vivid = np.hypot(*cues[:, _COLOUR][:, 1:].T) * _COLOUR_UNIT > _VIVID
    is_partly_grey = cues[:, _COLOURLESS] > log(_MAX_COLOURLESS)
    fades = cues[:, _FAINTEST_EDGE] < log(2 + _VISIBLE_EDGE)
    # What the U-Net doubts comes with a rim of background, which shows both signs and is trimmed later.
    return (fades | (is_vivid & is_partly_grey)) & (cues[:, _VOTE] > _log_odds(0.9))


def describe_objects(objects: list[Region], lab: NDArray[np.float32], prediction: Prediction) -> NDArray:
    """A row of cues for each: its own, and how it compares with the other objects."""
    own = np.array([_own_cues(cells, lab, prediction) for cells in objects], np.float32)
    vote, size, texture = (1 + np.tanh(own[:, _VOTE] / 2)) / 2, own[:, _SIZE], own[:, _TEXTURE]
    company = np.argsort(-size, kind="stable")[:_MAX_COMPANIONS]
    is_another = np.arange(len(own))[:, None] != company
    in_size, in_shape, in_colour = (
        np.exp(-(((part[:, None] - part[company]) / unit) ** 2).sum(axis=2) / 2) * is_another
        for part, unit in zip((size[:, None], own[:, _SHAPE], own[:, _COLOUR]), _ALIKE, strict=True)
    )
    is_no_speck = np.minimum(np.exp(size[company] - size[:, None]), 1)
    likenesses = in_size * in_shape, in_size * in_shape * in_colour, in_colour * is_no_speck, is_no_speck
    support = [np.log(0.05 + alike @ votes[company]) for alike in likenesses for votes in (vote, 1 - vote)]
    other_leaves = is_no_speck * is_another * vote[company]
    smoother = (other_leaves * (texture[company] - texture[:, None])).sum(1) / (other_leaves.sum(1) + 0.1)
    largest_leaf = np.log(1 + np.max(np.exp(size) * vote))
    sizes = size - largest_leaf, size - size.max(), size - log(lab.size)
    return np.column_stack([own, *support, smoother, *sizes])


class _Sample:
    """What the picture and the U-Net have at a few hundred cells, evenly spread over a mask."""

    def __init__(self, mask: Mask, near: Region, lab: NDArray[np.float32], prediction: Prediction) -> None:
        """The mask covers the box of `near`. If it is empty, `near` itself is sampled."""
        every = np.flatnonzero(mask if mask.any() else near.mask)
        rows, columns = np.divmod(every[:: 1 + len(every) // _MAX_SAMPLES], mask.shape[1])
        self._lab, self._at = lab, (rows + near.top, columns + near.left)
        self.area, self.colours = len(every), lab[self._at]
        self.leaf, self.other = prediction.leaf[self._at], prediction.other[self._at]

    def doubt(self) -> float:
        """The area of which the U-Net is unsure."""
        doubt = np.minimum(self.leaf, 1 - self.leaf)
        return self.area * float(doubt @ (doubt > 0.1)) / len(doubt)

    def contrasts(self) -> NDArray[np.float32]:
        """Each cell's greatest difference in colour from four that lie two cells away, sorted."""
        (rows, columns), width = self._at, self._lab.shape[1]
        at = rows * width + columns + 2 * np.array([[1], [-1], [width], [-width]])
        beside = self._lab.reshape(-1, 3).take(at, axis=0, mode="clip")
        return np.sort((np.abs(beside - self.colours) @ np.ones(3, np.float32)).max(axis=0))


def _own_cues(cells: Region, lab: NDArray[np.float32], prediction: Prediction) -> list[float]:
    near = widened(cells, _REACH, lab.shape)
    inner, touched = shrink(near.mask), grow(near.mask)
    core, edge, ring, beyond = (
        _Sample(mask, near, lab, prediction)
        for mask in (inner, near.mask ^ inner, grow(touched, 2) ^ touched, grow(near.mask, _REACH) ^ touched)
    )
    low, colour, high = _low_middle_high(np.sort(core.colours, axis=0))
    around = ring.colours.mean(axis=0)
    texture, noise, edges = core.contrasts(), beyond.contrasts(), edge.contrasts()
    slenderness, bulge, taper, *finer = _shape_cues(cells, _cover(near, touched, prediction))
    is_colourless = np.hypot(*core.colours[:, 1:].T) < 4
    is_like_ground = np.abs(core.colours - around).sum(axis=1) < 15
    votes = core.other, np.minimum(core.leaf, core.other), ring.leaf, ring.other
    colour_tests = is_colourless, ~is_colourless, is_like_ground
    return [
        _log_odds(core.leaf.mean()), log(cells.area_px), slenderness, bulge, taper, *(colour / _COLOUR_UNIT),
        *np.log(0.7 + _low_middle_high(texture)), log(0.7 + noise[len(noise) // 4]), *finer,
        *(_log_odds(each.mean()) for each in votes),
        *np.log(0.3 + high - low), *np.tanh(colour[1:] / 8), *(around / _COLOUR_UNIT),
        log(1 + shade_and_tint(colour, around)[1]), np.tanh((colour[0] - around[0]) / 25),
        *prediction.classes(cells), log(0.01 + frame_contact(cells, lab.shape) / cells.area_px**0.5),
        # Signs of a wrong outline: doubt away from the edge, an edge that hardly shows, and colourless parts.
        *(log(0.002 + part.doubt() / cells.area_px) for part in (core, beyond)),
        *np.log(2 + edges[[len(edges) // 25, len(edges) // 6, len(edges) // 2]]),
        *(log(0.01 + np.count_nonzero(part) / len(part)) for part in colour_tests),
    ]  # fmt: skip


def _log_odds(probability: float) -> float:
    return log((probability + 0.003) / (1.003 - probability))


def _low_middle_high(in_order: NDArray) -> NDArray:
    return in_order[[len(in_order) // 6, len(in_order) // 2, -1 - len(in_order) // 6]]


def _cover(near: Region, touched: Mask, prediction: Prediction) -> NDArray:
    """Cells that the edge crosses count in part, which places a small outline between the cells."""
    if near.mask.size > _LARGEST_BLURRED:
        return near.mask
    either = np.minimum(prediction.leaf[near.box] + prediction.other[near.box], 1)
    return np.maximum(either * touched, near.mask * np.float32(0.2))


def _shape_cues(cells: Region, cover: NDArray) -> list[float]:
    ellipse = Ellipse.of(cover)
    contours, _ = cv2.findContours(cells.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    outline = np.concatenate(contours)
    hull = cv2.convexHull(outline)
    # The outline runs through the centres of cells, so each figure around it is half a cell too small.
    sides = [side + 1 for side in cv2.minAreaRect(hull)[1]]
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, closed=True) / 2 + 1
    circle_area = np.pi * (cv2.minEnclosingCircle(hull)[1] + 0.5) ** 2
    return [
        log(ellipse.slenderness),
        2 * log(ellipse.sprawl),
        4
        * log(
            max(sides) / ellipse.half_length
        ),  # An even bar is shorter, for its spread, than one that tapers.
        log(0.01 + log(ellipse.slenderness)),
        log(0.003 + abs(ellipse.sprawl - 1)),
        *(
            log(0.01 + abs(1 - cells.area_px / area))
            for area in (hull_area, sides[0] * sides[1], circle_area)
        ),
        log(cells.area_px / len(outline)),
        log(len(contours)),
    ]
