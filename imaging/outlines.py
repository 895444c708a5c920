"""Closed curves, as arrays with a row for each point."""

import numpy as np
from numpy.typing import NDArray


def resample_outline(points: NDArray, count: int) -> NDArray[np.float64]:
    """`count` points evenly spaced along a closed curve. Columns after x and y are interpolated too."""
    closed = np.concatenate([points, points[:1]])
    across, down = np.diff(closed[:, :2], axis=0).T
    along = np.concatenate([[0], np.cumsum(np.sqrt(across**2 + down**2))])
    at = np.linspace(0, along[-1], count, endpoint=False)
    return np.stack([np.interp(at, along, column) for column in closed.T], axis=1)
