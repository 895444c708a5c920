"""The simulated lab bench that all simulated devices share."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulators.camera import CAMERA, PHOTO_SIZE, CameraModel
from simulators.geometry import transform
from simulators.layers import Canvas
from simulators.scanner import BED_MM, LED_SCANNER, ScannerModel, gather
from simulators.scene import Area, Scene, scan_shape
from simulators.sheets import leaf_sheet
from simulators.spectral import Spectrum
from simulators.spectrometer import USB4000, SpectrometerModel

_SECONDS_PER_SCANNED_ROW = 0.01
_SECONDS_PER_FRAME = 1 / 30


@dataclass(eq=False)
class Bench:
    """The scenes on the scanner's glass and under the camera, the sample under the probe, and a clock.

    Captures advance the clock, and lamps warm up and drift with it, but nothing sleeps. The same calls
    in the same order give the same numbers. Server threads may capture while another thread changes a scene.
    """

    scanner: ScannerModel = LED_SCANNER
    camera: CameraModel = CAMERA
    spectrometer: SpectrometerModel = USB4000
    seed: int = 0
    probe_lamp: bool = True
    now: float = field(default=0.0, init=False)
    _captures: int = field(default=0, init=False)
    _shaded_at: float | None = field(default=None, init=False)

    bed_mm: ClassVar[tuple[float, float]] = BED_MM
    # Shared by all benches, which keeps each one picklable.
    _lock: ClassVar[threading.Lock] = threading.Lock()

    @cached_property
    def glass(self) -> Scene:
        """The scene on the scanner. Assign to change it."""
        return leaf_sheet(seed=self.seed)

    @cached_property
    def stage(self) -> Scene:
        """The scene under the camera. Assign to change it."""
        return leaf_sheet(seed=self.seed)

    @cached_property
    def _probe(self) -> tuple[Spectrum, float]:
        return leaf_sheet(count=1, seed=self.seed).layers[0].spectrum, 0.0  # type: ignore[union-attr]

    def place_probe(self, spectrum: Spectrum, lift_mm: float = 0) -> None:
        self._probe = spectrum, lift_mm

    def wait(self, seconds: float) -> None:
        with self._lock:
            self.now += seconds

    def scan_strips(
        self,
        dpi: float,
        area_mm: Area | None = None,
        depth: int = 16,
        gamma: float | None = None,
        mixing: NDArray | None = None,
    ) -> Iterator[NDArray]:
        """Yield a scan in strips of rows.

        `mixing` is a 3 × 3 matrix that the scanner applies to linear RGB.
        """
        area = area_mm or (0, 0, *BED_MM)
        started, seed = self._capture(scan_shape(area, dpi)[0] * _SECONDS_PER_SCANNED_ROW)
        sensor = replace(self.scanner.sensor, gamma=gamma or self.scanner.sensor.gamma)
        if mixing is not None:
            sensor = replace(sensor, sensitivities=sensor.sensitivities @ mixing.T)
        return replace(self.scanner, sensor=sensor).strips(self.glass, dpi, depth, area, seed, started)

    def shading_level(self, keep_minutes: float) -> float:
        """Return the lamp's level at the last shading calibration, which is repeated when it is too old."""
        if self._shaded_at is None or 0 <= 60 * keep_minutes <= self.now - self._shaded_at:
            self._shaded_at = self.now
        return self.scanner.lamp.level(self._shaded_at)

    def scan(
        self, dpi: float, area_mm: Area | None = None, depth: int = 16, gamma: float | None = None
    ) -> NDArray:
        height, _ = scan_shape(area_mm or (0, 0, *BED_MM), dpi)
        return gather(self.scan_strips(dpi, area_mm, depth, gamma), height)

    def photo(self, size: tuple[int, int] = PHOTO_SIZE, exposure: float = 1.0, depth: int = 8) -> NDArray:
        _, seed = self._capture(_SECONDS_PER_FRAME)
        linear = _cached_light(self.camera, self.stage, tuple(size)) * exposure
        return self.camera.sensor.expose(linear, depth, np.random.default_rng(seed))

    def counts(self, integration_us: float) -> NDArray[np.uint32]:
        started, seed = self._capture(integration_us / 1e6)
        sample, lift_mm = self._probe
        return self.spectrometer.counts(
            sample,
            integration_us,
            np.random.default_rng(seed),
            lamp_age_s=started if self.probe_lamp else None,
            lift_mm=lift_mm,
        )

    def seen_at(self, scene: Scene, points_mm: ArrayLike, *, by_camera: bool) -> NDArray[np.float64]:
        """Map (n, 2) points of a scene to fractions of the size of a photo, or of a scan of the whole bed."""
        if by_camera:
            return transform(self.camera.homography(scene), points_mm) / PHOTO_SIZE
        return np.divide(points_mm, BED_MM)

    def _capture(self, seconds: float) -> tuple[float, int]:
        """Advance the clock by one capture. Return its start time and the seed of its noise."""
        with self._lock:
            started = self.now
            self.now += seconds
            self._captures += 1
            return started, (self.seed << 32) + self._captures


@lru_cache(maxsize=1)
def _cached_light(camera: CameraModel, scene: Scene, size: tuple[int, int]) -> Canvas:
    return camera.light(scene, size)
