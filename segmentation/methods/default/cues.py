"""Features for the default method: its starting regions, their colour and texture, and their borders."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from segmentation.blocks.derivatives import blur, derivatives
from segmentation.blocks.graph import AREA, LENGTH, PERIMETER, STRENGTHS, SUMS, RegionGraph, ward_cost
from segmentation.blocks.labels import Labels, basins, region_histograms
from segmentation.blocks.spaces import mix

PIECES = 600
"""How many pieces the learned merging starts from."""

_CHROMA_WEIGHT = 2.0
_LIGHTNESS_AND_CHROMA = ((1, 0, 0), (0, 1, 1))
_COLOUR_BINS = (5, 5, 5)
_ORIENTATIONS, _TEXTURE_LEVELS = 4, 4

# Columns of a region's row: the sums of these pixel values, and then two histograms.
_LIGHTNESS, _GREEN_RED, _BLUE_YELLOW, _ROUGHNESS, _ROW, _SQUARES, _FRAME = range(SUMS, SUMS + 7)
_COLOURS = _FRAME + 1
_TEXTURES = _COLOURS + int(np.prod(_COLOUR_BINS))
_END = _TEXTURES + _ORIENTATIONS * _TEXTURE_LEVELS
_BORDER_CUES = 8
CUES = _BORDER_CUES + 20


@dataclass(frozen=True, eq=False)
class Cues:
    pieces: Labels
    values: NDArray[np.float32]
    strengths: NDArray[np.float32]
    colour_bins: NDArray[np.uint8]
    texture_bins: NDArray[np.uint8]

    @classmethod
    def of(cls, lab: NDArray[np.float32]) -> Self:
        colours = cv2.transform(lab, np.diag([1, _CHROMA_WEIGHT, _CHROMA_WEIGHT]))
        smooth = blur(colours, 1.0)
        across, down = derivatives(smooth)
        energy = mix(across * across + down * down, _LIGHTNESS_AND_CHROMA)
        slope = np.sqrt(energy[..., 0] + energy[..., 1])
        lightness, green_red, blue_yellow = cv2.split(colours)
        fine_across, fine_down = derivatives(lightness)
        fine = cv2.magnitude(fine_across, fine_down)
        roughness = np.log(fine + 0.5)

        coarse = _coarse_strengths(smooth, slope, roughness)
        standing_out = slope / (coarse[0] + 0.5)
        strengths = [*cv2.split(np.log(np.sqrt(energy) + 0.5)), standing_out, slope, *coarse[1:]]

        height, width = lightness.shape
        rows = np.linspace(0, 1, height, dtype=np.float32)[:, None].repeat(width, axis=1)
        frame = np.ones_like(rows)
        frame[1:-1, 1:-1] = 0
        values = [lightness, green_red, blue_yellow, roughness, rows, lightness * lightness, frame]
        pieces = RegionGraph.of(basins(slope), colours).merged(
            ward_cost, np.inf, [np.inf], fewest=PIECES, slack=0.3
        )
        return cls(
            pieces,
            cv2.merge(values),
            cv2.merge(strengths),
            _colour_bins(smooth),
            _texture_bins(fine_across, fine_down, roughness),
        )

    def graph(self, labels: Labels) -> RegionGraph:
        """The graph of these regions, with the rows that `describe_pairs` reads."""
        graph = RegionGraph.of(labels, self.values, self.strengths)
        colours = region_histograms(labels, self.colour_bins, _TEXTURES - _COLOURS)
        textures = region_histograms(labels, self.texture_bins, _END - _TEXTURES)
        return replace(graph, regions=np.hstack([graph.regions, colours, textures]))


def _coarse_strengths(colours: NDArray, slope: NDArray, roughness: NDArray) -> list[NDArray]:
    """The slope of the surroundings; then changes of lightness, chroma and roughness at wider scales."""
    size = slope.shape[::-1]
    half_colours, half_slope, half_roughness = (cv2.pyrDown(plane) for plane in (colours, slope, roughness))

    def change(values: NDArray, sigma: float) -> NDArray:
        across, down = derivatives(blur(values, sigma))
        return across * across + down * down

    middle = np.log(mix(change(half_colours, 1.2), _LIGHTNESS_AND_CHROMA) + 0.25) / 2
    wide = np.log(mix(change(cv2.pyrDown(half_colours), 1.5), np.ones(3)) + 0.25) / 2
    planes = [blur(half_slope, 3.0), *cv2.split(middle), wide, np.sqrt(change(half_roughness, 2.0))]
    return [cv2.resize(plane, size) for plane in planes]


def _colour_bins(colours: NDArray) -> NDArray[np.uint8]:
    """A joint histogram's bins, laid over the mean and spread of this image's own colours."""
    mean, spread = (values.ravel() for values in cv2.meanStdDev(colours))
    bins = np.array(_COLOUR_BINS)
    gain = bins / (4 * np.maximum(spread, 5))
    cells = cv2.transform(colours, np.column_stack([np.diag(gain), bins / 2 - mean * gain]))
    first, second, third = cv2.split(np.clip(cells, 0, bins.max() - 1).astype(np.uint8))
    return (first * _COLOUR_BINS[1] + second) * _COLOUR_BINS[2] + third


def _texture_bins(across: NDArray, down: NDArray, roughness: NDArray) -> NDArray[np.uint8]:
    direction = cv2.phase(across, down) * (_ORIENTATIONS / np.pi) + 0.5
    level = np.clip(roughness * 1.2 + 0.8, 0, _TEXTURE_LEVELS - 1).astype(np.uint8)
    return level * _ORIENTATIONS + (direction.astype(np.uint8) & (_ORIENTATIONS - 1))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _chi_squared(first: NDArray, second: NDArray, start: int, stop: int) -> float:
    first_share, second_share = 1 / first[AREA], 1 / second[AREA]
    first_counts, second_counts = first[start:stop], second[start:stop]
    total = 0.0
    for index in range(stop - start):
        one, other = first_counts[index] * first_share, second_counts[index] * second_share
        total += (one - other) ** 2 / (one + other + 1e-9)
    return total / 2


@njit(cache=True, nogil=True, error_model="numpy")
def _describe_pair(first: NDArray, second: NDArray, border: NDArray, image_area: int, cues: NDArray) -> None:
    """Fill `cues` for two adjacent regions, whose order does not matter."""
    small, large = (first, second) if first[AREA] < second[AREA] else (second, first)

    def mean(region: NDArray, column: int) -> float:
        return region[column] / region[AREA]

    def gap(column: int) -> float:
        return mean(small, column) - mean(large, column)

    def variance(region: NDArray) -> float:
        return max(mean(region, _SQUARES) - mean(region, _LIGHTNESS) ** 2, 0.0) + 1

    def chromaticity_gap(column: int) -> float:
        return mean(small, column) / (mean(small, _LIGHTNESS) + 16) - mean(large, column) / (
            mean(large, _LIGHTNESS) + 16
        )

    for kind in range(_BORDER_CUES):
        cues[kind] = border[STRENGTHS + kind] / border[LENGTH]
    cues[3] = np.log(cues[3] + 0.5)
    outline = small[PERIMETER] + small[_FRAME]
    others = (
        np.log(small[AREA]),
        np.log(small[AREA] / image_area),
        np.log(large[AREA] / image_area),
        np.log(border[LENGTH] ** 2 / small[AREA]),
        border[LENGTH] / outline,
        np.log(outline**2 / small[AREA]),
        small[_FRAME] / outline,
        np.log(abs(gap(_LIGHTNESS)) + 2),
        np.log(gap(_GREEN_RED) ** 2 + gap(_BLUE_YELLOW) ** 2 + 4),
        np.log(chromaticity_gap(_GREEN_RED) ** 2 + chromaticity_gap(_BLUE_YELLOW) ** 2 + 0.001),
        np.log(variance(small)),
        np.log(variance(large)),
        mean(small, _ROUGHNESS),
        mean(large, _ROUGHNESS),
        abs(gap(_ROUGHNESS)),
        abs(gap(_ROW)),
        min(mean(small, _LIGHTNESS), mean(large, _LIGHTNESS)),
        max(mean(small, _LIGHTNESS), mean(large, _LIGHTNESS)),
        _chi_squared(small, large, _COLOURS, _TEXTURES),
        np.sqrt(_chi_squared(small, large, _TEXTURES, _END)),
    )
    for index, cue in enumerate(others):
        cues[_BORDER_CUES + index] = cue


@njit(cache=True, nogil=True)
def describe_pairs(
    regions: NDArray, pairs: NDArray, borders: NDArray, chosen: NDArray, image_area: int
) -> NDArray[np.float32]:
    """The network's input: a row of cues for each border at which `chosen` is true."""
    numbers = np.flatnonzero(chosen)
    cues = np.empty((len(numbers), CUES), np.float32)
    for row, border in enumerate(numbers):
        first, second = regions[pairs[border, 0]], regions[pairs[border, 1]]
        _describe_pair(first, second, borders[border], image_area, cues[row])
    return cues
