"""A clean scan made to look like a small, careless phone photo."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image

SIDE = 256


def phone_photo(image: Image, rng: np.random.Generator) -> Image:
    """Return the image rotated, tilted, shadowed, tinted, blurred, 256 pixels long and JPEG-compressed."""
    picture = _tilt(image.pixels, rng).astype(np.float32) / 255
    light = _shadow(picture.shape[:2], rng)[..., None] * rng.uniform(0.8, 1.0, 3)
    picture = cv2.GaussianBlur((picture * light).astype(np.float32), (0, 0), rng.uniform(1.0, 2.4))
    small = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    noisy = np.clip(small * 255 + rng.normal(0, 2, small.shape), 0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", noisy, (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
    return Image(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _tilt(pixels: NDArray, rng: np.random.Generator) -> NDArray:
    """Seen from up to 25° off the vertical, on paper of its own colour, at twice the final size."""
    height, width = pixels.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    flat = (corners - corners.mean(axis=0)) / max(height, width)
    heading, tilt = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(0, 25))
    axis = tilt * np.array([np.cos(heading), np.sin(heading), 0])
    rotation = cv2.Rodrigues(axis)[0] @ cv2.Rodrigues(np.array([0, 0, np.radians(rng.uniform(-15, 15))]))[0]
    points = flat @ rotation[:, :2].T + (0, 0, 2)
    seen = points[:, :2] / points[:, 2:]
    seen = (seen - seen.min(axis=0)) * 2 * SIDE / np.ptp(seen, axis=0).max()
    paper = np.median(np.vstack([pixels[2], pixels[-3], pixels[:, 2], pixels[:, -3]]), axis=0)
    homography = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    size = np.rint(seen.max(axis=0)).astype(int)
    return cv2.warpPerspective(pixels, homography, size, borderValue=paper.tolist())


def _shadow(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray:
    """One side of a soft straight edge is up to 45 % darker."""
    y, x = np.mgrid[: shape[0], : shape[1]]
    angle = rng.uniform(0, 2 * np.pi)
    across = (x - shape[1] * rng.uniform(0.2, 0.8)) * np.cos(angle) + (y - shape[0] / 2) * np.sin(angle)
    return 1 - rng.uniform(0.15, 0.45) * (1 + np.tanh(across / (max(shape) * rng.uniform(0.04, 0.3)))) / 2
