"""The plots of a summary."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from imaging import WAVELENGTHS
from leaflab.workflows.plots import INK, Axis, Plot, Series, axis, categories, css_colours, series_colour
from leaflab.workflows.summary.groups import GroupMean, Replicates
from leaflab.workflows.summary.shape import COMPONENTS, ShapeSpace, outline
from leaflab.workflows.summary.traits import trait_name

MOST_GROUPS_DRAWN = 100
MOST_DOTS = 1500
"""In one plot. Means and intervals always use every replicate."""

_WIDTH = 480
_MAX_IN_LEGEND = 8
_OUTLINES_PER_ROW = 5


class Figures:
    """Draws a summary's plots. Each group keeps its colour, and the same replicates are shown in all."""

    def __init__(self, replicates: Replicates) -> None:
        self._replicates = replicates
        self._names = replicates.group_names[:MOST_GROUPS_DRAWN]
        self._colours = [series_colour(index) for index in range(len(self._names))]
        random = np.random.default_rng(0)
        self._members = [
            random.permutation(np.flatnonzero(replicates.group_of == group))
            for group in range(len(self._names))
        ]
        self._jitter = random.uniform(-0.25, 0.25, len(replicates.group_of))
        sizes = np.array([len(members) for members in self._members])
        self.is_thinned = bool(sizes.sum() > MOST_DOTS)
        if self.is_thinned:
            self._members = [members[: MOST_DOTS // len(sizes)] for members in self._members]

    def trait(self, trait: str, values: NDArray, means: Sequence[GroupMean]) -> Plot | None:
        """A dot for each replicate, and each group's mean and interval."""
        means = means[:MOST_GROUPS_DRAWN]
        intervals = np.array([(mean.ci95_low, mean.mean, mean.ci95_high) for mean in means], float)
        rows = np.flatnonzero(~np.isnan(intervals[:, 1]))
        if not len(rows):
            return None
        series = []
        for group in rows:
            members = self._members[group][~np.isnan(values[self._members[group]])]
            series.append(
                Series("dots", values[members], group + self._jitter[members], self._colours[group])
            )
        # A group of two has a very wide interval. Limit the axis, so that the other groups stay readable.
        seen = np.concatenate([intervals[rows, 1], *(each.x for each in series)])
        reach = np.ptp(seen) / 2
        drawn = np.concatenate([seen, intervals.ravel().clip(seen.min() - reach, seen.max() + reach)])
        series.append(Series("intervals", intervals[rows], rows, INK))
        return Plot(
            trait_name(trait),
            axis(
                f"Mean and 95 % interval, with the {self._replicates.plural} as dots",
                np.nanmin(drawn),
                np.nanmax(drawn),
            ),
            categories([f"{name} (n = {mean.n})" for name, mean in zip(self._names, means, strict=True)]),
            series,
            (_WIDTH, 56 + len(means) * (36 if len(means) <= _MAX_IN_LEGEND else 20)),
        )

    def colour(self, lab: NDArray) -> Plot | None:
        """Each group's mean colour as a swatch."""
        rows = self._known(lab)
        if not len(rows):
            return None
        swatches = [Series("swatches", lab[rows, 0], rows, css_colours(lab[rows]))]
        lightness = axis("L*", lab[rows, 0].min() - 2, lab[rows, 0].max() + 2)
        return Plot(
            "Mean colour", lightness, categories(self._names), swatches, (_WIDTH, 56 + 26 * len(self._names))
        )

    def spectra(self, spectra: NDArray) -> Plot | None:
        rows = self._known(spectra)
        if not len(rows):
            return None
        lines = [
            Series("line", WAVELENGTHS, spectra[row], self._colours[row], self._names[row]) for row in rows
        ]
        wavelengths = axis("Wavelength, nm", WAVELENGTHS[0], WAVELENGTHS[-1])
        return Plot(
            "Mean reflectance", wavelengths, axis("Reflectance", 0, spectra[rows].max()), lines, (_WIDTH, 280)
        )

    def shape_scores(self, space: ShapeSpace) -> Plot | None:
        centres = self._replicates.average_groups(space.scores[:, :2])
        rows = self._known(centres)
        if not len(rows):
            return None
        has_legend = len(rows) <= _MAX_IN_LEGEND
        series = []
        for row in rows:
            scores = space.scores[self._members[row]]
            x, y = scores[~np.isnan(scores[:, 0])].T[:2]
            series.append(Series("dots", x, y, self._colours[row], self._names[row] if has_legend else ""))
        across, up = (
            axis(f"PC{at + 1} ({100 * space.explained[at]:.0f} % of variance)", values.min(), values.max())
            for at, values in enumerate(np.hstack([centres[rows].T, *((each.x, each.y) for each in series)]))
        )
        if not has_legend:
            names, colours = [self._names[row] for row in rows], [self._colours[row] for row in rows]
            above = centres[rows, 1] + 0.02 * np.ptp(
                up.ends
            )  # so that a name does not cover a group's only dot
            series.append(Series("names", centres[rows, 0], above, colours, names=names))
        size = (_WIDTH, 380) if has_legend else (760, 560)
        return Plot(
            f"Principal components of shape, with the {self._replicates.plural} as dots",
            across,
            up,
            series,
            size,
        )

    def mean_outlines(self, coefficients: NDArray) -> Plot | None:
        rows = self._known(coefficients)
        shapes = [(self._names[row], self._colours[row], coefficients[row]) for row in rows]
        return _gallery("Mean outlines, scaled to one length", shapes, _OUTLINES_PER_ROW) if shapes else None

    def _known(self, group_values: NDArray) -> NDArray[np.intp]:
        return np.flatnonzero(~np.isnan(group_values[:MOST_GROUPS_DRAWN, 0]))


def component_outlines(space: ShapeSpace) -> Plot:
    shapes = [
        (
            f"PC{at + 1} {step:+d} SD" if step else "mean",
            INK,
            space.mean + step * space.spread[at] * space.components[at],
        )
        for at in range(COMPONENTS)
        for step in (-2, 0, 2)
    ]
    return _gallery("What each principal component changes", shapes, 3)


def _gallery(title: str, shapes: Sequence[tuple[str, str, NDArray]], most_across: int) -> Plot:
    """Draw outlines in rows, each above its name. A shape is (name, colour, Fourier coefficients)."""
    outlines = np.array([outline(coefficients) for _, _, coefficients in shapes])
    half_width, half_height = np.abs(outlines).max(axis=(0, 2))
    cell = np.array([max(2.2 * half_width, 2 * half_height), 2.5 * half_height])
    across = min(len(shapes), most_across)
    down = -(-len(shapes) // across)
    series = []
    for place, ((name, colour, _), (x, y)) in enumerate(zip(shapes, outlines, strict=True)):
        centre_x, centre_y = cell * (place % across + 0.5, -(place // across) - 0.42)
        series.append(Series("line", x + centre_x, y + centre_y, colour))
        under = np.array([[centre_x], [centre_y - 1.18 * half_height]])
        series.append(replace(series[-1], kind="names", x=under[0], y=under[1], colour=INK, names=[name]))
    width = max(360, 152 * across)
    height = round(min(width / across, 200) * down * cell[1] / cell[0])
    x_axis, y_axis = Axis("", (0, across * cell[0])), Axis("", (-down * cell[1], 0))
    return Plot(title, x_axis, y_axis, series, (width, height), is_picture=True)
