"""Undoing glare. It varies over millimetres, so it is worked out on a coarse copy and interpolated."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from calibration.glare.model import Glare
from imaging import Encoding, Image, InputError, Scale, full_scale, to_unit

_SAMPLE_MM = 0.5
_SAMPLES_PER_CELL = 3


def remove_glare(image: Image, glare: Glare) -> Image:
    """The scan as if every spot had a black surround. Clipped values stay clipped, to be flagged."""
    if image.encoding is Encoding.LAB:
        raise InputError("Glare cannot be removed from a Lab image. Use the scanner's RGB file.")
    (pixels,) = remove_glare_in_strips(lambda: [image.pixels], image.pixels.shape[:2], image.scale, glare)
    return replace(image, pixels=pixels)


def remove_glare_in_strips(
    read: Callable[[], Iterable[NDArray]], shape: tuple[int, ...], scale: Scale | None, glare: Glare
) -> Iterator[NDArray]:
    """Like `remove_glare`, for a scan of this (height, width) that `read` gives from the top, twice."""
    if scale is None:
        raise InputError(
            "Removing glare needs the scan's resolution, which the file does not give. State it.",
            options=["dpi"],
        )
    height, width = shape[:2]
    step = max(1, min(round(_SAMPLE_MM / scale.mm_per_px), height, width))
    samples = _every_nth(read(), step)
    size = [max(1, round(length / _SAMPLES_PER_CELL)) for length in samples.shape[1::-1]]
    cells = cv2.pow(
        cv2.resize(cv2.pow(samples, glare.gamma), size, interpolation=cv2.INTER_AREA), 1 / glare.gamma
    )
    factors = cv2.resize(1 / glare.gain(cells, scale.mm_per_px * width / size[0]), (width, len(cells)))
    factors = factors.reshape(len(cells), -1)
    cell_rows = np.clip((np.arange(height) + 0.5) * len(cells) / height - 0.5, 0, len(cells) - 1)

    top = 0
    for strip in read():
        corrected = np.empty(strip.shape, strip.dtype)
        _multiply(
            np.ascontiguousarray(strip).reshape(len(strip), -1),
            factors,
            cell_rows[top : top + len(strip)],
            np.float32(full_scale(strip)),
            np.float32(0.5 if strip.dtype.kind == "u" else 0),
            corrected.reshape(len(strip), -1),
        )
        top += len(strip)
        yield corrected


def _every_nth(strips: Iterable[NDArray], step: int) -> NDArray[np.float32]:
    parts, top = [], 0
    for strip in strips:
        parts.append(to_unit(strip[(step // 2 - top) % step :: step, step // 2 :: step]))
        top += len(strip)
    return np.concatenate(parts).clip(0, 1)


@numba.njit(cache=True, nogil=True)
def _multiply(
    values: NDArray, factors: NDArray, cell_rows: NDArray, clipped: float, rounding: float, out: NDArray
) -> None:
    for row in range(len(cell_rows)):
        cell = int(cell_rows[row])
        share = np.float32(cell_rows[row] - cell)
        above, below = factors[cell], factors[min(cell + 1, len(factors) - 1)]
        source, target = values[row], out[row]
        for column in range(len(above)):
            value = np.float32(source[column])
            factor = above[column] + share * (below[column] - above[column])
            target[column] = value if value >= clipped else value * factor + rounding
