"""A flat scene of objects with known true values, and its rendering for a sensor."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imaging import MM_PER_INCH
from simulators.geometry import Matrix, blob, coverage, edges_of, placing, rectangle
from simulators.layers import Canvas, Layer, Patch, Print
from simulators.spectral import BACKINGS, Spectrum, backing_spectrum, flat
from simulators.truth import ChipTruth, LeafTruth

A4_MM = (210.0, 297.0)
Area = tuple[float, float, float, float]
"""Left, top, right and bottom in mm."""

_PIXELS_PER_STRIP = 1 << 18


@dataclass(frozen=True, eq=False)
class Scene:
    """Later layers lie on top of earlier ones. The background continues beyond the scene's own size."""

    width_mm: float
    height_mm: float
    background: Spectrum
    layers: tuple[Layer, ...] = ()
    leaves: tuple[LeafTruth, ...] = ()
    chips: tuple[ChipTruth, ...] = ()

    def with_inset(self, other: "Scene", left_mm: float, top_mm: float, degrees: float = 0) -> Self:
        """Lay another scene on this one, like a card, turned about its own middle."""
        card = Patch((rectangle(0, 0, other.width_mm, other.height_mm),), other.background)
        laid = replace(other, layers=(card, *other.layers)).turned(degrees)._moved(placing(left_mm, top_mm))
        return replace(
            self,
            layers=self.layers + laid.layers,
            leaves=self.leaves + laid.leaves,
            chips=self.chips + laid.chips,
        )

    def on(self, backing: str, margin_mm: float) -> "Scene":
        """Return this scene as a page on a larger table."""
        size = self.width_mm + 2 * margin_mm, self.height_mm + 2 * margin_mm
        return Scene(*size, backing_spectrum(backing)).with_inset(self, margin_mm, margin_mm)

    def turned(self, degrees: float) -> Self:
        x, y = self.width_mm / 2, self.height_mm / 2
        return self._moved(placing(x, y, degrees) @ placing(-x, -y))

    def with_dust(self, count: int, seed: int = 0) -> Self:
        """Scatter dark and pale specks, up to 0.6 mm across, over everything."""
        rng = np.random.default_rng(seed)
        specks = tuple(
            Patch((blob(centre, rng.uniform(0.05, 0.3), rng),), flat(rng.uniform(0.05, 0.7)))
            for centre in rng.uniform(0, (self.width_mm, self.height_mm), (count, 2))
        )
        return replace(self, layers=self.layers + specks)

    def labels(self, dpi: float) -> NDArray[np.uint16]:
        """Return the true label image of a scan.

        Leaves count from 1, and own the pixels that they mostly cover.
        """
        labels = np.zeros(scan_shape((0, 0, self.width_mm, self.height_mm), dpi), np.uint16)
        for number, leaf in enumerate(self.leaves, start=1):
            edges = edges_of([leaf.outline_mm, *leaf.holes_mm]) * dpi / MM_PER_INCH
            left, top = np.maximum(edges.min(axis=(0, 1)), 0).astype(int)
            right, bottom = np.maximum(edges.max(axis=(0, 1)) + 1, 0).astype(int)
            window = labels[top:bottom, left:right]
            window[coverage(edges - (left, top), *window.shape) >= 0.5] = number
        return labels

    def render(self, to_pixels: Matrix, shape: tuple[int, int], sensitivities: NDArray) -> Iterator[Canvas]:
        """Linear RGB under even light, a strip of rows at a time."""
        height, width = shape
        painters = [layer.painter(to_pixels, sensitivities) for layer in self.layers]
        blank_row = np.tile((self.background @ sensitivities).astype(np.float32), (1, width, 1))
        rows = max(_PIXELS_PER_STRIP // width, 1)
        for top in range(0, height, rows):
            canvas = blank_row.repeat(min(rows, height - top), axis=0)
            for paint in painters:
                paint(canvas, top)
            yield canvas

    def _moved(self, matrix: Matrix) -> Self:
        return replace(
            self,
            layers=tuple(replace(layer, placement=matrix @ layer.placement) for layer in self.layers),
            leaves=tuple(leaf.moved(matrix) for leaf in self.leaves),
            chips=tuple(chip.moved(matrix) for chip in self.chips),
        )


def picture_scene(srgb: NDArray[np.uint8], width_mm: float) -> Scene:
    """A grey or sRGB picture, printed at this width."""
    colour = np.dstack([srgb] * 3) if srgb.ndim == 2 else srgb
    height_mm = width_mm * srgb.shape[0] / srgb.shape[1]
    return Scene(width_mm, height_mm, BACKINGS["white"], (Print(colour, width_mm),))


def scan_shape(area_mm: Area, dpi: float) -> tuple[int, int]:
    left, top, right, bottom = area_mm
    return round((bottom - top) * dpi / MM_PER_INCH), round((right - left) * dpi / MM_PER_INCH)
