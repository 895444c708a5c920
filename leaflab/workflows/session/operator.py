"""An operator for the simulated bench, so that a session runs unattended."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import simulators
from calibration import Chips
from calibration.chips import PageChip
from imaging import WAVELENGTHS, Spectra
from leaflab.workflows.session.step import Step
from simulators import Bench, ChipTruth, Scene

_SECONDS_PER_PAGE, _SECONDS_PER_MOVE = 20, 8
_TRIES_WITH_NAMES = 2


@dataclass(frozen=True)
class Answer:
    choice: str = "ok"
    names: tuple[str, ...] = ()


class SimulatedOperator:
    """Lays out pages and moves the probe. By default, the pages are slightly dusty and crooked."""

    def __init__(self, bench: Bench, *, uses_camera: bool, pages: Sequence[Scene] | None = None) -> None:
        self.bench = bench
        self.pages = pages or [
            simulators.chip_page(names).turned(1.5 * (-1) ** number).with_dust(40, seed=number)
            for number, names in enumerate(simulators.atlas())
        ]
        self._uses_camera = uses_camera
        self._failures = 0

    def act(self, step: Step) -> Answer:
        """Do on the bench what the step asks, and say what to answer."""
        self._failures = self._failures + 1 if step.failed else 0
        if step.kind == "page":
            if step.pages >= len(self.pages):
                return Answer("done")
            page = self.lay_out(step.pages + 1)
            # The page is refused if some named chips are not found. A person would then leave out the names.
            gives_names = self._failures < _TRIES_WITH_NAMES
            return Answer(names=tuple(chip.name for chip in page.chips) if gives_names else ())
        self.bench.wait(_SECONDS_PER_MOVE)
        reference = simulators.WHITE_TILE if step.kind == "white" else simulators.LIGHT_TRAP
        self.bench.place_probe(self.true_chip(step.chip).spectrum if step.chip else reference)
        return Answer()

    def lay_out(self, number: int) -> Scene:
        self.bench.wait(_SECONDS_PER_PAGE)
        self.bench.glass = self.bench.stage = self.pages[number - 1]
        return self.pages[number - 1]

    def true_chip(self, chip: PageChip) -> ChipTruth:
        """The chip that lies where the session points."""
        page = self.pages[chip.page - 1]
        places = self.bench.seen_at(
            page, [true.centre_mm for true in page.chips], by_camera=self._uses_camera
        )
        return page.chips[np.linalg.norm(places - np.mean(chip.corners, axis=0), axis=1).argmin()]

    def true_chips(self, chips: Sequence[PageChip]) -> Chips:
        """The chips' captured RGB, with their true spectra."""
        spectra = np.array([self.true_chip(chip).spectrum for chip in chips])
        named = Spectra(tuple(chip.id for chip in chips), WAVELENGTHS, simulators.to_reported(spectra))
        return Chips(named.ids, np.array([chip.rgb for chip in chips]), named, simulators.true_lab(spectra))
