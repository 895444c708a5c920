"""A model of a camera's JPEG processing: an S-shaped tone curve and increased saturation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

PRIOR_SPREADS = np.array(
    [
        0.3,  # saturation
        *[0.08] * 9,  # other mixing of the channels' differences from grey
        0.1,  # lift of the shadows
        0.4,  # bend of the tone curve
        1.1,  # its S shape
        *[0.04] * 3,  # each channel's own power
    ]
)
_SOFT_BLACK = 1e-5
_MIN_LIFT = -0.5


@dataclass(frozen=True, eq=False)
class Rendering:
    parameters: NDArray[np.float64]
    """In the order of `PRIOR_SPREADS`. Zeros change nothing."""
    brightest: float
    """The largest value among the chips. The curve has a plain power above it."""

    def undo(self, rgb: NDArray) -> NDArray[np.float64]:
        return undo_rendering(rgb, self.parameters[None], self.brightest)[0]


def undo_rendering(rgb: NDArray, parameters: NDArray, brightest: float) -> NDArray[np.float64]:
    """Convert (n, 3) RGB to what a device with a plain gamma would give, once for each row of parameters."""
    mixing = parameters[:, :1, None] * np.eye(3) + parameters[:, 1:10].reshape(-1, 3, 3)
    lift, bend, shape = parameters[:, 10:13].T[:, :, None, None]
    lift = np.maximum(lift, _MIN_LIFT)
    level = (rgb + (rgb - rgb.mean(axis=1, keepdims=True)) @ mixing) / brightest
    level = (level + lift) / (1 + lift)
    level = (level + np.sqrt(level * level + _SOFT_BLACK)) / 2
    within = np.minimum(level, 1)
    curved = np.log(level) + (within - 1) * (bend + shape * (within - 0.5))
    return brightest * np.exp(np.exp(parameters[:, None, 13:]) * curved)
