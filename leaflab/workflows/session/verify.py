"""Checking that a calibration is still accurate, by capturing one of its session's pages again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from acquisition import ScanSettings, recorded_controls
from calibration import Calibration
from calibration.chips import find_chips
from imaging import Image, InputError, Progress, Setting, delta_e00
from leaflab.workflows.devices import is_simulated
from leaflab.workflows.session import SimulatedOperator, open_capture
from simulators import Bench

MOST_SHIFT = 1.0
"""To pass, three chips in four must have changed by at most this ΔE00."""
_MIN_CHIPS = 5
_ANOTHER_PAGE_SHIFT = 8.0
_PLACE = re.compile(r"P(\d+)-R(\d+)-C(\d+)\b", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    holds: bool
    page: int
    chips: int
    shift: float
    """The upper quartile of ΔE00 between the chips as captured now and as captured in the session."""
    error: float
    """The median ΔE00 from the spectrometer's readings."""

    @property
    def summary(self) -> str:
        figures = (
            f"Of {self.chips} chips on page {self.page}, three in four changed by at most ΔE00 "
            f"{self.shift:.2f} "
            f"(the limit is {MOST_SHIFT:g}). Their median error is now ΔE00 {self.error:.2f}."
        )
        if self.holds:
            return f"The calibration holds. {figures}"
        if self.shift > _ANOTHER_PAGE_SHIFT:
            return (
                f"This is not one of the session's pages with at least {_MIN_CHIPS} measured chips, "
                f"or the device has changed greatly. {figures}"
            )
        return f"The calibration no longer holds. {figures} Clean the glass, or calibrate again."


def capture_page(
    calibration: Calibration,
    *,
    scanner: str | None = None,
    camera: str | None = None,
    options: Mapping[str, Setting] | None = None,
    controls: Mapping[str, int] | None = None,
    bench: Bench | None = None,
    progress: Progress | None = None,
    **capture_options: Any,
) -> Image:
    """Capture with the calibration's settings. A simulated device sees the page with most measured chips."""
    places = _places(calibration)
    if is_simulated(scanner or camera):
        bench = bench or Bench(seed=1)
        SimulatedOperator(bench, uses_camera=bool(camera)).lay_out(
            max(places, key=lambda page: len(places[page]))
        )
    recorded = calibration.settings
    settings = ScanSettings(
        dpi=int(recorded.get("resolution", ScanSettings.dpi)),
        depth=8 if recorded.get("depth") == 8 else None,
        options=options or {},
    )
    controls = recorded_controls(recorded) | dict(controls or {})
    with open_capture(scanner, camera, bench, settings, controls, **capture_options) as (_, capture):
        return capture(progress)


def verify_calibration(calibration: Calibration, image: Image) -> Verdict:
    """Compare an image of one page with the session's. The page may be turned, but no chip may have moved."""
    places = _places(calibration)
    calibration.check_device(image.origin)
    image = calibration.correct(image)
    verdicts: list[Verdict] = []
    for quarter_turns in (0, 2, 1, 3):
        turned = replace(image, pixels=np.ascontiguousarray(np.rot90(image.pixels, quarter_turns)))
        seen = {(chip.row, chip.column): chip.rgb for chip in find_chips(turned) if not chip.problem}
        for page, rows in places.items():
            shared = sorted(rows.keys() & seen.keys())
            if len(shared) >= _MIN_CHIPS:
                verdicts.append(
                    _compare(calibration, page, [rows[at] for at in shared], [seen[at] for at in shared])
                )
        if any(verdict.holds for verdict in verdicts):
            break
    if not verdicts:
        raise InputError(
            f"Fewer than {_MIN_CHIPS} of the calibration's chips were found. Use a page of its session."
        )
    return min(verdicts, key=lambda verdict: verdict.shift)


def _compare(
    calibration: Calibration, page: int, rows: list[int], rgb: list[tuple[float, float, float]]
) -> Verdict:
    then = calibration.used.take(rows)
    now = calibration.predict(rgb).lab
    shift = float(np.quantile(delta_e00(now, calibration.predict(then.rgb).lab), 0.75))
    error = float(np.median(delta_e00(now, then.lab)))
    return Verdict(holds=shift <= MOST_SHIFT, page=page, chips=len(rows), shift=shift, error=error)


def _places(calibration: Calibration) -> dict[int, dict[tuple[int, int], int]]:
    """For each page, the calibration's row of the chip at each (row, column)."""
    places: dict[int, dict[tuple[int, int], int]] = {}
    for index, id in enumerate(calibration.used.ids):
        if match := _PLACE.match(id):
            page, row, column = map(int, match.groups())
            places.setdefault(page, {})[row, column] = index
    if not places:
        raise InputError(
            "This calibration was not made in a session, so it has no pages of chips. "
            "Test it on a table of new measurements with `leaflab calibrate check`."
        )
    return places
