"""Summaries and plots of the leaves that match a filter."""

from typing import Any

import numpy as np

from imaging import WAVELENGTHS, InputError
from leaflab import workspace as store
from leaflab.service.requests import LinePlot, SummaryRequest
from leaflab.workflows.plots import Plot, Series, axis, categories, series_colour
from leaflab.workflows.samples.leaf_table import is_trait
from leaflab.workspace import Workspace

_MAX_GROUPS = 8
_SIZE = (480, 250)


def summarise(workspace: Workspace, request: SummaryRequest) -> dict[str, Any]:
    with workspace.transaction(write=False):
        sizes = store.count_groups(workspace, request, request.by)
        groups = [_group(workspace, request, name) for name, _ in sizes[:_MAX_GROUPS]]
        traits = store.trait_names(workspace, request, numbers_only=True, max_leaves=1000)
    groups.sort(key=lambda group: group["name"])
    names = [group["name"] or "Unnamed" for group in groups]
    spectra = {name: group["spectrum"] for name, group in zip(names, groups, strict=True)}
    plots = {"trait": _spread_plot(request.trait, names, groups), "spectra": _spectra_plot(spectra)}
    return {
        "groups": groups,
        "groups_left_out": len(sizes) - len(groups),
        "traits": list(filter(is_trait, traits)),
        "plots": {name: plot.svg() for name, plot in plots.items() if plot},
    }


def line_plot(workspace: Workspace, request: LinePlot) -> str:
    x, y = np.array(request.x or WAVELENGTHS, float), np.array(request.y)
    if x.shape != y.shape:
        raise InputError("A plot needs as many values of x as of y.", options=["x", "y"])
    across = axis(request.x_label, x.min(), x.max())
    plot = Plot(
        request.title, across, axis(request.y_label, min(y.min(), 0), y.max()), [Series("line", x, y)]
    )
    return plot.svg(320, 160)


def _spread_plot(trait: str, names: list[str], groups: list[dict[str, Any]]) -> Plot | None:
    rows = np.array([row for row, group in enumerate(groups) if group["quantiles"]])
    if not len(rows):
        return None
    quantiles = np.array([groups[row]["quantiles"] for row in rows])
    colours = [series_colour(row) for row in rows]
    series = [Series("dots", quantiles[:, end], rows, colours) for end in (0, -1)]
    series.append(Series("intervals", quantiles[:, 1:-1], rows, colours))
    labels = [f"{name} ({group['measured']})" for name, group in zip(names, groups, strict=True)]
    across = axis("Median and quartiles, with the extremes as dots", quantiles.min(), quantiles.max())
    return Plot(trait, across, categories(labels), series, (_SIZE[0], 56 + 30 * len(groups)))


def _spectra_plot(spectra: dict[str, list[float] | None]) -> Plot | None:
    lines = [
        Series("line", WAVELENGTHS, np.array(spectrum), series_colour(index), name)
        for index, (name, spectrum) in enumerate(spectra.items())
        if spectrum
    ]
    if not lines:
        return None
    wavelengths = axis("Wavelength, nm", WAVELENGTHS[0], WAVELENGTHS[-1])
    reflectance = axis("Reflectance", 0, max(line.y.max() for line in lines))
    return Plot("Mean reflectance", wavelengths, reflectance, lines, _SIZE)


def _group(workspace: Workspace, request: SummaryRequest, name: str) -> dict[str, Any]:
    rows = store.trait_values(workspace, request.model_copy(update={request.by: name}), request.trait)
    values = [value for value, _ in rows if isinstance(value, int | float)]
    spectra = [spectrum for _, spectrum in rows if spectrum]
    return {
        "name": name,
        "leaves": len(rows),
        "measured": len(values),
        "quantiles": np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist() if values else None,
        "spectrum": np.frombuffer(b"".join(spectra)).reshape(len(spectra), -1).mean(axis=0).tolist()
        if spectra
        else None,
    }
