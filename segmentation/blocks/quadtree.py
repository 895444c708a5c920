"""Square tiles, and quadtrees over them. A block at the image's edge may be incomplete."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.labels import Labels, Mask, region_histograms, region_sums
from segmentation.blocks.spaces import squared_length


def tiles(shape: tuple[int, ...], size: int) -> Labels:
    """Number the tiles row by row, from 0."""
    rows, columns = (np.arange(side, dtype=np.int32) // size for side in shape[:2])
    return rows[:, None] * (columns[-1] + 1) + columns


def tile_sums(values: NDArray, size: int) -> NDArray:
    """A grid that holds each tile's area and then the sum of each channel."""
    return _as_grid(region_sums(tiles(values.shape, size), values), values.shape, size)


def tile_histograms(bins: NDArray, count: int, size: int) -> NDArray:
    return _as_grid(region_histograms(tiles(bins.shape, size), bins, count), bins.shape, size)


def expand(grid: NDArray, size: int, shape: tuple[int, ...]) -> NDArray:
    """Give each pixel its tile's value."""
    return grid.repeat(size, axis=1)[:, : shape[1]].repeat(size, axis=0)[: shape[0]]


def quarters(grid: NDArray) -> list[NDArray]:
    """The four children of each block of the next level. Missing ones are 0."""
    even = np.pad(grid, [(0, grid.shape[0] % 2), (0, grid.shape[1] % 2)] + [(0, 0)] * (grid.ndim - 2))
    return [even[row::2, column::2] for row in (0, 1) for column in (0, 1)]


def pyramid(sums: NDArray) -> list[NDArray]:
    """Sums for each level, from these tiles up to one block for the whole image."""
    levels = [sums]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(np.sum(quarters(levels[-1]), axis=0))
    return levels


def with_squares(colours: NDArray) -> NDArray:
    """Colours and their squared length, whose sums give a variance."""
    return np.dstack([colours, squared_length(colours)])


def uniform_blocks(colours: NDArray, size: int, deviation: float) -> list[Mask]:
    """For each level, the blocks whose colours are within `deviation` (RMS) of their mean."""
    uniform = []
    for level in pyramid(tile_sums(with_squares(colours), size)):
        means = level[..., 1:] / level[..., :1]
        uniform.append(means[..., -1] - (means[..., :-1] ** 2).sum(axis=-1) <= deviation**2)
    return uniform


def from_below(uniform: Sequence[Mask]) -> list[Mask]:
    """Keep a block only if all four of its children were kept."""
    kept = [uniform[0]]
    for level in uniform[1:]:
        kept.append(level & ~np.any(quarters(~kept[-1]), axis=0))
    return kept


def largest_blocks(accepted: Sequence[Mask]) -> Labels:
    """On the grid of tiles, number the accepted blocks that lie in no larger one, from the largest.

    Tiles in no accepted block are 0.
    """
    labels = np.zeros((1, 1), np.int32)
    for level in reversed(accepted):
        labels = expand(labels, 2, level.shape)
        fresh = level & (labels == 0)
        labels[fresh] = labels.max() + 1 + np.arange(fresh.sum())
    return labels


def block_labels(uniform: Sequence[Mask], size: int, shape: tuple[int, ...]) -> Labels:
    """Label the image by the largest uniform blocks. A tile is never split."""
    return expand(largest_blocks([np.ones_like(uniform[0]), *uniform[1:]]), size, shape)


def _as_grid(rows: NDArray, shape: tuple[int, ...], size: int) -> NDArray:
    return rows.reshape(-(-shape[0] // size), -(-shape[1] // size), -1)
