"""The notches between teeth: every stretch where a margin turns inward."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from leafid.curves import Curve


@dataclass(frozen=True)
class Notch:
    middle: int
    """An index along the margin."""
    turn: float
    """In radians."""


def find_notches(margin: Curve) -> list[Notch]:
    """Each fall in the heading of a clockwise margin, but for those at its ends.

    A small swing within a larger one is taken out first, as in rainflow counting. So noise adds only notches
    that hardly turn, and does not break up the real ones.
    """
    headings = np.unwrap(np.angle(np.diff(margin)))
    reversals = np.flatnonzero(np.diff(np.diff(headings) > 0)) + 1
    swings, stack = [], [0]
    for point in [*reversals.tolist(), len(headings) - 1]:
        stack.append(point)
        while len(stack) >= 4:
            before, inner, after = (
                abs(headings[end] - headings[start]) for start, end in pairwise(stack[-4:])
            )
            if inner > min(before, after):
                break
            swings.append(stack[-3:-1])
            del stack[-3:-1]
    swings += [[start, end] for start, end in pairwise(stack[1:-1]) if headings[end] < headings[start]]
    return [Notch((start + end) // 2, abs(headings[end] - headings[start])) for start, end in swings]
