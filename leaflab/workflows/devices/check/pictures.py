"""The checks for both scanners and cameras: tone curve, warm-up, repeatability and evenness."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from acquisition import ReadingError
from calibration.charts import find_card
from imaging import Image, lab_to_xyz, to_unit
from leaflab.workflows.devices.check.findings import Findings, cold_deficit, repeatability_line, warm_up_line

MOST_LINEAR_GAMMA = 1.3
USUAL_GAMMA = 2.2

_REPEATS = 3
_CELLS_ACROSS, _BORDER_SHARE = 60, 0.06
_MIN_PAPER, _CLIPPED = 0.6, 0.99
_BLACK_REFLECTANCE = 0.04
"""Relative to white paper. Toner, black card, and a leaf in the blue channel reflect 0.02 to 0.07."""
_DARK_RANGE = (0.005, 0.4)
_MAX_GREY_CHROMA = 4.0
_EVEN = 0.03


@dataclass(frozen=True)
class Tone:
    gamma: float
    is_from_card: bool

    @property
    def is_linear(self) -> bool:
        return self.gamma < MOST_LINEAR_GAMMA

    @property
    def likely_gamma(self) -> float:
        return round(self.gamma, 2) if self.is_from_card else 1.0 if self.is_linear else USUAL_GAMMA

    def __str__(self) -> str:
        kind = "linear" if self.is_linear else "gamma-encoded, as for a screen"
        if self.is_from_card:
            return f"{kind} (gamma {self.gamma:.2f}, from the card's greys)"
        return (
            f"{kind} (gamma about {self.gamma:.1f}, if the darkest thing reflects {_BLACK_REFLECTANCE:.0%})"
        )


@dataclass(frozen=True)
class BlankPage:
    """Levels of the green channel in captures of white paper, before any tone correction."""

    warming: list[float]
    repeats: list[float]
    noise: float
    cells: NDArray[np.float32]


@dataclass(frozen=True)
class Light:
    cold_deficit: float
    noise: float
    unevenness: float


def measure_tone(image: Image) -> Tone:
    card = find_card(image)
    if card and not card.problem and (lab := card.samples.lab) is not None and card.samples.rgb is not None:
        is_grey = np.hypot(lab[:, 1], lab[:, 2]) < _MAX_GREY_CHROMA
        values, light = card.samples.rgb[is_grey, 1], lab_to_xyz(lab[is_grey])[:, 1]
        return Tone(float(np.polyfit(np.log(values), np.log(light), 1)[0]), is_from_card=True)
    cells = _cells(image)
    darkness = np.quantile(cells.min(axis=2), 0.005) / max(np.quantile(cells, 0.95), 1e-6)
    if not _DARK_RANGE[0] < darkness < _DARK_RANGE[1]:
        raise ReadingError(
            "The picture shows no dark object on white paper, or its black is clipped. Use a ColorChecker."
        )
    return Tone(float(np.log(_BLACK_REFLECTANCE) / np.log(darkness)), is_from_card=False)


def watch_blank_page(
    watch: Callable[[Callable[[], float]], list[float]], part: Callable[[], Image], whole: Callable[[], Image]
) -> BlankPage:
    """Measure blank paper. `part` captures a small area quickly, and `whole` the whole glass or view."""
    warming = watch(lambda: float(_green(part()).mean()))
    repeats = [_green(part()) for _ in range(_REPEATS)]
    if np.median(repeats[-1]) > _CLIPPED or not min(warming) > 0:
        raise ReadingError(
            "The paper is pure white or black in the picture, which hides changes. Use grey paper."
        )
    # The median ignores the edges of specks, which move a little from one capture to the next.
    noise = np.median(np.abs(repeats[0] - repeats[1])) / (0.6745 * np.sqrt(2)) / repeats[0].mean()
    return BlankPage(
        warming, [float(green.mean()) for green in repeats], float(noise), _cells(whole())[..., 1]
    )


def report_light(findings: Findings, page: BlankPage, gamma: float, minutes: float, captures: str) -> Light:
    """Add repeatability, warm-up and evenness to the findings. They are calculated in linear light."""
    warming, repeats = (np.power(levels, gamma).tolist() for levels in (page.warming, page.repeats))
    rows, columns = (round(_BORDER_SHARE * length) for length in page.cells.shape)
    inner = page.cells[rows : -rows or None, columns : -columns or None] ** gamma
    darkest, brightest = np.quantile(inner[inner > _MIN_PAPER * np.quantile(inner, 0.9)], [0.01, 0.99])
    unevenness = float(1 - darkest / brightest)
    verdict = "That is even." if unevenness <= _EVEN else "A leaf's colour will depend on where it lies."
    findings.lines += [
        repeatability_line(repeats, gamma * page.noise, captures, "one pixel"),
        warm_up_line(warming, minutes),
        f"Evenness: the darkest part of the paper is {unevenness:.1%} darker than the brightest. {verdict}",
    ]
    return Light(round(cold_deficit(warming), 4), round(min(gamma * page.noise, 1), 4), round(unevenness, 4))


def _green(image: Image) -> NDArray[np.float32]:
    return to_unit(image.pixels[..., 1])


def _cells(image: Image) -> NDArray[np.float32]:
    size = _CELLS_ACROSS, max(1, round(_CELLS_ACROSS * image.height / image.width))
    return to_unit(cv2.resize(image.pixels, size, interpolation=cv2.INTER_AREA))
