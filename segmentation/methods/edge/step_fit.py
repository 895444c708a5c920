"""Fitting an ideal step to the disc around each pixel, and linking the steps into edges."""

from functools import cache
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.derivatives import meeting_points
from segmentation.blocks.labels import ADJACENT, DIAGONAL, Mask, areas, link_pairs
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import Space, channels, length, mix
from segmentation.methods.method import Contrast, Pixels
from segmentation.methods.result import Draft

Degrees = Annotated[float, 0.0, 180.0]

_ANGLES = np.arange(16) * np.pi / 16
_OFFSETS = np.linspace(-0.6, 0.6, 12)  # in radii; an even number, so that no step has zero offset
_CHUNK = 1 << 12


def step_fit_edges(
    picture: Picture,
    *,
    space: Space = "yrg",
    radius: Annotated[int, 2, 16] = 4,
    contrast: Contrast = 9.0,
    least_length: Pixels = 12,
    most_turn: Degrees = 45.0,
    most_colour_angle: Degrees = 30.0,
) -> Draft:
    """Fit an ideal step to a disc in each channel, average the fits, and link them into edges.

    As in Hueckel's operator, the disc is expanded in eight low-order functions that fade towards its rim. A
    pixel is an edge point if the step passes through it and is `contrast` high. Neighbouring points link if
    their directions differ by at most `most_turn` degrees and their colour steps by at most
    `most_colour_angle`. Chains shorter than `least_length` are dropped.

    Departure: The survey omits Hueckel's basis and solution, so the basis is ours and the best step is found
    by search. Channels with no step are left out of the average.
    """
    fits = [_fit_steps(channel, radius, contrast / 2) for channel in channels(picture.space(space))]
    normals, offsets, heights = (np.dstack(parts) for parts in zip(*fits, strict=True))
    # A step's direction is known only up to a half turn, so angles are doubled before they are averaged.
    angle = np.angle((normals * normals).sum(axis=-1)) / 2
    normal = np.exp(1j * angle)
    sides = np.sign((normals * normal.conj()[..., None]).real)
    ones = np.ones(3)
    offset = mix(offsets * sides, ones) / np.maximum(mix(np.abs(sides), ones), 1)
    colour_step = heights * sides

    edges = meeting_points(offset * normal.real, offset * normal.imag, angle)
    edges &= (np.abs(offset) <= 1.5) & (length(colour_step) >= contrast)
    return Draft(edges=_long_chains(edges, normal, colour_step, most_turn, most_colour_angle, least_length))


def _fit_steps(channel: NDArray, radius: int, least_height: float) -> tuple[NDArray, NDArray, NDArray]:
    """Each pixel's best step: its unit normal as a complex number, its offset and its height, or zeros."""
    basis, templates, sizes = _step_templates(radius)
    expansion = np.stack(
        [cv2.filter2D(channel, -1, kernel, borderType=cv2.BORDER_REPLICATE).ravel() for kernel in basis], -1
    )
    best, heights = np.zeros(channel.size, np.intp), np.zeros(channel.size, np.float32)
    candidates = np.flatnonzero(length(expansion) >= least_height * sizes.min())
    for start in range(0, len(candidates), _CHUNK):
        pixels = candidates[start : start + _CHUNK]
        matches = expansion[pixels] @ templates.T
        best[pixels] = chosen = np.abs(matches).argmax(axis=1)
        heights[pixels] = matches[np.arange(len(pixels)), chosen] / sizes[chosen]
    has_step = np.abs(heights) >= least_height
    normals = np.exp(1j * _ANGLES).astype(np.complex64)[best // len(_OFFSETS)]
    offsets = (_OFFSETS * radius).astype(np.float32)[best % len(_OFFSETS)]
    shape = channel.shape
    return (
        (normals * has_step).reshape(shape),
        (offsets * has_step).reshape(shape),
        (heights * has_step).reshape(shape),
    )


@cache
def _step_templates(radius: int) -> tuple[NDArray, NDArray, NDArray]:
    """Orthonormal filters that ignore a constant; each ideal step's unit vector in them; and its length."""
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
    x, y = across / (radius + 0.5), down / (radius + 0.5)
    square = x * x + y * y
    fade = np.sqrt(np.maximum(1 - square, 0))
    functions = [np.ones_like(x), square, x, y, x * square, y * square, x * x - y * y, 2 * x * y]
    basis = np.linalg.qr(np.transpose(functions * fade))[0].T[1:] * fade
    distance = np.outer(np.cos(_ANGLES), across) + np.outer(np.sin(_ANGLES), down)
    steps = np.clip(distance[:, None] - radius * _OFFSETS[:, None] + 0.5, 0, 1).reshape(-1, len(x))
    templates = (steps @ basis.T).astype(np.float32)
    sizes = length(templates)
    return basis.reshape(len(basis), 2 * radius + 1, -1), templates / sizes[:, None], sizes


def _long_chains(
    edges: Mask,
    normal: NDArray,
    colour_step: NDArray,
    most_turn: float,
    most_colour_angle: float,
    least_length: int,
) -> Mask:
    """Link adjacent edge pixels that agree in direction and in colour, and keep the long chains."""
    numbers = np.cumsum(edges).reshape(edges.shape) - 1
    first, second = np.hstack(
        [
            np.stack([numbers[here], numbers[there]])[:, edges[here] & edges[there]]
            for here, there in (*ADJACENT, *DIAGONAL)
        ]
    )
    normals, steps = normal[edges], colour_step[edges] / length(colour_step[edges])[:, None]
    alignment = (normals[first] * normals[second].conj()).real
    likeness = np.sign(alignment) * (steps[first] * steps[second]).sum(axis=1)
    is_linked = np.abs(alignment) >= np.cos(np.radians(most_turn))
    is_linked &= likeness >= np.cos(np.radians(most_colour_angle))
    chains = link_pairs(len(normals), first[is_linked], second[is_linked])
    kept = np.zeros_like(edges)
    kept[edges] = areas(chains)[chains] >= least_length
    return kept
