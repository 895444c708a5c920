"""Glossy surfaces, whose colour is a body colour plus some of the light's. The light is taken as white."""

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.graph import AREA, SUMS, RegionGraph
from segmentation.blocks.growing import fill, grow
from segmentation.blocks.histograms import PeakFinder
from segmentation.blocks.picture import Picture
from segmentation.blocks.quadtree import expand, tile_sums
from segmentation.blocks.reflection import DARK, direction, find_highlights, tint_direction
from segmentation.blocks.spaces import FROM_RGB, FULL, chromaticity, defined_hue, polar
from segmentation.methods.method import Contrast, Fraction, Pixels, Sigma
from segmentation.methods.result import Draft

_CLIPPED = 95.0
_MIN_TINT = 0.1


def dichromatic_growing(picture: Picture, *, window: Pixels = 6, tolerance: Contrast = 10.0) -> Draft:
    """Grow matte regions from windows whose colours lie on one line, then add their highlights.

    Windows whose colours are nearest to a line through black come first. Pixels join within `tolerance`
    hundredths of a radian of that line. A smaller, brighter neighbour is a highlight (the stem of the "skewed
    T") if it only adds white to the line, or is clipped.
    """
    linear = picture.linear
    lifted = linear + np.float32(DARK)
    products = tile_sums((lifted[..., None] * lifted[..., None, :]).reshape(*picture.shape, 9), window)
    energies = np.linalg.eigvalsh(products[..., 1:].reshape(*products.shape[:2], 3, 3))
    off_line = (1 - energies[..., -1] / energies.sum(axis=-1)).astype(np.float32)
    seeds = np.argsort(expand(off_line, window, picture.shape), axis=None, kind="stable")
    matte = grow(direction(linear), seeds, tolerance, nearest_first=False)
    graph = RegionGraph.of(matte, linear)
    return Draft(regions=graph.merged(_highlight_cost, FULL, [tolerance / FULL], slack=0.2))


def _highlight_cost(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    """How much white the smaller region adds to the larger one's colour, if that is all that it adds."""
    spot, body = (first, second) if first[AREA] < second[AREA] else (second, first)
    spot_level = body_level = 0.0
    for column in range(SUMS, SUMS + 3):
        spot_level += spot[column] / spot[AREA] / 3
        body_level += body[column] / body[AREA] / 3
    spot_tint = body_tint = overlap = 0.0
    for column in range(SUMS, SUMS + 3):
        one, other = spot[column] / spot[AREA] - spot_level, body[column] / body[AREA] - body_level
        spot_tint += one * one
        body_tint += other * other
        overlap += one * other
    if body_tint <= (_MIN_TINT * body_level) ** 2 or spot_level <= body_level:
        return np.inf
    shading = overlap / body_tint
    white = spot_level - shading * body_level
    off_plane = np.sqrt(max(spot_tint - shading * overlap, 0.0))
    is_stem = white > 0 and shading > 0.5 and off_plane <= settings[0] * np.sqrt(spot_tint)
    return white if is_stem or spot_level >= _CLIPPED else np.inf


def hue_saturation_reflection(
    picture: Picture,
    *,
    smoothing: Sigma = 1.5,
    least_saturation: Contrast = 15.0,
    highlight_size: Fraction = 0.15,
) -> Draft:
    """Divide surfaces by hue and then saturation, recognising highlights by their locally lower saturation.

    A highlight is narrower than the fraction `highlight_size` of the image, and both paler and brighter than
    its surroundings. It joins the neighbour with its hue.

    Departure: A calibration replaces the white reference plate. Inter-reflections are not detected.
    """
    _, saturation, hue = polar(FROM_RGB["hsi"](picture.linear + np.float32(DARK)))
    is_matte = ~find_highlights(picture.linear, highlight_size)
    hues = PeakFinder(smoothing).classes(
        defined_hue(hue, saturation * is_matte, least_saturation), circular=True
    )
    greys = is_matte.astype(np.int32)
    classes = PeakFinder(3 * smoothing, saddle=0.3).divide(greys, hues, saturation)
    return Draft(classes=fill(classes, tint_direction(picture.linear)))


def chromaticity_lines(
    picture: Picture, *, smoothing: Sigma = 1.5, least_radius: Contrast = 4.0, highlight_size: Fraction = 0.15
) -> Draft:
    """Classify pixels by their direction from the light's colour in the (r, g) plane.

    Classes are the peaks of the histogram of that angle. Pixels within `least_radius` of white have no angle
    and form one grey class, except the cores of highlights, which join a neighbour.

    Departure: The optional steps for coloured light and inter-reflections are left out.
    """
    offsets = chromaticity(picture.linear + np.float32(DARK)) - np.float32(FULL / 3)
    _, radius, angle = polar(offsets[..., [2, 0, 1]])
    lines = PeakFinder(smoothing).classes(defined_hue(angle, radius, least_radius), circular=True)
    is_core = (lines == 0) & find_highlights(picture.linear, highlight_size)
    return Draft(classes=fill((lines + 1) * ~is_core, tint_direction(picture.linear)))
