"""Drawing a plot as SVG that stands alone, with its title and legend, in a page or in a file."""

import html
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaflab.workflows.plots.parts import INK, Axis, Figure, Series

_MUTED, _GRID = "#4d5b53", "#e6ebe7"
_CHARACTER_PX, _TITLE_CHARACTER_PX, _LINE_PX = 6.4, 7.2, 17
_LONGEST_NAME = 36
_MANY_DOTS = 300


@dataclass(frozen=True)
class _Frame:
    """Where the data lie on the canvas."""

    plot: Figure
    left: float
    top: float
    right: float
    bottom: float

    def x(self, values: ArrayLike) -> NDArray:
        return _place(values, self.plot.x, self.left, self.right)

    def y(self, values: ArrayLike) -> NDArray:
        return _place(values, self.plot.y, self.bottom, self.top)


def draw_plot(plot: Figure, width: int, height: int) -> str:
    heading, top = _heading(plot, width)
    frame = _picture_frame(plot, width, top, height) if plot.is_picture else _frame(plot, width, top, height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="plot" viewBox="0 0 {width} {top + height}" '
        f'width="{width}" height="{top + height}" role="img" aria-label="{_escape(plot.title)}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="11" fill="{_MUTED}">',
        *heading,
        *(() if plot.is_picture else _axes(frame)),
        *(mark for series in plot.series for mark in _marks(series, frame)),
        "</svg>",
    ]
    return "\n".join(parts)


def _heading(plot: Figure, width: int) -> tuple[list[str], int]:
    """The title and the legend, and the height that they take."""
    lines = textwrap.wrap(plot.title, int(width / _TITLE_CHARACTER_PX))
    style = f'font-size="13" fill="{INK}"'
    parts = [_text(2, _LINE_PX * row - 3, line, style) for row, line in enumerate(lines, 1)]
    rows, across = len(lines), float(width)
    for series in (series for series in plot.series if series.label):
        label = _shorten(series.label)
        needed = 34 + _CHARACTER_PX * len(label)
        if across + needed > width:
            rows, across = rows + 1, 2
        down = _LINE_PX * rows - 7
        if series.kind == "dots":
            parts.append(f'<circle cx="{across + 12:.0f}" cy="{down}" r="4" fill="{series.colour}"/>')
        else:
            parts.append(f'<path d="M{across:.0f} {down}h18" {_stroke(series)}/>')
        parts.append(_text(across + 22, down + 4, label))
        across += needed
    return parts, _LINE_PX * rows


def _frame(plot: Figure, width: int, top: int, height: int) -> _Frame:
    left = _CHARACTER_PX * max(map(len, _tick_texts(plot.y))) + (26 if plot.y.label else 10)
    right = width - max(10, _CHARACTER_PX * len(_tick_texts(plot.x)[-1]) / 2 + 3)
    return _Frame(plot, left, top + 10, right, top + height - 38)


def _picture_frame(plot: Figure, width: int, top: int, height: int) -> _Frame:
    spans = np.array([np.ptp(plot.x.ends), np.ptp(plot.y.ends)])
    across, down = spans * min(np.array([width - 8, height - 8]) / spans)
    left, top_edge = (width - across) / 2, top + (height - down) / 2
    return _Frame(plot, left, top_edge, left + across, top_edge + down)


def _axes(frame: _Frame) -> Iterator[str]:
    x, y = frame.plot.x, frame.plot.y
    texts = _tick_texts(x)
    room = (frame.right - frame.left) / (len(texts) - 1)
    every = int(_CHARACTER_PX * (max(map(len, texts)) + 1) / room) + 1
    for index, (at, text) in enumerate(zip(frame.x(x.ticks), texts, strict=True)):
        yield f'<path d="M{at} {frame.top}V{frame.bottom}" stroke="{_GRID}"/>'
        yield _text(at, frame.bottom + 15, "" if index % every else text, 'text-anchor="middle"')
    for at, text in zip(frame.y(y.ticks), _tick_texts(y), strict=True):
        if not y.names:
            yield f'<path d="M{frame.left:.1f} {at}H{frame.right:.1f}" stroke="{_GRID}"/>'
        yield _text(frame.left - 5, at + 4, text, 'text-anchor="end"')
    yield _text((frame.left + frame.right) / 2, frame.bottom + 32, x.label, 'text-anchor="middle"')
    turned = f'transform="translate(11 {(frame.top + frame.bottom) / 2}) rotate(-90)" text-anchor="middle"'
    yield _text(0, 0, y.label, turned)


def _marks(series: Series, frame: _Frame) -> Iterator[str]:
    x, y = frame.x(series.x).tolist(), frame.y(series.y).tolist()
    colours = repeat(series.colour) if isinstance(series.colour, str) else series.colour
    if series.kind == "bars":
        floor = frame.y(0)
        for start, end, top in zip(x, x[1:], y, strict=False):
            outline = f"M{start} {floor}V{top}H{end}V{floor}z"
            yield f'<path d="{outline}" fill="{series.colour}" stroke="#fff" stroke-width=".5"/>'
    elif series.kind == "dots":
        # Dots of one colour are observations. They are transparent, so that overlapping ones can be seen.
        is_one_colour = isinstance(series.colour, str)
        radius = 2.5 if len(y) >= _MANY_DOTS else 3 if is_one_colour else 4
        yield (
            '<g fill-opacity=".5">'
            if is_one_colour
            else '<g stroke="#000" stroke-opacity=".3" stroke-width=".4">'
        )
        for across, down, colour in zip(x, y, colours, strict=False):
            yield f'<circle cx="{across}" cy="{down}" r="{radius}" fill="{colour}"/>'
        yield "</g>"
    elif series.kind == "swatches":
        for across, down, colour in zip(x, y, colours, strict=False):
            yield f'<path d="M{across} {down}m-20-10h40v20h-40z" fill="{colour}"/>'
    elif series.kind == "intervals":
        for (low, middle, high), down, colour in zip(x, y, colours, strict=False):
            # An interval that runs off the axis has no cap on that side.
            caps = "".join(f"M{end} {down - 4}v8" for end in (low, high) if frame.left <= end <= frame.right)
            whiskers = (
                f"M{max(low, frame.left):.1f} {down}H{min(high, frame.right):.1f}{caps}"
                if np.isfinite(low)
                else ""
            )
            yield f'<path d="{whiskers}" fill="none" stroke="{colour}" stroke-width="1.3"/>'
            yield f'<path d="M{middle} {down - 5}l5 5l-5 5l-5-5z" fill="{colour}"/>'
    elif series.kind == "names":
        for across, down, colour, name in zip(x, y, colours, series.names, strict=False):
            yield _text(
                across, down + 4, _shorten(name), f'text-anchor="middle" fill="{colour}" font-weight="600"'
            )
    else:
        points = " ".join(f"{across},{down}" for across, down in zip(x, y, strict=True))
        yield f'<polyline points="{points}" {_stroke(series)}/>'


def _place(values: ArrayLike, axis: Axis, start: float, end: float) -> NDArray:
    first, last = axis.ends
    return (start + (end - start) * (np.asarray(values, float) - first) / (last - first)).round(1)


def _tick_texts(axis: Axis) -> Sequence[str]:
    return [_shorten(name) for name in axis.names] or [f"{tick:.10g}" for tick in axis.ticks]


def _stroke(series: Series) -> str:
    dashes = ' stroke-dasharray="5 3"' if series.kind == "dashed" else ""
    return f'fill="none" stroke="{series.colour}" stroke-width="1.8" stroke-linejoin="round"{dashes}'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{_escape(text)}</text>'


def _shorten(name: str) -> str:
    """Cut out the middle of a long name, because similar names often differ only at the end."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _escape(text: str) -> str:
    # XML forbids control characters, even escaped.
    return html.escape("".join(letter if letter.isprintable() else " " for letter in text))
