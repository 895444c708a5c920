"""Label images, which mark each pixel as background, healthy tissue or lesion."""

from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import InputError, read_image

LabelImage = NDArray[np.uint8]

_MEANINGS = "0 for not labelled, 1 for background, 2 for healthy tissue and 3 for lesion"
_MAX_VALUES_NAMED = 4


class Label(IntEnum):
    NONE = 0
    BACKGROUND = 1
    HEALTHY = 2
    LESION = 3


def as_label_image(values: NDArray) -> LabelImage:
    """The values as 8 bits. Raises InputError unless they are labels."""
    values = np.asarray(values)
    if values.ndim != 2 or values.dtype.kind not in "iu" or not values.size:
        raise InputError(f"A label image has one whole number for each pixel: {_MEANINGS}.")
    if values.min() < Label.NONE or values.max() > Label.LESION:
        wrong = np.setdiff1d(values, list(Label))
        named = ", ".join(map(str, wrong[:_MAX_VALUES_NAMED])) + ", ..." * (len(wrong) > _MAX_VALUES_NAMED)
        raise InputError(f"The label image holds {named}. Use only {_MEANINGS}, and paint with a hard brush.")
    return values.astype(np.uint8, copy=False)


def write_label_image(path: Path, labels: LabelImage) -> None:
    path.write_bytes(cv2.imencode(".png", labels, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1])


def read_label_image(path: Path) -> LabelImage:
    """Read grey levels, or the indices of a colour palette. Transparent pixels are not labelled."""
    try:
        return as_label_image(_stored_values(path))
    except InputError as error:
        raise error.naming(path) from None


def _stored_values(path: Path) -> NDArray:
    from PIL import Image

    pixels = read_image(path).pixels
    with Image.open(path) as file:
        is_clear = np.asarray(file.convert("RGBA"))[..., 3] == 0 if file.has_transparency_data else False
        if file.mode == "P" and np.where(is_clear, 0, pixels.max(axis=2)).max() > Label.LESION:
            return np.where(is_clear, 0, np.asarray(file))
    values = np.where(is_clear, 0, pixels[..., 0])
    if np.any((values != pixels[..., 1]) | (values != pixels[..., 2]), where=np.logical_not(is_clear)):
        raise InputError(f"The label image is in colour. Save it as grey, with {_MEANINGS}.")
    if values.dtype != np.uint8 and not values.all():
        raise InputError(
            "This file has 16 bits, like a mask that numbers the leaves. Save the label image with 8 bits."
        )
    return values
