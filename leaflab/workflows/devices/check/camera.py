"""Checking a camera."""

from dataclasses import asdict
from functools import partial
from typing import Any

from acquisition import CAMERA_CHECKS, Camera
from leaflab.workflows.devices.check.findings import Findings, Operator
from leaflab.workflows.devices.check.pictures import USUAL_GAMMA, measure_tone, report_light, watch_blank_page


def check_camera(camera: Camera, operator: Operator, findings: Findings) -> dict[str, Any]:
    """Add to the findings, and return the camera's entry in a model file."""
    page, gamma = None, USUAL_GAMMA
    operator.do("blank")
    with findings.attempt("Measuring the light"):
        page = watch_blank_page(operator.watch, partial(camera.capture, frames=1), camera.capture)
    operator.do("dark page")
    photo = camera.capture()
    with findings.attempt("Measuring the tone curve"):
        tone = measure_tone(photo)
        findings.lines.append(f"Tone curve: {tone}. Without a calibration, leaflab reads its photos as sRGB.")
        gamma = tone.likely_gamma
    light = asdict(report_light(findings, page, gamma, operator.minutes, "photos")) if page else {}
    if not photo.origin.settings.get("locked"):
        findings.lines.append(
            "leaflab cannot lock its exposure and white balance. Set both to manual in the camera."
        )
    for what, check in CAMERA_CHECKS.items():
        findings.check(what, partial(check, camera))
    return {"gamma": gamma} | light
