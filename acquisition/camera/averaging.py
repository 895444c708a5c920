"""Averaging camera frames, and checking that the scene did not change between them."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from acquisition.errors import ReadingError
from imaging import full_scale

_BLOCK_PX = 16
_MAX_CHANGE = 0.06  # in a block's mean, as a fraction of full scale
_MAX_CHANGED_SHARE = 0.005  # allows for the clock that a network camera prints in a corner


@dataclass(frozen=True, eq=False)
class Exposure:
    """The mean of several frames, as (H, W, 3) RGB."""

    pixels: NDArray[np.uint16]
    depth: int
    """Bits per channel in the original frames."""
    is_frozen: bool
    """Whether all the frames were identical."""


def average_frames(frames: Iterator[NDArray], keep: int | None = None) -> Exposure:
    """Average the first `keep` frames, or all. Any further frames are only compared with the first."""
    first = next(frames)
    first_blocks = _block_means(first)
    total, clipped = first.astype(np.float32), first == full_scale(first)
    count, is_frozen = 1, True
    for frame in frames:
        if frame.shape != first.shape or _changed_share(frame, first_blocks) > _MAX_CHANGED_SHARE:
            raise ReadingError(
                "The picture changed between frames: something moved, the light flickered or a frame was "
                "damaged. Keep still and try again."
            )
        is_frozen &= np.array_equal(frame, first)
        if count != keep:
            total += frame
            clipped |= frame == full_scale(first)
            count += 1
    white = np.iinfo(np.uint16).max
    total *= white / (count * full_scale(first))
    total[clipped] = white  # a mean just under full scale would hide the clipping
    return Exposure(np.rint(total).astype(np.uint16), 8 * first.itemsize, is_frozen)


def _changed_share(frame: NDArray, first_blocks: NDArray[np.float64]) -> float:
    return float(np.mean(np.abs(_block_means(frame) - first_blocks).max(axis=2) > _MAX_CHANGE))


def _block_means(frame: NDArray) -> NDArray[np.float64]:
    size = [max(side // _BLOCK_PX, 1) for side in frame.shape[1::-1]]
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA) / full_scale(frame)
