"""Reading a ruler anywhere in a picture, from the spacing of its ticks and the pattern of their lengths."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import MM_PER_INCH, Encoding, Image, to_unit
from segmentation.leaves.masks import Plane

RulerUnit = Literal["mm", "inch"]

_TILE = 64
_PERIODS = (2.3, 11.0)  # pixels, at one level of the pyramid
_TRIES = 40  # at each level
_MIN_CLARITY, _FAINTEST = 1.0, 0.1
_SAMPLES = 8  # along a strip, for each tick
_HALF_LENGTH, _HALF_HEIGHT = 44, 12  # of a strip, in ticks
_MIN_TICKS = 21
_MIN_FIT = 0.75  # correlation between the ticks' lengths and a pattern
_SHORTEST_TICK = 0.6  # spacings. Centimetre marks, whose pattern is that of millimetres, are shorter.
# How many ticks apart those of each greater length are.
_PATTERNS = {"mm": (5, 10), "half mm": (2, 10, 20), "inch": (2, 4, 8)}
_ONE_TURN = (
    np.exp(-2j * np.pi * np.arange(_SAMPLES) / _SAMPLES).astype(np.complex64)[:, None].view(np.float32)
)


class Stretch(NamedTuple):
    """A few centimetres of a ruler."""

    mm_per_px: float
    ticks: int
    centre: complex
    """x + iy, in pixels."""


def read_ruler(image: Image, *units: RulerUnit) -> Iterator[Stretch]:
    """Each stretch of ticks that follows the pattern of one of these units."""
    weights = [0.01, 0, 0] if image.encoding is Encoding.LAB else [0.3, 0.5, 0.2]
    grey, zoom = to_unit(cv2.transform(image.pixels, np.array([weights]))), 1
    while min(grey.shape) >= _TILE:
        for centre, step in _stripes(grey):
            if ticks := _ticks(grey, centre, step):
                spacing, lengths, ink = ticks
                if mm := _mm_between_ticks(lengths, ink, units):
                    yield Stretch(mm / (spacing * zoom), len(lengths), zoom * centre)
        grey, zoom = cv2.pyrDown(grey), 2 * zoom


def _stripes(grey: Plane) -> Iterator[tuple[complex, complex]]:
    """The centres of the tiles with the clearest stripes, and the step from one stripe to the next."""
    stride = _TILE // 2
    window = np.outer(*[np.hanning(_TILE).astype(np.float32)] * 2)
    waves = (np.arange(stride + 1) + 1j * np.arange(-stride, stride)[:, None]).ravel()
    waves = waves[(np.abs(waves) > _TILE / _PERIODS[1]) & (np.abs(waves) < _TILE / _PERIODS[0])]
    # An edge has power at every frequency in its direction. Ticks have far more than just above and below.
    beside = np.round(waves * (1 + np.array([0, -2.5, 2.5, 3.5])[:, None] / np.abs(waves)))
    rows, columns = beside.imag.astype(int), beside.real.astype(int)
    tiled = np.lib.stride_tricks.sliding_window_view(grey - cv2.blur(grey, (15, 15)), window.shape)
    found: list[tuple[float, complex, complex]] = []
    for row, tiles in enumerate(tiled[::stride, ::stride]):
        strength = np.abs(np.fft.rfft2(tiles * window)[:, rows, columns])
        noise = 3 * strength[:, 0].mean(axis=1, keepdims=True) + _FAINTEST
        clarity = strength[:, 0] / (strength[:, 1:].max(axis=1) + noise)
        centres = stride * (np.arange(len(tiles)) + 1 + 1j * (row + 1))
        found += zip(clarity.max(axis=1), centres, waves[clarity.argmax(axis=1)], strict=True)
    for clarity, centre, wave in sorted(found, key=lambda entry: -entry[0])[:_TRIES]:
        if clarity > _MIN_CLARITY:
            yield centre, _TILE / wave.conjugate()


def _strip(grey: Plane, centre: complex, step: complex, half_height: int) -> Plane:
    """The picture turned and enlarged so that ticks are upright and `_SAMPLES` apart."""
    along = step / _SAMPLES
    corner = centre - step * complex(_HALF_LENGTH, half_height)
    pose = np.array([(along.real, -along.imag, corner.real), (along.imag, along.real, corner.imag)])
    size, how = (
        (2 * _SAMPLES * _HALF_LENGTH, 2 * _SAMPLES * half_height),
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    return cv2.warpAffine(grey, pose, size, flags=how, borderMode=cv2.BORDER_REPLICATE)


def _wave(strip: Plane) -> NDArray[np.complex64]:
    """The strength and phase of the ticks' frequency in each row, at each tick."""
    ripples = (strip - cv2.blur(strip, (_SAMPLES, 1))).reshape(-1, _SAMPLES)
    pairs = (ripples @ _ONE_TURN).reshape(len(strip), -1, 2)
    return cv2.GaussianBlur(pairs, (9, 5), 1.5).view(np.complex64)[..., 0]


def _ticks(grey: Plane, centre: complex, step: complex) -> tuple[float, NDArray, NDArray] | None:
    """The spacing of a run of ticks in pixels, each one's length in spacings, and the ink in line with it."""
    for reach, half_height in ((6, 6), (16, 2), (_HALF_LENGTH, 2)):
        wave = _wave(_strip(grey, centre, step, half_height))[:, _HALF_LENGTH - reach : _HALF_LENGTH + reach]
        row = int(cv2.blur(np.abs(wave).mean(axis=1, keepdims=True), (1, _SAMPLES)).argmax())
        # The wave's phase drifts along the strip if the spacing is off, and across it if the angle is.
        band = wave[max(row - _SAMPLES, 0) : row + _SAMPLES]
        along, across = np.angle([np.vdot(band[:, :-2], band[:, 2:]), np.vdot(band[:-4], band[4:])])
        centre += 1j * step * (row / _SAMPLES - half_height)
        step /= 1 + complex(along / 2, -across * _SAMPLES / 4) / (2 * np.pi)

    strip, row = _strip(grey, centre, step, _HALF_HEIGHT), _SAMPLES * _HALF_HEIGHT
    wave = _wave(strip[row - 2 : row + 3])[2]
    gaps = np.flatnonzero(np.abs(wave) <= 0.3 * np.median(np.abs(wave[_HALF_LENGTH - 5 : _HALF_LENGTH + 5])))
    run = np.arange(
        gaps[gaps < _HALF_LENGTH].max(initial=0) + 2, gaps[gaps >= _HALF_LENGTH].min(initial=len(wave)) - 2
    )
    if len(run) < _MIN_TICKS:
        return None
    places = run - np.unwrap(np.angle(wave[run])) / (2 * np.pi)
    slope, offset = np.polyfit(run, places, 1)
    if np.std(places - slope * run - offset) > 0.2:
        return None
    # The ticks are either the light lines or the dark ones between them.
    readings = [_lengths(sign * strip, _SAMPLES * (places + half), row) for sign, half in ((1, 0), (-1, 0.5))]
    return abs(step) * slope, *max(readings, key=lambda reading: np.std(reading[0]))


def _lengths(strip: Plane, places: NDArray, row: int) -> tuple[NDArray, NDArray]:
    """How far light lines at these places run to either side of a row, and the ink in line with them."""
    half = _SAMPLES // 2
    at, strip = np.rint(places).astype(int).clip(half, strip.shape[1] - half - 1), cv2.blur(strip, (3, 3))
    contrast = strip[:, at] - np.maximum(strip[:, at - half], strip[:, at + half])
    shows = np.clip(contrast / max(0.5 * np.median(contrast[row]), 1e-4), 0, 1)
    length = np.vstack([np.minimum.accumulate(side) for side in (shows[row:], shows[:row][::-1])]).sum(axis=0)
    ink = np.abs(strip - cv2.blur(strip, (2 * _SAMPLES, 1))).sum(axis=0)
    return length / _SAMPLES, cv2.blur(ink[None], (2 * _SAMPLES, 1))[0, at]


def _mm_between_ticks(lengths: NDArray, ink: NDArray, units: tuple[RulerUnit, ...]) -> float | None:
    numbers, fits = np.arange(len(lengths)), []
    for name, intervals in _PATTERNS.items():
        ranks = sum((numbers - np.arange(intervals[-1])[:, None]) % interval == 0 for interval in intervals)
        fit = np.corrcoef(ranks, lengths)[-1, :-1] if np.ptp(lengths) else np.zeros(1)
        fits.append((fit.max(), name, int(fit.argmax())))
    fit, name, first = max(fits)
    ranks = sum((numbers - first) % interval == 0 for interval in _PATTERNS[name])
    usual = [np.median(lengths[ranks == rank]) for rank in range(len(_PATTERNS[name]) + 1)]
    is_graded = usual[0] > _SHORTEST_TICK and min(usual[1:]) > 1.08 * usual[0]
    if fit < _MIN_FIT or not is_graded or ("inch" if name == "inch" else "mm") not in units:
        return None
    if name != "inch":
        return 0.5 if name == "half mm" else 1.0
    # An inch is the widest interval at which every other mark differs, in its length or by a numeral.
    for interval in (4, 8, 16):
        marks = [
            np.arange(start, len(lengths), 2 * interval)
            for start in (first % interval, first % interval + interval)
        ]
        if min(map(len, marks)) < 2:
            return None
        bolder = [at for at in (0, 1) if _stand_out(marks[at], marks[1 - at], lengths, ink)]
        if not bolder:
            return MM_PER_INCH / interval if interval > 4 else None
        first = int(marks[bolder[0]][0])
    return None


def _stand_out(some: NDArray, others: NDArray, lengths: NDArray, ink: NDArray) -> bool:
    return any(values[some].min() > 1.1 * values[others].max() for values in (lengths, ink))
