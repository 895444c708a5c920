"""The rises and falls of a signal, each with its own size, however they are nested."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


def find_swings(signal: NDArray) -> NDArray[np.intp]:
    """(swings, 2): the indices at which each starts and ends, by rainflow counting.

    A small swing within a larger one is taken out first. So noise adds only small swings, and does not break
    up the large ones. Of the swings that remain, the falls count, except at the signal's two ends.
    """
    reversals = [0, *(np.flatnonzero(np.diff(np.diff(signal) > 0)) + 1).tolist(), len(signal) - 1]
    values = dict(zip(reversals, signal[reversals].tolist(), strict=True))
    swings: list[tuple[int, int]] = []
    stack: list[int] = []
    for index in reversals:
        while len(stack) >= 3:
            first, second, third = values[stack[-3]], values[stack[-2]], values[stack[-1]]
            if abs(third - second) > min(abs(second - first), abs(values[index] - third)):
                break
            swings.append((stack[-2], stack[-1]))
            del stack[-2:]
        stack.append(index)
    swings += [(start, end) for start, end in pairwise(stack[1:-1]) if values[end] < values[start]]
    return np.array(swings, np.intp).reshape(-1, 2)
