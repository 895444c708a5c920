"""Fitting a leaf's mirror image to the leaf, to see what is missing from one half."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, outward_normals, to_points

_GRID_PX = 96
_HEADINGS = np.exp(1j * np.linspace(0, np.pi, 60, endpoint=False))
_OFFSETS = np.linspace(-0.09, 0.09, 5)
_UNMATCHED = 0.08
"""A point farther than this from the mirror image is no worse for being farther still."""
_TOLERANCES = (0.08, 0.05, 0.03, 0.02, 0.015)
"""Of each round of fitting. A bite lies outside the later ones, and so does not pull."""
_STIFFNESS = np.tile([0.01, 0.3, 0.3, 0.6, 0.6, 0.6], 2)
_FACING_WEIGHT = 0.05


@dataclass(frozen=True)
class Mirror:
    """Each array has an entry for each point of the outline."""

    posed: Curve
    """The outline, with its axis of symmetry on the x axis."""
    twins: NDArray[np.intp]
    """The index of the matching point on the other half."""
    shortfall: NDArray[np.float64]
    """How far the other half reaches beyond this point."""


def fit_mirror(outline: Curve) -> Mirror:
    """`outline` is evenly spaced and clockwise, and encloses unit area about the origin."""
    posed = _on_best_axis(outline)
    normals = outward_normals(posed)
    x, y = posed.real, posed.imag
    # The halves of a real leaf differ by a smooth warp, here a quadratic one.
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    image, facing, some = np.conj(posed), np.conj(normals), slice(None, None, 6)
    for tolerance in _TOLERANCES:
        twins = _nearest(image[some], facing[some], posed, normals)
        across = normals[twins]
        design = np.hstack([terms[some] * across.real[:, None], terms[some] * across.imag[:, None]])
        wanted = ((posed[twins] - np.conj(posed[some])) * np.conj(across)).real
        weighted = design.T / (1 + (np.abs(posed[twins] - image[some]) / tolerance) ** 2)
        warp = np.linalg.solve(weighted @ design + np.diag(_STIFFNESS), weighted @ wanted)
        image = np.conj(posed) + terms @ (warp[:6] + 1j * warp[6:])
    twins = _nearest(image, facing, posed, normals)
    gaps = posed[twins] - image
    return Mirror(posed, twins, np.abs(gaps) * np.sign((gaps * np.conj(normals[twins])).real))


def _on_best_axis(outline: Curve) -> Curve:
    zoom = _GRID_PX / 2 / (np.abs(outline).max() + 3 * _OFFSETS.max())
    centre = _GRID_PX / 2 * (1 + 1j)
    canvas = np.ones((_GRID_PX, _GRID_PX), np.uint8)
    cv2.polylines(canvas, [to_points(outline * zoom + centre).astype(np.int32)], True, 0)
    cost = np.minimum(cv2.distanceTransform(canvas, cv2.DIST_L2, 3) / zoom, _UNMATCHED)
    headings, offsets = _HEADINGS[:, None, None], 1j * _OFFSETS[:, None]
    images = (np.conj(outline[::8] / headings) + 2 * offsets) * (headings * zoom) + centre
    costs = cost[images.imag.astype(int), images.real.astype(int)].mean(axis=2)
    heading, offset = np.unravel_index(costs.argmin(), costs.shape)
    return outline / _HEADINGS[heading] - 1j * _OFFSETS[offset]


def _nearest(points: Curve, facing: Curve, outline: Curve, normals: Curve) -> NDArray[np.intp]:
    """For each point, the nearest on the outline that faces about the same way."""
    sought = np.hstack([to_points(points), to_points(_FACING_WEIGHT * facing)])
    offered = np.hstack([to_points(outline), to_points(_FACING_WEIGHT * normals)])
    return (sought @ offered.T - (offered**2).sum(axis=1) / 2).argmax(axis=1)
