"""Features of a blade's veins and fine texture. The leaf is upright, with its tip at the top."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.recognition.statistics import TINY, even_sample, median, quantiles, soft_bins
from leafid.recognition.tone import log_lightness

_LEVELS = 4
_LAYOUT_LEVELS = (1, 2)
_CONTRAST_NOISE = 1e-3
_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_MAX_SAMPLES = 4000
_NEIGHBOURS = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
_NEIGHBOUR_DISTANCES = np.linalg.norm(_NEIGHBOURS, axis=1, keepdims=True).astype(np.float32)
_BIT_VALUES = 2 ** np.arange(len(_NEIGHBOURS), dtype=np.uint8)[:, None]
_PATTERNS = 10
# In standard deviations of the distance from the blade's axis.
_MIDRIB_ZONE = 0.4
# As shares of the greatest distance from the edge.
_RING_LIMITS = (0.08, 0.16, 0.3, 0.6, 0.85)
_RING_CONTRAST = 0.03
_LAYOUT_CELLS = 3
_PATCH_LEVELS = (0, 1, 2)
_PATCH_SIDE = 5
_MAX_PATCHES = 2000
_TEMPLATES = 40
# Templates hold cosine waves up to this squared frequency, in half cycles a patch.
_FINEST_WAVE = 13
_MIN_MATCH = 0.2


def texture_features(lightness: NDArray[np.float32], blade: NDArray[np.bool_]) -> dict[str, NDArray]:
    """The groups "texture" and "veins", from each level of a pyramid of the picture."""
    depth = cv2.distanceTransform(blade.view(np.uint8), cv2.DIST_L2, 5)
    weight = (depth > min(1.5, depth.max() / 2)).astype(np.float32)
    weighted = log_lightness(lightness) * weight
    texture, veins = [], []
    for level in range(_LEVELS):
        # Averaging over the blade alone keeps the background out of the filters.
        smooth_weight = cv2.GaussianBlur(weight, (5, 5), 0.8)
        surface = cv2.GaussianBlur(weighted, (5, 5), 0.8) / (smooth_weight + np.float32(TINY))
        inside = smooth_weight >= 0.8 * smooth_weight.max()
        index = even_sample(inside, _MAX_SAMPLES)
        offsets = _NEIGHBOURS @ (surface.shape[1], 1)
        steps = surface.take(index + offsets[:, None], mode="clip") - surface.take(index)
        curvature, ridge = _hessian(steps)
        texture.append(_level_features(steps, curvature, ridge, index % surface.shape[1]))
        if level == 0:
            texture.append(_lightness_by_depth(surface.take(index), depth.take(index) / depth.max()))
        if level in _LAYOUT_LEVELS:
            veins.append(_vein_layout(curvature, ridge, inside, index))
        if level in _PATCH_LEVELS:
            veins.append(_template_matches(surface, inside))
        weighted, weight = cv2.pyrDown(weighted), cv2.pyrDown(weight)
    return {"texture": np.concatenate(texture), "veins": np.concatenate(veins)}


def _hessian(steps: NDArray) -> tuple[NDArray, NDArray]:
    """The mean curvature, and a complex number whose angle is twice that of the ridge to the midrib."""
    east, south_east, south, south_west, west, north_west, north, north_east = steps
    across, along = east + west, south + north
    twist = south_east + north_west - south_west - north_east
    return (across + along) / 2, (across - along) / 2 + 0.25j * twist


def _level_features(steps: NDArray, curvature: NDArray, ridge: NDArray, columns: NDArray) -> NDArray:
    strength = np.abs(ridge)
    slope = np.sqrt(np.square(steps[:4:2] - steps[4::2]).sum(axis=0)) / 2
    veins = np.stack([strength - curvature, strength + curvature])  # pale ones, then dark ones
    levels = quantiles(np.vstack([veins, curvature, strength, slope]), _QUANTILES)
    contrasts = np.arcsinh(levels / _CONTRAST_NOISE)
    rises, typical_slope = steps / _NEIGHBOUR_DISTANCES, levels[-1, _QUANTILES.index(0.5)]
    return np.concatenate(
        [
            contrasts[:2, 3:].ravel(),
            contrasts[2, [0, 1, 3, 5, 6]],
            contrasts[3:, [1, 3, 6]].ravel(),
            _vein_directions(np.maximum(veins, 0), ridge / (strength + TINY), columns.astype(np.float32)),
            *map(_pattern_shares, (rises > 0, rises > typical_slope, rises < -typical_slope)),
        ]
    )


def _vein_directions(veins: NDArray, doubled_angles: NDArray, columns: NDArray) -> NDArray:
    """The directions of all veins and of side veins, and the midrib's share of them."""
    side = (columns - columns.mean()) / (columns.std() + TINY)
    side_veins = veins * (np.abs(side) > _MIDRIB_ZONE)
    total, side_total = veins.sum(axis=1) + TINY, side_veins.sum(axis=1) + TINY
    # Cosines of multiples of the angle, which mirroring leaves alone.
    harmonics = np.polynomial.chebyshev.chebvander(doubled_angles.real, 4)[:, 1:]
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


def _vein_layout(curvature: NDArray, ridge: NDArray, inside: NDArray[np.bool_], index: NDArray) -> NDArray:
    """The strength and direction of veins on a grid from tip to base and from midrib to margin."""
    rows, columns = np.divmod(index, inside.shape[1])
    widths = np.count_nonzero(inside, axis=1)
    middles = inside @ np.arange(inside.shape[1], dtype=np.float32) / np.maximum(widths, 1)
    across = ((columns - middles[rows]) / (widths[rows] / 2 + 0.5)).astype(np.float32)
    along = (rows - rows[0]) / (rows[-1] - rows[0] + 1)
    last = _LAYOUT_CELLS - 1
    cells = soft_bins(along * last, _LAYOUT_CELLS)[:, None] * soft_bins(
        np.minimum(np.abs(across) * (last + 0.5), last), _LAYOUT_CELLS
    )
    cells = cells.reshape(-1, len(index))

    strength = np.abs(ridge)
    usual = 2 * strength.mean() + 1e-5
    # Pale and dark veins point alike, and the leaf's two sides are folded together.
    turn = ridge * (np.sign(curvature) / (strength + TINY))
    cosine, sine, clarity = turn.real, turn.imag * np.sign(across), np.tanh(curvature / usual)
    directions = np.abs(clarity) * np.stack([cosine, sine, cosine**2 - sine**2, 2 * cosine * sine])
    values = np.vstack([np.tanh(strength / usual), clarity, directions])
    return (3 * values @ cells.T / (cells.sum(axis=1) + 2)).ravel()


def _template_matches(surface: NDArray[np.float32], inside: NDArray[np.bool_]) -> NDArray:
    """How much the blade's small patches resemble each template. Those on the left side are mirrored."""
    index, width = even_sample(inside, _MAX_PATCHES), surface.shape[1]
    columns, reach = index % width, np.arange(_PATCH_SIDE) - _PATCH_SIDE // 2
    middle_rows = index + reach[:, None] * np.where(columns > columns.mean(), 1, -1)
    patches = surface.take(middle_rows + reach[:, None, None] * width, mode="clip").reshape(-1, len(index))
    waves, templates = _waves_and_templates()
    amounts = waves @ patches
    contrasts = np.sqrt(np.square(amounts).sum(axis=0))
    matches = templates @ (amounts / (contrasts + median(contrasts) / 2 + 1e-6))
    return np.log(np.maximum(matches - _MIN_MATCH, 0).mean(axis=1) + 0.002)


@cache
def _waves_and_templates() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Cosine waves over a patch, with the fine ones strengthened, and random unit mixtures of them."""
    order = np.arange(_PATCH_SIDE)
    cosines = np.cos(np.pi * order[:, None] * (order + 0.5) / _PATCH_SIDE)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    frequencies = np.add.outer(order**2, order**2).ravel()
    waves = (np.kron(cosines, cosines) * frequencies[:, None] ** 0.6)[
        (frequencies > 0) & (frequencies <= _FINEST_WAVE)
    ]
    # Unlike numpy's newer generators, this one gives the same numbers in every release.
    templates = np.random.RandomState(0).standard_normal((_TEMPLATES, len(waves)))
    templates /= np.linalg.norm(templates, axis=1, keepdims=True)
    return waves.astype(np.float32), templates.astype(np.float32)


def _pattern_shares(bits: NDArray[np.bool_]) -> NDArray:
    """Rotation-invariant uniform local binary patterns, as roots of their shares."""
    codes = (bits.view(np.uint8) * _BIT_VALUES).sum(axis=0, dtype=np.uint8)
    counts = np.bincount(_pattern_table(), np.bincount(codes, minlength=256), _PATTERNS)
    return np.sqrt(counts / len(codes))


@cache
def _pattern_table() -> NDArray[np.intp]:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    is_uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.where(is_uniform, bits.sum(axis=1), _PATTERNS - 1).astype(np.intp)


def _lightness_by_depth(values: NDArray, depths: NDArray) -> NDArray:
    """Lightness in rings from the margin inwards, relative to the whole blade."""
    rings = np.searchsorted(_RING_LIMITS, depths)
    count = len(_RING_LIMITS) + 1
    sums = np.bincount(rings, values - values.mean(), minlength=count)
    return np.arcsinh(sums / (np.bincount(rings, minlength=count) + 1) / _RING_CONTRAST)
