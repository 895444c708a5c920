"""`Plot`, its axes and colours, and the plots that several reports share."""

from collections.abc import Sequence
from math import ceil, floor, log10

import numpy as np
from numpy.typing import NDArray

from imaging import WAVELENGTHS, lab_to_srgb, to_uint8
from leaflab.workflows.plots.drawing import draw_plot
from leaflab.workflows.plots.parts import ACCENT, INK, Axis, Figure, Series

_OKABE_ITO = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_GOLDEN_ANGLE = 2.39996
_MAX_TICKS = 6
_HISTOGRAM_BINS = 24


class Plot(Figure):
    """One plot of a `StudySummary`. A notebook shows it, and `svg()` gives the text of an SVG file.

    Attributes:
        title: What it shows, with the unit.

    Example:
        >>> result = leaflab.measure(["demo/species/round", "demo/species/lobed"], "results", jobs=1)
        >>> leaflab.summarise(result, by="folder").plots["colour"].svg(width=600)[:4]
        '<svg'
    """

    def svg(self, width: int | None = None, height: int | None = None) -> str:
        return draw_plot(self, width or self.size[0], height or self.size[1])

    def __repr__(self) -> str:
        return f"Plot({self.title!r})"

    def _repr_svg_(self) -> str:
        return self.svg()


def categories(names: Sequence[str]) -> Axis:
    """A vertical axis on which the names stand at 0, 1, 2 and so on."""
    return Axis("", tuple(range(len(names))), tuple(names))


def series_colour(index: int) -> str:
    """The colour of a series. The first seven are safe for colour-blind readers."""
    if index < len(_OKABE_ITO):
        return _OKABE_ITO[index]
    hue = index * _GOLDEN_ANGLE
    return css_colours(np.array([[40 + 10 * (index % 3), 45 * np.cos(hue), 45 * np.sin(hue)]]))[0]


def axis(label: str, lowest: float, highest: float) -> Axis:
    """An axis whose ticks are round numbers that span this range."""
    if highest - lowest <= 1e-6 * max(abs(highest), 1e-3):
        lowest, highest = lowest - 0.05 * abs(lowest), highest + (0.05 * abs(highest) or 1)
    rough = (highest - lowest) / _MAX_TICKS
    unit = 10 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = floor(lowest / step)
    return Axis(
        label, tuple(step * index for index in range(first, max(ceil(highest / step), first + 1) + 1))
    )


def error_histogram(title: str, de00: NDArray, largest: float | None = None) -> Plot:
    errors = axis("ΔE00", 0, largest or de00.max())
    steps = len(errors.ticks) - 1
    counts, edges = np.histogram(de00, steps * (_HISTOGRAM_BINS // steps), (0, errors.ticks[-1]))
    return Plot(
        title, errors, axis("Chips", 0, max(counts.max(), _MAX_TICKS)), [Series("bars", edges, counts)]
    )


def spectrum_plot(title: str, measured: NDArray, predicted: NDArray) -> Plot:
    series = [
        Series("line", WAVELENGTHS, measured, INK, "measured"),
        Series("dashed", WAVELENGTHS, predicted, ACCENT, "predicted"),
    ]
    reflectance = axis("Reflectance", min(measured.min(), 0), max(measured.max(), predicted.max()))
    return Plot(title, axis("Wavelength, nm", WAVELENGTHS[0], WAVELENGTHS[-1]), reflectance, series)


def css_colours(lab: NDArray) -> list[str]:
    return ["#" + row.tobytes().hex() for row in to_uint8(lab_to_srgb(lab))]
