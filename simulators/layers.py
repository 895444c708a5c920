"""The flat things that a scene is made of, and how each is painted in a sensor's linear RGB."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import srgb_to_linear
from simulators.geometry import Matrix, Points, coverage, edges_of, placing, rectangle, transform
from simulators.spectral import BACKINGS, Spectrum, edge

Canvas = NDArray[np.float32]
Painter = Callable[[Canvas, int], None]
"""Paints on a strip of the image, given the row at which the strip starts."""
Brush = Callable[[Matrix, int, int], Canvas]
"""Returns the colours in a window of the image, given the translation into it, its height and its width."""

_GRAIN_TILE_PX = 256
_GRAIN_PX = 4
_MEAN_SPECTRUM_PX = 300
_PRIMARIES = np.array([edge(588, 7), edge(492, 7) - edge(588, 7), 1 - edge(492, 7)])
"""Red, green and blue inks, which add up to the bare paper."""


@dataclass(frozen=True, eq=False)
class Marking:
    """Veins or spots. Their polygons all have the same winding."""

    polygons: tuple[Points, ...]
    spectrum: Spectrum


@dataclass(frozen=True, eq=False)
class Patch:
    """A coloured shape, such as a chip or a leaf. Polygons after the first are holes."""

    polygons: tuple[Points, ...]
    spectrum: Spectrum
    markings: tuple[Marking, ...] = ()
    mottle: float = 0.0
    grain_mm: float = 1.0
    placement: Matrix = field(default_factory=placing)

    def painter(self, to_pixels: Matrix, sensitivities: NDArray) -> Painter:
        matrix = to_pixels @ self.placement
        colours = (self._spectra() @ sensitivities).astype(np.float32)
        return _painter(transform(matrix, edges_of(self.polygons)), self._brush(matrix, colours))

    def shares(self) -> NDArray[np.float64]:
        """Return the weights of the base colour and of each marking in the mean spectrum."""
        corner, size = self.polygons[0].min(axis=0), np.ptp(self.polygons[0], axis=0)
        px_per_mm = _MEAN_SPECTRUM_PX / size.max()
        matrix = placing(scale=px_per_mm) @ placing(*-corner)
        width, height = np.ceil(size * px_per_mm).astype(int)
        covered = coverage(transform(matrix, edges_of(self.polygons)), height, width)
        one_channel_each = np.eye(len(self.markings) + 1, dtype=np.float32)
        shares = self._brush(matrix, one_channel_each)(placing(), height, width)
        return np.tensordot(covered.astype(float), np.atleast_3d(shares)) / covered.sum()

    def _spectra(self) -> Spectrum:
        return np.array([self.spectrum, *(marking.spectrum for marking in self.markings)])

    def _brush(self, matrix: Matrix, colours: NDArray) -> Brush:
        marks = [transform(matrix, edges_of(marking.polygons)) for marking in self.markings]
        grain_to_pixels = matrix @ placing(scale=self.grain_mm / _GRAIN_PX)

        def brush(to_window: Matrix, height: int, width: int) -> Canvas:
            ground = np.ones((height, width), np.float32)
            if self.mottle:
                ground += self.mottle * _warp(_grain(), to_window @ grain_to_pixels, height, width, wrap=True)
            shares = [ground]
            for edges in marks:
                covered = coverage(edges + to_window[:2, 2], height, width)
                bare = 1 - covered
                shares = [*(share * bare for share in shares), covered]
            return cv2.transform(cv2.merge(shares), colours.T)

        return brush


@dataclass(frozen=True, eq=False)
class Print:
    """An 8-bit sRGB picture, printed on white paper."""

    srgb: NDArray[np.uint8]
    width_mm: float
    placement: Matrix = field(default_factory=placing)

    def painter(self, to_pixels: Matrix, sensitivities: NDArray) -> Painter:
        rows, columns = self.srgb.shape[:2]
        matrix = to_pixels @ self.placement @ placing(scale=self.width_mm / columns)
        border = transform(matrix, edges_of([rectangle(0, 0, columns, rows)]))
        sides_px = np.hypot(*(border[:, 1] - border[:, 0]).T)
        shrink = min(1.0, (sides_px / [columns, rows, columns, rows]).max())
        size = max(round(columns * shrink), 1), max(round(rows * shrink), 1)
        decoding = srgb_to_linear(np.linspace(0, 1, 256)).astype(np.float32)
        linear = cv2.resize(cv2.LUT(self.srgb, decoding), size, interpolation=cv2.INTER_AREA)
        inks = (_PRIMARIES * (BACKINGS["white"] - BACKINGS["black"])) @ sensitivities
        colours = cv2.transform(linear, np.column_stack([inks.T, BACKINGS["black"] @ sensitivities]))
        matrix = matrix @ np.diag([columns / size[0], rows / size[1], 1])
        return _painter(border, lambda to_window, *shape: _warp(colours, to_window @ matrix, *shape))


Layer = Patch | Print


def _painter(edges: NDArray[np.float64], brush: Brush) -> Painter:
    first_column, first_row = np.floor(edges.min(axis=(0, 1))).astype(int).tolist()
    end_column, end_row = np.ceil(edges.max(axis=(0, 1))).astype(int).tolist()

    def paint(canvas: Canvas, strip_top: int) -> None:
        left, top = max(first_column, 0), max(first_row, strip_top)
        width = min(end_column, canvas.shape[1]) - left
        height = min(end_row, strip_top + len(canvas)) - top
        if width <= 0 or height <= 0:
            return
        window = canvas[top - strip_top : top - strip_top + height, left : left + width]
        covered = coverage(edges - (left, top), height, width)
        colours = brush(placing(-left, -top), height, width)
        colours -= window
        colours *= cv2.merge([covered] * 3)
        window += colours

    return paint


def _warp(source: Canvas, matrix: Matrix, height: int, width: int, wrap: bool = False) -> Canvas:
    # OpenCV puts whole coordinates at pixel centres.
    centred = placing(-0.5, -0.5) @ matrix @ placing(0.5, 0.5)
    border = cv2.BORDER_WRAP if wrap else cv2.BORDER_REPLICATE
    return cv2.warpPerspective(source, centred, (width, height), borderMode=border)


@cache
def _grain() -> Canvas:
    """Return a seamless tile of smooth noise with a standard deviation of 1."""
    noise = np.random.default_rng(0).standard_normal((_GRAIN_TILE_PX, _GRAIN_TILE_PX))
    frequencies = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_GRAIN_TILE_PX)] * 2))
    smooth = np.fft.ifft2(np.fft.fft2(noise) * np.exp(-((2 * _GRAIN_PX * frequencies) ** 2))).real
    return ((smooth - smooth.mean()) / smooth.std()).astype(np.float32)
