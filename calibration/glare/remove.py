"""Removing glare. It varies only over millimetres, so it is computed on a small copy and interpolated."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.glare.model import Glare
from imaging import Encoding, Image, InputError, Scale, full_scale, to_unit

_SAMPLE_MM = 0.5
_SAMPLES_PER_CELL = 3


def remove_glare(image: Image, glare: Glare) -> Image:
    """Return the scan as if every spot had a black surround.

    Clipped values stay clipped, so they get flagged.
    """
    if image.encoding is Encoding.LAB:
        raise InputError("Glare cannot be removed from a Lab image. Use the scanner's RGB file.")
    (pixels,) = remove_glare_in_strips(lambda: [image.pixels], image.pixels.shape[:2], image.scale, glare)
    return replace(image, pixels=pixels)


def remove_glare_in_strips(
    read: Callable[[], Iterable[NDArray]], shape: tuple[int, ...], scale: Scale | None, glare: Glare
) -> Iterator[NDArray]:
    """Like `remove_glare`, a strip at a time. `read` is called twice, and yields the strips from the top."""
    if scale is None:
        raise InputError(
            "Removing glare needs the scan's resolution, which the file lacks. Give its dpi.",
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
        yield _multiplied(strip, factors, cell_rows[top : top + len(strip)])
        top += len(strip)


def _every_nth(strips: Iterable[NDArray], step: int) -> NDArray[np.float32]:
    parts, top = [], 0
    for strip in strips:
        parts.append(to_unit(strip[(step // 2 - top) % step :: step, step // 2 :: step]))
        top += len(strip)
    return np.concatenate(parts).clip(0, 1)


def _multiplied(strip: NDArray, factors: NDArray, cell_rows: NDArray) -> NDArray:
    """Multiply each row by factors that are interpolated between two rows of cells."""
    values = np.ascontiguousarray(strip).reshape(len(strip), -1)
    result, clipped = np.empty_like(values), full_scale(strip)
    cells, starts = np.unique(cell_rows.astype(int), return_index=True)
    for cell, start, stop in zip(cells, starts, [*starts[1:], len(strip)], strict=True):
        above, below = factors[cell], factors[min(cell + 1, len(factors) - 1)]
        rows, target = values[start:stop], result[start:stop]
        blended = (cell_rows[start:stop, None] - cell).astype(np.float32) * (below - above)
        blended += above
        blended *= rows
        target[:] = np.rint(blended, out=blended) if strip.dtype.kind == "u" else blended
        if rows.max() >= clipped:
            np.copyto(target, rows, where=rows >= clipped)
    return result.reshape(strip.shape)
