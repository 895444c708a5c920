"""Counting teeth by the notches between them. A notch is a stretch where the margin turns inward."""

import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve
from leafid.traits.swings import find_swings

_NOTCH_TURN, _BOLD_NOTCH_TURN = (0.17, 0.52), (0.6, 1.0)
"""In radians: from where a notch starts to count, to where it counts in full."""
_USUAL_TURN, _HIGHEST_TURN = 0.55, 0.8
"""A sharper notch counts as no more than the highest, so that one tear does not raise the usual turn."""
_MIN_TEETH, _MIN_BOLD_TEETH = 16, 6


def find_notches(margin: Curve) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The index of each notch's middle along a clockwise margin, and its turn in radians."""
    headings = np.unwrap(np.angle(np.diff(margin)))
    start, end = find_swings(headings).T
    return (start + end) // 2, np.abs(headings[end] - headings[start])


def count_teeth(turns: NDArray[np.float64], lobe_gaps: int) -> int:
    """A notch near the limit counts in part, so that many alike do not cross the limit together."""

    def counted(turns: NDArray, limits: tuple[float, float]) -> float:
        return max(np.interp(turns, limits, (0, 1)).sum() - lobe_gaps, 0)

    # A few nicks do not make a toothed margin: it has many notches, or several bold ones.
    clear, bold = counted(turns, _NOTCH_TURN), counted(turns, _BOLD_NOTCH_TURN)
    if (clear - bold) / _MIN_TEETH + bold / _MIN_BOLD_TEETH < 1:
        return 0
    # Shallow teeth are judged against each other. Their count would otherwise depend on the scan's sharpness.
    capped = np.minimum(turns, _HIGHEST_TURN)
    typical = np.average(capped, weights=capped)
    return round(counted(turns * max(_USUAL_TURN / typical, 1), _NOTCH_TURN))
