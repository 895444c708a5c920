"""Features of a blade's surface: venation, texture and colour. The leaf is upright, tip at the top."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.recognition.specimen import resize, solid

BLACK_OFFSET = 16
"""L* plus this is proportional to the cube root of luminance, so a change of light multiplies it."""

_LEVELS = 4
# Added to L* before its logarithm, so that noise in black areas is not magnified.
_DARK_FLOOR = 12.0
_CONTRAST_NOISE = 1e-3
_QUANTILES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
_MAX_SAMPLES = 6000
_NEIGHBOURS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_NEIGHBOUR_DISTANCES = np.linalg.norm(np.array(_NEIGHBOURS, np.float32), axis=1, keepdims=True)
_PATTERNS = 10
_DIRECTION_HARMONICS = 4
# In standard deviations of the distance from the blade's axis.
_MIDRIB_ZONE = 0.4
# As shares of the greatest distance from the edge.
_RING_LIMITS = (0.08, 0.16, 0.3, 0.6, 0.85)
_RING_CONTRAST = 0.03
# Distances inwards from the smoothed outline, in units of its radius: background, three on the edge, blade.
_EDGE_DEPTHS = np.array([[-0.03], [-0.015], [0], [0.015], [0.08]])
# In cycles around the leaf.
_EDGE_BANDS = (3, 8, 16, 26, 40, 60, 90, 140, 220)
# Mottling is read at this size of blade (the root of its area), between blurs of these widths.
_MOTTLING_PIXELS = 90
_MOTTLING_BLURS = (0.9, 2.2, 6.0)
_MOTTLING_RIM = 3
_TINY = 1e-9


def texture_features(lightness: NDArray[np.float32], blade: NDArray[np.bool_]) -> NDArray:
    """Ridges, their directions and local patterns at each level of a pyramid.

    They are taken from the logarithm of lightness, on which exposure and soft shadows have little effect.
    """
    depth = cv2.distanceTransform(blade.view(np.uint8), cv2.DIST_L2, 5)
    weight = (depth > min(1.5, depth.max() / 2)).astype(np.float32)
    weighted = np.log(np.maximum(lightness, 0) + np.float32(_DARK_FLOOR)) * weight
    features = []
    for level in range(_LEVELS):
        # Averaging over the blade alone keeps the background out of the filters.
        smooth_weight = cv2.GaussianBlur(weight, (0, 0), 0.8)
        surface = cv2.GaussianBlur(weighted, (0, 0), 0.8) / (smooth_weight + np.float32(_TINY))
        inside = smooth_weight >= 0.8 * smooth_weight.max()
        features.append(_level_features(surface, inside))
        if level == 0:
            features.append(_profile(surface[inside], depth[inside] / depth.max()))
        weighted, weight = cv2.pyrDown(weighted), cv2.pyrDown(weight)
    return np.concatenate(features)


def edge_features(lightness: NDArray[np.float32], smooth_outline: NDArray[np.complex128]) -> NDArray:
    """How strongly lightness ripples along the margin, by frequency. It shows teeth too fine for a mask."""
    tangents = np.roll(smooth_outline, -1) - np.roll(smooth_outline, 1)
    radius = smooth_outline.std()
    places = smooth_outline + 1j * tangents / (np.abs(tangents) + _TINY) * _EDGE_DEPTHS * radius
    grid = places.astype(np.complex64).view(np.float32).reshape(*places.shape, 2)
    lines = cv2.remap(lightness, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    background, *edges, blade = np.log(np.maximum(lines, 0) + _DARK_FLOOR)
    power = np.add.reduceat(np.abs(np.fft.rfft(edges, norm="forward")) ** 2, _EDGE_BANDS, axis=1)[:, :-1]
    contrast = np.median(background) - np.median(blade)
    return np.log(power.ravel() / (contrast**2 + 0.01) + 1e-6) / 2


def tone_features(pixels: NDArray[np.float32]) -> NDArray:
    """How light a sample of the blade's Lab pixels is, and how its lightness is spread."""
    quantiles = _quantiles(np.log(np.maximum(pixels[None, :, 0], 0) + _DARK_FLOOR))[0]
    return np.concatenate([quantiles[1::2], np.log(np.diff(quantiles) + 0.005)])


def colour_features(pixels: NDArray[np.float32]) -> NDArray:
    """The hue and saturation of a sample of the blade's Lab pixels, and how they follow lightness."""
    channels = _light_and_hue(pixels).T
    deviations, correlations = _spread(channels)
    return np.concatenate([_quantiles(channels[1:])[:, 1::2].ravel(), np.log(deviations[1:]), correlations])


def mottling_features(lab: NDArray[np.float32], coverage: NDArray[np.uint8]) -> NDArray:
    """How lightness and hue vary together at three scales, as where veins are yellower than the blade."""
    zoom = min(_MOTTLING_PIXELS / np.sqrt(np.count_nonzero(solid(coverage))), 1.6)
    blade = solid(resize(coverage, zoom)).view(np.uint8)
    core = cv2.erode(blade, None, iterations=_MOTTLING_RIM)  # the rim has some of the background's colour
    if np.count_nonzero(core) <= np.count_nonzero(blade) / 10:
        core = blade if blade.any() else np.ones_like(blade)
    inside, weight = np.flatnonzero(core), core.astype(np.float32)
    weighted = np.dstack([_light_and_hue(resize(lab, zoom)) * weight[..., None], weight])
    finer, features = weighted.reshape(-1, 4)[inside, :3], []
    for width in _MOTTLING_BLURS:
        blurred = cv2.GaussianBlur(weighted, (0, 0), width).reshape(-1, 4)[inside]
        coarser = blurred[:, :3] / blurred[:, 3:]
        detail = (finer - coarser).T
        deviations, correlations = _spread(detail)
        skews = np.mean(np.square(detail) * detail, axis=1) / deviations**3
        features += [np.log(deviations), correlations, np.arcsinh(skews)]
        finer = coarser
    return np.concatenate(features)


def _light_and_hue(lab: NDArray[np.float32]) -> NDArray[np.float32]:
    """Log brightness, and a* and b* relative to brightness, which a change of exposure leaves alone."""
    brightness = np.maximum(lab[..., :1], 0) + BLACK_OFFSET
    return np.concatenate([np.log(brightness), lab[..., 1:] / brightness], axis=-1)


def _spread(channels: NDArray) -> tuple[NDArray, NDArray]:
    """The standard deviations of three rows, and their correlations."""
    covariance = np.cov(channels, bias=True) + 1e-6 * np.eye(3)
    deviations = np.sqrt(covariance.diagonal())
    return deviations, (covariance / np.outer(deviations, deviations))[np.triu_indices(3, 1)]


def _level_features(surface: NDArray[np.float32], inside: NDArray[np.bool_]) -> NDArray:
    index = np.flatnonzero(inside)
    index = index[:: len(index) // _MAX_SAMPLES + 1]
    width = surface.shape[1]
    offsets = np.array([down * width + right for down, right in _NEIGHBOURS])
    ring = surface.take(index + offsets[:, None], mode="clip") - surface.take(index)
    east, south_east, south, south_west, west, north_west, north, north_east = ring

    # The Hessian, as its mean and a complex number of twice the ridge's angle to the midrib.
    across, along = east + west, south + north
    curvature = (across + along) / 2
    ridge = (across - along) / 2 + 1j * (south_east + north_west - south_west - north_east) / 4
    strength, slope = np.abs(ridge), np.hypot(east - west, south - north) / 2
    veins = np.stack([strength - curvature, strength + curvature])  # pale ones, then dark ones
    quantiles = np.arcsinh(_quantiles(np.vstack([veins, curvature, strength, slope])) / _CONTRAST_NOISE)

    steps, typical = (ring / _NEIGHBOUR_DISTANCES).T, np.median(slope)
    return np.concatenate(
        [
            quantiles[:2, 2:].ravel(),
            quantiles[2],
            quantiles[3:, 1:].ravel(),
            _venation(np.maximum(veins, 0), ridge / (strength + _TINY), index % width),
            *map(_pattern_shares, (steps > 0, steps > typical, steps < -typical)),
        ]
    )


def _venation(veins: NDArray, doubled_angles: NDArray, columns: NDArray) -> NDArray:
    """The directions of all veins and of side veins, and the midrib's share of them."""
    side = (columns - columns.mean()) / (columns.std() + _TINY)
    side_veins = veins * (np.abs(side) > _MIDRIB_ZONE)
    total, side_total = veins.sum(axis=1) + _TINY, side_veins.sum(axis=1) + _TINY
    # Cosines of multiples of the angle, which mirroring leaves alone.
    harmonics = np.polynomial.chebyshev.chebvander(doubled_angles.real, _DIRECTION_HARMONICS)[:, 1:]
    # Side veins form a V about the midrib.
    chevron = side_veins @ (np.sign(side) * doubled_angles.imag) / side_total
    return np.concatenate(
        [
            (veins @ harmonics / total[:, None]).ravel(),
            (side_veins @ harmonics / side_total[:, None]).ravel(),
            np.abs(chevron),
            np.log((total - side_total + 1e-6) / total),
        ]
    )


def _pattern_shares(bits: NDArray[np.bool_]) -> NDArray:
    """Rotation-invariant uniform local binary patterns, as roots of their shares."""
    codes = np.packbits(np.ascontiguousarray(bits).ravel())
    return np.sqrt(np.bincount(_pattern_table()[codes], minlength=_PATTERNS) / len(codes))


@cache
def _pattern_table() -> NDArray[np.intp]:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    is_uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.where(is_uniform, bits.sum(axis=1), _PATTERNS - 1).astype(np.intp)


def _profile(values: NDArray, depth: NDArray) -> NDArray:
    """Lightness from the rim inwards, relative to the whole blade."""
    rings = np.searchsorted(_RING_LIMITS, depth)
    count = len(_RING_LIMITS) + 1
    sums = np.bincount(rings, values - values.mean(), minlength=count)
    return np.arcsinh(sums / (np.bincount(rings, minlength=count) + 1) / _RING_CONTRAST)


def _quantiles(rows: NDArray) -> NDArray:
    return np.sort(rows, axis=1)[:, (_QUANTILES * rows.shape[1]).astype(int)]
