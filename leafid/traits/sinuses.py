"""The indentations of a margin, at every depth of nesting."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.curves import Curve, depth_under_chord, to_points


@dataclass(frozen=True)
class Sinus:
    """`start`, `bottom` and `end` are indices along the margin."""

    start: int
    bottom: int
    end: int
    depth: float


def find_sinuses(margin: Curve, shallowest: float) -> list[Sinus]:
    """The pockets under the margin's convex hull, then those on each wall of each pocket."""
    found, stretches = [], [(0, len(margin) - 1)]
    while stretches:
        first, last = stretches.pop()
        if last - first < 4:
            continue
        on_hull = cv2.convexHull(to_points(margin[first : last + 1]), returnPoints=False).ravel() + first
        corners = np.unique(np.append(on_hull, (first, last)))
        for gap in np.flatnonzero(np.diff(corners) > 3):
            start, end = int(corners[gap]), int(corners[gap + 1])
            inward = depth_under_chord(margin[start : end + 1], margin[start], margin[end])
            bottom = start + int(inward.argmax())
            if inward.max() >= shallowest:
                found.append(Sinus(start, bottom, end, float(inward.max())))
                stretches += [(start, bottom), (bottom, end)]
    # The rounded floor of a pocket makes each of its walls look like a pocket too.
    bottoms = {sinus.bottom for sinus in found}
    return [sinus for sinus in found if sinus.start not in bottoms and sinus.end not in bottoms]
