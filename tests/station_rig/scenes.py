"""Simulated pictures to give a station."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

import simulators
from calibration import Chips, fit_calibration, save_calibration
from calibration.charts import colorchecker_reference
from calibration.glare import draw_glare_sheet
from imaging import RESOLUTION_TAG, WAVELENGTHS, Image, Origin, Scale, Spectra, write_image

OVALS = ((100, 90), (300, 90), (500, 90), (100, 260), (300, 260))
TAPE = (490, 300)


def write_sheet(path: Path, seed: int = 0, dpi: int = 100, **leaves: Any) -> "simulators.Scene":
    """Write a small simulated scan, and return the truth about it."""
    scene = simulators.leaf_sheet(**{"count": 3, "size_mm": (150, 150), "length_mm": 45} | leaves, seed=seed)
    write_image(path, simulators.LED_SCANNER.scan(scene, dpi=dpi, depth=8, seed=seed))
    return scene


def write_calibration(path: Path, device: str | None, settings: dict[str, Any], gain: float = 1.0) -> Path:
    """Of the simulated scanner, under any device's name. Another `gain` gives other colours."""
    names = simulators.atlas()[0][::2]
    spectra = np.array([simulators.ncs_spectrum(name) for name in names])
    reported = Spectra(tuple(names), WAVELENGTHS, simulators.to_reported(spectra))
    chips = Chips.from_spectra(gain * simulators.LED_SCANNER.sensor.rgb(spectra), reported)
    save_calibration(fit_calibration(chips, device=device, settings=settings, quick=True), path)
    return path


def write_ovals(path: Path, *, spots: bool = False, seed: int = 0, **origin: Any) -> Path:
    """Five green ovals and a strip of blue tape, at 100 dpi. It is far quicker to make than a scan."""
    pixels = np.full((400, 600, 3), 245, np.uint8)
    for index, centre in enumerate(OVALS):
        cv2.ellipse(pixels, centre, (70 - 4 * index, 34), 0, 0, 360, (60, 125 + index, 40), -1, cv2.LINE_AA)
        if spots:
            cv2.circle(pixels, (centre[0] + 25, centre[1]), 11, (125, 80, 35), -1)
    pixels[TAPE[1] - 14 : TAPE[1] + 14, TAPE[0] - 70 : TAPE[0] + 70] = (20, 30, 160)
    noisy = (pixels + np.random.default_rng(seed).normal(0, 1.5, pixels.shape)).clip(0, 255).astype(np.uint8)
    write_image(path, Image(noisy, scale=Scale.from_dpi(100, RESOLUTION_TAG), origin=Origin(**origin)))
    return path


def write_glare_scan(path: Path) -> None:
    write_image(
        path, simulators.LED_SCANNER.scan(simulators.picture_scene(draw_glare_sheet(75), 210), dpi=75)
    )


def colorchecker(patch_mm: float) -> "simulators.Scene":
    spectra = colorchecker_reference().spectra
    fine = simulators.to_fine(spectra.wavelengths, spectra.values)
    return simulators.patch_chart(fine.reshape(4, 6, -1), patch_mm, 3)
