"""Checking a scanner."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

from acquisition import SCANNER_CHECKS, Area, Scanner, ScannerOptions, ScanSettings
from imaging import Image, scanner_gamma
from leaflab.workflows.devices.check.findings import Findings, Operator
from leaflab.workflows.devices.check.pictures import (
    MOST_LINEAR_GAMMA,
    USUAL_GAMMA,
    measure_tone,
    report_light,
    watch_blank_page,
)

_WHOLE = ScanSettings(dpi=100)
_PART = ScanSettings(dpi=150, area=Area(20, 20, 60, 10))
_CORNERS = ("tl_x", "tl_y", "br_x", "br_y")
_SAME_SIZE_MM = 3.0


def check_scanner(scanner: Scanner, operator: Operator, findings: Findings) -> dict[str, Any]:
    """Add to the findings, and return the scanner's entry in a model file."""
    options = scanner.describe()
    page = None
    operator.do("blank")
    with findings.attempt("Measuring the light"):
        page = watch_blank_page(operator.watch, partial(scanner.scan, _PART), partial(scanner.scan, _WHOLE))
    operator.do("dark page")
    scan = scanner.scan(_WHOLE)
    gammas = {8 * scan.pixels.itemsize: _report_tone(findings, scan)}
    if 8 not in gammas:
        with findings.attempt("Scanning at 8 bits"):
            gammas[8] = _report_tone(findings, scanner.scan(replace(_WHOLE, depth=8)))
    light = (
        asdict(report_light(findings, page, gammas[max(gammas)], operator.minutes, "scans")) if page else {}
    )
    for what, check in SCANNER_CHECKS.items():
        findings.check(what, partial(check, scanner))
    return _entry(options, scan, gammas) | light


def _report_tone(findings: Findings, scan: Image) -> float:
    """Add the tone curve to the findings, and return the best estimate of its gamma."""
    depth, recorded = 8 * scan.pixels.itemsize, scanner_gamma(scan.origin.device, scan.origin.settings)
    with findings.attempt(f"Measuring the tone curve at {depth} bits"):
        tone = measure_tone(scan)
        line = f"Tone curve at {depth} bits: {tone}."
        if recorded is None:
            reading = "estimates the curve from each scan" if depth == 16 else "reads its scans as sRGB"
            findings.lines.append(f"{line} Without a calibration, leaflab {reading}.")
        elif tone.is_linear == (recorded < MOST_LINEAR_GAMMA):
            findings.lines.append(f"{line} leaflab records gamma {recorded:g} in its scans, which agrees.")
            return tone.likely_gamma if tone.is_from_card else recorded
        else:
            findings.fail(f"{line} leaflab records gamma {recorded:g}, so calibrate this scanner before use.")
        return tone.likely_gamma
    return recorded or USUAL_GAMMA


def _entry(options: ScannerOptions, whole: Image, gammas: dict[int, float]) -> dict[str, Any]:
    assert whole.scale
    scanned_mm = [round(side * whole.scale.mm_per_px, 1) for side in (whole.width, whole.height)]
    limits = [options.constraints.get(name) for name in _CORNERS[2:]]
    glass_mm = [max(limit[:2] if isinstance(limit, tuple) else limit) for limit in limits if limit]
    glass_mm = glass_mm if len(glass_mm) == 2 else scanned_mm
    quirks: dict[str, Any] = {
        "gamma": [{"when": {"depth": [depth]}, "value": gamma} for depth, gamma in gammas.items()]
    }
    if max(claimed - scanned for claimed, scanned in zip(glass_mm, scanned_mm, strict=True)) > _SAME_SIZE_MM:
        quirks["true_glass_mm"] = scanned_mm
    if "compression" in options.defaults or whole.origin.settings.get("driverless"):
        quirks["jpeg_when"] = {"compression": ["JPEG"]} if "compression" in options.defaults else {}
    if "expiration_time" in options.defaults:
        quirks["shading_minutes_option"] = "expiration_time"
    names = [name for name in options.defaults if name not in _CORNERS and "serial" not in name]
    entries = {name: _option_entry(options, name) for name in names}
    entries.setdefault("resolution", {"default": whole.origin.settings["resolution"]})
    return {
        "backend": options.backend or "unknown",
        "glass_mm": glass_mm,
        "options": entries,
        "quirks": quirks,
    }


def _option_entry(options: ScannerOptions, name: str) -> dict[str, Any]:
    default, constraint = options.defaults[name], options.constraints[name]
    if constraint:
        return {"default": default, "range" if isinstance(constraint, tuple) else "choices": constraint}
    return {"default": "" if isinstance(default, str) else default}  # free text may hold a path or a password
