"""The session's logic: it says what to do next, and acts on the operator's answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from acquisition import DeviceError, ReadingError, Spectrometer, resolution_note
from calibration import MIN_CHIPS, Calibration, fit_calibration
from calibration.chips import MIN_READINGS_TO_JUDGE, PageChip, find_misread
from imaging import Image, InputError, Progress
from leaflab.workflows.devices import NO_NONLINEARITY
from leaflab.workflows.session.guidance import choose_chip, find_mismatch, has_levelled_off
from leaflab.workflows.session.journal import Journal, Record
from leaflab.workflows.session.operator import SimulatedOperator
from leaflab.workflows.session.pages import add_page
from leaflab.workflows.session.pictures import mark_chips
from leaflab.workflows.session.references import References
from leaflab.workflows.session.step import Kind, Step

if TYPE_CHECKING:
    from leaflab.workflows.calibrate import Calibrated

Capture = Callable[[Progress | None], Image]

_TRIES_PER_CHIP = 3


class Session:
    """Read `step`, let the operator do it, call `answer`, and repeat until there is a `result`."""

    def __init__(
        self,
        *,
        journal: Journal,
        capture: Capture,
        spectrometer: Spectrometer,
        references: References,
        target: int,
        finish: Callable[[Record], "Calibrated"],
        operator: SimulatedOperator | None,
        dpi: int | None = None,
    ) -> None:
        self.journal = journal
        self.operator = operator
        self.result: Calibrated | None = None
        self._capture, self._spectrometer, self._references = capture, spectrometer, references
        self._target, self._finish = target, finish
        self._dpi = dpi
        self._model = self._fit()
        self._chip: PageChip | None = None
        self._refusals: Counter[str] = Counter()
        self._since_white: list[str] = []
        self._is_stopping = False
        pages, readings = len(self._record.pages), len(self._record.readings)
        done = f"{pages} page{'s' * (pages != 1)} and {readings} reading{'s' * (readings != 1)}"
        resumed = f"Resumed with {done}." if pages else ""
        caveat = "" if spectrometer.corrects_nonlinearity else NO_NONLINEARITY
        self.step = self._next_step(f"{resumed} {caveat}".strip())

    def answer(self, choice: str = "ok", names: Sequence[str] = (), progress: Progress | None = None) -> Step:
        """Act on one of the step's choices.

        An error that a retry could fix becomes the next step's notice.
        """
        if choice not in self.step.choices:
            raise InputError(f"'{choice}' is not an answer now. Choose from: {', '.join(self.step.choices)}.")
        try:
            notice, failed = self._act(choice, names, progress), False
        except DeviceError as error:
            notice, failed = str(error), True
        self.step = self._next_step(notice, failed)
        return self.step

    def picture(self) -> bytes | None:
        """A JPEG of the next chip on its page, or of the chips that were just found."""
        if self.step.kind not in ("page", "chip") or not self._record.pages:
            return None
        number = self.step.chip.page if self.step.chip else len(self._record.pages)
        preview = self.journal.page_picture(number).read_bytes()
        return mark_chips(preview, self._record.pages[number - 1], self.step.chip)

    @property
    def _record(self) -> Record:
        return self.journal.record

    def _act(self, choice: str, names: Sequence[str], progress: Progress | None) -> str:
        match self.step.kind, choice, self.step.chip:
            case "page", "done", _:
                self.journal.update(all_scanned=True)
            case "page", _, _:
                return self._add_page(self._capture(progress), names, replace_last=choice == "redo")
            case _, "done", _:
                self._is_stopping = True
            case "white", _, _:
                return self._take_white()
            case "dark", _, _:
                self._spectrometer.take_dark()
            case _, "skip", PageChip() as chip:
                self._skip(chip)
            case _, _, PageChip() as chip:
                return self._read(chip)
        return ""

    def _add_page(self, image: Image, names: Sequence[str], *, replace_last: bool) -> str:
        try:
            found = add_page(self.journal, image, names, replace_last=replace_last)
        except InputError as error:  # the operator can fix this and try again
            raise ReadingError(str(error)) from error
        note = resolution_note(self._dpi, image) if self._dpi and len(self._record.pages) == 1 else ""
        return f"{found} {note}".strip()

    def _take_white(self) -> str:
        held = self._references.take_white()
        doubtful, self._since_white = self._since_white, []
        if held:
            return ""
        # Chips that were refused under the old white deserve another try.
        self.journal.update(skipped=self._record.skipped.difference(self._refusals))
        self._refusals.clear()
        if not doubtful:
            return ""
        self._keep({id: values for id, values in self._record.readings.items() if id not in doubtful})
        return (
            f"The light has changed, so the {len(doubtful)} readings since the last white tile were dropped."
        )

    def _read(self, chip: PageChip) -> str:
        spectrum = self._spectrometer.read(chip.id).spectra.values
        # With few readings, the earlier ones may be the wrong ones. So a chip is refused only once, and is
        # checked again when there are more.
        is_checked = len(self._record.readings) >= MIN_READINGS_TO_JUDGE or not self._refusals[chip.id]
        if is_checked and (reason := find_mismatch(self._record, chip, spectrum)):
            raise ReadingError(reason + self._refuse(chip))
        self._since_white.append(chip.id)
        self._chip = None
        readings = self._record.readings | {chip.id: spectrum[0].tolist()}
        ids = list(readings)
        candidate = self._record.model_copy(update={"readings": readings})
        misread = [candidate.chips()[ids[row]] for row in find_misread(*candidate.pairs())]
        for wrong in misread:
            del readings[wrong.id]
        self._keep(readings)
        return " ".join(
            f"Later chips show that the reading of {wrong} was wrong, so it was dropped.{self._refuse(wrong)}"
            for wrong in misread
        )

    def _refuse(self, chip: PageChip) -> str:
        self._refusals[chip.id] += 1
        if self._refusals[chip.id] < _TRIES_PER_CHIP:
            return ""
        self._skip(chip)
        # The fault may lie with the lamp and not with the chip.
        self._references.ask_for_white()
        return f" After {_TRIES_PER_CHIP} tries, that chip is left out."

    def _skip(self, chip: PageChip) -> None:
        self.journal.update(skipped=self._record.skipped | {chip.id})
        self._chip = None

    def _keep(self, readings: dict[str, list[float]]) -> None:
        errors = {count: error for count, error in self._record.errors.items() if count < len(readings)}
        self.journal.update(readings=readings, errors=errors)
        self._since_white = [id for id in self._since_white if id in readings]
        self._model = self._fit()
        if self._model:
            self.journal.update(errors=errors | {len(readings): self._model.validation.mean})

    def _fit(self) -> Calibration | None:
        with suppress(InputError):  # the chips are still too alike to fit
            if len(self._record.readings) >= MIN_CHIPS:
                return fit_calibration(self._record.measured(), quick=True)
        return None

    def _is_complete(self) -> bool:
        has_all = len(self._record.readings) >= self._target or not self._record.unread()
        return self._model is not None and (has_all or self._is_stopping)

    def _next_step(self, notice: str, failed: bool = False) -> Step:
        if self._is_complete() and not self._since_white:
            self.result = self._finish(self._record)
            self.journal.is_finished = True
        kind, instruction, choices = self._task()
        record = self._record
        return Step(
            kind=kind,
            instruction=instruction,
            choices=choices,
            notice=notice,
            failed=failed,
            pages=len(record.pages),
            chip=self._chip if kind == "chip" else None,
            measured=len(record.readings),
            target=min(self._target, len(record.readings) + len(record.unread())) or self._target,
            errors=tuple(record.errors.items()),
            enough=has_levelled_off(record.errors),
        )

    def _task(self) -> tuple[Kind, str, dict[str, str]]:
        record = self._record
        if self.result:
            return "finished", f"The calibration is in {self.result.path}.", {}
        if not record.all_scanned or not (self._model or record.unread()):
            return "page", f"Lay out page {len(record.pages) + 1} of the chips.", self._page_choices()
        if self._is_complete():
            return (
                "white",
                "Put the probe on the white tile, to check the last readings.",
                {"ok": "Read white"},
            )
        stop = {"done": "Finish with the chips so far"} if self._model else {}
        if self._references.needs == "white":
            return "white", "Put the probe on the white tile.", {"ok": "Read white", **stop}
        if self._references.needs == "dark":
            return "dark", "Put the probe in the light trap, or cover it.", {"ok": "Read dark", **stop}
        self._chip = self._chip or choose_chip(record, self._model)
        return "chip", f"Put the probe on {self._chip}.", {"ok": "Read", "skip": "Skip this chip", **stop}

    def _page_choices(self) -> dict[str, str]:
        record = self._record
        choices = {"ok": "Capture it"}
        if record.pages and not record.all_scanned:
            choices["redo"] = f"Capture page {len(record.pages)} again"
            if len(record.unread()) >= MIN_CHIPS:
                choices["done"] = "No more pages"
        return choices
