"""The summaries that turn many samples of a leaf into a few features."""

import numpy as np
from numpy.typing import NDArray

TINY = 1e-9
"""Added to a divisor that may be zero."""


def quantiles(rows: NDArray, shares: tuple[float, ...]) -> NDArray:
    """For each row, the values below which these shares of it lie. It is quicker than `np.quantile`."""
    return np.sort(rows)[..., (np.array(shares) * rows.shape[-1]).astype(int)]


def median(rows: NDArray) -> NDArray:
    return quantiles(rows, (0.5,))[..., 0]


def soft_bins(values: NDArray, count: int) -> NDArray[np.float32]:
    """Shaped (count, values): each value is shared between the two nearest whole numbers from 0 up.

    Unlike hard bins, these change gradually with the values.
    """
    return np.maximum(1 - np.abs(values.astype(np.float32) - np.arange(count, dtype=np.float32)[:, None]), 0)


def even_sample(mask: NDArray[np.bool_], most: int) -> NDArray[np.intp]:
    """The flat indices of at most this many of a mask's pixels."""
    index = np.flatnonzero(mask)
    return index[:: len(index) // most + 1]
