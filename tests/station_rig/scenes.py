"""Simulated pictures to give a station."""

from pathlib import Path
from typing import Any

import simulators
from calibration.charts import colorchecker_reference
from calibration.glare import draw_glare_sheet
from imaging import write_image


def write_sheet(path: Path, seed: int = 0, dpi: int = 100, **leaves: Any) -> "simulators.Scene":
    """Write a small simulated scan, and return the truth about it."""
    scene = simulators.leaf_sheet(**{"count": 3, "size_mm": (150, 150), "length_mm": 45} | leaves, seed=seed)
    write_image(path, simulators.LED_SCANNER.scan(scene, dpi=dpi, depth=8, seed=seed))
    return scene


def write_glare_scan(path: Path) -> None:
    write_image(
        path, simulators.LED_SCANNER.scan(simulators.picture_scene(draw_glare_sheet(75), 210), dpi=75)
    )


def colorchecker(patch_mm: float) -> "simulators.Scene":
    spectra = colorchecker_reference().spectra
    fine = simulators.to_fine(spectra.wavelengths, spectra.values)
    return simulators.patch_chart(fine.reshape(4, 6, -1), patch_mm, 3)
