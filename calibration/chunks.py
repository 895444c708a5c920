"""Working through many rows a chunk at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray


def in_chunks(function: Callable[[NDArray], NDArray], rows: NDArray, size: int = 4096) -> NDArray:
    """Apply a function to at most `size` rows at a time, so that its arrays stay in the CPU cache."""
    return np.concatenate([function(chunk) for chunk in np.array_split(rows, len(rows) // size + 1)])
