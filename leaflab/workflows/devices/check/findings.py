"""The results of a device check, and the operator who places things on the device."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

import simulators
from imaging import LeaflabError
from simulators import Bench, Scene

Task = Literal["blank", "dark page", "white", "dark"]

_TASKS: dict[Task, str] = {
    "blank": "Put blank white paper on the scanner's glass, or fill the camera's view with it.",
    "dark page": "Lay a ColorChecker on the white paper, or else a green leaf or something matt black.",
    "white": "Put the probe on the white tile, with the lamp on.",
    "dark": "Put the probe in the light trap, or cover it.",
}
_WARM_UP_SAMPLES = 6
_SETTLED, _SETTLED_PER_STEP = 0.005, 0.0015


@dataclass
class Findings:
    identity: str
    lines: list[str] = field(default_factory=list)
    failures: int = 0

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Record an error as a failed check, so that the later checks still run."""
        try:
            yield
        except LeaflabError as error:
            self.fail(f"{what}. {error}")

    def check(self, what: str, action: Callable[[], None]) -> None:
        with self.attempt(what):
            action()
            self.lines.append(f"Passed: {what}.")

    def fail(self, message: str) -> None:
        self.failures += 1
        self.lines.append(f"FAILED: {message}")


@dataclass(frozen=True)
class Operator:
    """Does the manual steps, by asking a person, or on the simulated bench if there is one."""

    ask: Callable[[str], None]
    minutes: float
    bench: Bench | None = None

    def do(self, task: Task) -> None:
        if self.bench is None:
            self.ask(_TASKS[task])
        elif task in ("white", "dark"):
            self.bench.place_probe(simulators.WHITE_TILE if task == "white" else simulators.LIGHT_TRAP)
        else:
            page = Scene(210, 297, simulators.BACKINGS["white"])
            black = Scene(60, 60, simulators.BACKINGS["black"])
            self.bench.glass = self.bench.stage = page if task == "blank" else page.with_inset(black, 75, 60)

    def watch(self, measure: Callable[[], float]) -> list[float]:
        """Measure at regular intervals while the lamp warms up."""
        levels = [measure()]
        for _ in range(_WARM_UP_SAMPLES - 1):
            (self.bench.wait if self.bench else time.sleep)(60 * self.minutes / (_WARM_UP_SAMPLES - 1))
            levels.append(measure())
        return levels


def cold_deficit(levels: Sequence[float]) -> float:
    """The fraction by which the cold lamp is darker than the warm one."""
    return float(np.clip(1 - levels[0] / levels[-1], -1, 1))


def warm_up_line(levels: Sequence[float], minutes: float) -> str:
    change = np.abs(np.divide(levels, levels[-1]) - 1)
    unsettled = np.flatnonzero(change > _SETTLED)
    if not unsettled.size:
        advice = "It needs no warming up."
    elif change[-2] > _SETTLED_PER_STEP:
        advice = "It was still changing at the end, so let it warm up for longer than that."
    else:
        advice = f"Let it warm up for {np.ceil(minutes * (unsettled[-1] + 1) / (len(levels) - 1)):.0f} min."
    return f"Warm-up drift: the light changed by {change.max():.1%} in {minutes:g} min. {advice}"


def repeatability_line(levels: Sequence[float], noise: float, captures: str, element: str) -> str:
    spread = np.ptp(levels) / np.mean(levels)
    verdict = "That is good." if spread <= _SETTLED else "Colours will vary from one to the next."
    return (
        f"Repeatability: {len(levels)} {captures} in a row differ by up to {spread:.2%}. {verdict} "
        f"The noise of {element} is {noise:.1%}."
    )
