"""A neural network's estimate of a leaf's base and apex, and its doubt. `training/ends` fits it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import run_network
from leafid.curves import Curve, centroid, ramp
from leafid.traits.leaf_picture import SIDE, Frame

NETWORK_FILE = Path(__file__).with_name("ends.onnx")
CELLS = SIDE // 2
"""The side of the network's three maps: of the base, the apex and the petiole's free end."""

_AXIS = (np.arange(CELLS) + 0.5) * 2 / CELLS - 1
CELL_CENTRES = (_AXIS + 1j * _AXIS[:, None]).ravel()

PEAK_WIDTH = 0.2
"""A point is the mean of its map over about this distance. All lengths here are in radii of the frame."""
_VAGUE_CELLS = (9, 12)
"""A map that spreads over more cells than this is worth the time of a second view."""
_CANDIDATES = 48
_SAME_PLACE = 0.07
_CLOSEST_ENDS = 0.5
_USUAL_BEND = 0.6
"""In radians: the turn from the base, through the middle of the leaf, to the apex."""
_MISTAKEN = 1e-3
"""The least chance that the network has swapped the ends. It matters when the user gives one of them."""
_WRONG_LENGTH = 0.06
_BEHIND_BASE, _STALK_ODDS = (-0.5, -0.2, 0.2, 0.4), (0.1, 1, 1, 8)
"""The network overlooks some long stalks behind the base, and imagines some beside the blade."""


@dataclass(frozen=True)
class RoughEnds:
    """Points are in the picture's coordinates."""

    base: complex
    apex: complex
    stalk_end: complex
    """The petiole's free end, or the base where there is no petiole."""
    swap_chance: float
    length_doubt: float
    """The chance that the distance between the ends is over 6 % off, or the petiole's end is misplaced."""


def end_maps(picture: NDArray[np.float32], network: Path = NETWORK_FILE) -> NDArray[np.float64]:
    """(3, cells): the chance that each cell holds the base, the apex and the petiole's free end."""
    logits = run_network(network, picture[None])[0].reshape(3, -1).astype(float)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)


def steady_end_maps(picture: NDArray[np.float32], network: Path = NETWORK_FILE) -> NDArray[np.float64]:
    """As `end_maps`, but where a map is vague it is averaged with that of the picture turned by 45°.

    The network treats quarter turns alike, so the errors of these two views largely cancel.
    """
    maps = end_maps(picture, network)
    cells_covered = 1 / np.square(maps).sum(axis=1).min()
    if not (weight := ramp(cells_covered, *_VAGUE_CELLS) / 2):
        return maps
    turned = end_maps(_turned(picture, 45, cv2.INTER_CUBIC).clip(-1, 1), network)
    second = _turned(turned.reshape(3, CELLS, CELLS), -45, cv2.INTER_LINEAR).reshape(3, -1)
    return (1 - weight) * maps + weight * second / (second.sum(axis=1, keepdims=True) + 1e-30)


def rough_ends(
    maps: NDArray[np.float64], frame: Frame, outline: Curve, base: complex | None, apex: complex | None
) -> RoughEnds:
    """The likeliest pair of ends. A `base` or `apex` that is given, in pixels, is certain."""
    base_map, apex_map = maps[:2] + _MISTAKEN * maps[1::-1]
    (bases, base_chances), (apexes, apex_chances) = (
        _candidates(chances) if given is None else (np.array([frame.place(given)]), np.ones(1))
        for chances, given in ((base_map, base), (apex_map, apex))
    )
    # Each map alone may favour the same end of a plain blade, so the two are chosen together.
    middle = frame.place(centroid(outline))
    axes = apexes - bases[:, None]
    bends = np.angle((apexes - middle) * np.conj(middle - bases[:, None]))
    pairs = base_chances[:, None] * apex_chances * _apart(axes) / (1 + (bends / _USUAL_BEND) ** 2)
    pairs /= pairs.sum()

    near_bases, near_apexes = _nearness(bases, _SAME_PLACE), _nearness(apexes, _SAME_PLACE)
    row, column = np.unravel_index((near_bases @ pairs @ near_apexes).argmax(), pairs.shape)
    base = _peak(base_map, complex(bases[row])) if base is None else complex(bases[0])
    apex = _peak(apex_map, complex(apexes[column])) if apex is None else complex(apexes[0])
    stalk_end, stalk_doubt = _stalk_end(maps[2], base, apex)
    is_wrong = np.abs(np.abs(axes) - abs(apex - base)) > _WRONG_LENGTH * abs(apex - base)
    return RoughEnds(
        base,
        apex,
        stalk_end,
        swap_chance=float(pairs[(axes * np.conj(apex - base)).real < 0].sum()),
        length_doubt=float(max(pairs[is_wrong].sum(), stalk_doubt)),
    )


def _turned(layers: NDArray, degrees: float, interpolation: int) -> NDArray:
    side = layers.shape[-1]
    matrix = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), degrees, 1)
    return np.stack([cv2.warpAffine(layer, matrix, (side, side), flags=interpolation) for layer in layers])


def _candidates(chances: NDArray) -> tuple[Curve, NDArray]:
    cells = np.argpartition(chances, -_CANDIDATES)[-_CANDIDATES:]
    return CELL_CENTRES[cells], chances[cells]


def _stalk_end(stalk_map: NDArray, base: complex, apex: complex) -> tuple[complex, float]:
    """The point, and the chance that it lies somewhere else."""
    places, chances = _candidates(stalk_map)
    # What lies at the apex belongs to the choice of ends that was not taken.
    chances = chances * _apart(places - apex)
    if chances.sum() < _MISTAKEN:
        return base, 0
    behind = ((places - base) * np.exp(-1j * np.angle(base - apex))).real
    chances *= np.interp(behind, _BEHIND_BASE, _STALK_ODDS)
    near = _nearness(places, PEAK_WIDTH)
    best = (near @ chances).argmax()
    return _peak(stalk_map, places[best]), chances @ (near[best] < np.exp(-0.5)) / chances.sum()


def _apart(offsets: Curve) -> NDArray[np.float64]:
    """Near 0 for two points that are too close to be opposite ends, and 1 for the others."""
    squares = np.minimum((offsets.real**2 + offsets.imag**2) / _CLOSEST_ENDS**2, 1)
    return np.square(np.square(squares)) + 1e-12


def _nearness(places: Curve, width: float) -> NDArray[np.float32]:
    """For each two places, from 1 where they coincide to 0 far beyond `width`."""
    places = places.astype(np.complex64)
    return np.exp(np.maximum(-0.5 * np.square(np.abs(places - places[:, None]) / width), -30))


def _peak(chances: NDArray, start: complex) -> complex:
    """The middle of the peak on which `start` lies: a few steps of mean shift.

    The window is wide, so that the point moves gradually between two places that are about as likely.
    """
    grid, point = chances.reshape(CELLS, CELLS), np.array([[start.real], [start.imag]])
    for _ in range(3):
        across, down = np.exp(-0.5 * ((_AXIS - point) / PEAK_WIDTH) ** 2)
        weights = np.array([down @ grid * across, grid @ across * down])
        point = weights @ _AXIS[:, None] / weights[0].sum()
    return complex(*point[:, 0])
