"""Sums and means by group. `groups` holds each row's group, from 0 to `count` - 1, or -1 to leave it out."""

import numpy as np
from numpy.typing import NDArray


def group_sums(groups: NDArray[np.intp], count: int, values: NDArray) -> NDArray[np.float64]:
    """The sum of each group, which is NaN if any of its values is."""
    return np.bincount(groups + 1, values, count + 1)[1:].astype(np.float64, copy=False)


def group_counts(groups: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    return np.bincount(groups + 1, minlength=count + 1)[1:]


def group_means(groups: NDArray[np.intp], count: int, values: NDArray) -> NDArray:
    """The mean of each group, ignoring NaN. A row may be a vector, which is all NaN if it is missing."""
    known = np.where(np.isnan(values if values.ndim == 1 else values[:, 0]), -1, groups)
    sizes = group_counts(known, count)
    divisors = np.where(sizes, sizes, np.nan)
    if values.ndim == 1:
        return group_sums(known, count, values) / divisors
    from scipy.sparse import csr_array

    rows = np.flatnonzero(known >= 0)
    membership = csr_array((np.ones(len(rows), values.dtype), (known[rows], rows)), (count, len(values)))
    return (membership @ values) / divisors.astype(values.dtype)[:, None]
