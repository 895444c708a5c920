"""Images with known segmentations: the BSDS500 photographs, and drawn scenes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, read_image
from segmentation.blocks.derivatives import blur
from segmentation.blocks.labels import components
from segmentation.evaluation import read_truth
from training.common import DATA

BSDS = DATA / "bsds"


@dataclass(frozen=True, eq=False)
class Example:
    image: Image
    truths: list[NDArray]


def bsds() -> list[Example]:
    paths = sorted((BSDS / "images").glob("*.jpg"), key=lambda path: int(path.stem))
    return [
        Example(read_image(path), read_truth(BSDS / "groundTruth" / f"{path.stem}.mat")) for path in paths
    ]


def drawn_scene(seed: int, noise: float, shading: float = 0.0, size: tuple[int, int] = (240, 320)) -> Example:
    """Ellipses and rectangles of random colours. `noise` is a standard deviation, with white at 1."""
    random = np.random.default_rng(seed)
    shapes = np.zeros(size, np.uint8)
    count = int(random.integers(3, 12))
    for number, extent in enumerate(np.sort(random.uniform(0.2, 0.85, count) ** 2)[::-1], start=1):
        centre = random.uniform(0.1, 0.9, 2) * size[::-1]
        box = (centre, extent * min(size) * random.uniform(0.7, 1.5, 2), random.uniform(0, 180))
        if random.random() < 0.5:
            cv2.ellipse(shapes, box, number, cv2.FILLED)
        else:
            cv2.fillConvexPoly(shapes, cv2.boxPoints(box).astype(np.int32), number)
    palette = random.uniform(0.05, 0.95, (count + 1, 3))
    greyness = random.uniform(0, 1, (count + 1, 1)) ** 2
    palette += greyness * (palette[:, :1] - palette)
    light = 1 - shading * cv2.resize(random.random((3, 4)), size[::-1], interpolation=cv2.INTER_CUBIC)
    colours = blur(palette[shapes] * light[..., None], random.choice([0.1, 0.7]))
    pixels = np.clip(colours + random.normal(0, noise, colours.shape), 0, 1)
    return Example(Image(np.rint(pixels * 255).astype(np.uint8)), [components(shapes)])
