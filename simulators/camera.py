"""A camera that looks down on a scene."""

from dataclasses import dataclass, replace

import numpy as np

from imaging import Image, InputError, Origin
from simulators.geometry import Matrix, placing, rectangle, transform
from simulators.layers import Canvas
from simulators.scanner import gather
from simulators.scene import Scene
from simulators.sensor import Sensor
from simulators.spectral import FINE_WAVELENGTHS, band, black_body, edge

PHOTO_SIZE = (1600, 1200)
_DISTANCE_IN_DIAGONALS = 1.3
_FRAME_FILL = 0.94
_GREATEST_TILT = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class CameraModel:
    name: str
    sensor: Sensor
    unevenness: float
    """Roughly the fraction by which the darkest corner is darker than the brightest place."""

    def photo(
        self,
        scene: Scene,
        size: tuple[int, int] = PHOTO_SIZE,
        tilt: float = 0,
        turn: float = 0,
        unevenness: float | None = None,
        exposure: float = 1,
        depth: int = 8,
        seed: int = 0,
    ) -> Image:
        """Photograph the whole scene. `size` is (width, height) in pixels, and angles are in degrees."""
        camera = self if unevenness is None else replace(self, unevenness=unevenness)
        linear = camera.light(scene, size, tilt, turn) * exposure
        pixels = self.sensor.expose(linear, depth, np.random.default_rng(seed))
        return Image(pixels, origin=Origin(device=self.name, is_photo=True))

    def light(self, scene: Scene, size: tuple[int, int], tilt: float = 0, turn: float = 0) -> Canvas:
        """Linear RGB before noise, under a lamp at the top left and through a lens that vignettes."""
        width, height = size
        strips = scene.render(
            self.homography(scene, size, tilt, turn), (height, width), self.sensor.sensitivities
        )
        linear = gather(strips, height)
        across = np.linspace(-1, 1, width, dtype=np.float32)
        down = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
        linear *= (1 - self.unevenness * ((across + 0.4) ** 2 + (down + 0.2) ** 2) / 3.4)[..., None]
        return linear

    def homography(
        self, scene: Scene, size: tuple[int, int] = PHOTO_SIZE, tilt: float = 0, turn: float = 0
    ) -> Matrix:
        """From the scene's millimetres to the photo's pixels."""
        if abs(tilt) > _GREATEST_TILT:
            raise InputError(f"The simulated camera tilts by at most {_GREATEST_TILT}°.")
        distance = _DISTANCE_IN_DIAGONALS * np.hypot(scene.width_mm, scene.height_mm)
        angle = np.radians(tilt)
        pinhole = np.array([[1, 0, 0], [0, np.cos(angle), 0], [0, -np.sin(angle) / distance, 1]])
        view = pinhole @ placing(degrees=turn) @ placing(-scene.width_mm / 2, -scene.height_mm / 2)
        corners = transform(view, rectangle(0, 0, scene.width_mm, scene.height_mm))
        zoom = _FRAME_FILL * (size / np.ptp(corners, axis=0)).min()
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        return placing(size[0] / 2, size[1] / 2, scale=zoom) @ placing(*-middle) @ view


_RAW = Sensor.from_curves(
    FINE_WAVELENGTHS,
    np.column_stack([edge(578, 8) * band(595, 130) + 0.04, band(532, 95) + 0.02, band(462, 75) + 0.015]),
    light=black_body(5200) * edge(412, 7) * (1 - edge(665, 10)),
)
# Like a real camera's, it corrects for the overlap of the filters. Rows sum to 1, so grey stays grey.
_COLOUR_MATRIX = np.array([[1.45, -0.38, -0.07], [-0.17, 1.45, -0.28], [0.0, -0.36, 1.36]])

CAMERA = CameraModel(
    name="Simulated camera",
    sensor=Sensor(
        sensitivities=_RAW.sensitivities @ _COLOUR_MATRIX.T,
        white_level=0.88,
        read_noise=0.0015,
        shot_noise=0.01,
    ),
    unevenness=0.12,
)
