"""Roughly where a leaf's base and apex are, and how sure that is. `training/ends` fits the network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging import run_network
from leafid.curves import Curve, centroid
from leafid.traits.leaf_picture import SIDE, Frame

NETWORK_FILE = Path(__file__).with_name("ends.onnx")
CELLS = SIDE // 2
"""The side of the network's three maps: of the base, the apex and the petiole's free end."""

_AXIS = (np.arange(CELLS) + 0.5) * 2 / CELLS - 1
CELL_CENTRES = (_AXIS + 1j * _AXIS[:, None]).ravel()

_CANDIDATES = 48
_PEAK_WIDTH = 0.07
"""Like the other lengths here, in radii of the frame."""
_CLOSEST_ENDS = 0.5
_USUAL_BEND = 0.6
"""In radians: the turn from the base, through the middle of the leaf, to the apex."""
_MISTAKEN = 1e-3
"""The least chance that the network has swapped the ends. It matters when the user gives one of them."""
_WRONG_LENGTH = 0.06


@dataclass(frozen=True)
class RoughEnds:
    """Points are in the picture's coordinates."""

    base: complex
    apex: complex
    stalk_end: complex
    """The petiole's free end, or the base where there is no petiole."""
    swap_chance: float
    length_doubt: float
    """The chance that the distance between the ends is over 6 % off."""


def end_maps(picture: NDArray[np.float32], network: Path = NETWORK_FILE) -> NDArray[np.float64]:
    """(3, cells): the chance that each cell holds the base, the apex and the petiole's free end."""
    logits = run_network(network, picture[None])[0].reshape(3, -1).astype(float)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)


def rough_ends(
    maps: NDArray[np.float64], frame: Frame, outline: Curve, base: complex | None, apex: complex | None
) -> RoughEnds:
    """The likeliest pair of ends. A `base` or `apex` that is given, in pixels, is certain."""
    bases, base_chances = _candidates(maps[0] + _MISTAKEN * maps[1], frame, base)
    apexes, apex_chances = _candidates(maps[1] + _MISTAKEN * maps[0], frame, apex)
    # Each map alone may favour the same end of a plain blade, so the two are chosen together.
    middle = (centroid(outline) - frame.centre) / frame.radius
    axes = apexes - bases[:, None]
    bends = np.angle((apexes - middle) * np.conj(middle - bases[:, None]))
    apart = np.minimum(np.abs(axes) / _CLOSEST_ENDS, 1) ** 8 + 1e-12
    pairs = base_chances[:, None] * apex_chances * apart / (1 + (bends / _USUAL_BEND) ** 2)
    pairs /= pairs.sum()

    near_bases, near_apexes = _nearness(bases, bases[:, None]), _nearness(apexes, apexes[:, None])
    row, column = np.unravel_index((near_bases @ pairs @ near_apexes).argmax(), pairs.shape)
    base = _peak(bases, pairs @ near_apexes[column], complex(bases[row]))
    apex = _peak(apexes, near_bases[row] @ pairs, complex(apexes[column]))
    return RoughEnds(
        base,
        apex,
        _stalk_end(maps[2], base, apex),
        swap_chance=float(pairs[(axes * np.conj(apex - base)).real < 0].sum()),
        length_doubt=float(
            pairs[np.abs(np.abs(axes) - abs(apex - base)) > _WRONG_LENGTH * abs(apex - base)].sum()
        ),
    )


def _candidates(chances: NDArray, frame: Frame, given: complex | None) -> tuple[Curve, NDArray]:
    if given is not None:
        return np.array([(given - frame.centre) / frame.radius]), np.ones(1)
    cells = np.argpartition(chances, -_CANDIDATES)[-_CANDIDATES:]
    return CELL_CENTRES[cells], chances[cells]


def _stalk_end(chances: NDArray, base: complex, apex: complex) -> complex:
    cells = np.argpartition(chances, -_CANDIDATES)[-_CANDIDATES:]
    places, chances = np.append(CELL_CENTRES[cells], base), np.append(chances[cells], _MISTAKEN)
    # What lies at the apex belongs to the choice of ends that was not taken.
    chances *= np.minimum(np.abs(places - apex) / _CLOSEST_ENDS, 1) ** 8 + 1e-12
    return _peak(places, chances, places[(_nearness(places, places[:, None]) @ chances).argmax()])


def _nearness(places: Curve, others: Curve | complex) -> NDArray[np.float64]:
    return np.exp(-0.5 * (np.abs(places - others) / _PEAK_WIDTH) ** 2)


def _peak(places: Curve, chances: NDArray, start: complex) -> complex:
    """The middle of the peak on which `start` lies, between the cells: a few steps of mean shift."""
    for _ in range(3):
        weights = chances * _nearness(places, start)
        start = complex(weights @ places / weights.sum())
    return start
