"""Applying a backend's quirks to a scan: gamma, colour matrix, stale shading and JPEG."""

from collections.abc import Iterator, Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import full_scale
from simulators.backend import Option, Quirks, holds
from simulators.bench import Bench
from simulators.scanner import gather
from simulators.scene import Area, scan_shape

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85)


def scan_with_quirks(
    bench: Bench, quirks: Quirks, values: Mapping[str, Any], dpi: float, area: Area
) -> Iterator[NDArray]:
    """Return strips of RGB. `values` are the options' current values, with a `depth` of 8 or 16."""

    def number(value: float | str) -> float:
        return float(values[value] if isinstance(value, str) else value)

    gamma = next((number(gamma.value) for gamma in quirks.gamma if holds(gamma.when, values)), None)
    mixing = None
    if (matrix := quirks.colour_matrix) and holds(matrix.when, values):
        mixing = np.reshape([number(value) for value in matrix.values], (3, 3))
    if quirks.shading_minutes_option:
        level = bench.shading_level(number(quirks.shading_minutes_option))
        mixing = (np.eye(3) if mixing is None else mixing) / level

    if values["depth"] == 16 and dpi < quirks.averages_bytes_below_dpi:
        factor = round(quirks.averages_bytes_below_dpi / dpi)
        fine = bench.scan_strips(factor * dpi, area, 16, gamma, mixing)
        whole = gather(fine, scan_shape(area, factor * dpi)[0])
        return iter([_average_bytes_separately(whole, factor, scan_shape(area, dpi))])
    strips = bench.scan_strips(dpi, area, values["depth"], gamma, mixing)
    is_jpeg = quirks.jpeg_when is not None and values["depth"] == 8 and holds(quirks.jpeg_when, values)
    return map(_through_jpeg, strips) if is_jpeg else strips


def brightened(strip: NDArray, option: Option, value: float) -> NDArray:
    """Apply the brightness option.

    It is neutral at 0 if its range has negative values, or else at its default.
    """
    if not isinstance(option.constraint, tuple):
        return strip
    least, most, _ = option.constraint
    change = (value - (0 if least < 0 else float(option.default))) / max(most, -least, 1)
    return np.minimum(strip * (1 + change), full_scale(strip)).astype(strip.dtype) if change else strip


def _average_bytes_separately(pixels: NDArray, factor: int, shape: tuple[int, int]) -> NDArray:
    height, width = shape
    padded = np.pad(pixels, ((0, factor), (0, factor), (0, 0)), "edge")[: height * factor, : width * factor]
    blocks = np.ascontiguousarray(padded).view(np.uint8).reshape(height, factor, width, factor, -1)
    return (blocks.sum(axis=(1, 3), dtype=np.uint16) // factor**2).astype(np.uint8).view(np.uint16)


def _through_jpeg(strip: NDArray) -> NDArray:
    encoded = cv2.imencode(".jpg", cv2.cvtColor(strip, cv2.COLOR_RGB2BGR), _JPEG)[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
