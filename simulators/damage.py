"""Bites from a blade's margin, and places inside it for holes and lesions."""

import cv2
import numpy as np

from imaging import InputError
from simulators.geometry import Points, blob, polar

_ATTEMPTS = 2000


def bite(margin: Points, count: int, width: float, rng: np.random.Generator) -> Points:
    """Cut round bites from a clockwise margin, clear of its ends, the midrib and each other."""
    bitten: list[tuple[Points, float]] = []
    for _ in range(_ATTEMPTS):
        if len(bitten) == count:
            return margin
        centre = margin[int(rng.uniform(0.1, 0.9) * len(margin))]
        radius = width * rng.uniform(0.08, 0.2)
        if radius > 0.8 * abs(centre[1]) or not _is_clear(centre, 1.3 * radius, bitten):
            continue
        first, last = np.flatnonzero(np.hypot(*(margin - centre).T) < radius)[[0, -1]]
        if first == 0 or last == len(margin) - 1:
            continue
        enters, leaves = (np.arctan2(*(margin[index] - centre)[::-1]) for index in (first - 1, last + 1))
        arc = centre + polar(radius, np.linspace(enters, enters - (enters - leaves) % (2 * np.pi), 50)[1:-1])
        stays_close = np.hypot(*(margin[first : last + 1] - centre).T).max() < 1.1 * radius
        from_ends = np.minimum(np.hypot(*(arc - arc[0]).T), np.hypot(*(arc - arc[-1]).T))
        leaves_no_sliver = np.all(np.array([_depth(margin, point) for point in arc]) > 0.25 * from_ends)
        if stays_close and leaves_no_sliver:
            margin = np.vstack([margin[:first], arc, margin[last + 1 :]])
            bitten.append((centre, radius))
    raise InputError(f"This leaf has no room for {count} bites.")


def spots(margin: Points, count: int, width: float, rng: np.random.Generator) -> list[Points]:
    """Return round shapes inside the margin that touch neither it nor each other."""
    placed: list[tuple[Points, float]] = []
    for _ in range(_ATTEMPTS):
        if len(placed) == count:
            return [blob(centre, radius, rng) for centre, radius in placed]
        centre = rng.uniform(margin.min(axis=0), margin.max(axis=0))
        radius = width * rng.uniform(0.04, 0.11)
        if _depth(margin, centre) > 1.4 * radius and _is_clear(centre, 1.4 * radius, placed):
            placed.append((centre, radius))
    raise InputError(f"This leaf has no room for {count} holes and lesions.")


def _is_clear(centre: Points, radius: float, others: list[tuple[Points, float]]) -> bool:
    return all(np.hypot(*(centre - other)) > radius + other_radius for other, other_radius in others)


def _depth(margin: Points, point: Points) -> float:
    return cv2.pointPolygonTest(margin.astype(np.float32), point.tolist(), True)
