"""Measured spectra as simulated devices see them."""

from functools import cache

import numpy as np

from calibration import Calibration, Chips, fit_calibration
from imaging import Spectra
from imaging.tables import read_spectra
from simulators import CAMERA, SCANNERS, Sensor, to_fine
from training.common import DATA

SPECTRA = DATA / "spectra"
MUNSELL = "chips/munsell_matte_1269"
_CAMERA_GAMMAS = {"nikon_d5100": 1.0, "canon_eos_5d_mark_ii": 2.2, "sony_ilce-7m4": 1.0, "fujifilm_x-t4": 2.2}


@cache
def spectra(name: str) -> Spectra:
    return read_spectra(SPECTRA / f"{name}.csv")


@cache
def sensors() -> dict[str, Sensor]:
    devices = {f"{name} scanner": SCANNERS[name].sensor for name in ("led", "broadband")}
    devices["camera with a colour matrix"] = CAMERA.sensor
    for name, gamma in _CAMERA_GAMMAS.items():
        curves = np.loadtxt(SPECTRA / "sensitivities" / f"{name}.csv", delimiter=",", skiprows=1)
        devices[f"{name}, gamma {gamma}"] = Sensor.from_curves(curves[:, 0], curves[:, 1:], gamma=gamma)
    return devices


def split(chips: Chips, size: int, seed: int) -> tuple[Chips, Chips]:
    order = np.random.default_rng(seed).permutation(len(chips))
    return chips.take(order[:size]), chips.take(order[size:])


def capture(sensor: Sensor, name: str, seed: int) -> Chips:
    """With the noise of a mean over a chip."""
    measured = spectra(name)
    rgb = sensor.rgb(to_fine(measured.wavelengths, measured.values), np.random.default_rng(seed))
    return Chips.from_spectra(rgb, measured)


@cache
def munsell_calibration(
    device: str, seed: int, model: str = "default", *, quick: bool = False
) -> Calibration:
    """From 126 random Munsell chips."""
    chips = split(capture(sensors()[device], MUNSELL, seed), 126, seed)[0]
    return fit_calibration(chips, model, quick=quick)
