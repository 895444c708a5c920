"""Resize a leaf for the lesion network, and run the network on it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import ToLab, run_network
from leafid.lesions.masks import resized, resized_mask

NETWORK = Path(__file__).with_name("lesions.onnx")

_MIN_SIZE, _MAX_SIZE = 170, 280
"""The square root of the leaf's area in pixels: sizes that the network was fitted to."""
_ROUGH_SIZE = 150
_MAX_ZOOM = 4
_MAX_PIXELS = 600_000
"""A long leaf that lies at a slant fills little of its box."""
_MARGIN, _SIDE_STEP = 4, 32


@dataclass(frozen=True, eq=False)
class LeafView:
    lab: NDArray[np.float32]
    mask: NDArray[np.bool_]
    log_odds: NDArray[np.float32]
    """The network's answer: the log odds that each pixel is a lesion."""


def view_leaf(pixels: NDArray, mask: NDArray[np.bool_], to_lab: ToLab, network: Path = NETWORK) -> LeafView:
    """`pixels` is the part of the image that the mask covers."""
    return _view(pixels, mask, to_lab, network, (_MIN_SIZE, _MAX_SIZE))


def rough_lesions(pixels: NDArray, mask: NDArray[np.bool_], to_lab: ToLab) -> NDArray[np.bool_]:
    """A quick mask of the lesions, at low resolution. It is enough to tell pale lesions from glare."""
    return _view(pixels, mask, to_lab, NETWORK, (_ROUGH_SIZE, _ROUGH_SIZE)).log_odds > 0


def _view(
    pixels: NDArray, mask: NDArray[np.bool_], to_lab: ToLab, network: Path, sizes: tuple[int, int]
) -> LeafView:
    size = np.sqrt(np.count_nonzero(mask))
    zoom = min(np.clip(size, *sizes) / size, _MAX_ZOOM, np.sqrt(_MAX_PIXELS / mask.size))
    height, width = (max(1, round(side * zoom)) for side in mask.shape)
    lab = to_lab(resized(pixels, (height, width)))
    small_mask = resized_mask(mask, (height, width))

    padded = (-(-(side + 2 * _MARGIN) // _SIDE_STEP) * _SIDE_STEP for side in (height, width))
    picture = np.zeros((1, 4, *padded), np.float32)
    inside = np.s_[_MARGIN : _MARGIN + height, _MARGIN : _MARGIN + width]
    picture[0, :3, *inside] = lab.transpose(2, 0, 1)
    picture[0, 3, *inside] = small_mask
    return LeafView(lab, small_mask, run_network(network, picture)[0][0, 0][inside])


def blur_within(values: NDArray[np.float32], mask: NDArray[np.bool_], sigma: float) -> NDArray[np.float32]:
    """A Gaussian blur that takes nothing from outside the mask. `values` has channels."""
    weight = mask.astype(np.float32)
    total = cv2.GaussianBlur(values * weight[..., None], None, sigma).reshape(values.shape)
    return total / (cv2.GaussianBlur(weight, None, sigma)[..., None] + np.float32(1e-6))
