"""Checking a spectrometer."""

from functools import partial
from typing import Any

from acquisition import SPECTROMETER_CHECKS, Spectrometer
from leaflab.workflows.devices.check.findings import (
    Findings,
    Operator,
    cold_deficit,
    repeatability_line,
    warm_up_line,
)
from leaflab.workflows.devices.opening import NO_NONLINEARITY

_REPEATS = 5


def check_spectrometer(spectrometer: Spectrometer, operator: Operator, findings: Findings) -> dict[str, Any]:
    """Add to the findings, and return the spectrometer's entry in a model file."""
    entry: dict[str, Any] = {}
    for what, check in SPECTROMETER_CHECKS.items():
        findings.check(what, partial(check, spectrometer, operator.do))
    if not findings.failures:
        with findings.attempt("Measuring the light"):
            warming = operator.watch(lambda: float(spectrometer.read().spectra.values.mean()))
            readings = [spectrometer.read() for _ in range(_REPEATS)]
            levels = [float(reading.spectra.values.mean()) for reading in readings]
            noise = max(reading.noise for reading in readings)
            findings.lines += [
                repeatability_line(levels, noise, "readings", "a reading at its worst wavelength"),
                warm_up_line(warming, operator.minutes),
            ]
            entry["cold_deficit"] = round(cold_deficit(warming), 4)
    detector = spectrometer.describe()
    is_corrected = detector.corrects_nonlinearity
    findings.lines.append("Its stored nonlinearity correction is used." if is_corrected else NO_NONLINEARITY)
    terms = detector.nonlinearity if is_corrected else ()
    return entry | {
        "model": detector.model,
        "wavelengths_nm": [round(nm) for nm in detector.wavelengths[[0, -1]]],
        "has_dark_pixels": bool(detector.dark_pixels.size),
        "nonlinearity": [round(term * detector.full_scale**power, 4) for power, term in enumerate(terms)][:8],
        **({"offset": round(detector.offset / detector.full_scale, 4)} if detector.offset > 0 else {}),
    }
