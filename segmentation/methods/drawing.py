"""Drawing a segmentation over its image."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, ToLab
from segmentation.blocks.labels import boundaries, region_means, resize_labels
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import to_bytes
from segmentation.methods.result import Segmentation

_BORDER = (255, 0, 200)
_EDGE = (0, 230, 255)
_FLATTENING = 0.6


def overlay(
    image: Image, segmentation: Segmentation | None, to_lab: ToLab | None = None, max_side: int = 1000
) -> NDArray[np.uint8]:
    """8-bit sRGB with regions drawn towards their mean colour, borders in magenta and edges in cyan."""
    shrink = max_side / max(image.height, image.width)
    picture = Picture.of(image, to_lab).reduced(image.height * image.width * shrink**2 / 1e6)
    if segmentation is None:
        return to_bytes(picture.rgb)
    labels = resize_labels(segmentation.labels, picture.shape)
    flat = region_means(labels, picture.rgb)[labels]
    drawing = to_bytes(_FLATTENING * flat + (1 - _FLATTENING) * picture.rgb)
    if segmentation.edges is not None:
        edges = segmentation.edges.astype(np.uint8) * 255
        drawing[cv2.resize(edges, picture.shape[::-1], interpolation=cv2.INTER_AREA) > 63] = _EDGE
    drawing[boundaries(labels)] = _BORDER
    return drawing
