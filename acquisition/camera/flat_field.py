"""Flat-field correction of vignetting and uneven light, from an image of a blank sheet."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Encoding, Image, InputError, full_scale, linear_to_srgb, srgb_to_linear, to_unit

_CELLS = 128  # along the longer side: fine enough for light, and too coarse for noise and paper grain
_MIN_CELLS = 5
_MAX_CLIPPED = 0.005
_MIN_LIGHT = 0.03
_MAX_GAIN = 5.0
_BLANK_SIGMA_CELLS, _MAX_DETAIL = 2.0, 0.15


@dataclass(frozen=True, eq=False)
class FlatField:
    gains: NDArray[np.float32]
    """A coarse grid that extends one cell beyond the image. No gain is under 1, so clipping stays visible."""
    shape: tuple[int, ...]

    @classmethod
    def from_image(cls, image: Image) -> Self:
        """Measure the light in an image of a blank sheet. Raises InputError if the image is not suitable."""
        if np.mean(image.pixels == full_scale(image.pixels)) > _MAX_CLIPPED:
            raise InputError("The flat field is overexposed. Use a grey sheet, or less light.")
        shrink = min(_CELLS / max(image.width, image.height), 1.0)
        size = [max(round(side * shrink), _MIN_CELLS) for side in (image.width, image.height)]
        cells = [
            cv2.resize(_light(image, channel), size, interpolation=cv2.INTER_AREA) for channel in range(3)
        ]
        light = cv2.medianBlur(np.dstack(cells), 3)  # dust on the sheet will not be there later
        brightest = light.max(axis=(0, 1))
        if brightest.min() < _MIN_LIGHT:
            raise InputError("The flat field is too dark. Use a white sheet, or more light.")
        smooth = cv2.GaussianBlur(light, (0, 0), _BLANK_SIGMA_CELLS)
        if np.any(light * _MAX_GAIN < brightest) or np.any(np.abs(light - smooth) > _MAX_DETAIL * smooth):
            raise InputError("The flat field is not blank. A plain white or grey sheet must fill the view.")
        # The median and the interpolation both flatten a gradient at the border, so extrapolate from inside.
        gains = (brightest / light)[1:-1, 1:-1]
        gains = np.pad(gains, ((2, 2), (2, 2), (0, 0)), "reflect", reflect_type="odd")
        return cls(np.maximum(gains, 1), image.pixels.shape)

    def correct(self, image: Image) -> Image:
        """Return the image as it would be in even light, with 16 bits."""
        if image.origin.settings.get("flat_field"):
            raise InputError("This image has already had a flat-field correction. Use the original.")
        if image.pixels.shape != self.shape:
            raise InputError(
                f"The flat field is {self.shape[1]} × {self.shape[0]} pixels, but the image is "
                f"{image.width} × {image.height}. Take both with the same camera and settings."
            )
        pixels = np.empty(self.shape, np.uint16)
        for channel in range(3):
            light = np.clip(_light(image, channel) * self._gain(channel), 0, 1)
            values = linear_to_srgb(light) if _depth(image) == 8 else light
            pixels[..., channel] = np.rint(values * full_scale(pixels))
        settings = {**image.origin.settings, "depth": _depth(image), "flat_field": True}
        return replace(image, pixels=pixels, origin=replace(image.origin, settings=settings))

    def _gain(self, channel: int) -> NDArray[np.float32]:
        height, width, _ = self.shape
        down, across = (np.array(self.gains.shape[:2]) - 2) / (height, width)
        to_cells = np.array([[across, 0, (across + 1) / 2], [0, down, (down + 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.gains[..., channel], to_cells, (width, height), flags=flags)


def _depth(image: Image) -> int:
    """Return the camera's bit depth, before any averaging."""
    return int(image.origin.settings.get("depth", 8 * image.pixels.itemsize))


def _light(image: Image, channel: int) -> NDArray[np.float32]:
    """Linearise one channel. 8-bit values are taken as sRGB.

    Deeper ones follow a power law, so need nothing.
    """
    if image.encoding is Encoding.LAB:
        raise InputError("A flat field works on RGB images, not Lab.")
    values = to_unit(image.pixels[..., channel])
    return srgb_to_linear(values).astype(np.float32, copy=False) if _depth(image) == 8 else values
