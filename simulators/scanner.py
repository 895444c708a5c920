"""Flatbed scanners."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import MM_PER_INCH, Image, InputError, Origin, Scale
from simulators.backend import Backend
from simulators.geometry import placing
from simulators.layers import Canvas
from simulators.scene import Area, Scene, scan_shape
from simulators.sensor import Lamp, Sensor
from simulators.spectral import FINE_WAVELENGTHS, band, edge, white_led

BED_MM = (216.0, 297.0)
_WARM_S = 1800.0
_LIGHT_MAP_MARGIN_MM = 24


@dataclass(frozen=True, eq=False, kw_only=True)
class ScannerModel:
    name: str
    sensor: Sensor
    lamp: Lamp
    glare: float
    """The fraction by which a white surround brightens the spot that is being read."""
    glare_sigma_mm: float
    unevenness: float
    """The fall-off along the lamp that remains after the scanner's own shading correction."""
    backend: Backend | None = None
    """None means a plain backend with no quirks."""

    def scan(
        self,
        scene: Scene,
        dpi: float = 300,
        depth: int = 16,
        area_mm: Area | None = None,
        seed: int = 0,
        lamp_age_s: float = _WARM_S,
    ) -> Image:
        """Scan the scene, or the (left, top, right, bottom) area of it."""
        area = area_mm or (0, 0, scene.width_mm, scene.height_mm)
        strips = self.strips(scene, dpi, depth, area, seed, lamp_age_s)
        return Image(
            gather(strips, scan_shape(area, dpi)[0]),
            scale=Scale.from_dpi(dpi, "resolution"),
            origin=Origin(device=self.name),
        )

    def strips(
        self, scene: Scene, dpi: float, depth: int, area: Area, seed: int, lamp_age_s: float
    ) -> Iterator[NDArray]:
        """The rows of a scan, a few at a time."""
        shape = scan_shape(area, dpi)
        if min(shape) < 1:
            raise InputError(f"The area {area} mm holds no pixels at {dpi} dpi.")
        rng = np.random.default_rng(seed)
        px_per_mm = dpi / MM_PER_INCH
        light = self._light_map(scene, area) * self.lamp.level(lamp_age_s)
        to_pixels = placing(scale=px_per_mm) @ placing(-area[0], -area[1])
        top = 0
        for linear in scene.render(to_pixels, shape, self.sensor.sensitivities):
            x, y = _LIGHT_MAP_MARGIN_MM - 0.5 + np.array([0.5, top + 0.5]) / px_per_mm
            to_map = placing(x, y, scale=1 / px_per_mm)[:2]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            linear *= cv2.warpAffine(light, to_map, linear.shape[1::-1], flags=flags)
            top += len(linear)
            yield self.sensor.expose(linear, depth, rng)

    def _light_map(self, scene: Scene, area: Area) -> Canvas:
        """The light that falls on each square millimetre of the area and of a margin round it."""
        left, top = np.subtract(area[:2], _LIGHT_MAP_MARGIN_MM)
        width, height = np.ceil(np.subtract(area[2:], (left, top)) + _LIGHT_MAP_MARGIN_MM).astype(int)
        reflected = gather(
            scene.render(placing(-left, -top), (height, width), self.sensor.sensitivities), height
        )
        surround = cv2.GaussianBlur(reflected, (0, 0), self.glare_sigma_mm)
        across = (left + np.arange(width, dtype=np.float32)) / BED_MM[0]
        shading = 1 - self.unevenness * ((2 * across - 1) ** 2 + 0.3 * np.sin(7 * np.pi * across))
        return ((1 + self.glare * surround) / (1 + self.glare) * shading[:, None]).astype(np.float32)


def gather(strips: Iterator[NDArray], height: int) -> NDArray:
    """Join strips into one array without ever holding two copies."""
    first = next(strips)
    whole = np.empty((height, *first.shape[1:]), first.dtype)
    top = len(first)
    whole[:top] = first
    for strip in strips:
        whole[top : top + len(strip)] = strip
        top += len(strip)
    return whole


def _diode(peak_nm: float, width_nm: float, tail_nm: float) -> NDArray:
    return band(peak_nm, width_nm) + 0.12 * band(peak_nm + tail_nm, 2.2 * width_nm)


LED_SCANNER = ScannerModel(
    name="Simulated LED scanner",
    # One unfiltered row of sensor cells, lit in turn by a red, a green and a blue LED.
    sensor=Sensor.from_curves(
        FINE_WAVELENGTHS,
        np.column_stack([_diode(628, 19, -9), _diode(524, 34, 14), _diode(466, 24, 9)]),
        gamma=2.0,
    ),
    lamp=Lamp(cold_deficit=0.004, warm_up_s=40, drift=0.001, drift_period_s=1300),
    glare=0.05,
    glare_sigma_mm=2.5,
    unevenness=0.006,
)
BROADBAND_SCANNER = ScannerModel(
    name="Simulated broadband scanner",
    sensor=Sensor.from_curves(
        FINE_WAVELENGTHS,
        np.column_stack([edge(585, 8) + 0.02, band(535, 85) + 0.02, band(458, 80) + 0.015]),
        light=white_led() * (1 - edge(675, 12)),
        gamma=1.8,
    ),
    lamp=Lamp(cold_deficit=0.03, warm_up_s=45, drift=0.002, drift_period_s=1700),
    glare=0.15,
    glare_sigma_mm=7,
    unevenness=0.01,
)
SCANNERS = {"led": LED_SCANNER, "broadband": BROADBAND_SCANNER}
